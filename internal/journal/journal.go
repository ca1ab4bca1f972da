package journal

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/gather"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// DefaultTopic is the journal's unless the provider names another.
const DefaultTopic = "terraform-share-journal"

// Journal is one topic's. It is safe for concurrent use: the topic is streamed once, and
// a later read fetches only what is new.
type Journal struct {
	*shared
	reads   *gather.Work[run.ID]
	appends *gather.Work[record]
}

// shared is the same for all of a journal's callers, whether or not they come in waves.
type shared struct {
	cluster     *kafka.Client
	log         *kafka.Partition
	name, actor string
	retention   time.Duration
	hasBeenRead atomic.Bool
	hasExpired  atomic.Bool

	// fleetsBegan has the time of each fleet that has been read, by trigger.
	fleetsBegan sync.Map

	// lock guards the rest. It is a channel, so that waiting for it can be given up.
	lock chan struct{}
	contents
	// readAt is when the last complete read began.
	readAt time.Time
}

// contents is what is known of one topic ID.
type contents struct {
	topic    kafka.Topic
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
	return (&shared{cluster: cluster, log: log, name: topic, actor: actor, lock: make(chan struct{}, 1)}).inWaves(1)
}

// InWaves returns the same journal for some callers that work side by side. They share their reads, and their records go in batches.
func (j *Journal) InWaves(size int) History { return j.inWaves(size) }

func (s *shared) inWaves(size int) *Journal {
	j := &Journal{shared: s}
	j.reads, j.appends = gather.NewWork(size, j.readToEndFor), gather.NewWork(size, j.appendAll)
	return j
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

// ReadToEnd fetches what is new, as a write needs. Its error can be a [Flaw].
func (j *Journal) ReadToEnd(ctx context.Context, id run.ID) (Snapshot, error) {
	if err := j.reads.Do(ctx, id); err != nil {
		return Snapshot{}, err
	}
	return j.ReadRecent(ctx, id)
}

// readToEndFor makes do with a read that began while it waited for the lock.
func (j *Journal) readToEndFor(ctx context.Context, ids []run.ID) error {
	asked := time.Now()
	if err := j.acquire(ctx); err != nil {
		return err
	}
	defer j.release()
	return j.catchUp(ctx, ids, asked)
}

// ReadRecent makes do with any earlier read of this process, as a plan can.
func (j *Journal) ReadRecent(ctx context.Context, id run.ID) (Snapshot, error) {
	if err := j.acquire(ctx); err != nil {
		return Snapshot{}, err
	}
	defer j.release()
	if err := j.catchUp(ctx, []run.ID{id}, time.Time{}); err != nil {
		return Snapshot{}, err
	}
	if j.lost != nil {
		return Snapshot{}, *j.lost
	}
	read, damage := j.ledgers[id.Group][id].snapshot(id)
	read.TopicID, read.end = j.topic.ID, j.next
	read.MayBePartial = len(read.records) > 0 && beganAt(read.records).Before(j.Horizon())
	return read, damage
}

// Cached is [Journal.ReadRecent] without a first read. It reports false if there has been none, or the journal has a flaw.
func (j *Journal) Cached(ctx context.Context, id run.ID) (Snapshot, bool) {
	if !j.hasBeenRead.Load() {
		return Snapshot{}, false
	}
	read, err := j.ReadRecent(ctx, id)
	return read, err == nil
}

// catchUp gives some runs ledgers that are as far as a read which began after some time.
func (j *Journal) catchUp(ctx context.Context, ids []run.ID, after time.Time) error {
	if j.readAt.After(after) {
		return j.openLedgers(ctx, ids)
	}
	began := time.Now()
	if err := j.describe(ctx); err != nil {
		return err
	}
	if err := j.openLedgers(ctx, ids); err != nil {
		return err
	}
	if err := j.stream(ctx, &j.next, ofResets(j.take)); err != nil {
		return err
	}
	j.readAt = began
	j.hasBeenRead.Store(true)
	return nil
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
	case topic.Err != nil && !topic.Err.HasCode(status.UnknownTopicOrPartition):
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
	return checkTopic(j.topic, j.settings, j.retention)
}
