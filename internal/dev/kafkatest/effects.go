package kafkatest

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Effect is what a [Fault] does to a request.
type Effect func(call) (kmsg.Response, error)

var (
	errDropped = errors.New("the connection was dropped")
	errGarbled = errors.New("the reply was garbled")
)

// then serves the request and edits its reply.
func (c call) then(edit func(kmsg.Response)) (kmsg.Response, error) {
	response, err := c.next(c.request)
	if err == nil {
		edit(response)
	}
	return response, err
}

// thenRows serves the request and replaces each row that the fault covers.
func (c call) thenRows(replace func(row) []row) (kmsg.Response, error) {
	return c.then(func(response kmsg.Response) {
		editRows(c.request, response, func(_ string, rows []row) (edited []row) {
			for _, r := range rows {
				if c.fault.covers(r) {
					edited = append(edited, replace(r)...)
				} else {
					edited = append(edited, r)
				}
			}
			return edited
		})
	})
}

func (c call) isMutation() bool { return c.fault.API == Alter || c.fault.API == Delete }

func (c call) splitRows() (covered, others []row) {
	for _, r := range requestRows(c.request) {
		if c.fault.covers(r) {
			covered = append(covered, r)
		} else {
			others = append(others, r)
		}
	}
	return covered, others
}

// Reject answers with an error and applies nothing: for the fault's rows if it
// has a Topic, and otherwise for the whole group.
func Reject(err *kerr.Error) Effect {
	return func(c call) (kmsg.Response, error) {
		if !c.isMutation() {
			return FailAfterApplying(err)(c)
		}
		if c.fault.Topic == "" {
			response := c.request.ResponseKind()
			failWhole(response, c.fault.Group, err.Code)
			return response, nil
		}
		covered, others := c.splitRows()
		c.request = narrowed(c.request, others)
		return c.then(func(response kmsg.Response) {
			editRows(c.request, response, func(_ string, rows []row) []row {
				for _, r := range covered {
					rows = append(rows, r.failing(err.Code))
				}
				return rows
			})
		})
	}
}

// FailAfterApplying answers as [Reject] does, though the change was applied.
func FailAfterApplying(err *kerr.Error) Effect {
	return func(c call) (kmsg.Response, error) {
		if c.fault.Topic == "" {
			return c.then(func(response kmsg.Response) { failWhole(response, c.fault.Group, err.Code) })
		}
		return c.thenRows(func(r row) []row { return []row{r.failing(err.Code)} })
	}
}

// FailThenApply answers a mutation as [Reject] does, and applies it after a delay.
func FailThenApply(err *kerr.Error, delay time.Duration) Effect {
	return func(c call) (kmsg.Response, error) {
		response, failure := Reject(err)(c)
		// If another fault has refused the whole request, nothing is left to land.
		if failure != nil || (c.fault.Topic != "" && len(responseRows(c.request, response)) == 0) {
			return response, failure
		}
		covered, _ := c.splitRows()
		late := narrowed(c.request, covered)
		c.tap.running.Go(func() {
			time.Sleep(delay)
			ctx, cancel := context.WithCancel(context.Background())
			defer cancel()
			if broker, err := c.tap.connect(ctx, c.frame.clientID); err == nil {
				_, _ = c.tap.through(broker, c.frame)(late) // Nobody waits for the answer.
			}
		})
		return response, nil
	}
}

// DropRequest closes the connection without applying the request.
func DropRequest(call) (kmsg.Response, error) { return nil, errDropped }

// DropReply applies the request, then closes the connection.
func DropReply(c call) (kmsg.Response, error) {
	_, err := c.next(c.request)
	return nil, errors.Join(errDropped, err)
}

// GarbleReply applies the request, then answers with bytes that do not parse.
func GarbleReply(c call) (kmsg.Response, error) {
	if _, err := c.next(c.request); err != nil {
		return nil, err
	}
	return nil, errGarbled
}

// Omit applies the request, and leaves the fault's rows or group out of the reply.
func Omit(c call) (kmsg.Response, error) { return c.copies(0) }

// Repeat applies the request, and has the fault's rows or group in the reply twice.
func Repeat(c call) (kmsg.Response, error) { return c.copies(2) }

func (c call) copies(n int) (kmsg.Response, error) {
	if c.fault.Topic == "" && !c.isMutation() {
		return c.then(func(response kmsg.Response) { copyGroups(response, c.fault.Group, n) })
	}
	return c.thenRows(func(r row) []row { return slices.Repeat([]row{r}, n) })
}

// AddStrangers adds a row, and to a describe a group, that nobody asked for.
func AddStrangers(c call) (kmsg.Response, error) {
	return c.then(func(response kmsg.Response) {
		editRows(c.request, response, func(group string, rows []row) []row {
			return append(rows, row{group: group, topic: "stranger"})
		})
		if described, ok := response.(*kmsg.DescribeShareGroupOffsetsResponse); ok {
			described.Groups = append(described.Groups, kmsg.DescribeShareGroupOffsetsResponseGroup{GroupID: "stranger"})
		}
	})
}

// DelayReply applies the request at once, and answers late.
func DelayReply(delay time.Duration) Effect {
	return func(c call) (kmsg.Response, error) {
		response, err := c.next(c.request)
		return response, errors.Join(err, await(c.ctx, time.After(delay)))
	}
}

// NoOffsetAfter answers a describe late, and with "no offset" for the fault's
// rows. Kafka does so after 30 s when their share coordinator is down.
func NoOffsetAfter(delay time.Duration) Effect {
	return func(c call) (kmsg.Response, error) {
		if err := await(c.ctx, time.After(delay)); err != nil {
			return nil, err
		}
		return c.thenRows(func(r row) []row {
			r.offset, r.lag = -1, -1
			return []row{r}
		})
	}
}

// NoLag answers a describe without a lag, as Kafka 4.2.0 does from a reset until
// the next acknowledgement.
func NoLag(c call) (kmsg.Response, error) {
	return c.thenRows(func(r row) []row {
		r.lag = -1
		return []row{r}
	})
}

// LoseShareCoordinator does to an alter of the simulated cluster what a dead
// share coordinator does. The fault's rows get COORDINATOR_NOT_AVAILABLE. Their
// first-time siblings succeed, but "all partitions" omits those until they are
// written again.
func LoseShareCoordinator(c call) (kmsg.Response, error) {
	_, siblings := c.splitRows()
	simulated := c.tap.cluster.simulated
	firstTimers := slices.DeleteFunc(siblings, simulated.remembers)
	simulated.setDoomed(firstTimers, true)
	defer simulated.setDoomed(firstTimers, false)
	return Reject(kerr.CoordinatorNotAvailable)(c)
}

// ForgetFirstTimers confirms an alter of the simulated cluster in full, but "all
// partitions" omits its first-time rows until they are written again. Kafka does so
// when the group's coordinator dies just after answering.
func ForgetFirstTimers(c call) (kmsg.Response, error) {
	simulated := c.tap.cluster.simulated
	firstTimers := slices.DeleteFunc(requestRows(c.request), simulated.remembers)
	simulated.setDoomed(firstTimers, true)
	defer simulated.setDoomed(firstTimers, false)
	return c.next(c.request)
}

// Before runs something, such as a member joining, just before the request is applied.
func Before(run func()) Effect {
	return func(c call) (kmsg.Response, error) {
		run()
		return c.next(c.request)
	}
}

// After runs something between applying the request and answering it.
func After(run func()) Effect {
	return func(c call) (kmsg.Response, error) { return c.then(func(kmsg.Response) { run() }) }
}

// Barrier holds requests until it is released. Its methods HoldBefore and
// HoldAfter are effects. The client can give up meanwhile.
type Barrier struct {
	reached, released, passed chan struct{}
	reach, release, pass      sync.Once
}

// NewBarrier returns a barrier that is released when the test ends, at the latest.
func NewBarrier(t TB) *Barrier {
	b := &Barrier{reached: make(chan struct{}), released: make(chan struct{}), passed: make(chan struct{})}
	t.Cleanup(b.Release)
	return b
}

// Reached is closed when the first request is being held.
func (b *Barrier) Reached() <-chan struct{} { return b.reached }

// Passed is closed when a held request has been released and applied.
func (b *Barrier) Passed() <-chan struct{} { return b.passed }

// Release lets all requests through, from now on.
func (b *Barrier) Release() { b.release.Do(func() { close(b.released) }) }

// HoldBefore holds a request before its change is applied.
func (b *Barrier) HoldBefore(c call) (kmsg.Response, error) {
	defer b.pass.Do(func() { close(b.passed) })
	if err := b.hold(c.ctx); err != nil {
		return nil, err
	}
	return c.next(c.request)
}

// HoldAfter holds a request's reply after its change is applied.
func (b *Barrier) HoldAfter(c call) (kmsg.Response, error) {
	defer b.pass.Do(func() { close(b.passed) })
	response, err := c.next(c.request)
	return response, errors.Join(err, b.hold(c.ctx))
}

func (b *Barrier) hold(ctx context.Context) error {
	b.reach.Do(func() { close(b.reached) })
	return await(ctx, b.released)
}

// RefuseSession answers a share fetch with an error for the whole request, and acquires nothing.
func RefuseSession(err *kerr.Error) Effect {
	return func(c call) (kmsg.Response, error) {
		response := c.request.ResponseKind().(*kmsg.ShareFetchResponse)
		response.ErrorCode = err.Code
		return response, nil
	}
}

// ThrottleShareFetch acquires the records and leaves them out of the reply, as Kafka does over a quota.
func ThrottleShareFetch(c call) (kmsg.Response, error) {
	return c.then(func(reply kmsg.Response) {
		response := reply.(*kmsg.ShareFetchResponse)
		response.ThrottleMillis, response.Topics = 1, nil
	})
}
