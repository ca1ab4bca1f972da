package redrive

import (
	"cmp"
	"context"
	"errors"
	"hash/maphash"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/deadletter"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// letter is what is kept of one, as there can be millions.
type letter struct {
	offset, millis int64
	// contents is a hash of the key and value that Kafka has copied into it, or zero.
	contents uint64
	cause    deadletter.Reason
}

var contentsSeed = maphash.MakeSeed()

func hashOf(r kafka.Record) uint64 {
	return maphash.Bytes(contentsSeed, r.Key)*31 + maphash.Bytes(contentsSeed, r.Value)
}

// inbox is the group's letters that the query means.
type inbox struct {
	// fresh point at records that no run has redriven. There are count of them.
	fresh map[names.Key][]letter
	count int
	// stale has the offsets of the others.
	stale    map[names.Key][]int64
	redriven map[names.Key]place.Spans
}

// mostLetters allows for duplicates.
const mostLetters = 2 * MaxRecords

func (p *planning) selectFromLetters(ctx context.Context) error {
	in, err := p.readLetters(ctx)
	if err != nil || in == nil {
		return err
	}
	records := 0
	for key, letters := range in.fresh {
		in.fresh[key] = foldDuplicates(letters)
		records += len(in.fresh[key])
	}
	if records > MaxRecords || in.count > mostLetters {
		p.refuse(Problem{Kind: TooMany})
		return nil
	}

	keys := slices.Concat(names.SortedKeys(in.fresh), names.SortedKeys(in.stale), names.SortedKeys(p.query.Offsets))
	slices.SortFunc(keys, names.Key.Compare)
	keys = slices.Compact(keys)
	exists := func(key names.Key) bool { return p.metadata.Missing(key) == nil }
	readings, err := p.Positions.Read(ctx, p.query.Group, slices.DeleteFunc(slices.Clone(keys), func(key names.Key) bool { return !exists(key) }))
	if err != nil {
		return err
	}
	return p.eachPartition(ctx, keys, func(key names.Key) error {
		return p.followLetters(ctx, key, in.fresh[key], place.SpansOf(in.stale[key]...), readings[key])
	})
}

// readLetters returns nil if the dead-letter topic is a problem.
func (p *planning) readLetters(ctx context.Context) (*inbox, error) {
	topic := cmp.Or(p.query.DeadLetterTopic, p.group.settings.Settings[deadletter.TopicSetting].Value)
	p.view.DeadLetterTopic = topic
	if names.ValidateTopic(topic) != nil {
		p.refuse(Problem{Kind: NoDeadLetterTopic, Err: p.group.settings.Err})
		return nil, nil //nolint:nilerr // It is a problem of the plan.
	}
	metadata, err := p.Cluster.Metadata(ctx, []string{topic})
	if err != nil {
		return nil, err
	}
	if failure := metadata.Topics[topic].Err; failure != nil {
		p.refuse(unreadable(topic, failure))
		return nil, nil
	}

	partitions := metadata.PartitionsOf(topic)
	windows, err := p.windowsOf(ctx, partitions)
	if err != nil {
		return nil, err
	}
	in := &inbox{fresh: map[names.Key][]letter{}, stale: map[names.Key][]int64{}, redriven: map[names.Key]place.Spans{}}
	return in, p.eachPartition(ctx, partitions, func(key names.Key) error {
		if windows[key].Err != nil {
			return windows[key].Err
		}
		window := place.Between(windows[key].Start, windows[key].End)
		for record, err := range p.sourceOf(key).readingAhead().records(ctx, window) {
			if err != nil || !p.takeLetter(in, record) {
				return err
			}
		}
		return nil
	})
}

// takeLetter reports whether there is room for more.
func (p *planning) takeLetter(in *inbox, record kafka.Record) bool {
	if !p.query.hasTime(record.Time) {
		return true
	}
	parsed, err := deadletter.Parse(record)
	damaged, isDamaged := errors.AsType[deadletter.Damaged](err)
	key := parsed.Source
	kept := letter{offset: parsed.Offset, millis: record.Time.UnixMilli(), cause: parsed.Reason}
	if record.Key != nil || record.Value != nil {
		kept.contents = hashOf(record)
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case isDamaged && cmp.Or(damaged.Group, p.query.Group) == p.query.Group:
		p.plan.LeftOut[DamagedLetter]++
	case errors.Is(err, deadletter.ErrNoLetter):
		p.plan.LeftOut[NotALetter]++
	case parsed.Group != p.query.Group:
	// Anyone who may write to the dead-letter topic could have a record of any topic copied.
	case !p.group.reads(key.Topic):
		p.plan.LeftOut[ForeignTopic]++
	case !p.query.hasRecord(key, parsed.Offset):
	case p.redrivenIn(in, key).Has(parsed.Offset):
		in.stale[key] = append(in.stale[key], parsed.Offset)
	default:
		in.fresh[key] = append(in.fresh[key], kept)
		in.count++
	}
	return in.count <= mostLetters
}

func (p *planning) redrivenIn(in *inbox, key names.Key) place.Spans {
	spans, isKnown := in.redriven[key]
	if !isKnown {
		spans = p.ledger.redriven(logKey{p.metadata.Topics[key.Topic].ID, key.Partition})
		in.redriven[key] = spans
	}
	return spans
}

// foldDuplicates keeps the latest letter for each offset, in order.
func foldDuplicates(letters []letter) []letter {
	slices.SortFunc(letters, func(a, b letter) int { return cmp.Or(cmp.Compare(a.offset, b.offset), cmp.Compare(b.millis, a.millis)) })
	return slices.CompactFunc(letters, func(a, b letter) bool { return a.offset == b.offset })
}

func offsetsOf(letters []letter, keep func(letter) bool) (spans place.Spans) {
	for _, l := range letters {
		if keep(l) {
			spans = spans.Appending(l.offset)
		}
	}
	return spans
}

// followLetters looks at each record that a partition's letters point at. The reading is zero if there is no such partition.
func (p *planning) followLetters(ctx context.Context, key names.Key, letters []letter, redriven place.Spans, r position.Reading) error {
	if r.Err() != nil {
		return r.Err()
	}
	lettered := place.Union(offsetsOf(letters, func(letter) bool { return true }), redriven)
	s := newSieve(place.Union(lettered, p.query.Offsets[key]))
	restoredAt := p.restoredIntoACopyAt(key)
	s.leaveOut(NoLetter, s.left.Without(lettered))
	s.leaveOut(AlreadyRedriven, redriven)
	s.leaveOut(BeforeRestore, offsetsOf(letters, func(l letter) bool { return l.millis < restoredAt }))
	s.leaveOut(Skipped, p.skippedIn(key))
	s.leaveOut(OlderThanJournal, offsetsOf(letters, p.isOlderThanJournal).Without(p.query.Offsets[key]))
	s.leaveOut(Gone, place.Between(0, r.After.Start))
	s.leaveOut(OtherRecord, s.left.Without(place.Between(0, r.After.End)))
	s.leaveOutUnfinished(r)

	var found, aborted, others place.Spans
	next := letters
	for record, err := range p.sourceOf(key).records(ctx, s.left) {
		if err != nil {
			return err
		}
		for next[0].offset < record.Offset {
			next = next[1:]
		}
		found = found.Appending(record.Offset)
		if !p.canMean(next[0], record) {
			others = others.Appending(record.Offset)
		} else if record.IsAborted || record.IsUndecided {
			aborted = aborted.Appending(record.Offset)
		}
	}
	s.leaveOut(Gone, s.left.Without(found))
	s.leaveOut(OtherRecord, others)
	s.leaveOut(Aborted, aborted)
	p.keep(key, s)
	p.noteLetters(letters, s.left)
	return nil
}

// isOlderThanJournal is true if a run that has expired may have copied the letter's record, as a run comes after its letters.
func (p *planning) isOlderThanJournal(l letter) bool {
	return time.UnixMilli(l.millis).Before(p.horizon)
}

// clockDifference is how far a producer's clock is taken to be ahead of a broker's at most.
const clockDifference = 5 * time.Second

// canMean is false for a record that has taken the offset since, as in a topic that was created again: a letter has
// no topic ID. Whoever names an offset vouches for a record that is dated ahead.
func (p *planning) canMean(l letter, record kafka.Record) bool {
	isYounger := record.Time.Add(-clockDifference).UnixMilli() > l.millis && p.query.Offsets == nil
	hasOtherContents := l.contents != 0 && l.contents != hashOf(record)
	return !isYounger && !hasOtherContents
}

// restoredIntoACopyAt is zero if the group never was. Earlier letters hold another log's offsets.
func (p *planning) restoredIntoACopyAt(key names.Key) (millis int64) {
	for _, attempt := range p.resets {
		isIntoACopy := attempt.Target.InCopy || attempt.Target.Kind == request.RestoreByTime
		if isIntoACopy && attempt.Key == key {
			millis = max(millis, attempt.At.UnixMilli())
		}
	}
	return millis
}

func (p *planning) noteLetters(letters []letter, selected place.Spans) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, l := range letters {
		if selected.Has(l.offset) {
			p.view.Causes[string(l.cause)]++
			p.view.noteTime(time.UnixMilli(l.millis))
		}
	}
}
