package kafkatest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
)

// Tier moves all that a topic has, or will have, to tiered storage. It needs [Options.Managed].
func (c *Cluster) Tier(t TB, topic string) {
	t.Helper()
	do(t, "tiering "+topic, func(ctx context.Context) error { return c.tier(ctx, topic) })
	eventually(t, "waiting for the last local record of "+topic+" to go", func(ctx context.Context) error {
		local, err := c.admin.ListLocalLogStartOffsets(ctx, topic)
		ends, endErr := c.admin.ListEndOffsets(ctx, topic)
		ends.Each(func(end kadm.ListedOffset) {
			if start := local[topic][end.Partition].Offset; start < end.Offset {
				err = fmt.Errorf("offsets %d to %d are local:\n%s", start, end.Offset, c.real.logTail(0))
			}
		})
		return errors.Join(err, endErr, local.Error(), ends.Error())
	})
}

// KeepTiering is [Cluster.Tier] for a topic that is created later, or again, until the test ends.
func (c *Cluster) KeepTiering(t TB, topic string) {
	ctx, cancel := context.WithCancel(context.Background())
	t.Cleanup(cancel)
	go func() {
		for await(ctx, time.After(200*time.Millisecond)) == nil {
			_ = c.tier(ctx, topic) // It fails while there is no topic.
		}
	}()
}

func (c *Cluster) tier(ctx context.Context, topic string) error {
	altered, err := c.admin.AlterTopicConfigs(ctx, []kadm.AlterConfig{
		{Name: "remote.storage.enable", Value: new("true")},
		{Name: "local.retention.bytes", Value: new("0")},
	}, topic)
	for _, response := range altered {
		err = errors.Join(err, response.Err)
	}
	return err
}

// SlowStore makes a read of one of a topic's tiered segments take a while, unless another has ended within warmFor.
func (c *Cluster) SlowStore(t TB, topic string, delay, warmFor time.Duration) {
	t.Helper()
	text := fmt.Sprint(delay.Milliseconds(), warmFor.Milliseconds())
	must(t, "slowing the store", os.WriteFile(filepath.Join(c.real.store(), topic+".delay"), []byte(text), 0o644))
}
