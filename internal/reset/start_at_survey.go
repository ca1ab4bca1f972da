package reset

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
	"terraform.local/kafka/terraform-provider-share/internal/sharestate"
)

// startSurvey is what the cluster says of the topics of a [StartAt].
type startSurvey struct {
	at       time.Time
	group    kafka.Group
	metadata kafka.Metadata
	listed   listing
	// readings has each partition that is not listed with an offset, as it reads by name.
	readings map[names.Key]position.Reading
	// states has what the state topic says of those that show no offset there either, in an empty group.
	states map[names.Key]sharestate.Result
}

func (e *Engine) surveyStart(ctx context.Context, asked StartAt) (s startSurvey, err error) {
	topics := slices.Sorted(maps.Keys(asked.Targets))
	readMetadata := kafka.Async(func() (kafka.Metadata, error) { return e.cluster.Metadata(ctx, topics) })
	s.at = e.now()
	s.group, err = e.cluster.Inspect(ctx, asked.Group)
	switch {
	case err != nil:
		return s, err
	case s.group.Err != nil:
		return s, s.group.Err
	case s.group.Type != kafka.ShareGroup && s.group.Type != kafka.NoGroup:
		return s, &kafka.OtherTypeError{Group: asked.Group, Type: s.group.Type}
	}
	if s.metadata, err = readMetadata(); err != nil {
		return s, err
	}
	var partitions []names.Key
	for _, topic := range topics {
		partitions = append(partitions, s.metadata.PartitionsOf(topic)...)
	}

	// Kafka lists a first offset a moment after its write, which a reset may just have made.
	for range kafka.Backoff(listingGrace).Tries(ctx) {
		if err := e.readOffsetsToStart(ctx, asked.Group, partitions, &s); err != nil {
			return s, err
		}
		if !slices.ContainsFunc(partitions, s.isForgotten) {
			break
		}
	}

	if s.group.Type == kafka.ShareGroup && len(s.group.Members) == 0 {
		withoutOffset := slices.DeleteFunc(partitions, func(p names.Key) bool { return s.hasOffset(p) || s.readings[p].Err() != nil })
		s.states, err = e.positions.StoredStates(ctx, asked.Group, withoutOffset)
	}
	return s, cmp.Or(err, ctx.Err())
}

// readOffsetsToStart asks by name for all that the listing leaves in doubt, as that omits the partitions of a write that failed in part.
func (e *Engine) readOffsetsToStart(ctx context.Context, group string, partitions []names.Key, s *startSurvey) error {
	if s.group.Type == kafka.ShareGroup {
		all, err := e.positions.GroupOffsets(ctx, group, shareoffsets.All())
		if err != nil {
			return err
		}
		if all.Err != nil {
			return all.Err
		}
		s.listed = all.Partitions
	}
	var err error
	s.readings, err = e.positions.Bounds(ctx, group, slices.DeleteFunc(slices.Clone(partitions), s.isListedWithOffset))
	return err
}

func (s startSurvey) isListed(p names.Key) bool {
	_, isListed := s.listed[p]
	return isListed
}

func (s startSurvey) isListedWithOffset(p names.Key) bool {
	return s.isListed(p) && s.listed[p].Err == nil && s.listed[p].Start != none
}

func (s startSurvey) hasOffset(p names.Key) bool {
	reading := s.readings[p]
	return s.isListedWithOffset(p) || (reading.Err() == nil && reading.Position().HasOffset())
}

// isForgotten reports whether Kafka has an offset that it does not list, and that a write of the same would leave as it is.
func (s startSurvey) isForgotten(p names.Key) bool {
	reading := s.readings[p]
	return !s.isListed(p) && s.hasOffset(p) && reading.Position().IsAt(reading.Offset.Start)
}
