package campaign

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"terraform.local/kafka/terraform-provider-share/internal/history"
	"terraform.local/kafka/terraform-provider-share/internal/journal"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

// applied is what one apply did, and what it showed.
type applied struct {
	runner
	trouble       *trouble
	before, after snapshot
	isAlone       bool
	// sent is what reached a broker, and writes what it applied. Both have offsets by key.
	sent, writes map[string][]int64

	report reset.Report
	err    error

	// saved is false if the apply left the state as it was, and so has no results.
	saved    bool
	next     []byte
	outcomes map[string]string
	offsets  map[string]int64
	rollback map[string]int64
	complete bool
	// stopped is true if the apply ended at its check.
	stopped bool
}

// runner is one Terraform process.
type runner struct {
	config config
	state  []byte
	// plan is nil in the direct form.
	plan *plan
}

func (r *run) apply(c config, state []byte, faults func(*trouble)) applied {
	return r.applyTogether(faults, r.planned(c, state))[0]
}

// applyTogether starts runners of one group at once. Ctrl-C and kills are for the first.
func (r *run) applyTogether(faults func(*trouble), runners ...runner) []applied {
	group := runners[0].config.group
	before, t := r.observe(group), &trouble{run: r, group: group}
	faults(t)

	all := make([]applied, len(runners))
	var running sync.WaitGroup
	start := make(chan struct{})
	for i, runner := range runners {
		all[i] = applied{runner: runner, next: runner.state, before: before, trouble: t, isAlone: len(runners) == 1}
		client := r.connect(fmt.Sprint(i))
		ctx, cancel := context.WithCancel(r.Context())
		progress := func(reset.Step) {}
		if i == 0 {
			t.interrupt, t.disconnect, progress = cancel, client.Close, t.progress
		}
		running.Go(func() {
			defer cancel()
			defer client.Close()
			<-start
			all[i].report, all[i].err = r.applyAsTheResourceDoes(ctx, client, runner, progress)
		})
	}
	close(start)
	running.Wait()
	t.end()
	require.Zero(r, r.kafka.Connections().Open, "connections left open")

	after := r.observe(group)
	for i := range all {
		a := &all[i]
		a.after, a.stopped = after, a.err != nil || len(a.report.Problems) > 0
		a.sent, a.writes = r.trafficSince(before, group, fmt.Sprint(i))
		r.tell("apply %v\n    sent %v, wrote %v", a.config, a.sent, a.writes)
		switch {
		case i == 0 && t.killed.Load():
			r.tell("    killed")
			r.seen.add("killed")
		case a.err != nil || a.stopped && !a.config.continues:
			r.tell("    stopped: %v %+v", a.err, a.report.Problems)
		case a.state != nil || a.config.continues || !a.report.Log.NothingWritten() || len(a.report.Failures) == 0:
			a.show(r, a.report.Log)
			r.tell("    outcomes %v, rollback %v, problems %+v", a.outcomes, a.rollback, a.report.Problems)
		}
		r.whatRunsIsWhatWasReviewed(*a)
	}
	return all
}

func (r *run) connect(clientID string) *kafka.Client {
	client, err := kafka.New(kafka.Config{Seeds: r.kafka.Addresses(), Options: append(r.kafka.ClientOptions(), kgo.ClientID(clientID))})
	require.NoError(r, err)
	return client
}

func newEngine(client *kafka.Client, kept *journal.Journal) *reset.Engine {
	offsets := shareoffsets.New(client)
	return reset.NewEngine(client, offsets, position.NewReader(client, offsets, false), kept, time.Now)
}

func (r *run) decode(state []byte) (log history.Log) {
	if state != nil {
		var err error
		log, err = history.Decode(state)
		assert.NoError(r, err)
	}
	return log
}

func (r *run) applyAsTheResourceDoes(ctx context.Context, client *kafka.Client, runner runner, progress func(reset.Step)) (reset.Report, error) {
	job := reset.Job{Spec: runner.config.spec(), Prior: r.decode(runner.state), Budget: budget, Progress: progress}
	if job.Explain = (wording.Voice{Spec: job.Spec}).Cause; runner.plan != nil {
		job.Pin = runner.plan.pin
	}
	var kept *journal.Journal
	if r.journal != "" {
		kept = journal.New(client, r.journal, "campaign")
	}
	return newEngine(client, kept).Apply(ctx, job)
}

func (a *applied) show(r *run, log history.Log) {
	var err error
	a.next, err = log.Encode()
	require.NoError(r, err)
	results := log.Results()
	a.saved, a.complete = true, results.Complete()
	a.outcomes, a.offsets, a.rollback = map[string]string{}, map[string]int64{}, map[string]int64{}
	for _, e := range results.Entries {
		a.outcomes[e.Key.String()], a.offsets[e.Key.String()] = wording.Outcome(e), e.Offset
		if e.Lapse != nil && !e.IsSettled() {
			a.outcomes[e.Key.String()] = "lapsed" // As every plan then warns.
		}
	}
	for key, offset := range results.Rollback {
		a.rollback[key.String()] = offset
	}
}

func (r *run) trafficSince(before snapshot, group, client string) (sent, writes map[string][]int64) {
	sent, writes = map[string][]int64{}, map[string][]int64{}
	for _, api := range mutations {
		for _, request := range r.kafka.Requests(api, "")[before.requests[api]:] {
			require.Equal(r, []string{group}, request.Groups, "another group was written")
			for i, key := range request.Keys {
				if request.Client == client {
					sent[key] = append(sent[key], request.Offsets[i])
				}
			}
		}
	}
	for _, write := range r.kafka.WriteLog(group)[before.writes:] {
		if write.Client == client {
			writes[write.Key] = append(writes[write.Key], write.Offset)
		}
	}
	return sent, writes
}
