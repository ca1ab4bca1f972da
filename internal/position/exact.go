package position

import (
	"context"
	"iter"
	"maps"
	"math"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/sharestate"
)

// statesOf reads the exact state of each reading that has an offset, or finds why it cannot.
// Only a denial is an error, as other failures leave the bounds to go on with.
func (r *Reader) statesOf(ctx context.Context, groups iter.Seq2[string, iter.Seq2[names.Key, Reading]]) (map[string]map[names.Key]sharestate.Result, error) {
	topics := map[string]bool{}
	for _, readings := range groups {
		for p, reading := range readings {
			if reading.hasState() {
				topics[p.Topic] = true
			}
		}
	}
	if len(topics) == 0 {
		return nil, nil
	}
	metadata, err := r.cluster.Metadata(ctx, append(slices.Collect(maps.Keys(topics)), sharestate.Topic))
	if err != nil {
		return nil, err
	}
	wanted := map[sharestate.Key]sharestate.Described{}
	for group, readings := range groups {
		for p, reading := range readings {
			if reading.hasState() {
				wanted[sharestate.Key{Group: group, Partition: p}] = reading.described()
			}
		}
	}
	results, err := sharestate.Read(ctx, r.cluster, metadata, wanted)
	if err != nil {
		return nil, err
	}
	states := map[string]map[names.Key]sharestate.Result{}
	for key, result := range results {
		if result.Err.HasCode(kafka.TopicAuthorizationFailed) {
			return nil, ExactDenied{result.Err}
		}
		if states[key.Group] == nil {
			states[key.Group] = map[names.Key]sharestate.Result{}
		}
		states[key.Group][key.Partition] = result
	}
	return states, nil
}

// ExactDenied is the error of a read of exact states that an ACL forbids.
type ExactDenied struct{ Err *kafka.Error }

func (e ExactDenied) Error() string { return e.Err.Error() }
func (e ExactDenied) Unwrap() error { return e.Err }

func (r Reading) hasState() bool { return r.Err() == nil && r.Offset.Start != none }

func (r Reading) described() sharestate.Described {
	start, lag := r.Offset.Start, r.Offset.Lag
	if lag == none {
		return sharestate.Described{Start: start, Most: math.MaxInt64}
	}
	return sharestate.Described{Start: start, Least: r.Before.End - lag - start, Most: r.After.End - lag - start}
}
