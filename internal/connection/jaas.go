package connection

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// The grammar is "Class flag name=value ... ;", in the tokens of Java's StreamTokenizer.
const (
	jaasGap   = `(?:\s|/\*(?s:.*?)\*/|//[^\n]*(?:\n|$))*`
	jaasToken = `("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|[^\s=;"']+)`
)

var (
	jaasHead   = regexp.MustCompile(`^` + jaasGap + `([\w.$]+)\s` + jaasGap + `(?i:required|requisite|sufficient|optional)\b`)
	jaasOption = regexp.MustCompile(`^` + jaasGap + `("[\w.$-]+"|[\w.$-]+)` + jaasGap + `=` + jaasGap + jaasToken)
	jaasEnd    = regexp.MustCompile(`^` + jaasGap + `;` + jaasGap + `$`)
	jaasEscape = regexp.MustCompile(`\\([0-3][0-7]{2}|[0-7]{1,2}|.)`)
)

// parseJAAS returns the login module's class and its options.
func parseJAAS(config setting) (module string, options *propertyMap, err error) {
	values := map[string]string{}
	options = newPropertyMap(values, " of sasl.jaas.config")
	if config.origin == fromEnvironment {
		options.label = " of the JAAS file that $KAFKA_OPTS adds to the settings"
	}
	if !config.isSet() {
		return "", options, nil
	}
	const form = `Write one login module, as in: org.apache.kafka.common.security.scram.ScramLoginModule required ` +
		`username="alice" password="secret"; and end each line but the last with a backslash.`

	head := jaasHead.FindStringSubmatch(config.value)
	if head == nil {
		return "", nil, config.problem("does not start with a login module and a flag", form)
	}
	rest := config.value[len(head[0]):]
	for !jaasEnd.MatchString(rest) {
		option := jaasOption.FindStringSubmatch(rest)
		if option == nil {
			return "", nil, config.problem(`is not a list of name="value" options that ends in a semicolon`, form)
		}
		values[unquoteJAAS(option[1])] = unquoteJAAS(option[2])
		rest = rest[len(option[0]):]
	}
	return head[1], options, nil
}

func unquoteJAAS(token string) string {
	if token[0] != '"' && token[0] != '\'' {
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

var kafkaClientSection = regexp.MustCompile(`(?m)^\s*KafkaClient\s*\{((?s:.*?);` + jaasGap + `)\}`)

// jaasConfig is sasl.jaas.config, or else the login that Kafka's tools would take from the
// file in $KAFKA_OPTS. Credentials that are given in any other way come before that one.
func (r *resolver) jaasConfig() (setting, error) {
	config, path := r.file.get("sasl.jaas.config"), r.javaOption("java.security.auth.login.config")
	username, password := r.credentials(setting{}, setting{})
	if config.isSet() || !path.isSet() || !r.file.sasl || cmp.Or(username, password, r.kerberosRequest()).isSet() {
		return config, nil
	}
	text, err := path.readText(unicode.UTF8)
	if section := kafkaClientSection.FindStringSubmatch(text); section != nil {
		return setting{fromEnvironment, path.name, section[1]}, nil
	}
	return config, cmp.Or(err, error(path.problem("names a file without a KafkaClient section", "Add one, or set sasl.jaas.config in config_file.")))
}

// javaOption is a system property that Kafka's scripts would give to Java.
func (r *resolver) javaOption(name string) setting {
	_, rest, _ := strings.Cut(r.getenv("KAFKA_OPTS"), "-D"+name+"=")
	value, _, _ := strings.Cut(rest, " ")
	return newSetting(fromEnvironment, "KAFKA_OPTS ("+name+")", strings.Trim(value, `="'`))
}
