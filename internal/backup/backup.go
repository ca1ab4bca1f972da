// Package backup is the JSON document that says where a fleet stood. It does no I/O.
package backup

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/acknowledge"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
)

// format changes whenever a document's meaning does. [Decode] must go on reading each that has been released.
const format = 1

const marker = "terraform-provider-share"

// The most that a backup, or a fleet reset, may have.
const (
	MaxGroups     = 10_000
	MaxPartitions = 200_000
)

// Document is a backup.
type Document struct {
	Marker    string           `json:"backup"`
	Format    int              `json:"format"`
	ClusterID string           `json:"cluster_id"`
	Topics    map[string]Topic `json:"topics"`
	// Groups has no group, and no partition, without an offset.
	Groups map[string]map[names.Key]Partition `json:"groups"`
}

// Topic is the log that the offsets are of.
type Topic struct {
	ID         string `json:"id"`
	Partitions int32  `json:"partitions"`
}

// Partition is where a group stood.
type Partition struct {
	// Offset is nil only in a damaged document. Nothing below it was unfinished.
	Offset *int64 `json:"offset"`
	// Up to Frontier, only Unfinished was. From there on everything was. Both are left out if that is Offset.
	Unfinished acknowledge.Spans `json:"unfinished,omitempty"`
	Frontier   int64             `json:"frontier,omitempty"`
	// Time and Repeats are as in [position.Bookmark].
	Time    time.Time `json:"time,omitzero"`
	Repeats int64     `json:"repeats_by_time,omitempty"`
}

// Finished returns the offsets above Offset that were.
func (p Partition) Finished() acknowledge.Spans {
	return acknowledge.Between(*p.Offset, p.Frontier).Without(p.Unfinished)
}

// Of takes a fleet that was read whole, with its positions.
func Of(fleet position.Fleet) (Document, error) {
	d := Document{Marker: marker, Format: format, ClusterID: fleet.Metadata.ClusterID, Topics: map[string]Topic{}, Groups: map[string]map[names.Key]Partition{}}
	for id := range fleet.Groups {
		partitions := map[names.Key]Partition{}
		for key, r := range fleet.Readings(id) {
			if !r.Position().HasOffset() {
				continue
			}
			topic, bookmark := fleet.Metadata.Topics[key.Topic], fleet.Bookmark(id, key)
			d.Topics[key.Topic] = Topic{topic.ID, topic.Partitions}
			p := Partition{Offset: new(r.ResumePoint()), Time: bookmark.Time.UTC(), Repeats: bookmark.Repeats}
			if finished := acknowledge.FinishedAbove(r); len(finished) > 0 {
				p.Frontier = r.Frontier()
				p.Unfinished = acknowledge.Between(*p.Offset, p.Frontier).Without(finished)
			}
			partitions[key] = p
		}
		if len(partitions) > 0 {
			d.Groups[id] = partitions
		}
	}
	return d, d.check()
}

// Encode gives the same text for the same positions.
func (d Document) Encode() (string, error) {
	text, err := json.Marshal(d)
	return string(text) + "\n", err
}

// Decode reads a whole backup, or nothing.
func Decode(text string) (Document, error) {
	data := []byte(strings.TrimPrefix(text, "\ufeff"))
	var d Document
	err := json.Unmarshal(data, &d)
	syntax, isNotJSON := errors.AsType[*json.SyntaxError](err)
	switch {
	case isNotJSON && syntax.Offset >= int64(len(data)):
		return Document{}, fmt.Errorf("the backup is cut short, after %d bytes: use a whole copy", len(data))
	case isNotJSON:
		return Document{}, fmt.Errorf("the backup is not JSON, from byte %d on: use the backup attribute of share_group_offsets, and not csv", syntax.Offset)
	case d.Marker != marker:
		return Document{}, errors.New("this is not a backup of share_group_offsets: save one with terraform output -raw")
	case d.Format > format:
		return Document{}, fmt.Errorf("the backup has format %d, and this release reads up to %d: upgrade the provider", d.Format, format)
	case err != nil:
		return Document{}, fmt.Errorf("the backup is damaged: %w", err)
	}
	return d, d.check()
}

func (d Document) check() error {
	if d.Format < 1 || d.ClusterID == "" {
		return errors.New("the backup is damaged: it lacks its format or its cluster's ID")
	}
	partitions := 0
	for id, group := range d.Groups {
		partitions += len(group)
		for key, p := range group {
			if err := errors.Join(names.ValidateGroupID(id), p.check(key, d.Topics[key.Topic])); err != nil {
				return fmt.Errorf("the backup is damaged at %s of group %q: %w", key, id, err)
			}
		}
	}
	return CheckSize(len(d.Groups), partitions)
}

func (p Partition) check(key names.Key, topic Topic) error {
	switch {
	case topic.ID == "" || key.IsTopic() || key.Partition >= topic.Partitions:
		return errors.New("its topics do not have that partition")
	case p.Offset == nil || *p.Offset < 0:
		return errors.New("it has no offset")
	case p.Frontier != 0 && (len(p.Unfinished) == 0 || p.Unfinished[0].First != *p.Offset):
		return errors.New("its unfinished offsets do not start at its offset")
	}
	return nil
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
