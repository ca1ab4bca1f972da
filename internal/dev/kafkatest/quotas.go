package kafkatest

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Quota limits the bytes that a client ID may fetch or produce each second, on real Kafka. It
// returns a count of that client's replies of this kind that were throttled.
func (c *Cluster) Quota(t TB, clientID string, api API, bytes int) (throttled *atomic.Int64) {
	t.Helper()
	key := map[API]string{Fetch: "consumer_byte_rate", Produce: "producer_byte_rate"}[api]
	do(t, "setting "+key, func(ctx context.Context) error {
		altered, err := c.admin.AlterClientQuotas(ctx, []kadm.AlterClientQuotaEntry{{
			Entity: kadm.ClientQuotaEntity{{Type: "client-id", Name: &clientID}},
			Ops:    []kadm.AlterClientQuotaOp{{Key: key, Value: float64(bytes)}},
		}})
		for _, response := range altered {
			err = errors.Join(err, response.Err)
		}
		return err
	})
	c.AwaitMetadata(t)

	throttled = new(atomic.Int64)
	c.Inject(t, Fault{API: api, Effect: func(c call) (kmsg.Response, error) {
		return c.then(func(response kmsg.Response) {
			if millis, _ := response.(kmsg.ThrottleResponse).Throttle(); millis > 0 && c.frame.clientID == clientID {
				throttled.Add(1)
			}
		})
	}})
	return throttled
}
