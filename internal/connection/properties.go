package connection

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/magiconair/properties"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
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

// librdkafka's files look like Kafka's, but name these settings differently.
var librdkafkaKeys = map[string]string{
	"sasl.mechanisms":          "sasl_mechanism",
	"sasl.username":            "sasl_username",
	"sasl.password":            "sasl_password",
	"ssl.ca.location":          "ca_cert",
	"ssl.certificate.location": "client_cert",
	"ssl.key.location":         "client_key",
}

// refuseUnseen fails on a setting under the prefix that nothing has looked at.
func (m *propertyMap) refuseUnseen(prefix string) error {
	for _, key := range m.keys(prefix) {
		if !m.seen[key] {
			return m.get(key).problem("is a security setting that the provider can't honour",
				"Check its spelling. If the cluster can be reached without it, remove it from a copy of the file.")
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

func readProperties(path setting) (*propertiesFile, error) {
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
	values, err := parseProperties(path, content)
	if err != nil {
		return nil, err
	}
	file := &propertiesFile{propertyMap: newPropertyMap(values, ""), given: true}
	if err := file.readProtocol(); err != nil {
		return nil, err
	}
	if err := file.refuseForeignSettings(); err != nil {
		return nil, err
	}
	return file, nil
}

var (
	lineEnds       = strings.NewReplacer("\r\n", "\n")
	surrogatePairs = regexp.MustCompile(`\\\\|\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}`)
)

// parseProperties reads ISO 8859-1 as Kafka's tools do, unless a byte order mark says otherwise.
func parseProperties(path setting, content []byte) (map[string]string, error) {
	text, _, err := transform.String(unicode.BOMOverride(charmap.ISO8859_1.NewDecoder()), string(content))
	if err != nil || strings.ContainsRune(text, 0) {
		return nil, path.problem("is not a text file", "Give the client.properties that Kafka's tools take as --command-config.")
	}

	// The library differs from Java on a backslash before CRLF or at the end of
	// the file, and on escaped surrogate pairs.
	text = surrogatePairs.ReplaceAllStringFunc(lineEnds.Replace(text)+"\n", func(escape string) string {
		var character string
		if escape == `\\` || json.Unmarshal([]byte(`"`+escape+`"`), &character) != nil {
			return escape
		}
		return character
	})
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	parsed, err := loader.LoadBytes([]byte(text))
	if err != nil {
		// The library's message quotes the file, so only its line number is kept.
		var line int
		_, _ = fmt.Sscanf(err.Error(), "properties: Line %d:", &line)
		return nil, path.problem(fmt.Sprintf("is not a Java properties file at line %d", line),
			`Each line is key=value, and a backslash starts an escape: write \\ for one, or / in a Windows path.`)
	}

	values := parsed.Map()
	for key, value := range values {
		values[key] = strings.TrimFunc(value, func(r rune) bool { return r <= ' ' }) // as Kafka does
	}
	return values, nil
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
	return f.refuseUnseen("security.")
}

// refuseForeignSettings fails on what only librdkafka or a Java plug-in could read.
func (f *propertiesFile) refuseForeignSettings() error {
	for _, key := range f.keys("bootstrap.servers", "ssl.", "sasl.") {
		s := setting{fromFile, key, f.values[key]}
		if instead, ok := librdkafkaKeys[key]; ok {
			return s.problem("is a librdkafka setting", "config_file takes the Java client's properties. Set "+instead+" in its place.")
		}
		for _, provider := range splitList(f.values["config.providers"]) {
			if strings.Contains(s.value, "${"+provider+":") {
				return s.problem("takes its value from config.providers, which are Java classes",
					"Put the value itself in the file, or remove the line and set the matching provider argument.")
			}
		}
	}
	return nil
}
