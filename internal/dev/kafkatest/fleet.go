package kafkatest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// This file serves benchmarks, which have one real broker and no tap. It sends
// requests on bare connections, with no client library, discovery or retries.

// seedingConnections work side by side, as a broker serves each one's requests in turn.
const seedingConnections = 16

// SeedFleet is [Cluster.SetOffsets] for thousands of groups on one broker.
func (c *Cluster) SeedFleet(t TB, groups []string, topic string, offsetsOf func(group string) []int64) {
	t.Helper()
	requests := make([][]kmsg.Request, seedingConnections)
	for i, group := range groups {
		var rows []row
		for partition, offset := range offsetsOf(group) {
			rows = append(rows, row{topic: topic, partition: int32(partition), offset: offset})
		}
		requests[i%len(requests)] = append(requests[i%len(requests)], narrowed(&kmsg.AlterShareGroupOffsetsRequest{GroupID: group}, rows))
	}
	eventually(t, "seeding groups", func(ctx context.Context) error {
		errs := make([]error, len(requests))
		var seeding sync.WaitGroup
		for i := range requests {
			seeding.Go(func() { errs[i] = c.pipeline(ctx, requests[i], allApplied) })
		}
		seeding.Wait()
		return errors.Join(errs...)
	})
}

func allApplied(request kmsg.Request, response kmsg.Response) error {
	rows := responseRows(request, response)
	if len(rows) != len(requestRows(request)) || slices.ContainsFunc(rows, func(r row) bool { return r.code != 0 }) {
		return fmt.Errorf("the broker answered %+v", response)
	}
	return nil
}

// DescribeRaw reads all partitions of the groups, perRequest groups to a request,
// as fast as a client can. It returns the sum of their lags.
func (c *Cluster) DescribeRaw(t TB, groups []string, perRequest int) (lag int64) {
	t.Helper()
	var requests []kmsg.Request
	for batch := range slices.Chunk(groups, perRequest) {
		request := &kmsg.DescribeShareGroupOffsetsRequest{Version: 1}
		for _, group := range batch {
			request.Groups = append(request.Groups, kmsg.DescribeShareGroupOffsetsRequestGroup{GroupID: group})
		}
		requests = append(requests, request)
	}
	do(t, "describing offsets", func(ctx context.Context) error {
		return c.pipeline(ctx, requests, func(_ kmsg.Request, response kmsg.Response) (err error) {
			for _, group := range response.(*kmsg.DescribeShareGroupOffsetsResponse).Groups {
				err = errors.Join(err, kerr.ErrorForCode(group.ErrorCode))
				for _, topic := range group.Topics {
					for _, partition := range topic.Partitions {
						err = errors.Join(err, kerr.ErrorForCode(partition.ErrorCode))
						lag += partition.Lag
					}
				}
			}
			return err
		})
	})
	return lag
}

// pipeline sends flexible requests to broker 0 on a new connection, all at once,
// and hands over each reply.
func (c *Cluster) pipeline(ctx context.Context, requests []kmsg.Request, handle func(kmsg.Request, kmsg.Response) error) error {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	conn, err := dialer(c.addresses[0])(ctx)
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { conn.Close() })

	var frames []byte
	formatter := kmsg.NewRequestFormatter(kmsg.FormatterClientID(adminClientID))
	for i, request := range requests {
		frames = append(frames, formatter.AppendRequest(nil, request, int32(i))...)
	}
	go func() { _, _ = conn.Write(frames) }() // If it fails, so does a read.

	for _, request := range requests {
		frame, err := readFrame(conn)
		if err != nil {
			return err
		}
		response, body := request.ResponseKind(), kbin.Reader{Src: frame}
		body.Int32() // correlation ID
		kmsg.SkipTags(&body)
		if err := errors.Join(response.ReadFrom(body.Src), handle(request, response)); err != nil {
			return err
		}
	}
	return nil
}
