package position

import (
	"context"
	"iter"
	"math"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/sharestate"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// largeRead is a number of partitions that takes long enough to tell of.
const largeRead = 1000

// StatesOf reads the exact state of each reading that has an offset, or finds why it cannot.
// Failures leave the bounds to go on with. Only a denial is an error, and only to a reader that insists.
// It takes the second look at each log from after, which may wait for it.
func (r *Reader) StatesOf(ctx context.Context, groups iter.Seq2[string, iter.Seq2[names.Key, Reading]], after func(names.Key) kafka.Log) (map[string]map[names.Key]sharestate.Result, error) {
	var queries []*sharestate.Query
	for group, readings := range groups {
		for p, reading := range readings {
			if reading.Err() == nil && reading.Offset.Start != none {
				described := func() sharestate.Described { return reading.described(after(p)) }
				queries = append(queries, &sharestate.Query{Key: sharestate.Key{Group: group, Partition: p}, Described: described})
			}
		}
	}
	return r.readStates(ctx, queries)
}

// StatesAfterWrite reads a group's as an alter has just left them, with no describe to check them against.
func (r *Reader) StatesAfterWrite(ctx context.Context, group string, partitions []names.Key) (map[names.Key]sharestate.Result, error) {
	queries := undescribedQueries(group, partitions)
	for _, q := range queries {
		q.IsJustWritten = true
	}
	states, err := r.readStates(ctx, queries)
	return states[group], err
}

// StoredStates is for a caller that needs the state topic's own word, with no describe. It reads that
// whatever the reader's exactness, and keeps each failure as a result.
func (r *Reader) StoredStates(ctx context.Context, group string, partitions []names.Key) (map[names.Key]sharestate.Result, error) {
	if len(partitions) == 0 {
		return nil, nil
	}
	queries := undescribedQueries(group, partitions)
	_, err := r.answer(ctx, queries)
	states := make(map[names.Key]sharestate.Result, len(queries))
	for _, q := range queries {
		states[q.Partition] = q.Result
	}
	return states, err
}

func undescribedQueries(group string, partitions []names.Key) []*sharestate.Query {
	queries := make([]*sharestate.Query, len(partitions))
	for i, p := range partitions {
		queries[i] = &sharestate.Query{Key: sharestate.Key{Group: group, Partition: p}, Described: undescribed}
	}
	return queries
}

func undescribed() sharestate.Described { return sharestate.Described{Start: none} }

func (r *Reader) readStates(ctx context.Context, queries []*sharestate.Query) (map[string]map[names.Key]sharestate.Result, error) {
	if len(queries) == 0 {
		return nil, nil
	}
	metadata, err := r.answer(ctx, queries)
	if err != nil {
		return nil, err
	}
	states := map[string]map[names.Key]sharestate.Result{}
	for _, q := range queries {
		if q.Result.Err != nil && r.exactness == WherePossible {
			if q.Result.Err.IsDenial() || metadata.Topics[sharestate.Topic].Err != nil {
				r.unavailable.CompareAndSwap(nil, q.Result.Err)
			}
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

// answer gives each query its result.
func (r *Reader) answer(ctx context.Context, queries []*sharestate.Query) (kafka.Metadata, error) {
	partitions := map[names.Key]bool{names.Partition(sharestate.Topic, 0): true}
	for _, q := range queries {
		partitions[q.Partition] = true
	}
	if len(queries) >= largeRead {
		r.cluster.Progress(ctx, "Reading the exact states of %d partitions from %s", len(queries), sharestate.Topic)
	}
	metadata, err := r.cluster.RecentMetadata(ctx, names.SortedKeys(partitions))
	if err == nil {
		err = sharestate.Read(ctx, r.cluster, metadata, queries, r.follower)
	}
	return metadata, err
}

// ExactDenied is the error of a read of exact states that an ACL forbids.
type ExactDenied struct{ Err *status.Error }

func (e ExactDenied) Error() string { return e.Err.Error() }
func (e ExactDenied) Unwrap() error { return e.Err }

func (r Reading) described(after kafka.Log) sharestate.Described {
	start, lag := r.Offset.Start, r.Offset.Lag
	if after.Err != nil {
		return undescribed() // The reading is of no use anyway.
	}
	if lag == none {
		return sharestate.Described{Start: start, Most: math.MaxInt64}
	}
	return sharestate.Described{Start: start, Least: r.Before.End - lag - start, Most: after.End - lag - start}
}

// Inexact is partitions whose exact state could not be used, and why not for the first.
type Inexact struct {
	Keys []names.Key
	Err  *status.Error
}

// InexactAmong returns nil if no key has a failure.
func InexactAmong(keys []names.Key, failure func(names.Key) *status.Error) *Inexact {
	keys = slices.DeleteFunc(slices.Clone(keys), func(key names.Key) bool { return failure(key) == nil })
	if len(keys) == 0 {
		return nil
	}
	return &Inexact{keys, failure(keys[0])}
}
