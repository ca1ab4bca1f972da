package position

import (
	"context"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
	"terraform.local/kafka/terraform-provider-share/internal/sharestate"
)

// StillWithoutOffsets reads groups' partitions again, and returns those that show no offset. Kafka
// also answers so when it fails to read one, so the state topic is asked too where it may be.
func (r *Reader) StillWithoutOffsets(ctx context.Context, partitions map[string][]names.Key) (map[string][]names.Key, error) {
	query := shareoffsets.Query{Groups: map[string]shareoffsets.Selection{}, AvoidsStall: true}
	var stateQueries []*sharestate.Query
	for group, keys := range partitions {
		query.Groups[group] = shareoffsets.Only(keys...)
		for _, p := range keys {
			stateQueries = append(stateQueries, &sharestate.Query{Key: sharestate.Key{Group: group, Partition: p}, Described: undescribed})
		}
	}
	described, err := r.OffsetsOf(ctx, query)
	if err != nil {
		return nil, err
	}
	if !r.MayBeExact() {
		stateQueries = nil
	}
	states, err := r.readStates(ctx, stateQueries)

	without := make(map[string][]names.Key, len(partitions))
	for group, keys := range partitions {
		without[group] = slices.DeleteFunc(slices.Clone(keys), func(p names.Key) bool {
			row, isRead := described[group].Partitions[p]
			return !isRead || row.Err != nil || row.Start != none || states[group][p].State != nil
		})
	}
	return without, err
}
