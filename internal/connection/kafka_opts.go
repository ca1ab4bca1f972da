package connection

import (
	"cmp"
	"net/url"
	"os"
	"os/user"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// javaOption is a system property that Kafka's scripts would give to Java. They split the variable at white space, and the last -D counts.
func (r *resolver) javaOption(name string) setting {
	for _, word := range slices.Backward(strings.Fields(r.getenv("KAFKA_OPTS"))) {
		if value, ok := strings.CutPrefix(strings.TrimLeft(word, `"'`), "-D"+name+"="); ok {
			return newSetting(fromEnvironment, "KAFKA_OPTS ("+name+")", strings.Trim(value, `"'`))
		}
	}
	return setting{}
}

// jaasLogin is sasl.jaas.config, or else the login that Kafka's tools would take from the
// file in $KAFKA_OPTS. Credentials that are given in any other way come before that one.
func (r *resolver) jaasLogin() (jaasLogin, error) {
	if config := r.file.get("sasl.jaas.config"); config.isSet() {
		return parseJAAS(config, jaasTokens(config.value), " of sasl.jaas.config")
	}
	path := r.javaOption("java.security.auth.login.config")
	username, password := r.credentials(r.file.first("sasl.username"), r.file.first("sasl.password"))
	hasOtherLogin := cmp.Or(username, password, r.kerberosRequest()).isSet()
	if !path.isSet() || !r.file.isJavas() || !r.file.sasl || hasOtherLogin {
		return jaasLogin{options: newPropertyMap(nil, "")}, nil
	}
	return r.readJAASFile(path)
}

func (r *resolver) readJAASFile(path setting) (login jaasLogin, err error) {
	// A second = tells Java to read no other file.
	if path.value, err = r.expandProperties(path, strings.TrimPrefix(path.value, "=")); err != nil {
		return login, err
	}
	if address, err := url.Parse(path.value); err == nil && address.Scheme == "file" {
		path.value = cmp.Or(address.Path, address.Opaque)
	}
	text, err := path.readText(unicode.UTF8)
	if err != nil {
		return login, err
	}
	sections := jaasSections(jaasTokens(text), "KafkaClient")
	if len(sections) != 1 {
		return login, path.problem("names a file that does not have exactly one KafkaClient section", "Correct the file, or set sasl.jaas.config in config_file.")
	}
	if login, err = parseJAAS(path, sections[0], " of the JAAS file that $KAFKA_OPTS adds to the settings"); err != nil {
		return login, err
	}
	for _, key := range login.options.keys("") {
		option := login.options.get(key)
		if login.options.values[key], err = r.expandProperties(option, option.value); err != nil {
			return login, err
		}
	}
	return login, nil
}

// jaasSections returns what is between the braces of each section with this name.
func jaasSections(tokens []string, name string) (sections [][]string) {
	for i := 1; i < len(tokens); i++ {
		if tokens[i] != "{" || unquoteJAAS(tokens[i-1]) != name {
			continue
		}
		if end := slices.Index(tokens[i:], "}"); end >= 0 {
			sections = append(sections, tokens[i+1:i+end])
		}
	}
	return sections
}

var systemProperty = regexp.MustCompile(`\$\{[^{}]*\}`)

// expandProperties fills in ${user.home} and the like, as Java does in a JAAS file but not in sasl.jaas.config.
func (r *resolver) expandProperties(s setting, text string) (expanded string, err error) {
	builtIn := map[string]string{"/": string(os.PathSeparator), "file.separator": string(os.PathSeparator)}
	builtIn["user.dir"], _ = os.Getwd()
	if current, err := user.Current(); err == nil {
		builtIn["user.home"], builtIn["user.name"] = current.HomeDir, current.Username
	}
	expanded = systemProperty.ReplaceAllStringFunc(text, func(reference string) string {
		name := reference[2 : len(reference)-1]
		value := cmp.Or(r.javaOption(name).value, builtIn[name])
		if value == "" {
			err = s.problem("has a ${...} that names no system property that the provider knows", "Set that property with -D in $KAFKA_OPTS, or write the value out.")
		}
		return value
	})
	return expanded, err
}
