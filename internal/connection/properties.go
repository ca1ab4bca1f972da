package connection

import (
	"maps"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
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
		return m.values[key] == "" || !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
	})
}

// first is the first setting under the prefixes, if there is one.
func (m *propertyMap) first(prefixes ...string) setting {
	if keys := m.keys(prefixes...); len(keys) > 0 {
		return m.get(keys[0])
	}
	return setting{}
}

// skip marks settings that were overridden, or that protect nothing.
func (m *propertyMap) skip(prefixes ...string) {
	for _, key := range m.keys(prefixes...) {
		m.seen[key] = true
	}
}

// unsupported are the Java client's security settings that name what only Java can run or do.
var unsupported = []string{"security.providers", "ssl.provider", "ssl.engine.factory.class", "sasl.oauthbearer.assertion.", "sasl.oauthbearer.jwt.validator.class"}

// brokerOnly are in many a client's file, copied from server.properties.
var brokerOnly = []string{
	"security.inter.broker.protocol", "ssl.client.auth", "ssl.principal.mapping.rules", "ssl.allow.", "sasl.enabled.mechanisms",
	"sasl.mechanism.inter.broker.protocol", "sasl.mechanism.controller.protocol", "sasl.server.", "sasl.kerberos.principal.to.local.rules",
}

// checkUnseen judges the settings under the prefix that nothing has looked at. Java's
// client passes over those that it does not know, but a typo would undo a safeguard.
func (r *resolver) checkUnseen(prefix string) error {
	known, refused := slices.Sorted(maps.Keys(r.file.seen)), r.file.keys(unsupported...)
	for _, key := range r.file.keys(prefix) {
		if r.file.seen[key] {
			continue
		}
		meant := slices.IndexFunc(known, func(known string) bool { return levenshtein.Distance(strings.ToLower(key), known, nil) <= 2 })
		switch s := r.file.get(key); {
		case slices.Contains(refused, key):
			return s.problem("is a security setting that the provider can't honour", "If the cluster can be reached without it, remove it from a copy of the file.")
		case meant >= 0 && r.file.values[known[meant]] == "":
			return s.problem("is not a setting that Kafka knows", "Correct it to "+known[meant]+", or remove it.")
		default:
			r.warn(s.problem("has no effect on the provider or on Kafka's own client", "Check its spelling, or remove it."))
		}
	}
	return nil
}

// A propertiesFile is a Kafka client.properties. Without config_file it is empty.
type propertiesFile struct {
	*propertyMap
	given bool
	// protocol is security.protocol, and tls and sasl are what it asks for.
	protocol  setting
	tls, sasl bool
}

func readProperties(path setting, getenv func(string) string) (*propertiesFile, error) {
	if !path.isSet() {
		return &propertiesFile{propertyMap: newPropertyMap(nil, "")}, nil
	}
	if strings.Contains(strings.TrimSpace(path.value), "\n") {
		return nil, path.problem("holds a file's text, not its path", "Give the path itself, without file().")
	}
	values, err := parseProperties(path, charmap.ISO8859_1)
	if err != nil {
		return nil, err
	}
	file := &propertiesFile{propertyMap: newPropertyMap(values, ""), given: true}
	for _, key := range file.keys(brokerOnly...) {
		delete(values, key)
	}
	for key, value := range values {
		values[key] = trimLikeKafka(value)
	}
	if err := file.expandVariables(getenv); err != nil {
		return nil, err
	}
	return file, file.readProtocol()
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
