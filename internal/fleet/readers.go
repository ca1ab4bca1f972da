package fleet

import (
	"context"
	"maps"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// keepToTopicsRead is for a pattern, under which a topic applies only to the groups that read it. Any other would gain
// offsets there, and lag for ever. It narrows the specs, and returns the groups that have a target left.
func (e *Engine) keepToTopicsRead(ctx context.Context, query Query, specs map[string]request.Spec, preview *Preview) ([]string, error) {
	groups := slices.Sorted(maps.Keys(specs))
	if len(query.Spec.Topics) == 0 || len(groups) == 0 {
		return groups, nil
	}
	unread := make([][]string, len(groups))
	err := e.each(ctx, "Listed the topics of", groups, readsAtOnce, func(ctx context.Context, i int) (err error) {
		ctx, cancel := context.WithTimeout(ctx, query.Budget)
		defer cancel()
		unread[i], err = e.Resets.UnreadTopics(ctx, specs[groups[i]])
		return err
	})

	preview.Unread = map[string]int{}
	var readers []string
	for i, group := range groups {
		specs[group] = specs[group].Without(unread[i])
		for _, topic := range unread[i] {
			preview.Unread[topic]++
		}
		if len(unread[i]) == 0 || hasATarget(specs[group]) {
			readers = append(readers, group)
		}
	}
	if len(readers) == 0 {
		preview.Problems = append(preview.Problems, Problem{Kind: NoReaders})
	}
	return readers, err
}

// groupsWithTargets lists them in order.
func groupsWithTargets(specs map[string]request.Spec) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(specs)), func(group string) bool { return !hasATarget(specs[group]) })
}

func hasATarget(spec request.Spec) bool { return spec.AllTopics != nil || spec.LeastEntries() > 0 }
