package request

import (
	"fmt"
	"regexp"
	"strings"
)

// Decision is a person's word on a held entry: "retry" or "accept", with a
// number after a colon to say the same thing again.
type Decision string

// The two decisions, as first made.
const (
	Retry  Decision = "retry"
	Accept Decision = "accept"
)

var decisionSyntax = regexp.MustCompile(`^(retry|accept)(:[0-9]{1,9})?$`)

// ParseDecision checks a decision's spelling.
func ParseDecision(text string) (Decision, error) {
	if !decisionSyntax.MatchString(text) {
		return "", fmt.Errorf(`%q is not a decision: use "retry" or "accept", or "retry:2" to ask again`, text)
	}
	return Decision(text), nil
}

// Verb is d without its number.
func (d Decision) Verb() Decision {
	verb, _, _ := strings.Cut(string(d), ":")
	return Decision(verb)
}

// After spells the verb d with a higher number than any of the spent decisions has.
func (d Decision) After(spent ...Decision) Decision {
	highest := 0
	for _, other := range spent {
		if other.Verb() == d {
			number := 1
			_, _ = fmt.Sscanf(string(other), string(d)+":%d", &number) // The first has no number.
			highest = max(highest, number, 1)
		}
	}
	if highest == 0 {
		return d
	}
	return Decision(fmt.Sprintf("%s:%d", d, highest+1))
}
