package connection

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A jaasLogin is one login module with its options.
type jaasLogin struct {
	from    setting
	module  string
	options *propertyMap
}

var (
	// These are the tokens of Java's StreamTokenizer, to which even one slash starts a comment.
	jaasToken  = regexp.MustCompile(`/\*(?s:.*?)(?:\*/|$)|/.*|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|[^\s{};="'/]+|\S`)
	jaasFlag   = regexp.MustCompile(`^(?i:required|requisite|sufficient|optional)$`)
	jaasEscape = regexp.MustCompile(`\\([0-3][0-7]{2}|[0-7]{1,2}|.)`)
)

// jaasTokens leaves out the comments.
func jaasTokens(text string) []string {
	return slices.DeleteFunc(jaasToken.FindAllString(lineEnds.Replace(text), -1), func(token string) bool { return token[0] == '/' })
}

// parseJAAS reads "Class flag name=value ... ;". The label follows an option's name in messages.
func parseJAAS(from setting, tokens []string, label string) (jaasLogin, error) {
	const form = `Write one login module, as in: org.apache.kafka.common.security.scram.ScramLoginModule required ` +
		`username="alice" password="secret"; and in a properties file end each line but the last with a backslash.`
	if len(tokens) < 2 || !jaasFlag.MatchString(tokens[1]) {
		return jaasLogin{}, from.problem("does not start with a login module and a flag", form)
	}
	values, rest := map[string]string{}, tokens[2:]
	for len(rest) > 3 && rest[1] == "=" && isJAASText(rest[0]) && isJAASText(rest[2]) {
		values[unquoteJAAS(rest[0])] = unquoteJAAS(rest[2])
		rest = rest[3:]
	}
	if !slices.Equal(rest, []string{";"}) {
		return jaasLogin{}, from.problem(`is not a list of name="value" options that ends in a semicolon`, form)
	}
	return jaasLogin{from, unquoteJAAS(tokens[0]), newPropertyMap(values, label)}, nil
}

func isJAASText(token string) bool { return len(token) > 1 || !strings.Contains(`{};="'`, token) }

func unquoteJAAS(token string) string {
	if len(token) < 2 || !strings.ContainsAny(token[:1], `"'`) {
		return token
	}
	return jaasEscape.ReplaceAllStringFunc(token[1:len(token)-1], func(escape string) string {
		if code, err := strconv.ParseUint(escape[1:], 8, 8); err == nil {
			return string(rune(code))
		}
		if i := strings.Index("abfnrtv", escape[1:]); i >= 0 {
			return string("\a\b\f\n\r\t\v"[i])
		}
		return escape[1:]
	})
}

// isClass allows for a shaded build's longer package, and for a name without one.
// Another vendor's class of the same name is not ours: it may log in as someone else.
func isClass(class string, known ...string) bool {
	return slices.ContainsFunc(known, func(known string) bool {
		return strings.HasSuffix("."+class, "."+known) || class == known[strings.LastIndex(known, ".")+1:]
	})
}
