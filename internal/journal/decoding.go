package journal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	fastjson "github.com/goccy/go-json"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
)

// appended is a record as it has been read from the topic. Its content is empty until it is parsed.
type appended struct {
	record
	offset int64
	// at is the broker's time.
	at       time.Time
	unparsed []byte
}

// parse reads the content, unless that has been done.
func (r *appended) parse() error {
	if r.unparsed == nil {
		return nil
	}
	if err := json.Unmarshal(r.unparsed, &r.content); err != nil {
		return DamagedRecord{r.offset, err}
	}
	r.unparsed = nil
	return nil
}

// decoder has the parts of the records that are not whole yet, by ID and number.
type decoder map[string]map[int]string

// decode reads a record's header. It returns nil for a part but the last, so that a record takes effect whole.
func (d decoder) decode(from kafka.Record) (*appended, error) {
	r := &appended{offset: from.Offset, at: from.Time}
	// Headers are most of the time that a long journal takes, and this is several times as fast as encoding/json.
	if err := fastjson.Unmarshal(from.Value, &r.header); err != nil {
		return nil, DamagedRecord{r.offset, err}
	}
	if r.Type == partRecord {
		return d.join(r)
	}
	// Without a copy, the ID would keep its whole value in memory, and the value its whole page.
	r.ID, r.unparsed = strings.Clone(r.ID), bytes.Clone(from.Value)
	return r, nil
}

func (d decoder) join(part *appended) (*appended, error) {
	if d[part.ID] == nil {
		d[part.ID] = map[int]string{}
	}
	texts := d[part.ID]
	texts[part.Part] = part.Text
	if len(texts) < part.Parts {
		return nil, nil
	}
	var whole []byte
	for number := 1; number <= part.Parts; number++ {
		whole = append(whole, texts[number]...)
	}
	delete(d, part.ID)
	return d.decode(kafka.Record{Offset: part.offset, Time: part.at, Value: whole})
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
	if isOfRedrive(r) {
		return "", 0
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
