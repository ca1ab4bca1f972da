package request

import (
	"fmt"
	"regexp"
	"strconv"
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

func (d Decision) number() int {
	_, digits, _ := strings.Cut(string(d), ":")
	number, _ := strconv.Atoi(digits) // The first has no number.
	return max(number, 1)
}

// Spent has the highest number of each verb that can no longer act.
type Spent struct {
	Retry  int `json:"retry,omitempty"`
	Accept int `json:"accept,omitempty"`
}

// With also spends a decision, which may be empty.
func (s Spent) With(d Decision) Spent {
	switch d.Verb() {
	case Retry:
		s.Retry = max(s.Retry, d.number())
	case Accept:
		s.Accept = max(s.Accept, d.number())
	}
	return s
}

// And has what either has spent.
func (s Spent) And(other Spent) Spent {
	return Spent{Retry: max(s.Retry, other.Retry), Accept: max(s.Accept, other.Accept)}
}

// Next spells the first decision of each verb that can still act.
func (s Spent) Next() (retry, accept Decision) {
	return Retry.after(s.Retry), Accept.after(s.Accept)
}

func (d Decision) after(number int) Decision {
	if number == 0 {
		return d
	}
	return Decision(fmt.Sprintf("%s:%d", d, number+1))
}
