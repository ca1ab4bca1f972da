package journal

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// DefaultTopic is the journal's unless the provider names another.
const DefaultTopic = "terraform-share-journal"

// Journal is one topic's. It is safe for concurrent use: the topic is streamed once, and
// a later read fetches only what is new.
type Journal struct {
	cluster     *kafka.Client
	log         *kafka.Partition
	name, actor string
	hasBeenRead atomic.Bool

	// lock guards the rest. It is a channel, so that waiting for it can be given up.
	lock chan struct{}
	contents
	// readAt is when the last complete read began.
	readAt time.Time
}

// contents is what is known of one topic ID.
type contents struct {
	topic    kafka.Topic
	producer *kafka.Producer
	settings map[string]string
	// next is the offset of the first record that has not been read.
	next int64
	lost *LostRecords
	// ledgers has one for each run that has been asked about, by group.
	ledgers map[string]map[run.ID]*ledger
	// spans tells where to find each group's records, for a run that is asked about later.
	spans map[string][]int64
}

// New does not dial.
func New(cluster *kafka.Client, topic, actor string) *Journal {
	log := cluster.OpenPartition(names.Partition(topic, 0))
	return &Journal{cluster: cluster, log: log, name: topic, actor: actor, lock: make(chan struct{}, 1)}
}

// Topic is the name of the journal's.
func (j *Journal) Topic() string { return j.name }

// Actor says who appends.
func (j *Journal) Actor() string { return j.actor }

// IsDurable is true.
func (j *Journal) IsDurable() bool { return true }

func (j *Journal) acquire(ctx context.Context) error {
	select {
	case j.lock <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (j *Journal) release() { <-j.lock }

// Snapshot is what the journal had of one run, as of one read.
type Snapshot struct {
	ID run.ID
	// TopicID is empty if the topic does not exist.
	TopicID string
	Run     run.Run
	// Records counts the run's.
	Records int
	// Others has the writes of the group's other runs, and Open its open intents, of any run.
	Others run.Writes
	Open   []Intent
	// Skips has the last of the other runs' writes that skipped records.
	Skips run.Writes
	// IsUndone is true once an undo of the run has begun. It then writes no more.
	IsUndone bool
	// LastAppended is the broker's time of the group's last record.
	LastAppended time.Time

	records []*appended
	lastID  string
	end     int64
}

// IsOpen reports whether an intent was valid, and not closed yet.
func (s Snapshot) IsOpen(id string) bool {
	return slices.ContainsFunc(s.Open, func(intent Intent) bool { return intent.ID == id })
}

// AccountsFor reports whether the journal has all that a state knows of the entries that its run may
// have written, so that the state can be replaced. Where those are not known, any write will do.
func (s Snapshot) AccountsFor(written []names.Key) bool {
	if len(written) == 0 {
		return s.Run.HasWritten()
	}
	isMissing := func(key names.Key) bool { return !s.Run.HasWrittenTo(key) && !s.Run.HasAccepted(key) }
	lacksOutcome := func(intent Intent) bool { return intent.Run == s.ID && names.Overlap(intent.Keys, written) }
	return !slices.ContainsFunc(written, isMissing) && !slices.ContainsFunc(s.Open, lacksOutcome)
}

// ReadToEnd fetches what is new, as a write needs. Its error can be a [Flaw].
func (j *Journal) ReadToEnd(ctx context.Context, id run.ID) (Snapshot, error) {
	return j.snapshot(ctx, id, time.Now())
}

// ReadRecent makes do with any earlier read of this process, as a plan can.
func (j *Journal) ReadRecent(ctx context.Context, id run.ID) (Snapshot, error) {
	return j.snapshot(ctx, id, time.Time{})
}

// Cached is [Journal.ReadRecent] without a first read. It reports false if there has been none, or the journal has a flaw.
func (j *Journal) Cached(ctx context.Context, id run.ID) (Snapshot, bool) {
	if !j.hasBeenRead.Load() {
		return Snapshot{}, false
	}
	read, err := j.ReadRecent(ctx, id)
	return read, err == nil
}

// HasNothingNew reports whether no record of the group has counted since an earlier snapshot.
func (s Snapshot) HasNothingNew(earlier Snapshot) bool {
	return s.TopicID == earlier.TopicID && s.lastID == earlier.lastID && s.IsUndone == earlier.IsUndone
}

// snapshot makes do with a read that began after some time, as while it waited its turn.
func (j *Journal) snapshot(ctx context.Context, id run.ID, after time.Time) (Snapshot, error) {
	if err := j.acquire(ctx); err != nil {
		return Snapshot{}, err
	}
	defer j.release()

	began, isStale := time.Now(), !j.readAt.After(after)
	if isStale {
		if err := j.describe(ctx); err != nil {
			return Snapshot{}, err
		}
	}
	l, err := j.ledgerOf(ctx, id)
	if err != nil {
		return Snapshot{}, err
	}
	if isStale {
		if err := j.stream(ctx, &j.next, j.take); err != nil {
			return Snapshot{}, err
		}
		j.readAt = began
		j.hasBeenRead.Store(true)
	}
	if j.lost != nil {
		return Snapshot{}, *j.lost
	}
	read, damage := l.snapshot(id)
	read.TopicID, read.end = j.topic.ID, j.next
	return read, damage
}

// describe starts over if the topic has been deleted or created again.
func (j *Journal) describe(ctx context.Context) error {
	metadata, err := j.cluster.Metadata(ctx, []string{j.name})
	if err != nil {
		return err
	}
	topic, err := j.topicIn(metadata)
	if err != nil {
		return err
	}
	if topic.ID != j.topic.ID {
		j.contents, j.readAt = contents{}, time.Time{}
	}
	j.topic = topic
	return nil
}

// topicIn returns a topic without an ID if it does not exist.
func (j *Journal) topicIn(metadata kafka.Metadata) (kafka.Topic, error) {
	topic := metadata.Topics[j.name]
	switch {
	case topic.Err != nil && !topic.Err.HasCode(kafka.UnknownTopicOrPartition):
		return topic, new(*topic.Err).OnTopic("READ", j.name) // READ includes the DESCRIBE that was denied.
	case topic.Partitions > 1:
		return topic, ManyPartitions{topic.Partitions}
	}
	return topic, nil
}

// TopicID is empty if the topic does not exist. An answer of the last seconds will do.
func (j *Journal) TopicID(ctx context.Context) (string, error) {
	metadata, err := j.cluster.RecentMetadata(ctx, []names.Key{names.Partition(j.name, 0)})
	if err != nil {
		return "", err
	}
	topic, err := j.topicIn(metadata)
	return topic.ID, err
}

// Extent is how far a journal went. The zero value is before any record. Pins store it.
type Extent struct {
	TopicID string `json:"topic_id"`
	End     int64  `json:"end"`
}

// Extent fails unless the journal may be read.
func (j *Journal) Extent(ctx context.Context) (Extent, error) {
	topicID, err := j.TopicID(ctx)
	if err != nil || topicID == "" {
		return Extent{}, err
	}
	page, err := j.log.Fetch(ctx, 0, 1)
	return Extent{topicID, page.End}, err
}

// ReadUpTo returns a run as it was when the journal had some extent, whatever has come since.
func (j *Journal) ReadUpTo(ctx context.Context, id run.ID, extent Extent) (run.Run, error) {
	if extent.End == 0 {
		return run.Run{}, nil
	}
	read, err := j.ReadRecent(ctx, id)
	if err == nil && !read.reaches(extent) {
		read, err = j.ReadToEnd(ctx, id)
	}
	if err != nil {
		return run.Run{}, err
	}
	if !read.reaches(extent) {
		return run.Run{}, errors.New("it no longer has the records that it had then")
	}
	isLater := func(r *appended) bool { return r.offset >= extent.End }
	return runOf(slices.DeleteFunc(slices.Clone(read.records), isLater)), nil
}

func (s Snapshot) reaches(extent Extent) bool {
	return s.TopicID == extent.TopicID && s.end >= extent.End
}

// Check returns the flaws in the settings and replicas of the topic that was last read.
// A missing topic has none.
func (j *Journal) Check(ctx context.Context) error {
	if err := j.acquire(ctx); err != nil {
		return err
	}
	defer j.release()
	return j.check(ctx)
}

func (j *Journal) check(ctx context.Context) error {
	if j.topic.ID != "" && j.settings == nil {
		settings, err := j.cluster.TopicSettings(ctx, j.name)
		if err != nil {
			return err
		}
		if failure := settings[j.name].Err; failure != nil {
			return failure
		}
		j.settings = settings[j.name].Values
	}
	return checkTopic(j.topic, j.settings)
}
