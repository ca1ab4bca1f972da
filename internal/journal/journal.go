package journal

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/history"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
)

// Journal is one topic's. It is safe for concurrent use: one read serves every reset,
// and a later one fetches only what is new.
type Journal struct {
	cluster      *kafka.Client
	log          *kafka.Partition
	Topic, Actor string

	// lock guards the rest. It is a channel, so that waiting for it can be given up.
	lock chan struct{}
	contents
	// readAt is when the last complete read began.
	readAt time.Time
}

// contents is what is known of one topic ID.
type contents struct {
	topic    kafka.Topic
	brokers  int
	settings map[string]string
	// next is the offset of the first record that has not been read.
	next    int64
	archive archive
	lost    *LostRecords
	ledgers map[history.Run]*ledger
}

// New does not dial.
func New(cluster *kafka.Client, topic, actor string) *Journal {
	return &Journal{cluster: cluster, log: cluster.OpenPartition(names.Partition(topic, 0)), Topic: topic, Actor: actor, lock: make(chan struct{}, 1)}
}

func (j *Journal) locked(ctx context.Context, do func() error) error {
	select {
	case j.lock <- struct{}{}:
		defer func() { <-j.lock }()
		return do()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Snapshot is what the journal had of one run, as of one read.
type Snapshot struct {
	Run history.Run
	// TopicID is empty if the topic does not exist.
	TopicID  string
	Recorded history.Recorded
	// Open has the group's open intents, of any run.
	Open []Intent
	// LastAppended is the broker's time of the group's last record.
	LastAppended time.Time

	readTo int64
}

// IsOpen reports whether an intent was valid, and not closed yet.
func (s Snapshot) IsOpen(id string) bool { return isOpen(s.Open, id) }

func isOpen(open []Intent, id string) bool {
	return slices.ContainsFunc(open, func(intent Intent) bool { return intent.ID == id })
}

// Read reads to the end, as a write needs. Its error can be a [Flaw].
func (j *Journal) Read(ctx context.Context, run history.Run) (Snapshot, error) {
	return j.snapshot(ctx, run, true)
}

// Recall is [Journal.Read] for a plan, for which any earlier read will do.
func (j *Journal) Recall(ctx context.Context, run history.Run) (Snapshot, error) {
	return j.snapshot(ctx, run, false)
}

func (j *Journal) snapshot(ctx context.Context, run history.Run, fresh bool) (s Snapshot, err error) {
	asked := time.Now()
	err = j.locked(ctx, func() error {
		// A read that began while this one waited is fresh enough.
		if j.readAt.IsZero() || fresh && !j.readAt.After(asked) {
			if err := j.refresh(ctx); err != nil {
				return err
			}
		}
		if j.lost != nil {
			return *j.lost
		}
		l, err := j.ledger(run)
		s = Snapshot{Run: run, TopicID: j.topic.ID, Recorded: l.recorded(run), Open: slices.Clone(l.open), LastAppended: l.now, readTo: j.next}
		return err
	})
	return s, err
}

func (j *Journal) ledger(run history.Run) (*ledger, error) {
	if j.ledgers == nil {
		j.ledgers = map[history.Run]*ledger{}
	}
	if j.ledgers[run] == nil {
		j.ledgers[run] = newLedger(func(other history.Run) bool { return other == run })
	}
	l := j.ledgers[run]
	err := l.catchUp(&j.archive, run.Group)
	if err != nil {
		delete(j.ledgers, run) // It has taken half a record.
	}
	return l, err
}

// refresh starts over if the topic has been deleted or created again.
func (j *Journal) refresh(ctx context.Context) error {
	began := time.Now()
	metadata, err := j.cluster.Metadata(ctx, []string{j.Topic})
	if err != nil {
		return err
	}
	topic := metadata.Topics[j.Topic]
	switch {
	case topic.Err != nil && !topic.Err.HasCode(kafka.UnknownTopicOrPartition):
		return topic.Err
	case topic.Partitions > 1:
		return ManyPartitions{topic.Partitions}
	case topic.ID != j.topic.ID:
		j.contents = contents{}
	}
	j.topic, j.brokers, j.readAt = topic, metadata.Brokers(), time.Time{}
	if topic.ID != "" {
		err = j.fetch(ctx, 0)
	}
	if err == nil {
		j.readAt = began
	}
	return err
}

const progressRecords = 50_000

// fetch reads to the end of the log, and at least up to an offset. A new leader can
// take a moment to show what the last one had confirmed.
func (j *Journal) fetch(ctx context.Context, upTo int64) error {
	for range kafka.Poll(50 * time.Millisecond).Tries(ctx) {
		for more := true; more; {
			page, err := j.page(ctx)
			if err != nil {
				return err
			}
			if err := j.take(page); err != nil {
				return err
			}
			if more = len(page.Records) > 0 && j.next < page.End; more && j.next/progressRecords > page.Records[0].Offset/progressRecords {
				j.cluster.Progress(ctx, "Read %d of the journal's %d records", j.next, page.End)
			}
		}
		if j.next >= upTo {
			return nil
		}
	}
	return ctx.Err()
}

const pageBytes = 4 << 20

// page goes on from the log's start if what comes next is gone.
func (j *Journal) page(ctx context.Context) (kafka.Page, error) {
	page, err := j.log.Fetch(ctx, j.next, pageBytes)
	if refusal, _ := errors.AsType[*kafka.Error](err); !refusal.HasCode(kafka.OffsetOutOfRange) {
		return page, err
	}
	key := names.Partition(j.Topic, 0)
	logs, unread := j.cluster.Logs(ctx, []names.Key{key})
	if unread != nil || logs[key].Err != nil || logs[key].Start <= j.next {
		return page, err
	}
	j.lost, j.next = &LostRecords{j.next}, logs[key].Start
	return j.log.Fetch(ctx, j.next, pageBytes)
}

func (j *Journal) take(page kafka.Page) error {
	if page.End > MaxRecords {
		return TooLong{page.End}
	}
	if page.Start > 0 {
		j.lost = &LostRecords{0}
	}
	for _, r := range page.Records {
		if r.Offset != j.next {
			j.lost = cmp.Or(j.lost, &LostRecords{j.next})
		}
		switch group, itsFormat := identify(r); {
		case itsFormat > format:
			return NewerFormat{r.Offset, itsFormat}
		case itsFormat == format:
			j.archive.add(group, r)
		}
		j.next = r.Offset + 1
	}
	return nil
}

// Check returns the flaws in the settings and replicas of the topic that was last read.
// A missing topic has none.
func (j *Journal) Check(ctx context.Context) error {
	return j.locked(ctx, func() error { return j.check(ctx) })
}

func (j *Journal) check(ctx context.Context) error {
	if j.topic.ID != "" && j.settings == nil {
		settings, err := j.cluster.TopicSettings(ctx, j.Topic)
		if err != nil {
			return err
		}
		if failure := settings[j.Topic].Err; failure != nil {
			return failure
		}
		j.settings = settings[j.Topic].Values
	}
	return checkTopic(j.topic, j.settings)
}
