package position

import (
	"context"
	"iter"
	"math"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/sharestate"
)

// largeRead is a number of partitions that takes long enough to tell of.
const largeRead = 1000

// statesOf reads the exact state of each reading that has an offset, or finds why it cannot.
// Failures leave the bounds to go on with. Only a denial is an error, and only to a reader that insists.
func (r *Reader) statesOf(ctx context.Context, groups iter.Seq2[string, iter.Seq2[names.Key, Reading]]) (map[string]map[names.Key]sharestate.Result, error) {
	var queries []*sharestate.Query
	partitions := map[names.Key]bool{names.Partition(sharestate.Topic, 0): true}
	for group, readings := range groups {
		for p, reading := range readings {
			if reading.Err() == nil && reading.Offset.Start != none {
				partitions[p] = true
				queries = append(queries, &sharestate.Query{Key: sharestate.Key{Group: group, Partition: p}, Described: reading.described()})
			}
		}
	}
	if len(queries) == 0 {
		return nil, nil
	}
	if len(queries) >= largeRead {
		r.cluster.Progress(ctx, "Reading the exact states of %d partitions from %s", len(queries), sharestate.Topic)
	}
	metadata, err := r.cluster.RecentMetadata(ctx, names.SortedKeys(partitions))
	if err == nil {
		err = sharestate.Read(ctx, r.cluster, metadata, queries, r.follower)
	}
	if err != nil {
		return nil, err
	}
	states := map[string]map[names.Key]sharestate.Result{}
	for _, q := range queries {
		if q.Result.Err != nil && r.exactness == WherePossible {
			r.isUnavailable.CompareAndSwap(false, q.Result.Err.IsDenial() || metadata.Topics[sharestate.Topic].Err != nil)
			continue
		}
		if q.Result.Err.IsDenial() {
			return nil, ExactDenied{q.Result.Err}
		}
		if states[q.Group] == nil {
			states[q.Group] = map[names.Key]sharestate.Result{}
		}
		states[q.Group][q.Partition] = q.Result
	}
	return states, nil
}

// ExactDenied is the error of a read of exact states that an ACL forbids.
type ExactDenied struct{ Err *kafka.Error }

func (e ExactDenied) Error() string { return e.Err.Error() }
func (e ExactDenied) Unwrap() error { return e.Err }

func (r Reading) described() sharestate.Described {
	start, lag := r.Offset.Start, r.Offset.Lag
	if lag == none {
		return sharestate.Described{Start: start, Most: math.MaxInt64}
	}
	return sharestate.Described{Start: start, Least: r.Before.End - lag - start, Most: r.After.End - lag - start}
}

// Inexact is partitions whose exact state could not be used, and why not for the first.
type Inexact struct {
	Keys []names.Key
	Err  *kafka.Error
}

// InexactAmong returns nil if no key has a failure.
func InexactAmong(keys []names.Key, failure func(names.Key) *kafka.Error) *Inexact {
	keys = slices.DeleteFunc(slices.Clone(keys), func(key names.Key) bool { return failure(key) == nil })
	if len(keys) == 0 {
		return nil
	}
	return &Inexact{keys, failure(keys[0])}
}
