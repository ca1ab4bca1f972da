//go:build bench

package bench

import (
	"encoding/binary"
	"io"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

const roundTrip = 100 * time.Millisecond

// link is a proxy that holds each frame for half a round trip. Frames overlap, as on a wire.
type link struct {
	net.Listener

	mu sync.Mutex
	traffic
}

type traffic struct {
	connections, requests, fetches int
	// roundTrips is the longest chain of requests of which each was sent after the one before had its reply.
	roundTrips int
}

func newLink(t *testing.T) *link {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	return &link{Listener: listener}
}

func (l *link) count(work side) run {
	l.mu.Lock()
	l.traffic = traffic{}
	l.mu.Unlock()
	r := work()
	l.mu.Lock()
	defer l.mu.Unlock()
	r.traffic = l.traffic
	return r
}

const mostInFlight = 4096

func (l *link) serve(address string) {
	for {
		client, err := l.Accept()
		if err != nil {
			return
		}
		broker, err := net.Dial("tcp", address)
		if err != nil {
			client.Close()
			continue
		}
		l.mu.Lock()
		l.connections++
		l.mu.Unlock()
		chains := make(chan int, mostInFlight)
		go carry(client, broker, func(request []byte) {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.requests++
			if key := binary.BigEndian.Uint16(request); kafkatest.API(key) == kafkatest.Fetch {
				l.fetches++
			}
			chains <- l.roundTrips + 1
		}, func() {})
		go carry(broker, client, func([]byte) {}, func() {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.roundTrips = max(l.roundTrips, <-chains)
		})
	}
}

func carry(from, to net.Conn, onEntry func(body []byte), onExit func()) {
	type frame struct {
		due   time.Time
		bytes []byte
	}
	frames := make(chan frame, mostInFlight)
	defer close(frames)
	go func() {
		defer to.Close()
		for f := range frames {
			time.Sleep(time.Until(f.due))
			onExit()
			_, _ = to.Write(f.bytes) // The other direction notices a peer that has gone.
		}
	}()
	for {
		bytes := make([]byte, 4)
		if _, err := io.ReadFull(from, bytes); err != nil {
			return
		}
		bytes = append(bytes, make([]byte, binary.BigEndian.Uint32(bytes))...)
		if _, err := io.ReadFull(from, bytes[4:]); err != nil {
			return
		}
		onEntry(bytes[4:])
		frames <- frame{time.Now().Add(roundTrip / 2), bytes}
	}
}
