package reset

import (
	"context"
	"maps"
	"regexp"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

// FleetReader is what [ReadFleet] reads from a cluster.
type FleetReader interface {
	ListShareGroups(ctx context.Context) (shareoffsets.Listing, error)
	Read(ctx context.Context, query shareoffsets.Query) (map[string]shareoffsets.GroupOffsets, error)
	Metadata(ctx context.Context, topics []string) (shareoffsets.Metadata, error)
	Logs(ctx context.Context, partitions []shareoffsets.Partition) (map[shareoffsets.Partition]shareoffsets.Log, error)
}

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
	// Gaps is as in [shareoffsets.Listing].
	Gaps map[string]*shareoffsets.Error
	// Logs and Drift are nil without CheckDrift. A group with an error has no Drift.
	Logs  map[shareoffsets.Partition]shareoffsets.Log
	Drift map[string]Drift
}

// UnreadLogs lists the partitions whose log has an error, in order.
func (f Fleet) UnreadLogs() []shareoffsets.Partition {
	return slices.DeleteFunc(shareoffsets.Sorted(maps.Keys(f.Logs)), func(p shareoffsets.Partition) bool { return f.Logs[p].Err == nil })
}

// ReadFleet reads groups in one batched query, in the time that ctx has left.
func ReadFleet(ctx context.Context, reader FleetReader, query FleetQuery) (fleet Fleet, err error) {
	if query.Pattern != nil {
		listing, err := reader.ListShareGroups(ctx)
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
	fleet.Groups, err = reader.Read(ctx, shareoffsets.Query{
		Groups: query.Groups, Timeout: shareoffsets.Remaining(ctx), GroupsPerRequest: query.GroupsPerRequest, MaxPartitions: query.MaxPartitions,
	})
	if err == nil && query.CheckDrift {
		err = fleet.checkDrift(ctx, reader, query.Groups)
	}
	if err != nil {
		return Fleet{}, err
	}
	return fleet, nil
}

// checkDrift reads each log once, however many groups share it. Reading it after
// the offsets can only overstate progress, so live producers raise no false alarm.
func (f *Fleet) checkDrift(ctx context.Context, reader FleetReader, selections map[string]shareoffsets.Selection) (err error) {
	seen := map[shareoffsets.Partition]bool{}
	for _, group := range f.Groups {
		for p, offset := range group.Partitions {
			if offset.Err == nil {
				seen[p] = true
			}
		}
	}
	partitions := slices.Collect(maps.Keys(seen))
	if f.Logs, err = reader.Logs(ctx, partitions); err != nil {
		return err
	}
	var metadata shareoffsets.Metadata
	if len(partitions) > 0 {
		if metadata, err = reader.Metadata(ctx, shareoffsets.TopicsOf(partitions)); err != nil {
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
		for _, topic := range shareoffsets.TopicsOf(slices.Collect(maps.Keys(group.Partitions))) {
			for _, p := range metadata.PartitionsOf(topic) {
				if _, listed := group.Partitions[p]; !listed {
					f.Drift[id].add(p.String(), NoOffset)
				}
			}
		}
	}
	return nil
}

func judge(group shareoffsets.GroupOffsets, logs map[shareoffsets.Partition]shareoffsets.Log) Drift {
	drift := Drift{}
	for p, offset := range group.Partitions {
		if r := (reading{offset, logs[p], logs[p], group.ReportsLag}); r.err() == nil {
			drift.add(p.String(), r.findings()...)
		}
	}
	return drift
}
