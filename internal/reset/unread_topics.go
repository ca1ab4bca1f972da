package reset

import (
	"context"
	"maps"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

// UnreadTopics lists those of a spec's named topics that exist, and that its group does not list. A topic
// that an undo has offsets for counts as read. What cannot be read counts so too, and the check reports it.
func (e *Engine) UnreadTopics(ctx context.Context, spec request.Spec) ([]string, error) {
	var named []names.Key
	for _, topic := range slices.Sorted(maps.Keys(spec.Topics)) {
		if !spec.Topics[topic].SelectsNothing() {
			named = append(named, names.Partition(topic, 0))
		}
	}
	if len(named) == 0 {
		return nil, nil
	}
	metadata, err := e.cluster.RecentMetadata(ctx, named)
	if err != nil {
		return nil, err
	}
	listed, err := e.positions.GroupOffsets(ctx, spec.Group, shareoffsets.All())
	if err != nil || listed.Err != nil {
		return nil, err
	}

	read := names.SortedKeys(listed.Partitions)
	for _, trigger := range spec.Undoes() {
		found := e.readUndone(ctx, undoneID(spec.Group, trigger), run.State{})
		if found.Unread != "" {
			return nil, nil
		}
		read = append(read, found.partitions(true)...)
	}
	topicsRead := names.TopicsOf(read)
	return slices.DeleteFunc(names.TopicsOf(named), func(topic string) bool {
		return metadata.Topics[topic].Err != nil || slices.Contains(topicsRead, topic)
	}), nil
}
