package connection

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
)

// A propertyMap holds Kafka properties or JAAS options, and remembers which of
// them were looked at, so that a security setting can't be passed over unseen.
type propertyMap struct {
	values map[string]string
	label  string // follows a key's name in messages
	seen   map[string]bool
}

func newPropertyMap(values map[string]string, label string) *propertyMap {
	return &propertyMap{values: values, label: label, seen: map[string]bool{}}
}

// lookup tells a key with an empty value from one that is absent.
func (m *propertyMap) lookup(key string) setting {
	m.seen[key] = true
	value, ok := m.values[key]
	if !ok {
		return setting{}
	}
	return setting{fromFile, key + m.label, value}
}

func (m *propertyMap) get(key string) setting {
	if s := m.lookup(key); s.value != "" {
		return s
	}
	return setting{}
}

// keys are the sorted keys that have a value and one of the prefixes.
func (m *propertyMap) keys(prefixes ...string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(m.values)), func(key string) bool {
		return m.values[key] == "" || !hasPrefix(key, prefixes)
	})
}

func hasPrefix(key string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

// first is the first setting under the prefixes, if there is one. It does not count as looked at.
func (m *propertyMap) first(prefixes ...string) setting {
	if keys := m.keys(prefixes...); len(keys) > 0 {
		return setting{fromFile, keys[0] + m.label, m.values[keys[0]]}
	}
	return setting{}
}

// skip marks settings that were overridden, or that protect nothing.
func (m *propertyMap) skip(prefixes ...string) {
	for _, key := range m.keys(prefixes...) {
		m.seen[key] = true
	}
}

// brokerOnly are in many a client's file, copied from server.properties.
var brokerOnly = []string{
	"security.inter.broker.protocol", "ssl.client.auth", "ssl.principal.mapping.rules", "ssl.allow.", "sasl.enabled.mechanisms",
	"sasl.mechanism.inter.broker.protocol", "sasl.mechanism.controller.protocol", "sasl.server.", "sasl.kerberos.principal.to.local.rules",
}

// A propertiesFile is a Kafka client.properties, or a file for librdkafka. Without config_file it is empty.
type propertiesFile struct {
	*propertyMap
	given, librdkafka bool
	// protocol is security.protocol, and tls and sasl are what it asks for.
	protocol  setting
	tls, sasl bool
}

func (f *propertiesFile) isJavas() bool { return f.given && !f.librdkafka }

func readProperties(path setting, getenv func(string) string) (*propertiesFile, error) {
	if !path.isSet() {
		return &propertiesFile{propertyMap: newPropertyMap(nil, "")}, nil
	}
	if strings.Contains(strings.TrimSpace(path.value), "\n") {
		return nil, path.problem("holds a file's text, not its path", "Give the path itself, without file().")
	}
	content, err := path.readFile()
	if err != nil {
		return nil, err
	}
	text, err := path.decode(content, encoding.Nop)
	if err != nil {
		return nil, err
	}
	file := &propertiesFile{given: true}
	if file.propertyMap, file.librdkafka = parseLibrdkafka(text); !file.librdkafka {
		if file.propertyMap, err = parseProperties(path, content, charmap.ISO8859_1); err != nil {
			return nil, err
		}
	}
	for _, key := range file.keys(brokerOnly...) {
		delete(file.values, key)
	}
	for key, value := range file.values {
		file.values[key] = trimLikeKafka(value)
	}
	if err := file.expandVariables(getenv); err != nil {
		return nil, err
	}
	return file, cmp.Or(file.checkAliases(), file.readProtocol())
}

func trimLikeKafka(value string) string {
	return strings.TrimFunc(value, func(r rune) bool { return r <= ' ' })
}

func (f *propertiesFile) readProtocol() error {
	f.protocol = f.get("security.protocol")
	switch strings.ToUpper(f.protocol.value) {
	case "", "PLAINTEXT":
	case "SSL":
		f.tls = true
	case "SASL_PLAINTEXT":
		f.sasl = true
	case "SASL_SSL":
		f.tls, f.sasl = true, true
	default:
		return f.protocol.problem("is not a protocol that Kafka knows",
			"Use PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL, with no quotes or comment on the line.")
	}
	return nil
}
