package journal

import (
	"cmp"
	"encoding/json"
	"errors"
	"unicode/utf8"
)

// encode returns the record as one value, or as parts that each fit in maxBytes.
func (r record) encode(maxBytes int) ([][]byte, error) {
	const batchOverhead = 128
	maxBytes -= batchOverhead + len(r.Group)
	r.Journal, r.Format = cmp.Or(r.Journal, marker), cmp.Or(r.Format, format)
	whole, err := json.Marshal(r)
	if err != nil || len(whole) <= maxBytes {
		return [][]byte{whole}, err
	}

	part := header{Journal: r.Journal, Format: r.Format, Type: partRecord, ID: r.ID, Group: r.Group, Part: len(whole), Parts: len(whole), Text: "."}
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
