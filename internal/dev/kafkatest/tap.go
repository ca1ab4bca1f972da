package kafkatest

import (
	"context"
	"encoding/binary"
	"errors"
	"net"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// tap is the proxy in front of one broker.
type tap struct {
	cluster *Cluster
	node    int32
	dial    func(context.Context) (net.Conn, error)
	running sync.WaitGroup

	mu     sync.Mutex
	stop   context.CancelFunc
	thawed chan struct{} // nil unless frozen
	hidden []API
}

// exchange answers one request. An error closes the client's connection.
type exchange func(kmsg.Request) (kmsg.Response, error)

// serve proxies the listener's connections until the tap closes.
func (t *tap) serve(listener net.Listener) {
	ctx, cancel := context.WithCancel(context.Background())
	t.mu.Lock()
	t.stop = func() {
		cancel()
		listener.Close()
	}
	t.mu.Unlock()
	t.running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			t.running.Go(func() { t.proxy(ctx, client) })
		}
	})
}

func (t *tap) close() {
	t.mu.Lock()
	stop := t.stop
	t.mu.Unlock()
	stop()
	t.running.Wait()
}

func (t *tap) setFrozen(frozen bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if frozen && t.thawed == nil {
		t.thawed = make(chan struct{})
	} else if !frozen && t.thawed != nil {
		close(t.thawed)
		t.thawed = nil
	}
}

func (t *tap) awaitThaw(ctx context.Context) error {
	t.mu.Lock()
	thawed := t.thawed
	t.mu.Unlock()
	if thawed == nil {
		return nil
	}
	return await(ctx, thawed)
}

func await[T any](ctx context.Context, event <-chan T) error {
	select {
	case <-event:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// proxy serves a connection's requests in turn, as Kafka does. A request that has
// arrived is served even if its client has gone.
func (t *tap) proxy(ctx context.Context, client net.Conn) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { client.Close() })

	const socketBuffer = 1024
	requests := make(chan *requestFrame, socketBuffer)
	t.running.Go(func() {
		defer close(requests)
		for first := true; ; first = false {
			request, err := readRequest(client)
			if err != nil {
				return
			}
			if first && !request.fromCluster() {
				defer t.cluster.ledger.connected()()
			}
			if !request.fromCluster() {
				t.cluster.ledger.arrived(API(request.key))
			}
			select {
			case requests <- &request:
			case <-ctx.Done():
				return
			}
		}
	})

	var broker *upstream
	for request := range requests {
		if t.awaitThaw(ctx) != nil {
			return
		}
		if broker == nil {
			var err error
			if broker, err = t.connect(ctx, request.clientID); err != nil {
				return
			}
		}
		reply, err := t.answer(ctx, broker, *request)
		if err != nil {
			return
		}
		if writeFrame(client, reply) != nil {
			return
		}
	}
}

func (t *tap) answer(ctx context.Context, broker *upstream, frame requestFrame) ([]byte, error) {
	movesRecords := slices.Contains([]API{Produce, Fetch, ShareFetch, ShareAcknowledge}, API(frame.key))
	if !slices.Contains(decodedAPIs, API(frame.key)) || (movesRecords && frame.fromCluster()) {
		reply, err := broker.roundTrip(frame.raw)
		if err == nil && kmsg.Key(frame.key) == kmsg.ApiVersions && !frame.fromCluster() {
			reply = t.withoutHidden(frame, reply)
		}
		return reply, err
	}
	request, err := frame.decode()
	if err != nil {
		return nil, err
	}

	serve := t.through(broker, frame)
	if !frame.fromCluster() {
		t.cluster.ledger.received(t.node, broker.id, frame.clientID, request)
		t.cluster.fates.arrived(frame.clientID, request)
		serve = t.cluster.faults.apply(call{ctx: ctx, tap: t, frame: frame, request: request, next: serve})
	}
	response, err := serve(request)
	if errors.Is(err, errGarbled) {
		return append(binary.BigEndian.AppendUint32(nil, uint32(frame.correlationID)), 0, 0xff), nil
	}
	if err != nil {
		return nil, err
	}
	return encodeResponse(frame.correlationID, response), nil
}

// through returns the broker as it behaves without faults.
func (t *tap) through(broker *upstream, frame requestFrame) exchange {
	serve := exchange(broker.exchange)
	if t.cluster.simulated != nil {
		serve = t.cluster.simulated.likeKafka(serve, frame.clientID)
	}
	if t.cluster.options.AltersRaiseEpoch {
		serve = t.cluster.epochs.raising(serve, frame.clientID)
	}
	serve = t.cluster.fates.follow(serve, frame.clientID)
	if frame.fromCluster() {
		return serve
	}
	return func(request kmsg.Request) (kmsg.Response, error) {
		response, err := serve(request)
		if err == nil {
			t.cluster.ledger.applied(frame.clientID, request, response)
		}
		return response, err
	}
}

// HideAPI makes one broker stop advertising an API, as one that is not upgraded yet.
func (c *Cluster) HideAPI(node int32, api API) {
	t := c.taps[node]
	t.mu.Lock()
	defer t.mu.Unlock()
	t.hidden = append(t.hidden, api)
}

func (t *tap) withoutHidden(request requestFrame, reply []byte) []byte {
	t.mu.Lock()
	defer t.mu.Unlock()
	// This reply's header is only the correlation ID. One that does not parse is
	// the broker asking for an older version.
	const header = 4
	versions := kmsg.ApiVersionsResponse{Version: request.version}
	if len(t.hidden) > 0 && versions.ReadFrom(reply[header:]) == nil {
		versions.ApiKeys = slices.DeleteFunc(versions.ApiKeys, func(k kmsg.ApiVersionsResponseApiKey) bool { return slices.Contains(t.hidden, API(k.ApiKey)) })
		reply = versions.AppendTo(reply[:header:header])
	}
	return reply
}
