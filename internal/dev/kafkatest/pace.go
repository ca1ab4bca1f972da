package kafkatest

import (
	"context"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// KeepPace runs a producer and a share consumer on a topic's partition 0 until the test ends,
// each at so many records a second. They go by the clock, so a busy machine does not slow them for good.
func (c *Cluster) KeepPace(t TB, group, topic string, arriving, finishing int) {
	t.Helper()
	const stepsASecond = 10
	consumer := c.shareConsumer(t, group, topic, finishing/stepsASecond, kgo.ShareMaxRecordsStrict())
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	t.Cleanup(func() {
		cancel()
		running.Wait()
		consumer.Close()
	})
	do(t, "waiting for the first record", func(ctx context.Context) error {
		for consumer.PollFetches(ctx).NumRecords() == 0 && ctx.Err() == nil {
		}
		return ctx.Err()
	})

	keep := func(rate int, step func() (records int)) {
		began, done := time.Now(), 0
		for await(ctx, time.After(time.Until(began.Add(time.Duration(done)*time.Second/time.Duration(rate))))) == nil {
			done += step()
		}
	}
	running.Go(func() {
		keep(arriving, func() int {
			records := newRecords(topic, 0, make([]time.Time, arriving/stepsASecond))
			for _, record := range records {
				consumer.Produce(ctx, record, nil)
			}
			return len(records)
		})
	})
	// Each poll accepts the one before.
	running.Go(func() { keep(finishing, func() int { return consumer.PollFetches(ctx).NumRecords() }) })
}
