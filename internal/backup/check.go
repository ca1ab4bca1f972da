package backup

import (
	"errors"
	"fmt"

	"terraform.local/kafka/terraform-provider-share/internal/marks"
	"terraform.local/kafka/terraform-provider-share/internal/names"
)

// check refuses a document that is past a limit, or that contradicts itself.
func (d Document) check() error {
	if d.ClusterID == "" {
		return errors.New("the backup is damaged: it lacks its cluster's ID")
	}
	if err := CheckSize(len(d.Groups), d.partitions()); err != nil {
		return err
	}
	for key, log := range d.Logs {
		if err := log.check(); err != nil {
			return fmt.Errorf("the backup is damaged at the log of %s: %w", key, err)
		}
	}
	for id, group := range d.Groups {
		if err := names.ValidateGroupID(id); err != nil {
			return fmt.Errorf("the backup is damaged: %w", err)
		}
		for key, p := range group.Partitions {
			if err := d.checkPartition(key, p); err != nil {
				return fmt.Errorf("the backup is damaged at %s of group %q: %w", key, id, err)
			}
		}
	}
	return nil
}

func (d Document) partitions() (count int) {
	for _, group := range d.Groups {
		count += len(group.Partitions)
	}
	return count
}

func (d Document) checkPartition(key names.Key, p Partition) error {
	topic := d.Topics[key.Topic]
	log, hasLog := d.Logs[key]
	hasRanges := p.Frontier != 0 || len(p.Unfinished) > 0
	switch {
	case topic.ID == "" || key.IsTopic() || key.Partition >= topic.Partitions || !hasLog:
		return errors.New("its topics do not have that partition")
	case p.Offset == nil || *p.Offset < 0:
		return errors.New("it has no offset")
	case p.Hidden < 0:
		return errors.New(`its "finished_elsewhere" is negative`)
	case !hasRanges:
		return nil
	case len(p.Unfinished) == 0 || p.Unfinished[0].First != *p.Offset:
		return errors.New("its unfinished offsets do not start at its offset")
	case p.Unfinished[len(p.Unfinished)-1].Last >= p.Frontier:
		return fmt.Errorf(`it has an unfinished offset at or past its "frontier", %d`, p.Frontier)
	case p.Frontier > log.End:
		return fmt.Errorf(`its "frontier", %d, is past the log's end, %d`, p.Frontier, log.End)
	}
	return nil
}

func (l Log) check() error {
	if l.Start < 0 || l.End < l.Start {
		return errors.New("it ends before it starts")
	}
	above := l.End
	for _, rung := range l.Ladder {
		if !isMarkUpTo(rung, above-1) {
			return fmt.Errorf(`its "ladder" has an invalid checkpoint at offset %d`, rung.Offset)
		}
		above = rung.Offset
	}
	for offset, place := range l.Places {
		if place.Mark != (marks.Mark{}) && !isMarkUpTo(place.Mark, offset) {
			return fmt.Errorf(`its "mark" for offset %d is not a valid checkpoint`, offset)
		}
		if place.Below != (marks.Record{}) && place.Below.Offset >= offset {
			return fmt.Errorf(`its "below" for offset %d is not a lower offset`, offset)
		}
	}
	return nil
}

func isMarkUpTo(mark marks.Mark, highest int64) bool {
	hasTwoTimes := mark.Time > 0 && mark.TimeBefore > 0 && mark.Time != mark.TimeBefore
	return hasTwoTimes && 0 <= mark.Overtaken && mark.Overtaken <= mark.Offset && mark.Offset <= highest
}
