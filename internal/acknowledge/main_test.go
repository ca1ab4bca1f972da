package acknowledge_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/acknowledge"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

type (
	acknowledgements = acknowledge.Acknowledgements
	spans            = place.Spans
)

var (
	startedMu sync.Mutex
	started   []*kafkatest.Cluster
)

func TestMain(m *testing.M) {
	code := m.Run()
	for _, cluster := range started {
		cluster.Close()
	}
	os.Exit(code)
}

// shared starts the selected kind of cluster when a test first needs it.
func shared(options kafkatest.Options) func(*testing.T) *kafkatest.Cluster {
	start := sync.OnceValues(func() (*kafkatest.Cluster, error) {
		options.Version = kafkatest.VersionFromEnv()
		cluster, err := kafkatest.Start(options)
		if err == nil {
			startedMu.Lock()
			defer startedMu.Unlock()
			started = append(started, cluster)
		}
		return cluster, err
	})
	return func(t *testing.T) *kafkatest.Cluster {
		cluster, err := start()
		require.NoError(t, err)
		return cluster
	}
}

// On real Kafka, strict gives a record up at its second release, and has few and short locks.
var strict = shared(kafkatest.Options{ACLs: true, Properties: map[string]string{
	"group.share.delivery.count.limit":        "2",
	"group.share.partition.max.record.locks":  "150",
	"group.share.record.lock.duration.ms":     "6000",
	"group.share.min.record.lock.duration.ms": "6000",
}})

// story is one group on one topic.
type story struct {
	*testing.T
	kafka        *kafkatest.Cluster
	cluster      *kafka.Client
	positions    *position.Reader
	client       *acknowledge.Client
	group, topic string
	// epoch is the group's before the last alter.
	epoch int32
}

var stories atomic.Int64

func newStory(t *testing.T, on *kafkatest.Cluster, exactness position.Exactness) *story {
	cluster, err := kafka.New(kafka.Config{Seeds: on.Addresses(), Options: on.ClientOptions()})
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	positions := position.NewReader(cluster, shareoffsets.New(cluster), exactness)
	number := stories.Add(1)
	return &story{
		T: t, kafka: on, cluster: cluster, positions: positions, client: acknowledge.New(cluster, positions),
		group: fmt.Sprint("workers-", number), topic: fmt.Sprint("orders-", number),
	}
}

func (s *story) partition() names.Key { return names.Partition(s.topic, 0) }

func (s *story) alter(starts ...int64) {
	group, err := s.cluster.Inspect(s.Context(), s.group)
	require.NoError(s, err)
	s.epoch = group.Epoch
	s.kafka.SetOffsets(s, s.group, s.topic, starts...)
}

func (s *story) runAll(ctx context.Context, byPartition map[names.Key]acknowledgements) map[names.Key]acknowledge.Result {
	results, err := s.client.Run(ctx, acknowledge.Job{Group: s.group, Epoch: s.epoch, Partitions: byPartition})
	require.NoError(s, err)
	require.Len(s, results, len(byPartition))
	return results
}

func (s *story) run(ctx context.Context, w acknowledgements) acknowledge.Result {
	return s.runAll(ctx, map[names.Key]acknowledgements{s.partition(): w})[s.partition()]
}

// grant alters the partition, and expects all of the acknowledgements to be made.
func (s *story) grant(w acknowledgements) {
	s.Helper()
	s.alter(w.Start)
	require.Equal(s, acknowledge.Result{Done: w, Left: acknowledgements{Start: w.Start}}, s.run(s.Context(), w))
}

func (s *story) inject(api kafkatest.API, skip int, effect kafkatest.Effect) {
	s.kafka.Inject(s, kafkatest.Fault{API: api, Group: s.group, Skip: skip, Times: 1, Effect: effect})
}

func (s *story) sent(api kafkatest.API) int { return len(s.kafka.Requests(api, s.group)) }

// expectDelivered has a new consumer take all that the group has left.
func (s *story) expectDelivered(offsets []int64) {
	s.Helper()
	require.Equal(s, offsets, s.kafka.Drain(s, s.group, s.topic, len(offsets))[s.partition().String()])
}

// without returns the records from the start offset on that the acknowledgements do not name.
func without(records []int64, w acknowledgements) []int64 {
	named := slices.Concat(offsetsIn(w.Accept), offsetsIn(w.Reject))
	return slices.DeleteFunc(slices.Clone(records), func(offset int64) bool { return offset < w.Start || slices.Contains(named, offset) })
}

func offsetsIn(spans place.Spans) (offsets []int64) {
	for _, span := range spans {
		offsets = append(offsets, kafkatest.Span(span.First, span.Last)...)
	}
	return offsets
}
