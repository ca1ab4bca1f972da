package kafkatest

import (
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Request is a request that a tap has served.
type Request struct {
	API        API
	Node       int32
	Connection int64
	Client     string
	Groups     []string
	// Keys are the partitions or topics that it named.
	Keys []string
	// Offsets is what an alter or a fetch asked for, in the order of Keys.
	Offsets []int64
}

// Write is a change that a broker applied, whatever the client was told.
type Write struct {
	// Key is a partition's for an alter, and the topic for a delete.
	Key    string
	Offset int64
	Client string
}

type ledger struct {
	mu          sync.Mutex
	arrivals    map[API]int
	requests    []Request
	writes      map[string][]Write
	connections Connections
}

// Connections counts clients' connections to the taps.
type Connections struct{ Open, Total int }

func (l *ledger) connected() (disconnected func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.connections.Open++
	l.connections.Total++
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.connections.Open--
	}
}

func (l *ledger) arrived(api API) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.arrivals == nil {
		l.arrivals = map[API]int{}
	}
	l.arrivals[api]++
}

// Arrived counts the requests of one kind that have reached a tap, also those still
// waiting their turn on a connection.
func (c *Cluster) Arrived(api API) int {
	c.ledger.mu.Lock()
	defer c.ledger.mu.Unlock()
	return c.ledger.arrivals[api]
}

func (l *ledger) received(node int32, connection int64, client string, request kmsg.Request) {
	entry := Request{API: API(request.Key()), Node: node, Connection: connection, Client: client, Groups: groupsOf(request)}
	for _, r := range requestRows(request) {
		entry.Keys, entry.Offsets = append(entry.Keys, r.key()), append(entry.Offsets, r.offset)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.requests = append(l.requests, entry)
}

func (l *ledger) applied(client string, request kmsg.Request, response kmsg.Response) {
	if api := API(request.Key()); api != Alter && api != Delete {
		return
	}
	offsets := map[string]int64{}
	for _, r := range requestRows(request) {
		offsets[r.key()] = r.offset
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.writes == nil {
		l.writes = map[string][]Write{}
	}
	for _, r := range responseRows(request, response) {
		if r.code == 0 {
			l.writes[r.group] = append(l.writes[r.group], Write{r.key(), offsets[r.key()], client})
		}
	}
}

// Requests lists the requests of one kind, in order. With a group, it lists only
// those that named it.
func (c *Cluster) Requests(api API, group string) (requests []Request) {
	c.ledger.mu.Lock()
	defer c.ledger.mu.Unlock()
	for _, r := range c.ledger.requests {
		if r.API == api && (group == "" || slices.Contains(r.Groups, group)) {
			requests = append(requests, r)
		}
	}
	return requests
}

// WriteLog lists the writes applied to a group, in order.
func (c *Cluster) WriteLog(group string) []Write {
	c.ledger.mu.Lock()
	defer c.ledger.mu.Unlock()
	return slices.Clone(c.ledger.writes[group])
}

// Writes counts the writes applied to a group, by key.
func (c *Cluster) Writes(group string) map[string]int {
	counts := map[string]int{}
	for _, write := range c.WriteLog(group) {
		counts[write.Key]++
	}
	return counts
}

// Connections counts the connections on which clients have sent something.
func (c *Cluster) Connections() Connections {
	c.ledger.mu.Lock()
	defer c.ledger.mu.Unlock()
	return c.ledger.connections
}
