// Package opaque turns a plan or a state into one short text, and back.
package opaque

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
)

// Pack returns a plan as compressed JSON in base64, as it is kept in Terraform's state.
func Pack[T any](plan T) (string, error) { return pack(plan, zlib.DefaultCompression) }

// PackOffsets is [Pack] for what is mostly long lists of offsets. It takes a seventh of the time, for a fifth more bytes.
func PackOffsets[T any](plan T) (string, error) { return pack(plan, zlib.BestSpeed) }

func pack[T any](plan T, level int) (string, error) {
	var packed bytes.Buffer
	packer, _ := zlib.NewWriterLevel(&packed, level) // Both levels exist.
	err := errors.Join(json.NewEncoder(packer).Encode(plan), packer.Close())
	return base64.RawURLEncoding.EncodeToString(packed.Bytes()), err
}

// maxUnpacked is several times what the largest fleet takes.
const maxUnpacked = 512 << 20

var errNotAPlan = errors.New("it is not what the data source returned")

// Unpack reads what [Pack] wrote.
func Unpack[T any](text string, plan *T) error {
	unpacker, err := zlib.NewReader(base64.NewDecoder(base64.RawURLEncoding, strings.NewReader(text)))
	if err != nil {
		return errNotAPlan
	}
	data, err := io.ReadAll(io.LimitReader(unpacker, maxUnpacked))
	if err != nil || !json.Valid(data) {
		return errNotAPlan
	}
	return json.Unmarshal(data, plan)
}

// CheckFormat takes the error of reading a plan, which a newer format explains.
func CheckFormat(found, newest int, err error) error {
	switch {
	case found > newest:
		return fmt.Errorf("it has format %d, which only a newer release of the provider can read", found)
	case err != nil || found < 1:
		return errNotAPlan
	}
	return nil
}
