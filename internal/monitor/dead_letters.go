package monitor

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"terraform.local/kafka/terraform-provider-share/internal/deadletter"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/position"
)

// DeadLetters is what a group has given up within [Checks.DeadLettersWithin].
type DeadLetters struct {
	// Topic is empty if the group has none. Kafka then keeps no letters, and Count is 0.
	Topic string
	Count int64
}

// deadLetterReading is all that the checks of dead letters ask the cluster. It needs no offsets, so it is read beside them.
type deadLetterReading struct {
	settings map[string]kafka.GroupSettings
	// verdicts and tallies are by topic.
	verdicts deadletter.Verdicts
	tallies  map[string]deadletter.Tally
	// isOff is true if the cluster writes no letters at all. That is asked only where a group's settings are not to be had.
	isOff bool
}

func (d deadLetterReading) topicOf(group string) string {
	return deadletter.SetupIn(d.settings[group]).Topic
}

func (d deadLetterReading) verdictOn(group string) deadletter.Verdict {
	return d.verdicts.For(deadletter.SetupIn(d.settings[group]))
}

func (m Monitor) readDeadLetters(ctx context.Context, query Query) (d deadLetterReading, err error) {
	isCounted := query.DeadLettersWithin > 0
	if !query.DeadLetterSetup && !isCounted {
		return d, nil
	}
	if d.settings, err = m.Cluster.Settings(ctx, slices.Collect(maps.Keys(query.Groups))); err != nil {
		return d, err
	}
	named, hasUnread := map[string]bool{}, false
	for id, group := range d.settings {
		named[d.topicOf(id)] = true
		hasUnread = hasUnread || group.Err != nil
	}
	delete(named, "")
	topics := slices.Sorted(maps.Keys(named))

	var reading errgroup.Group
	if query.DeadLetterSetup {
		reading.Go(func() (err error) {
			d.verdicts, err = deadletter.JudgeTopics(ctx, m.Cluster, topics)
			return err
		})
	}
	if isCounted {
		reading.Go(func() (err error) {
			d.tallies, err = deadletter.Count(ctx, m.Cluster, topics, time.Now().Add(-query.DeadLettersWithin))
			return err
		})
	}
	if isCounted && hasUnread {
		reading.Go(func() (err error) {
			d.isOff, err = deadletter.AreOff(ctx, m.Cluster)
			return err
		})
	}
	err = reading.Wait()
	return d, err
}

// checkDeadLetterSetup finds the groups whose letters Kafka would drop.
func (r *Report) checkDeadLetterSetup(d deadLetterReading) {
	for id, drift := range r.Drift {
		verdict := d.verdictOn(id)
		r.noteUnread(DeadLetterSettings, id, cmp.Or(d.settings[id].Err, verdict.Unread))
		if verdict.IsCertainToDrop() {
			drift.Add(position.WholeGroup, position.DeadLettersDropped)
		}
		if topic := d.topicOf(id); verdict.CompactsLetters && !slices.Contains(r.CompactedDeadLetters, topic) {
			r.CompactedDeadLetters = append(r.CompactedDeadLetters, topic)
		}
	}
	slices.Sort(r.CompactedDeadLetters)
}

// countDeadLetters finds a group that has too many, also where only some of them could be read.
func (r *Report) countDeadLetters(d deadLetterReading, most int64) {
	r.DeadLetters = make(map[string]DeadLetters, len(r.Drift))
	for id, drift := range r.Drift {
		topic := d.topicOf(id)
		tally := d.tallies[topic]
		if tally.Records[id] > most {
			drift.Add(position.WholeGroup, position.DeadLetters)
		}
		unread := tally.Err
		if !d.isOff {
			unread = cmp.Or(d.settings[id].Err, unread)
		}
		// No letters are no news from a topic that Kafka may not write to.
		verdict := d.verdictOn(id)
		mayNotWork := len(verdict.Faults) > 0 || verdict.IsTopicUnread
		if tally.Records[id] == 0 && mayNotWork {
			unread = cmp.Or(unread, verdict.Unread)
		}
		if !r.noteUnread(DeadLetterCount, id, unread) {
			r.DeadLetters[id] = DeadLetters{Topic: topic, Count: tally.Records[id]}
		}
	}
}
