package backup

import (
	"encoding/json"
	"math"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
)

// document1 is format 1. It is also the identity of such a backup, so its JSON must not change.
type document1 struct {
	Marker    string                              `json:"backup"`
	Format    int                                 `json:"format"`
	ClusterID string                              `json:"cluster_id"`
	Topics    map[string]Topic                    `json:"topics"`
	Groups    map[string]map[names.Key]partition1 `json:"groups"`
}

type partition1 struct {
	Offset     *int64      `json:"offset"`
	Unfinished place.Spans `json:"unfinished,omitempty"`
	Frontier   int64       `json:"frontier,omitempty"`
	// Time is that of a committed record with no unfinished one before it.
	Time time.Time `json:"time,omitzero"`
	// Repeats counts what was finished from the first record of that time on, or without a time in the whole log.
	Repeats int64 `json:"repeats_by_time,omitempty"`
}

func decodeFormat1(text string) (Document, error) {
	var old document1
	if err := json.Unmarshal([]byte(text), &old); err != nil {
		return Document{}, damaged(err)
	}
	d := Document{Marker: old.Marker, Format: old.Format, ClusterID: old.ClusterID, Topics: old.Topics, Logs: map[names.Key]Log{}, Groups: map[string]Group{}}
	for id, partitions := range old.Groups {
		group := Group{Partitions: make(map[names.Key]Partition, len(partitions))}
		for key, p := range partitions {
			group.Partitions[key] = p.translated()
			d.Logs[key] = Log{End: math.MaxInt64} // It has no bounds.
		}
		d.Groups[id] = group
	}
	if err := d.check(); err != nil {
		return Document{}, err
	}
	var err error
	d.identity, err = json.Marshal(old)
	return d, err
}

func (old partition1) translated() Partition {
	p := Partition{Offset: old.Offset, Unfinished: old.Unfinished, Frontier: old.Frontier}
	if !old.Time.IsZero() {
		p.ownTime = old.Time.UnixMilli()
	}
	if old.Offset != nil {
		p.Hidden = max(0, old.Repeats-p.finished().Count())
	}
	return p
}
