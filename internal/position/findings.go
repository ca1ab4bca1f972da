package position

import (
	"slices"
)

// Finding is one way in which a group is not as it should be. Consumption is
// none, and neither is the retention of records that the group had finished.
type Finding string

// The findings. The first three take one reading.
const (
	BelowLogStart Finding = "below_log_start"
	PastLogEnd    Finding = "past_log_end"
	NoOffset      Finding = "no_offset"

	// These take a reset to compare with.
	Rewound        Finding = "rewound"
	ResetElsewhere Finding = "reset_elsewhere"
	NewPartition   Finding = "new_partition"
	TopicRecreated Finding = "topic_recreated"
	TopicDeleted   Finding = "topic_deleted"
	GroupDeleted   Finding = "group_deleted"
	ClusterChanged Finding = "cluster_changed"
	// NotChecked stands beside the last findings, where a refresh could not look.
	NotChecked Finding = "not_checked"

	// These are judged for a fleet, each if it is asked for.
	Overdue            Finding = "overdue"
	NoConsumers        Finding = "no_consumers"
	Expiring           Finding = "expiring"
	Stalled            Finding = "stalled"
	OpenTransaction    Finding = "open_transaction"
	DeadLettersDropped Finding = "dead_letters_dropped"
	DeadLetters        Finding = "dead_letters"
)

// WholeGroup is the key of findings about the group or the cluster.
const WholeGroup = "*"

// Drift holds findings by key. A key without findings is absent.
type Drift map[string][]Finding

// Add notes findings, each once.
func (d Drift) Add(key string, findings ...Finding) {
	for _, finding := range findings {
		if !slices.Contains(d[key], finding) {
			d[key] = append(d[key], finding)
		}
	}
}

// Has reports whether any key has a finding.
func (d Drift) Has(finding Finding) bool {
	for _, findings := range d {
		if slices.Contains(findings, finding) {
			return true
		}
	}
	return false
}

// Findings judges what can be judged from one reading.
func (r Reading) Findings() (findings []Finding) {
	switch {
	case !r.Position().HasOffset():
		return []Finding{NoOffset}
	// Only the described offset is older than that end. In the exact state, a group that keeps up can have passed it.
	case r.Offset.Start > r.After.End:
		return []Finding{PastLogEnd}
	case r.Lost() > 0:
		return []Finding{BelowLogStart}
	}
	return nil
}

// Lost counts the unfinished offsets that retention has certainly removed.
func (r Reading) Lost() int64 {
	switch {
	case r.Exact.State != nil:
		return r.Exact.State.Unfinished(0, r.Before.Start)
	case !r.ReportsLag || r.Offset.Start == none:
		return 0 // Kafka 4.1 has only the start offset, which trails too far to be judged.
	}
	return max(0, r.Before.Start-r.Position().High)
}
