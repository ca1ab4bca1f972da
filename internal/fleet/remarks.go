package fleet

import (
	"fmt"
	"strconv"

	"terraform.local/kafka/terraform-provider-share/internal/names"
)

// Remarks are what a person should know of a plan, and that stops nothing. Plans store them.
type Remarks map[RemarkKind]*Sample

// RemarkKind is one of those below, or a marks.Fallback. Its values are stored.
type RemarkKind string

// The kinds that are no fallback.
const (
	// AddedPartition is one that the backup lacks, and that goes to its start. A LeftPartition is not written.
	AddedPartition RemarkKind = "added_partition"
	LeftPartition  RemarkKind = "left_partition"
	// StartsInOwnTopic and StaysInOwnTopic are partitions of a topic here that has a renamed one's name in the
	// backup. NoOwnTopic is such a name whose topic is missing, or may not be read.
	StartsInOwnTopic RemarkKind = "starts_in_own_topic"
	StaysInOwnTopic  RemarkKind = "stays_in_own_topic"
	NoOwnTopic       RemarkKind = "no_own_topic"
	// NothingExcluded is a name in exclude_topics that leaves nothing out.
	NothingExcluded RemarkKind = "nothing_excluded"
	// NoGroupExcluded is an exclude_pattern that leaves nothing out, and NotInBackup a name in a restore's group_ids that it cannot restore.
	NoGroupExcluded RemarkKind = "no_group_excluded"
	NotInBackup     RemarkKind = "not_in_backup"

	// GetsSettings is a new group that gets those of the backup, and UnknownSettings one for which it has none to tell.
	GetsSettings    RemarkKind = "gets_settings"
	UnknownSettings RemarkKind = "unknown_settings"
	// LacksSettings is a group that exists, and lacks some that the backup has.
	LacksSettings RemarkKind = "lacks_settings"
	// DropsDeadLetters is a dead-letter topic in those settings that Kafka would not write to here.
	DropsDeadLetters RemarkKind = "drops_dead_letters"
	// CompactsDeadLetters is one that takes the copies of records with a key, and keeps only the last for each.
	CompactsDeadLetters RemarkKind = "compacts_dead_letters"
)

// Sample is the first of some names, and how many there are.
type Sample struct {
	First []string `json:"first"`
	Count int      `json:"count"`
}

const sampleSize = 10

// add spells only the names that it keeps, as there can be millions.
func (s *Sample) add(name func() string) {
	if s.Count < sampleSize {
		s.First = append(s.First, name())
	}
	s.Count++
}

func sampleOf(all []string) Sample { return Sample{all[:min(len(all), sampleSize)], len(all)} }

func (r *Remarks) add(kind RemarkKind, name string) {
	r.sample(kind).add(func() string { return strconv.Quote(name) })
}

func (r *Remarks) addEntry(kind RemarkKind, group string, key names.Key) {
	r.sample(kind).add(func() string { return fmt.Sprintf("%s of %q", key, group) })
}

func (r *Remarks) sample(kind RemarkKind) *Sample {
	if *r == nil {
		*r = Remarks{}
	}
	if (*r)[kind] == nil {
		(*r)[kind] = &Sample{}
	}
	return (*r)[kind]
}
