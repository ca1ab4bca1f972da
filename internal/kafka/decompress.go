package kafka

import (
	"errors"

	"github.com/twmb/franz-go/pkg/kgo"
)

var defaultDecompressor = kgo.DefaultDecompressor()

var errPageFull = errors.New("the page is full")

// pageDecompressor serves one pass over a page. It refuses the batches that follow once it has put out limit bytes, unless that is zero.
type pageDecompressor struct{ limit, used int }

func (d *pageDecompressor) Decompress(batch []byte, codec kgo.CompressionCodecType) ([]byte, error) {
	if d.limit > 0 && d.used >= d.limit {
		return nil, errPageFull
	}
	plain, err := defaultDecompressor.Decompress(batch, codec)
	d.used += len(plain)
	return plain, err
}
