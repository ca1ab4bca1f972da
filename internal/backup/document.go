// Package backup is the JSON document that says where a fleet stood: how it is taken, written and read.
package backup

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"terraform.local/kafka/terraform-provider-share/internal/marks"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
)

// format changes whenever a document's meaning does. [Decode] must go on reading each that has been released.
const format = 2

const marker = "terraform-provider-share"

// The most that a backup, or a fleet reset, may have.
const (
	MaxGroups     = 10_000
	MaxPartitions = 200_000
)

// Document is a backup. It has nothing of any record's contents.
type Document struct {
	Marker string `json:"backup"`
	Format int    `json:"format"`
	// Checksum is of all the rest, as it is written again. So spaces, line ends and the order of keys do not count.
	Checksum  string            `json:"checksum,omitempty"`
	ClusterID string            `json:"cluster_id"`
	Topics    map[string]Topic  `json:"topics"`
	Logs      map[names.Key]Log `json:"logs"`
	Groups    map[string]Group  `json:"groups"`

	// identity is JSON that differs whenever the meaning does.
	identity  json.RawMessage
	omissions Omissions
}

// Topic is the log that the offsets are of.
type Topic struct {
	ID         string `json:"id"`
	Partitions int32  `json:"partitions"`
}

// Log is what the groups of one partition share.
type Log struct {
	Start int64 `json:"start"`
	End   int64 `json:"end"`
	marks.Taken
}

// Group is one share group.
type Group struct {
	// Settings are the group's own. They are nil if they might not be read.
	Settings   map[string]string       `json:"settings,omitzero"`
	Partitions map[names.Key]Partition `json:"partitions"`
}

// Partition is where a group stood.
type Partition struct {
	// Offset is nil only in a damaged document. Nothing below it was unfinished.
	Offset *int64 `json:"offset"`
	// Up to Frontier, only Unfinished was. From there on everything was. Both are left out if that is Offset.
	Unfinished place.Spans `json:"unfinished,omitempty"`
	Frontier   int64       `json:"frontier,omitempty"`
	// Hidden and HadNoOffset are as in [marks.Saved].
	Hidden      int64 `json:"finished_elsewhere,omitempty"`
	HadNoOffset bool  `json:"no_offset,omitempty"`

	// ownTime is that of format 1, which serves no other group.
	ownTime int64
}

func (p Partition) finished() place.Spans {
	return place.Between(*p.Offset, p.Frontier).Without(p.Unfinished)
}

// clippedTo takes nothing for finished from a log's end on. After a truncation Kafka's state can have such
// offsets, which new records will get. A copy can still have the old records, so they count as hidden.
func (p Partition) clippedTo(end int64) Partition {
	if *p.Offset <= end && p.Frontier <= end {
		return p
	}
	resume, finished := min(*p.Offset, end), p.finished().Within(place.Between(0, end))
	clipped := Partition{Offset: &resume, HadNoOffset: p.HadNoOffset}
	clipped.Hidden = p.Hidden + *p.Offset - resume + p.finished().From(end).Count()
	if len(finished) > 0 {
		clipped.Frontier = finished[len(finished)-1].Last + 1
		clipped.Unfinished = place.Between(resume, clipped.Frontier).Without(finished)
	}
	return clipped
}

// Saved is a group's place in a partition, with all that there is to recognise it by.
func (d Document) Saved(group string, key names.Key) marks.Saved {
	p, log := d.Groups[group].Partitions[key], d.Logs[key]
	saved := marks.Saved{
		Resume: log.Edge(*p.Offset), Finished: p.finished(), Hidden: p.Hidden,
		Marks: log.MarksUpTo(*p.Offset), LogStart: log.Start, HadNoOffset: p.HadNoOffset,
	}
	if p.Frontier > 0 {
		saved.Frontier = log.Edge(p.Frontier)
	}
	if p.ownTime > 0 {
		saved.Marks = []marks.Mark{{Offset: *p.Offset, Time: p.ownTime}}
	}
	return saved
}

// Identity is the same for two documents that were read exactly if they mean the same. Fleets store a digest of it.
func (d Document) Identity() json.RawMessage { return d.identity }

// Encode gives the same text for the same positions and logs.
func (d Document) Encode() (text string, err error) {
	if d.Checksum, err = d.checksum(); err != nil {
		return "", err
	}
	var encoded strings.Builder
	err = json.NewEncoder(&encoded).Encode(d)
	return encoded.String(), err
}

func (d Document) checksum() (string, error) {
	d.Checksum = ""
	hash := sha256.New()
	err := json.NewEncoder(hash).Encode(d)
	return fmt.Sprintf("sha256:%x", hash.Sum(nil)), err
}

// CheckSize refuses a fleet that is past a limit.
func CheckSize(groups, partitions int) error {
	switch {
	case groups > MaxGroups:
		return fmt.Errorf("there are %d groups, and the limit is %d: split them by pattern", groups, MaxGroups)
	case partitions > MaxPartitions:
		return fmt.Errorf("there are over %d partitions, which is the limit: split the groups by pattern", MaxPartitions)
	}
	return nil
}
