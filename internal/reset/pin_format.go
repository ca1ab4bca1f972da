package reset

import (
	"encoding/json"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/acknowledge"
	"terraform.local/kafka/terraform-provider-share/internal/journal"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/opaque"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
	"terraform.local/kafka/terraform-provider-share/internal/sharestate"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// pinFormat changes whenever an encoded pin's meaning does. A reset's state keeps its
// pin, so [DecodePin] must go on reading every format that has been released.
const pinFormat = 1

type storedPin struct {
	Format            int                            `json:"format"`
	Group             string                         `json:"group"`
	Topics            map[string]request.TopicTarget `json:"topics"`
	AllTopics         *request.TopicTarget           `json:"all_topics,omitempty"`
	Clamp             bool                           `json:"clamp,omitempty"`
	Direction         request.Direction              `json:"direction,omitempty"`
	AllowActiveSource bool                           `json:"allow_active_source,omitempty"`

	At          time.Time               `json:"at"`
	GroupType   kafka.GroupType         `json:"group_type"`
	Coordinator int32                   `json:"coordinator"`
	CanAlter    bool                    `json:"can_alter"`
	GroupErr    *status.Error           `json:"group_error,omitempty"`
	Listed      []string                `json:"listed"`
	Unlisted    *status.Error           `json:"unlisted,omitempty"`
	Cluster     string                  `json:"cluster_id"`
	Described   map[string]storedTopic  `json:"described"`
	Partitions  map[names.Key]storedRow `json:"partitions"`
	Journal     journal.Extent          `json:"journal,omitzero"`
	// Epochs has the group's, and one more than it has once its members have left.
	Epochs   [2]int32                   `json:"epochs,omitzero"`
	Members  []storedMember             `json:"members,omitempty"`
	Undone   map[string]undone          `json:"undone,omitempty"`
	Siblings *ReplayedSiblings          `json:"siblings,omitempty"`
	Window   acknowledge.Window         `json:"window,omitzero"`
	Reaches  reaches                    `json:"reaches,omitempty"`
	Aborted  map[names.Key]abortedBatch `json:"aborted,omitempty"`
}

type storedMember struct {
	ID       string `json:"id"`
	ClientID string `json:"client_id"`
	Host     string `json:"host"`
}

type storedTopic struct {
	ID         string        `json:"id"`
	Partitions int32         `json:"partitions"`
	Err        *status.Error `json:"error,omitempty"`
}

type storedRow struct {
	Start int64 `json:"start"`
	Lag   int64 `json:"lag"`
	// Log has the log's start, and its end before and after the lag was read.
	Log           [3]int64          `json:"log"`
	Err           *status.Error     `json:"error,omitempty"`
	Lookup        *storedLookup     `json:"lookup,omitempty"`
	State         *sharestate.State `json:"state,omitempty"`
	Inexact       *status.Error     `json:"inexact,omitempty"`
	WithoutOffset bool              `json:"unplaced,omitempty"`
}

type storedLookup struct {
	Offset int64 `json:"offset"`
	Exact  bool  `json:"exact,omitempty"`
	LogEnd int64 `json:"log_end"`
	// Source has a group's start offset, and the bounds of its progress.
	Source   [3]int64      `json:"source,omitzero"`
	Inexact  *status.Error `json:"inexact,omitempty"`
	Err      *status.Error `json:"error,omitempty"`
	Finished place.Spans   `json:"finished,omitempty"`
}

// Encode returns the pin as [opaque.Pack] does.
func (p *Pin) Encode() (string, error) { return opaque.Pack(p) }

// MarshalJSON implements [json.Marshaler].
func (p *Pin) MarshalJSON() ([]byte, error) {
	r, s := p.request, p.survey
	stored := storedPin{
		Format: pinFormat, Group: r.Group, Topics: r.Topics, AllTopics: r.AllTopics,
		Clamp: r.Clamp, Direction: r.Direction, AllowActiveSource: r.AllowActiveSource,

		At: s.at.UTC(), GroupType: s.group.Type, Coordinator: s.group.Coordinator, CanAlter: s.group.CanAlter, GroupErr: s.group.Err,
		Listed: s.cluster.AllTopics, Unlisted: s.unlisted, Cluster: s.metadata.ClusterID, Journal: p.journal,
		Described: map[string]storedTopic{}, Partitions: map[names.Key]storedRow{}, Undone: s.undone, Siblings: s.siblings,
		Epochs: [2]int32{s.group.Epoch, s.emptyEpoch + 1}, Window: s.window, Reaches: s.reaches, Aborted: s.aborted,
	}
	for _, member := range p.members {
		stored.Members = append(stored.Members, storedMember{member.ID, member.ClientID, member.Host})
	}
	for name, topic := range s.metadata.Topics {
		stored.Described[name] = storedTopic{topic.ID, topic.Partitions, topic.Err}
	}
	for key, r := range s.readings {
		row := storedRow{Start: r.Offset.Start, Lag: r.Offset.Lag, Log: [3]int64{r.After.Start, r.Before.End, r.After.End}, Err: r.Err(), State: r.Exact.State, Inexact: r.Exact.Err}
		row.WithoutOffset = s.listedWithoutOffset[key]
		if l, asked := s.lookups[key]; asked {
			row.Lookup = &storedLookup{l.offset, l.exact, l.logEnd, [3]int64{l.source.Start, l.source.Low, l.source.High}, l.inexact, l.err, l.finished}
		}
		stored.Partitions[key] = row
	}
	return json.Marshal(stored)
}

// DecodePin reads what [Pin.Encode] wrote.
func DecodePin(text string) (*Pin, error) {
	pin := &Pin{}
	return pin, opaque.Unpack(text, pin)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (p *Pin) UnmarshalJSON(data []byte) error {
	var stored storedPin
	err := json.Unmarshal(data, &stored)
	if err := opaque.CheckFormat(stored.Format, pinFormat, err); err != nil {
		return err
	}

	s := &survey{
		at: stored.At, group: kafka.Group{Type: stored.GroupType, Coordinator: stored.Coordinator, CanAlter: stored.CanAlter, Err: stored.GroupErr},
		unlisted: stored.Unlisted, siblings: stored.Siblings, listedWithoutOffset: map[names.Key]bool{}, window: stored.Window, reaches: stored.Reaches, aborted: stored.Aborted,
		metadata: kafka.Metadata{ClusterID: stored.Cluster, Topics: map[string]kafka.Topic{}},
		readings: map[names.Key]position.Reading{}, lookups: map[names.Key]lookup{},
	}
	s.group.Epoch, s.emptyEpoch = stored.Epochs[0], stored.Epochs[1]-1
	for name, topic := range stored.Described {
		s.metadata.Topics[name] = kafka.Topic{ID: topic.ID, Partitions: topic.Partitions, Err: topic.Err}
	}
	s.cluster = withMetadata(run.Cluster{AllTopics: stored.Listed}, s.metadata)
	s.noteUndone(stored.Undone)
	for key, row := range stored.Partitions {
		s.listedWithoutOffset[key] = row.WithoutOffset
		s.readings[key] = position.Reading{
			Offset: shareoffsets.Offset{Start: row.Start, Lag: row.Lag, Err: row.Err},
			Before: kafka.Log{Start: row.Log[0], End: row.Log[1]}, After: kafka.Log{Start: row.Log[0], End: row.Log[2]},
			Exact: sharestate.Result{State: row.State, Err: row.Inexact},
		}
		if l := row.Lookup; l != nil {
			s.lookups[key] = lookup{l.Offset, l.Finished, l.Exact, l.LogEnd, place.Position{Start: l.Source[0], Low: l.Source[1], High: l.Source[2]}, l.Inexact, l.Err, nil}
		}
		if target := stored.Topics[key.Topic].Partitions[key.Partition]; target.Kind == request.RestoreByTime {
			s.lookups[key] = row.placeByTime(target.Number)
		}
	}
	spec := request.Spec{
		Group: stored.Group, Topics: stored.Topics, AllTopics: stored.AllTopics, Clamp: stored.Clamp, Direction: stored.Direction,
		AllowActiveSource: stored.AllowActiveSource, Pinned: true,
	}
	*p = Pin{request: spec, survey: s, journal: stored.Journal}
	for _, member := range stored.Members {
		p.members = append(p.members, kafka.Member{ID: member.ID, ClientID: member.ClientID, Host: member.Host})
	}
	return nil
}

// placeByTime translates a restore of a fleet's plan format 1, which kept a time and what Kafka had found for it.
func (row storedRow) placeByTime(millis int64) lookup {
	start, end, found := row.Log[0], row.Log[2], row.Lookup
	switch {
	case millis == 0 || found == nil:
		return lookup{offset: start}
	case found.Offset == none:
		return lookup{offset: end, err: found.Err, concerns: []Concern{NoLaterRecord}}
	case !found.Exact && found.Offset > start:
		return lookup{offset: start, concerns: []Concern{SavedTimeNotFound}}
	case !found.Exact && start > 0:
		return lookup{offset: start, concerns: []Concern{OlderRecordsGone}}
	case !found.Exact:
		return lookup{offset: start}
	}
	return lookup{offset: found.Offset, logEnd: found.LogEnd}
}
