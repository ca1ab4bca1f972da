package redrive

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kgo"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
)

// HeaderName is that of the header which a copy has after all of its source's.
const HeaderName = "share.redrive"

// origin is that header's value.
type origin struct {
	Group     string `json:"group"`
	Trigger   string `json:"trigger"`
	Topic     string `json:"topic"`
	TopicID   string `json:"topic_id"`
	Partition int32  `json:"partition"`
	Offset    int64  `json:"offset"`
}

// copyMaker makes the copies of one partition's records for a run.
type copyMaker struct {
	// start is the header's value up to the offset.
	start []byte
}

func copyMakerFor(run *ledgerRun, p names.Key) copyMaker {
	value, _ := json.Marshal(origin{run.Group, run.trigger, p.Topic, run.TopicIDs[p.Topic], p.Partition, 0}) // Texts and numbers never fail.
	return copyMaker{slices.Clip(bytes.TrimSuffix(value, []byte("0}")))}
}

// copyOf shares no memory with the record, which would keep its whole page.
func (m copyMaker) copyOf(r kafka.Record) kafka.Record {
	headers := make([]kgo.RecordHeader, 0, len(r.Headers)+1)
	for _, header := range r.Headers {
		headers = append(headers, kgo.RecordHeader{Key: header.Key, Value: bytes.Clone(header.Value)})
	}
	value := append(strconv.AppendInt(m.start, r.Offset, 10), '}')
	headers = append(headers, kgo.RecordHeader{Key: HeaderName, Value: value})
	return kafka.Record{Offset: r.Offset, Key: bytes.Clone(r.Key), Value: bytes.Clone(r.Value), Headers: headers}
}

// originsOf is empty unless a record is a copy. That of a copy has several, the nearest last.
func originsOf(r kafka.Record) (origins []origin) {
	for _, header := range r.Headers {
		var o origin
		if header.Key == HeaderName && json.Unmarshal(header.Value, &o) == nil {
			origins = append(origins, o)
		}
	}
	return origins
}
