package kafka

import (
	"cmp"
	"context"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kmsg"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// Partition reads the records of one partition. It is safe for concurrent use.
type Partition struct {
	// DecompressedBytes, if set before the first fetch, ends a page with the batch that decompresses past it.
	// The broker counts a page as it is stored, which can be a thousandth of that.
	DecompressedBytes int

	client *Client
	key    names.Key
	// leader is nil until it is looked up, and again after any failure.
	leader atomic.Pointer[node]
}

// OpenPartition does not dial.
func (c *Client) OpenPartition(key names.Key) *Partition { return &Partition{client: c, key: key} }

// OpenPartitionAt spares the lookup of a leader that metadata has.
func (c *Client) OpenPartitionAt(metadata Metadata, key names.Key) *Partition {
	p := c.OpenPartition(key)
	if leader, err := metadata.leader(key); err == nil {
		p.leader.Store(&leader)
	}
	return p
}

// Open is [Client.OpenPartition] for a reader that can be given any log.
func (c *Client) Open(key names.Key) Fetcher { return c.OpenPartition(key) }

// ExpectFetch opens the connection for [Partition.Fetch] in the background, if the leader is known.
func (p *Partition) ExpectFetch() { p.expect(kmsg.NewPtrFetchRequest()) }

func (p *Partition) expect(request kmsg.Request) {
	if leader := p.leader.Load(); leader != nil {
		if b, err := p.client.broker(leader.address); err == nil {
			b.connectFor(request)
		}
	}
}

// atLeader retries a request through a change of leader. A refusal is an [*status.Error].
func (p *Partition) atLeader(ctx context.Context, ask func(*broker) *status.Error) error {
	var failure *status.Error
	for try := range p.client.throughFailover(ctx) {
		if try.IsRetry {
			p.client.Progress(ctx, "Asking the leader of %s again after %v", p.key, failure)
		}
		leader := p.leader.Load()
		if failure = nil; leader == nil {
			metadata, err := p.client.leadersOf(ctx, []names.Key{p.key}, try)
			if err != nil {
				return err
			}
			leader = new(node)
			*leader, failure = metadata.leader(p.key)
		}
		if failure == nil {
			b, err := p.client.broker(leader.address)
			if err != nil {
				return err
			}
			failure = ask(b)
		}
		if failure == nil {
			p.leader.Store(leader)
			return nil
		}
		if p.leader.Store(nil); !failure.Code.IsRetriable() {
			break
		}
	}
	return cmp.Or(ctx.Err(), error(failure))
}
