package sharestate

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"

	"github.com/twmb/franz-go/pkg/kbin"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
)

// Key names one group's state in one partition.
type Key struct {
	Group     string
	Partition names.Key
}

// storedIn is the partition of the state topic that has the key. Kafka tells only those with CLUSTER_ACTION.
func (k Key) storedIn(metadata kafka.Metadata) names.Key {
	return metadata.PartitionFor(Topic, fmt.Sprintf("%s:%s:%d", k.Group, metadata.Topics[k.Partition.Topic].ID, k.Partition.Partition))
}

// encoded is a record's key, after its type.
func (k Key) encoded(metadata kafka.Metadata) string {
	id, _ := base64.RawURLEncoding.DecodeString(metadata.Topics[k.Partition.Topic].ID) // It was encoded so.
	return string(kbin.AppendInt32(append(kbin.AppendString(nil, k.Group), id...), k.Partition.Partition))
}

// The types of record. Their schemas are in Kafka's kafka-share-coordinator jar.
const (
	snapshot int16 = 0
	update   int16 = 1
)

// splitKey reports false for a type that this release does not know.
func splitKey(key []byte) (kind int16, encoded []byte, isKnown bool) {
	r := kbin.Reader{Src: key}
	kind = r.Int16()
	return kind, r.Src, r.Ok() && (kind == snapshot || kind == update)
}

// change is what one record, or a stretch of them, does to a state.
type change struct {
	// State has a Start of -1 if that stays as it was, and an Epoch only if it replaces.
	State
	// floor is the highest start offset on the way. What lay below it is forgotten.
	floor int64
	// complete is Kafka's count of the finished offsets above Start, or -1.
	complete int64
	// replaces is true from a snapshot on: no earlier record matters.
	replaces bool
	err      error
}

func unreadable(err error) change { return change{replaces: true, err: err} }

var errDeleted = errors.New("it has been deleted")

// then adds a later change.
func (c change) then(later change) change {
	if later.replaces {
		return later
	}
	if later.Start != place.None {
		c.Start = later.Start
	}
	c.Ranges = overlay(from(c.Ranges, later.floor), from(later.Ranges, c.Start))
	c.floor, c.complete = max(c.floor, later.floor), later.complete
	return c
}

// decode reads a record's value.
func decode(kind int16, value []byte) change {
	if value == nil {
		return unreadable(errDeleted)
	}
	r := kbin.Reader{Src: value}
	if version := r.Int16(); version != 0 {
		return unreadable(fmt.Errorf("it has a record of version %d, which this release of the provider does not know", version))
	}
	c := change{replaces: kind == snapshot, complete: place.None}
	if r.Int32(); kind == snapshot { // after the snapshot's epoch
		c.Epoch = r.Int32()
	}
	r.Int32() // leader epoch
	if c.Start = r.Int64(); kind == snapshot {
		r.Span(16) // two timestamps
	}
	valid, next := c.Start >= place.None, int64(0)
	for range r.CompactArrayLen() {
		span := Range{r.Int64(), r.Int64(), Delivery(r.Int8()), r.Int16()}
		if valid = valid && r.Ok() && next <= span.First && span.First <= span.Last && span.Last < math.MaxInt64 && span.Delivery >= 0 && span.Delivery <= Archived; !valid {
			break
		}
		c.Ranges, next = append(c.Ranges, span), span.Last+1
		readTag0(&r)
	}
	if count, tagged := readTag0(&r); tagged {
		field := kbin.Reader{Src: count}
		c.complete = int64(field.Int32())
		valid = valid && field.Ok()
	}
	if !valid || !r.Ok() || len(r.Src) > 0 {
		return unreadable(errors.New("it has a record that cannot be decoded"))
	}
	c.floor, c.Ranges = c.Start, from(c.Ranges, c.Start)
	return c
}

// readTag0 passes over the other tagged fields, of which a newer Kafka may add any.
func readTag0(r *kbin.Reader) (field []byte, isPresent bool) {
	for n := r.Uvarint(); n > 0 && r.Ok(); n-- {
		tag := r.Uvarint()
		value := r.Span(int(r.Uvarint()))
		if tag == 0 {
			field, isPresent = value, true
		}
	}
	return field, isPresent
}
