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
	preview.Unread = map[string]int{}
	var readers []string
	err := inWaves(ctx, specsOf(groups, specs), query.Budget, e.Resets.UnreadTopics, func(group string, unread []string) error {
		specs[group] = specs[group].Without(unread)
		for _, topic := range unread {
			preview.Unread[topic]++
		}
		if len(unread) == 0 || hasATarget(specs[group]) {
			readers = append(readers, group)
		}
		return nil
	})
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
