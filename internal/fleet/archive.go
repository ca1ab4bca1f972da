package fleet

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"

	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// Archive has the records of many groups, as compressed JSON. They are packed and
// read one at a time, as a large fleet's would not fit in memory side by side.
type Archive string

func (a Archive) records() iter.Seq2[run.State, error] {
	return func(yield func(run.State, error) bool) {
		if a == "" {
			return
		}
		unpacker, err := zlib.NewReader(base64.NewDecoder(base64.RawURLEncoding, bytes.NewBufferString(string(a))))
		decoder := json.NewDecoder(unpacker)
		for err == nil {
			var record run.State
			if err = decoder.Decode(&record); err == nil && !yield(record, nil) {
				return
			}
		}
		if !errors.Is(err, io.EOF) {
			yield(run.State{}, fmt.Errorf("the state's copy of the run is damaged: %w", err))
		}
	}
}

// archiver makes an [Archive].
type archiver struct {
	packed bytes.Buffer
	packer *zlib.Writer
	groups map[string]bool
}

func newArchiver() *archiver {
	a := &archiver{groups: map[string]bool{}}
	a.packer = zlib.NewWriter(&a.packed)
	return a
}

// add keeps the first record of each group.
func (a *archiver) add(record run.State) {
	if !a.groups[record.ID.Group] {
		a.groups[record.ID.Group] = true
		_ = json.NewEncoder(a.packer).Encode(record) // A record can always be encoded, and a buffer written.
	}
}

func (a *archiver) archive() Archive {
	_ = a.packer.Close()
	return Archive(base64.RawURLEncoding.EncodeToString(a.packed.Bytes()))
}
