package journal

import (
	"bytes"
	"iter"
	"time"

	"github.com/klauspost/compress/s2"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
)

// archive has every record that has been read, by group. Nobody knows beforehand which
// groups a plan will ask about, so records are kept compressed, and parsed on demand.
type archive struct {
	byGroup map[string][]archived
	blocks  [][]byte
	// open is the block that is being filled.
	open []byte
}

type archived struct {
	offset, millis  int64
	block, from, to int32
}

const blockBytes = 32 << 10

func (a *archive) add(group string, r kafka.Record) {
	if a.byGroup == nil {
		a.byGroup = map[string][]archived{}
	}
	from := len(a.open)
	a.open = append(a.open, r.Value...)
	a.byGroup[group] = append(a.byGroup[group], archived{r.Offset, r.Time.UnixMilli(), int32(len(a.blocks)), int32(from), int32(len(a.open))})
	if len(a.open) >= blockBytes {
		a.blocks, a.open = append(a.blocks, bytes.Clone(s2.Encode(nil, a.open))), a.open[:0]
	}
}

// records yields a group's records after the first few. A value is valid until the next.
func (a *archive) records(group string, skip int) iter.Seq2[kafka.Record, error] {
	return func(yield func(kafka.Record, error) bool) {
		var decoded []byte
		current := int32(-1)
		for _, at := range a.byGroup[group][skip:] {
			var err error
			block := a.open
			if int(at.block) < len(a.blocks) {
				if at.block != current {
					decoded, err = s2.Decode(decoded[:cap(decoded)], a.blocks[at.block])
				}
				block, current = decoded, at.block
			}
			if err != nil {
				yield(kafka.Record{}, err)
				return
			}
			if !yield(kafka.Record{Offset: at.offset, Time: time.UnixMilli(at.millis), Value: block[at.from:at.to]}, nil) {
				return
			}
		}
	}
}
