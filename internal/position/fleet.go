package position

import (
	"context"
	"maps"
	"regexp"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

// FleetQuery says which groups to read.
type FleetQuery struct {
	Groups map[string]shareoffsets.Selection
	// Pattern, if set, picks the groups in place of Groups.
	Pattern    *regexp.Regexp
	CheckDrift bool
	// GroupsPerRequest and MaxPartitions are as in [shareoffsets.Query].
	GroupsPerRequest, MaxPartitions int
}

// Fleet is the offsets of many groups.
type Fleet struct {
	Groups map[string]shareoffsets.GroupOffsets
	// Gaps is as in [kafka.Listing].
	Gaps map[string]*kafka.Error
	// Logs and Drift are nil without CheckDrift. A group with an error has no Drift.
	Logs  map[names.Key]kafka.Log
	Drift map[string]Drift
}

// UnreadLogs lists the partitions whose log has an error, in order.
func (f Fleet) UnreadLogs() []names.Key {
	return slices.DeleteFunc(names.SortedKeys(f.Logs), func(p names.Key) bool { return f.Logs[p].Err == nil })
}

// Fleet reads groups in one batched query.
func (r *Reader) Fleet(ctx context.Context, query FleetQuery) (fleet Fleet, err error) {
	if query.Pattern != nil {
		listing, err := r.cluster.ListShareGroups(ctx)
		if err != nil {
			return Fleet{}, err
		}
		fleet.Gaps, query.Groups = listing.Gaps, map[string]shareoffsets.Selection{}
		for id := range listing.States {
			if query.Pattern.MatchString(id) {
				query.Groups[id] = shareoffsets.All()
			}
		}
	}
	fleet.Groups, err = r.offsetsOf(ctx, shareoffsets.Query{
		Groups: query.Groups, GroupsPerRequest: query.GroupsPerRequest, MaxPartitions: query.MaxPartitions,
	})
	if err == nil && query.CheckDrift {
		err = fleet.checkDrift(ctx, r.cluster, query.Groups)
	}
	if err != nil {
		return Fleet{}, err
	}
	return fleet, nil
}

// checkDrift reads each log once, however many groups share it. Reading it after
// the offsets can only overstate progress, so live producers raise no false alarm.
func (f *Fleet) checkDrift(ctx context.Context, cluster Cluster, selections map[string]shareoffsets.Selection) (err error) {
	seen := map[names.Key]bool{}
	for _, group := range f.Groups {
		for p, offset := range group.Partitions {
			if offset.Err == nil {
				seen[p] = true
			}
		}
	}
	partitions := slices.Collect(maps.Keys(seen))
	if f.Logs, err = cluster.Logs(ctx, partitions); err != nil {
		return err
	}
	var metadata kafka.Metadata
	if len(partitions) > 0 {
		if metadata, err = cluster.Metadata(ctx, names.TopicsOf(partitions)); err != nil {
			return err
		}
	}

	f.Drift = make(map[string]Drift, len(f.Groups))
	for id, group := range f.Groups {
		if group.Err != nil {
			continue
		}
		f.Drift[id] = judge(group, f.Logs)
		if !selections[id].IsAll() {
			continue
		}
		// "All partitions" has no row at all for one that the group has never seen.
		for _, topic := range names.TopicsOf(slices.Collect(maps.Keys(group.Partitions))) {
			for _, p := range metadata.PartitionsOf(topic) {
				if _, listed := group.Partitions[p]; !listed {
					f.Drift[id].Add(p.String(), NoOffset)
				}
			}
		}
	}
	return nil
}

func judge(group shareoffsets.GroupOffsets, logs map[names.Key]kafka.Log) Drift {
	drift := Drift{}
	for p, offset := range group.Partitions {
		if r := (Reading{offset, logs[p], logs[p], group.ReportsLag}); r.Err() == nil {
			drift.Add(p.String(), r.Findings()...)
		}
	}
	return drift
}
