package kafka

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
)

func TestABatchIsCompressedIfThatPaysOrItWouldNotFit(t *testing.T) {
	noise, text := make([]byte, 64<<10), bytes.Repeat([]byte("pending,"), 8<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // It never fails.
	for name, c := range map[string]struct {
		plain    []byte
		maxBytes int
		want     kgo.CompressionCodecType
	}{
		"text":                 {text, 1 << 20, kgo.CodecSnappy},
		"noise":                {noise, 1 << 20, kgo.CodecNone},
		"little to gain":       {slices.Concat(text[:1000], noise), 1 << 20, kgo.CodecNone},
		"too large without it": {slices.Concat(noise, text), 100 << 10, kgo.CodecZstd},
	} {
		_, codec := Batch{MaxBytes: c.maxBytes}.compress(c.plain)
		require.Equal(t, c.want, codec, name)
	}
}
