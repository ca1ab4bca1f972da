package reset

import (
	"context"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

// surveyNewPartitions looks closer at the partitions that read as having no offset.
func (e *Engine) surveyNewPartitions(ctx context.Context, s *survey, work run.Work) error {
	unset := slices.DeleteFunc(work.Keys(), func(key names.Key) bool {
		r, isRead := s.readings[key]
		return !isRead || r.Err() != nil || r.Position().HasOffset()
	})
	if len(unset) == 0 {
		return nil
	}
	var listing shareoffsets.GroupOffsets
	if s.group.Type == kafka.ShareGroup {
		var err error
		if listing, err = e.positions.GroupOffsets(ctx, work.ID.Group, shareoffsets.All()); err != nil {
			return err
		}
	}

	s.listedWithoutOffset = map[names.Key]bool{}
	for _, key := range unset {
		r := s.readings[key]
		r.Offset.Err = listing.Err
		s.readings[key] = r
		_, s.listedWithoutOffset[key] = listing.Partitions[key]
	}
	known := names.TopicsOf(names.SortedKeys(listing.Partitions))
	newTopics := slices.DeleteFunc(names.TopicsOf(unset), func(topic string) bool { return slices.Contains(known, topic) })
	return e.findReplayedSiblings(ctx, s, work, newTopics)
}

// findReplayedSiblings is for topics that are new to the group. Once some of a topic's
// partitions have offsets, Kafka starts the others from 0, whatever the group's settings say.
func (e *Engine) findReplayedSiblings(ctx context.Context, s *survey, work run.Work, topics []string) error {
	var siblings []names.Key
	for _, topic := range topics {
		for _, key := range s.metadata.PartitionsOf(topic) {
			if _, isAsked := work.Request[key]; !isAsked {
				siblings = append(siblings, key)
			}
		}
	}
	logs, err := e.cluster.Logs(ctx, siblings)
	siblings = slices.DeleteFunc(siblings, func(key names.Key) bool { return logs[key].Err == nil && logs[key].Start == logs[key].End })
	if err != nil || len(siblings) == 0 {
		return err
	}
	settings, err := e.cluster.Settings(ctx, []string{work.ID.Group})
	own := settings[work.ID.Group]
	if own.Settings[kafka.StartSetting].Value != "earliest" {
		s.siblings = &ReplayedSiblings{siblings, own.Err}
	}
	return err
}
