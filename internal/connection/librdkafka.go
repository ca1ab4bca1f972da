package connection

import (
	"regexp"
	"strings"
)

// The prefixes of keys that only one of the two clients has.
var (
	librdkafkaOnly = []string{
		"metadata.broker.list", "sasl.mechanisms", "sasl.username", "sasl.password", "sasl.kerberos.principal", "sasl.kerberos.keytab",
		"sasl.oauthbearer.method", "sasl.oauthbearer.client.id", "sasl.oauthbearer.client.secret",
		"ssl.ca.", "ssl.certificate.", "ssl.key.location", "ssl.key.pem", "https.ca.", "enable.ssl.",
	}
	javaOnly = []string{
		"sasl.jaas.config", "sasl.login.", "sasl.client.", "config.providers", "ssl.protocol", "ssl.enabled.protocols",
		"ssl.truststore.", "ssl.keystore.type", "ssl.keystore.key", "ssl.keystore.certificate.chain",
	}
)

var (
	kcatLine = regexp.MustCompile(`^([\w.-]+)\s*=\s*(.*)$`)
	// kcat takes out these two escapes of Java's. Any other backslash is text.
	kcatEscape = regexp.MustCompile(`\\+([:=])`)
)

// parseLibrdkafka reads a text as kcat -F does, and reports whether it is a file for librdkafka and not for Java.
func parseLibrdkafka(text string) (*propertyMap, bool) {
	m := newPropertyMap(map[string]string{}, "")
	for line := range strings.Lines(lineEnds.Replace(text)) {
		line = trimLikeKafka(line)
		if line == "" || line[0] == '#' {
			continue
		}
		match := kcatLine.FindStringSubmatch(kcatEscape.ReplaceAllString(line, "$1"))
		if match == nil {
			return nil, false
		}
		if !hasPrefix(match[1], brokerOnly) {
			m.values[match[1]] = match[2]
		}
	}
	return m, m.first(librdkafkaOnly...).isSet() && !m.first(javaOnly...).isSet()
}

// aliases are librdkafka's other names for Java's keys.
var aliases = []struct{ java, librdkafka string }{
	{"bootstrap.servers", "metadata.broker.list"},
	{"sasl.mechanism", "sasl.mechanisms"},
	{"sasl.oauthbearer.client.credentials.client.id", "sasl.oauthbearer.client.id"},
	{"sasl.oauthbearer.client.credentials.client.secret", "sasl.oauthbearer.client.secret"},
}

// checkAliases refuses what would mean two things: Java's client takes its own key, and kcat the later one.
func (f *propertiesFile) checkAliases() error {
	for _, alias := range aliases {
		if err := checkSame(f.get(alias.java), f.get(alias.librdkafka)); err != nil {
			return err
		}
	}
	return nil
}

func checkSame(java, librdkafka setting) error {
	if java.isSet() && librdkafka.isSet() && java.value != librdkafka.value {
		return librdkafka.problem("differs from "+java.name, "Java's client and kcat need not take the same one. Remove one of them.")
	}
	return nil
}
