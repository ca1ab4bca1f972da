package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
)

// encode returns the record as one value, or as parts that each fit in maxBytes.
func (r record) encode(maxBytes int) ([][]byte, error) {
	const batchOverhead = 128
	maxBytes -= batchOverhead + len(r.Group)
	r.Journal, r.Format = marker, format
	whole, err := json.Marshal(r)
	if err != nil || len(whole) <= maxBytes {
		return [][]byte{whole}, err
	}

	part := header{Journal: marker, Format: format, Type: partRecord, ID: r.ID, Group: r.Group, Part: len(whole), Parts: len(whole), Text: "."}
	empty, err := json.Marshal(part)
	if err != nil {
		return nil, err
	}
	size := (maxBytes - len(empty)) / 2 // Quoting JSON can double it.
	if size < utf8.UTFMax {
		return nil, errors.New("the topic's max.message.bytes is too small for any record")
	}
	texts := split(whole, size)
	values := make([][]byte, len(texts))
	for i, text := range texts {
		part.Part, part.Parts, part.Text = i+1, len(texts), text
		if values[i], err = json.Marshal(part); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// split cuts only between characters.
func split(whole []byte, size int) (texts []string) {
	for len(whole) > 0 {
		end := min(size, len(whole))
		for end < len(whole) && !utf8.RuneStart(whole[end]) {
			end--
		}
		texts = append(texts, string(whole[:end]))
		whole = whole[end:]
	}
	return texts
}

// decoder has the parts of the records that are not whole yet, by ID and number.
type decoder map[string]map[int]string

// decode reads a record's header. It returns nil for a part but the last, so that a record takes effect whole.
func (d decoder) decode(value []byte) (*record, error) {
	var r record
	// Version 2 passes over the content several times as fast.
	if err := jsonv2.Unmarshal(value, &r.header, jsontext.AllowDuplicateNames(true)); err != nil {
		return nil, err
	}
	if r.Type != partRecord {
		r.unparsed = bytes.Clone(value) // The value would keep its whole fetch in memory.
		return &r, nil
	}
	if d[r.ID] == nil {
		d[r.ID] = map[int]string{}
	}
	parts := d[r.ID]
	parts[r.Part] = r.Text
	if len(parts) < r.Parts {
		return nil, nil
	}
	var whole []byte
	for number := 1; number <= r.Parts; number++ {
		whole = append(whole, parts[number]...)
	}
	delete(d, r.ID)
	return d.decode(whole)
}

// parse reads the content, unless that has been done.
func (r *record) parse() error {
	if r.unparsed == nil {
		return nil
	}
	value := r.unparsed
	r.unparsed = nil
	return json.Unmarshal(value, &r.content)
}

// prefixes has how the records of each format start, which spares parsing them all.
var prefixes = map[int][]byte{1: prefixOf(1), format: prefixOf(format)}

func prefixOf(format int) []byte {
	return fmt.Appendf(nil, `{"journal":%q,"format":%d,`, marker, format)
}

// identify returns a record's group, and its format: 0 for a foreign record.
func identify(r kafka.Record) (group string, itsFormat int) {
	for known, prefix := range prefixes {
		if len(r.Key) > 0 && bytes.HasPrefix(r.Value, prefix) {
			return string(r.Key), known
		}
	}
	var head struct {
		Journal, Group string
		Format         int
	}
	_ = json.Unmarshal(r.Value, &head) // A newer format may have changed the rest.
	if head.Journal != marker {
		return "", 0
	}
	return head.Group, head.Format
}
