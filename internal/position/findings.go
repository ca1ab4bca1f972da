package position

import "slices"

// Finding is one way in which a group is not as it should be. Consumption is
// none, and neither is the retention of records that the group had finished.
type Finding string

// The findings. Only the first three can be judged without a reset.
const (
	BelowLogStart  Finding = "below_log_start"
	PastLogEnd     Finding = "past_log_end"
	NoOffset       Finding = "no_offset"
	Rewound        Finding = "rewound"
	NewPartition   Finding = "new_partition"
	TopicRecreated Finding = "topic_recreated"
	TopicDeleted   Finding = "topic_deleted"
	GroupDeleted   Finding = "group_deleted"
	ClusterChanged Finding = "cluster_changed"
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

// Findings judges what can be judged from one reading.
func (r Reading) Findings() (findings []Finding) {
	position := r.Position()
	switch {
	case !position.HasOffset():
		return []Finding{NoOffset}
	case position.Start > r.After.End:
		return []Finding{PastLogEnd}
	// Kafka 4.1 has only the start offset, which trails too far to be judged.
	case r.ReportsLag && position.High < r.Before.Start:
		return []Finding{BelowLogStart}
	}
	return nil
}
