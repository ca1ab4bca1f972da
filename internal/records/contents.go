package records

import (
	"encoding/base64"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
)

// Parts says which of a record's contents to keep.
type Parts struct{ Key, Headers, Value bool }

const (
	// MaxBytes is what is kept of a key, of a value, and of all of a record's headers together, unless the record is asked for by its offset.
	MaxBytes = 64 << 10
	// MaxWholeBytes is the most that the records which are asked for by offset may have together. None of those is cut.
	MaxWholeBytes = 32 << 20
)

// Contents has the parts that were asked for. The others are nil, as are a null key and value.
type Contents struct {
	Key, Value  *Text
	Headers     []Header
	IsTruncated bool
}

// Header is one of a record's headers, whose keys can repeat.
type Header struct {
	Key   Text
	Value *Text
}

// Text is bytes in a form that Terraform can store.
type Text struct {
	Text     string
	IsBase64 bool
}

// sizeOf counts a header as more than its bytes, as Terraform's cost is in their number.
func sizeOf(record kafka.Record, include Parts) (size int) {
	const headerOverhead = 1 << 10
	if include.Key {
		size += len(record.Key)
	}
	if include.Value {
		size += len(record.Value)
	}
	if include.Headers {
		for _, header := range record.Headers {
			size += headerOverhead + len(header.Key) + len(header.Value)
		}
	}
	return size
}

// contentsOf cuts the key, the value and all headers together, each at most bytes.
func contentsOf(record kafka.Record, include Parts, most int) (contents Contents) {
	if include.Key {
		contents.Key = contents.keep(record.Key, most)
	}
	if include.Value {
		contents.Value = contents.keep(record.Value, most)
	}
	if !include.Headers {
		return contents
	}
	contents.Headers = []Header{}
	room := most
	for _, header := range record.Headers {
		// An empty header takes room too, so that their number is bounded.
		if room -= max(len(header.Key), 1); room < 0 {
			contents.IsTruncated = true
			break
		}
		contents.Headers = append(contents.Headers, Header{textOf([]byte(header.Key)), contents.keep(header.Value, room)})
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
	if utf8.Valid(data) {
		for end < len(data) && !utf8.RuneStart(data[end]) {
			end--
		}
		return new(textOf(data[:end]))
	}
	return new(base64Of(data[:end]))
}

// textOf keeps every byte. Terraform puts each string into Unicode's normal form C, and so would change any other text.
func textOf(data []byte) Text {
	if text := string(data); utf8.Valid(data) && norm.NFC.String(text) == text {
		return Text{Text: text}
	}
	return base64Of(data)
}

func base64Of(data []byte) Text {
	return Text{Text: base64.StdEncoding.EncodeToString(data), IsBase64: true}
}
