package connection

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/magiconair/properties"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

func (s setting) readText(charset encoding.Encoding) (string, error) {
	content, err := s.readFile()
	if err != nil {
		return "", err
	}
	return s.decode(content, charset)
}

// decode follows a byte order mark if there is one.
func (s setting) decode(content []byte, charset encoding.Encoding) (string, error) {
	text, _, err := transform.String(unicode.BOMOverride(charset.NewDecoder()), string(content))
	if err != nil || strings.ContainsRune(text, 0) {
		return "", s.problem("is not a text file", "Check that it is the right file.")
	}
	return text, nil
}

// parseProperties reads the file that path names as java.util.Properties does.
func parseProperties(path setting, content []byte, charset encoding.Encoding) (*propertyMap, error) {
	text, err := path.decode(content, charset)
	if err != nil {
		return nil, err
	}
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	parsed, err := loader.LoadBytes([]byte(logicalLine.ReplaceAllStringFunc(lineEnds.Replace(text)+"\n", simplifyLine)))
	if err != nil {
		// The library's message quotes the file, so only its line number is kept.
		var line int
		_, _ = fmt.Sscanf(err.Error(), "properties: Line %d:", &line)
		return nil, path.problem(fmt.Sprintf("is not a Java properties file at line %d", line),
			`Each line is key=value, and a backslash starts an escape: write \\ for one, or / in a Windows path.`)
	}
	return newPropertyMap(parsed.Map(), ""), nil
}

var (
	lineEnds    = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	logicalLine = regexp.MustCompile(`[ \t\f]*[#!].*|(?:[^\\\n]|\\(?s:.))+`)
	escapes     = regexp.MustCompile(`\\\\|\\\n[ \t\f]*|\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}`)
)

// simplifyLine takes out what the library reads otherwise than Java: continuations,
// surrogate pairs and an empty key. The lines after it keep their numbers.
func simplifyLine(line string) string {
	joined := escapes.ReplaceAllStringFunc(line, func(escape string) (character string) {
		if escape == `\\` {
			return escape
		}
		_ = json.Unmarshal([]byte(`"`+escape+`"`), &character) // A continuation leaves nothing.
		return character
	})
	if strings.IndexAny(strings.TrimLeft(joined, " \t\f"), "=:") == 0 {
		joined = ""
	}
	return joined + strings.Repeat("\n", strings.Count(line, "\n"))
}
