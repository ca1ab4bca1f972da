package kafkatest

import (
	"context"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// API is a kind of request that the tap records and can fault.
type API kmsg.Key

// The APIs that the tap understands. It passes all others through untouched.
const (
	Describe        = API(kmsg.DescribeShareGroupOffsets)
	Alter           = API(kmsg.AlterShareGroupOffsets)
	Delete          = API(kmsg.DeleteShareGroupOffsets)
	FindCoordinator = API(kmsg.FindCoordinator)
	Metadata        = API(kmsg.Metadata)
	ListOffsets     = API(kmsg.ListOffsets)
	ListGroups      = API(kmsg.ListGroups)
	DescribeGroup   = API(kmsg.ShareGroupDescribe)
	DeleteGroups    = API(kmsg.DeleteGroups)
	DescribeConfigs = API(kmsg.DescribeConfigs)
	AlterConfigs    = API(kmsg.IncrementalAlterConfigs)
	Produce         = API(kmsg.Produce)
	Fetch           = API(kmsg.Fetch)
	CreateTopics    = API(kmsg.CreateTopics)

	ShareFetch       = API(kmsg.ShareFetch)
	ShareAcknowledge = API(kmsg.ShareAcknowledge)
)

var decodedAPIs = []API{
	Describe, Alter, Delete, FindCoordinator, Metadata, ListOffsets, ListGroups, DescribeGroup, DeleteGroups, DescribeConfigs, AlterConfigs,
	Produce, Fetch, CreateTopics, ShareFetch, ShareAcknowledge,
}

// FaultMessage is the text of every injected error.
const FaultMessage = "Injected by the test."

// Fault changes what happens to matching requests. Empty fields match anything.
// A fault with a Topic touches only that topic's rows, and leaves the rest intact.
type Fault struct {
	API        API
	Group      string
	Topic      string
	Partitions []int32
	Nodes      []int32
	// Skip is how many requests to let through first.
	Skip int
	// Times is how many requests to affect. Zero is all, until the fault is removed.
	Times  int
	Effect Effect
}

// Inject installs a fault until the test ends or remove is called. Faults that
// match one request nest, with the earliest nearest the client.
func (c *Cluster) Inject(t TB, fault Fault) (remove func()) {
	installed := &installedFault{Fault: fault}
	c.faults.mu.Lock()
	defer c.faults.mu.Unlock()
	c.faults.installed = append(c.faults.installed, installed)
	remove = func() {
		c.faults.mu.Lock()
		defer c.faults.mu.Unlock()
		c.faults.installed = slices.DeleteFunc(c.faults.installed, func(f *installedFault) bool { return f == installed })
	}
	t.Cleanup(remove)
	return remove
}

type installedFault struct {
	Fault
	hits int
}

type faultSet struct {
	mu        sync.Mutex
	installed []*installedFault
}

// call is one request on its way through a fault.
type call struct {
	ctx     context.Context // ends when the broker goes down
	tap     *tap
	frame   requestFrame
	fault   Fault
	request kmsg.Request
	next    exchange
}

// apply wraps c.next in the faults that match c.request.
func (s *faultSet) apply(c call) exchange {
	s.mu.Lock()
	defer s.mu.Unlock()
	serve := c.next
	for _, f := range slices.Backward(s.installed) {
		if (f.Times > 0 && f.hits >= f.Skip+f.Times) || !f.matches(c.tap.node, c.request) {
			continue
		}
		if f.hits++; f.hits <= f.Skip {
			continue
		}
		inner := c
		inner.fault, inner.next = f.Fault, serve
		serve = func(request kmsg.Request) (kmsg.Response, error) {
			inner.request = request
			return f.Effect(inner)
		}
	}
	return serve
}

func (f Fault) matches(node int32, request kmsg.Request) bool {
	if API(request.Key()) != f.API || (f.Nodes != nil && !slices.Contains(f.Nodes, node)) {
		return false
	}
	if f.Group != "" && !slices.Contains(groupsOf(request), f.Group) {
		return false
	}
	// A request that names no rows may be asking for all of them.
	rows := requestRows(request)
	return f.Topic == "" || len(rows) == 0 || slices.ContainsFunc(rows, f.covers)
}

func (f Fault) covers(r row) bool {
	return (f.Group == "" || r.group == f.Group) &&
		(f.Topic == "" || r.topic == f.Topic) &&
		(f.Partitions == nil || r.partition == wholeTopic || slices.Contains(f.Partitions, r.partition))
}
