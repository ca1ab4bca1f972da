// Package drift compares a cluster with what a reset wrote. It only reads.
package drift

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// Report is what a refresh found.
type Report struct {
	Findings position.Drift
	// StillListed has the partitions that read as having no offset, though the group
	// lists them. Kafka answers so too when its brokers fail to reach each other.
	StillListed map[names.Key]bool
	// Lost counts the offsets of each partition that is below the log's start.
	Lost map[names.Key]int64
	// Epochs is nil unless exact states were read.
	Epochs Epochs
	// Unchecked has the entries and topics that could not be read, and keep their last findings.
	Unchecked map[names.Key]*status.Error
	Inexact   *position.Inexact
}

// Checker checks the resets of one cluster.
type Checker struct {
	Cluster   *kafka.Client
	Positions *position.Reader
}

// Check takes the findings and epochs of the last refresh. Beside an error, its report has those findings.
func (c Checker) Check(ctx context.Context, state run.State, last position.Drift, epochs Epochs) (Report, error) {
	report, err := c.compare(ctx, state, last, epochs)
	if err != nil {
		return Report{Findings: NotChecked(last)}, err
	}
	if len(report.Unchecked) > 0 {
		report.Findings = NotChecked(report.Findings)
	}
	return report, nil
}

// NotChecked marks findings as those of a refresh that could not look, so that no gate takes them for all.
func NotChecked(known position.Drift) position.Drift {
	marked := position.Drift{}
	for key, findings := range known {
		marked.Add(key, findings...)
	}
	marked.Add(position.WholeGroup, position.NotChecked)
	return marked
}

func (c Checker) compare(ctx context.Context, state run.State, last position.Drift, epochs Epochs) (Report, error) {
	watched := slices.DeleteFunc(state.Results().Entries, func(entry run.Entry) bool { return !hadAnEffect(entry) })
	if len(watched) == 0 {
		return Report{}, nil
	}
	d, groupID := newComparison(watched, last), state.ID.Group
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	inspect := kafka.Async(func() (kafka.Group, error) { return c.Cluster.Inspect(ctx, groupID) })

	// The resets of a plan share the metadata and the logs. What they miss by seconds, the next refresh finds.
	metadata, err := c.Cluster.RecentMetadata(ctx, names.SortedKeys(d.altered))
	if err != nil {
		return Report{}, err
	}
	if slices.ContainsFunc(watched, func(entry run.Entry) bool { return entry.Origin.Cluster != metadata.ClusterID }) {
		return ofWholeGroup(position.ClusterChanged), nil
	}
	sameTopic := d.compareTopics(metadata)
	readLogs := kafka.Async(func() (map[names.Key]kafka.Log, error) { return c.Cluster.RecentLogs(ctx, metadata, sameTopic) })

	group, err := inspect()
	switch {
	case err != nil:
		return Report{}, err
	case group.Err != nil:
		return Report{}, group.Err
	case group.Type != kafka.ShareGroup:
		return ofWholeGroup(position.GroupDeleted), nil
	}
	before, err := readLogs()
	if err != nil {
		return Report{}, err
	}
	readings, err := c.Positions.ReadAfterRecent(ctx, groupID, before)
	denied, isDenied := errors.AsType[position.ExactDenied](err)
	if err != nil && !isDenied {
		return Report{}, err
	}

	for _, key := range sameTopic {
		d.comparePartition(key, readings[key])
	}
	if c.Positions.MayBeExact() {
		d.compareEpochs(epochs, readings, group)
	}
	d.StillListed = c.stillListed(ctx, groupID, readings)
	d.Inexact = position.InexactAmong(sameTopic, func(key names.Key) *status.Error { return cmp.Or(denied.Err, readings[key].Exact.Err) })
	return d.Report, nil
}

func ofWholeGroup(finding position.Finding) Report {
	return Report{Findings: position.Drift{position.WholeGroup: {finding}}}
}

func (c Checker) stillListed(ctx context.Context, group string, readings map[names.Key]position.Reading) map[names.Key]bool {
	listing := sync.OnceValue(func() map[names.Key]shareoffsets.Offset {
		offsets, _ := c.Positions.GroupOffsets(ctx, group, shareoffsets.All()) // On any error it has no partitions.
		return offsets.Partitions
	})
	listed := map[names.Key]bool{}
	for key, r := range readings {
		if r.Err() == nil && !r.Position().HasOffset() {
			_, listed[key] = listing()[key]
		}
	}
	return listed
}

// hadAnEffect reports whether an entry changed something that a refresh can watch.
func hadAnEffect(entry run.Entry) bool {
	deletedNothing := entry.Key.IsTopic() && !entry.HadOffsets()
	return entry.Outcome == status.Succeeded && !deletedNothing
}

// MayBeOfLaterRun reports whether a finding is one that another reset of the partition leaves.
func MayBeOfLaterRun(finding position.Finding) bool {
	return finding == position.ResetElsewhere || finding == position.Rewound
}

// MayShowLaterRun reports whether the journal could explain some of the findings.
func (r Report) MayShowLaterRun() bool {
	for _, findings := range r.Findings {
		if slices.ContainsFunc(findings, MayBeOfLaterRun) {
			return true
		}
	}
	return false
}
