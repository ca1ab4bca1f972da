package deadletter

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"maps"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// Tally is the letters that one topic has got since some time.
type Tally struct {
	// Records counts, by group, the records that were given up. One with two letters counts once.
	Records map[string]int64
	// Err is set if some of the topic was not read. The counts may then be too low.
	Err *status.Error
}

// These bound the memory that a count takes for records, however many letters there are.
const (
	partitionsAtOnce          = 32
	firstPageBytes, pageBytes = 128 << 10, 1 << 20
)

// Count reads each topic once, from a time to its end. A topic that does not exist has no letters.
func Count(ctx context.Context, cluster *kafka.Client, topics []string, since time.Time) (map[string]Tally, error) {
	topics = slices.DeleteFunc(slices.Clone(topics), func(topic string) bool { return names.ValidateTopic(topic) != nil })
	if len(topics) == 0 {
		return nil, nil
	}
	metadata, err := cluster.Metadata(ctx, topics)
	if err != nil {
		return nil, err
	}
	c := counter{cluster: cluster, metadata: metadata, since: since, tallies: map[string]Tally{}}
	windows, err := c.findWindows(ctx, topics)
	if err != nil {
		return nil, err
	}

	// A flood of letters must not cost the caller the rest of its time. What is read by then still counts.
	limited, cancel := context.WithTimeout(ctx, kafka.Remaining(ctx)/2)
	defer cancel()
	for some := range slices.Chunk(windows, partitionsAtOnce) {
		c.read(limited, some)
	}
	return c.tallies, ctx.Err()
}

// counter is one [Count] under way.
type counter struct {
	cluster  *kafka.Client
	metadata kafka.Metadata
	since    time.Time
	tallies  map[string]Tally
}

// window is the offsets of a partition that can have letters from that time on.
type window struct {
	partition   names.Key
	from, until int64
}

// add takes what one partition has shown of its topic.
func (c counter) add(topic string, records map[string]int64, err *status.Error) {
	tally := c.tallies[topic]
	if tally.Records == nil {
		tally.Records = map[string]int64{}
	}
	for group, count := range records {
		tally.Records[group] += count
	}
	tally.Err = cmp.Or(tally.Err, err)
	c.tallies[topic] = tally
}

// findWindows leaves out the partitions that have nothing so recent, which takes no READ to see.
func (c counter) findWindows(ctx context.Context, topics []string) ([]window, error) {
	times := map[names.Key]time.Time{}
	for _, topic := range topics {
		if err := c.metadata.Topics[topic].Err; !err.HasCode(status.UnknownTopicOrPartition) {
			c.add(topic, nil, err.OnTopic("READ", topic))
		}
		for _, p := range c.metadata.PartitionsOf(topic) {
			times[p] = c.since
		}
	}
	firsts, err := c.cluster.Locate(ctx, times)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(firsts, func(_ names.Key, first kafka.Located) bool { return first.Err == nil && first.Offset == place.None })
	recent := names.SortedKeys(firsts)
	if len(recent) == 0 {
		return nil, nil
	}
	ends, err := c.cluster.Ends(ctx, recent)
	if err != nil {
		return nil, err
	}
	denials, err := c.cluster.ReadDenials(ctx, names.TopicsOf(recent))

	var windows []window
	for _, p := range recent {
		if failure := cmp.Or(denials[p.Topic], firsts[p].Err, ends[p].Err); failure != nil {
			c.add(p.Topic, nil, failure)
		} else {
			windows = append(windows, window{p, firsts[p].Offset, ends[p].Offset})
		}
	}
	return windows, err
}

// read asks each leader once for the windows' first pages, which mostly are all of them.
func (c counter) read(ctx context.Context, windows []window) {
	starts := make(map[names.Key]int64, len(windows))
	for _, w := range windows {
		starts[w.partition] = w.from
	}
	firstPages := c.cluster.FetchOnce(ctx, c.metadata, starts, firstPageBytes)

	counts := make([]func() (map[string]int64, error), len(windows))
	for i, w := range windows {
		pager := kafka.Pager{Log: c.cluster.OpenPartitionAt(c.metadata, w.partition), PageBytes: pageBytes}
		pager.Keep(w.from, firstPages[w.partition])
		counts[i] = kafka.Async(func() (map[string]int64, error) { return countLetters(pager.Records(ctx, w.from, w.until), c.since) })
	}
	for i, w := range windows {
		records, err := counts[i]()
		var failure *status.Error
		if err != nil {
			failure = kafka.FetchFailure(err)
		}
		c.add(w.partition.Topic, records, failure)
	}
}

// countLetters also counts a damaged letter, if it names its group. Beside an error it has the counts so far.
func countLetters(records iter.Seq2[kafka.Record, error], since time.Time) (map[string]int64, error) {
	counts, seen := map[string]int64{}, recordSet{}
	for record, err := range records {
		if err != nil {
			return counts, err
		}
		if record.Time.Before(since) {
			continue
		}
		letter, err := Parse(record)
		if damaged, _ := errors.AsType[Damaged](err); damaged.Group != "" {
			counts[damaged.Group]++
		} else if err == nil && seen.add(letter) {
			counts[letter.Group]++
		}
	}
	return counts, nil
}

// recordSet has a bit for each record, as a group that gives up many gives up neighbours.
type recordSet map[recordBlock]uint64

type recordBlock struct {
	group  string
	source names.Key
	number int64
}

func (s recordSet) add(letter Letter) (isNew bool) {
	block := recordBlock{letter.Group, letter.Source, letter.Offset / 64}
	bit := uint64(1) << (letter.Offset % 64)
	isNew = s[block]&bit == 0
	s[block] |= bit
	return isNew
}
