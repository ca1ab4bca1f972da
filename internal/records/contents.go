package records

import (
	"encoding/base64"
	"strings"
	"unicode/utf8"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
)

// Parts says which of a record's contents to keep.
type Parts struct{ Key, Headers, Value bool }

// MaxBytes is what is kept of a key, of a value, and of all of a record's headers together.
const MaxBytes = 64 << 10

// Contents has the parts that were asked for. The others are nil, as are a null key and value.
type Contents struct {
	Key, Value  *Text
	Headers     []Header
	IsTruncated bool
}

// Header is one of a record's headers, whose keys can repeat.
type Header struct {
	Key   string
	Value *Text
}

// Text is bytes in a form that Terraform can store.
type Text struct {
	Text     string
	IsBase64 bool
}

func contentsOf(record kafka.Record, include Parts) (contents Contents) {
	if include.Key {
		contents.Key = contents.keep(record.Key, MaxBytes)
	}
	if include.Value {
		contents.Value = contents.keep(record.Value, MaxBytes)
	}
	if !include.Headers {
		return contents
	}
	contents.Headers = []Header{}
	room := MaxBytes
	for _, header := range record.Headers {
		// An empty header takes room too, so that their number is bounded.
		if room -= max(len(header.Key), 1); room < 0 {
			contents.IsTruncated = true
			break
		}
		contents.Headers = append(contents.Headers, Header{strings.ToValidUTF8(header.Key, "\uFFFD"), contents.keep(header.Value, room)})
		room -= len(header.Value)
	}
	return contents
}

// keep copies at most some bytes, and never half a character.
func (c *Contents) keep(data []byte, most int) *Text {
	if data == nil {
		return nil
	}
	end := min(len(data), most)
	c.IsTruncated = c.IsTruncated || end < len(data)
	if !utf8.Valid(data) {
		return &Text{Text: base64.StdEncoding.EncodeToString(data[:end]), IsBase64: true}
	}
	for end < len(data) && !utf8.RuneStart(data[end]) {
		end--
	}
	return &Text{Text: string(data[:end])}
}
