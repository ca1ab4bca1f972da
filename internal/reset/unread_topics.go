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

// UnreadTopics has, for each spec, those of its named topics that exist, and that its group does not list. A topic
// that an undo has offsets for counts as read. What cannot be read counts so too, and the check reports it.
func (e *Engine) UnreadTopics(ctx context.Context, specs []request.Spec) ([][]string, error) {
	var named []names.Key
	query := shareoffsets.Query{Groups: map[string]shareoffsets.Selection{}, AvoidsStall: true}
	for _, spec := range specs {
		for _, topic := range namedTopics(spec) {
			named = append(named, names.Partition(topic, 0))
			query.Groups[spec.Group] = shareoffsets.All()
		}
	}
	unread := make([][]string, len(specs))
	if len(named) == 0 {
		return unread, nil
	}
	slices.SortFunc(named, names.Key.Compare)
	metadata, err := e.cluster.RecentMetadata(ctx, slices.Compact(named))
	if err != nil {
		return nil, err
	}
	listed, err := e.positions.OffsetsOf(ctx, query)
	if err != nil {
		return nil, err
	}
	for i, spec := range specs {
		read, isKnown := e.topicsRead(ctx, spec, listed[spec.Group])
		unread[i] = slices.DeleteFunc(namedTopics(spec), func(topic string) bool {
			return !isKnown || metadata.Topics[topic].Err != nil || slices.Contains(read, topic)
		})
	}
	return unread, nil
}

// namedTopics lists them in order.
func namedTopics(spec request.Spec) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(spec.Topics)), func(topic string) bool { return spec.Topics[topic].SelectsNothing() })
}

func (e *Engine) topicsRead(ctx context.Context, spec request.Spec, listed shareoffsets.GroupOffsets) (topics []string, isKnown bool) {
	if listed.Err != nil {
		return nil, false
	}
	read := names.SortedKeys(listed.Partitions)
	for _, trigger := range spec.Undoes() {
		found := e.readUndone(ctx, undoneID(spec.Group, trigger), run.State{})
		if found.Unread != "" {
			return nil, false
		}
		read = append(read, found.partitions(true)...)
	}
	return names.TopicsOf(read), true
}
