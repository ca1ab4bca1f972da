package campaign

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"terraform.local/kafka/terraform-provider-share/internal/journal"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/run/stored"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

// This file plays Terraform, and the provider's resource.

// resource is an instance in Terraform's state. The zero value is none.
type resource struct {
	record    []byte
	mark      reset.JournalMark
	isTainted bool
	// config was applied last, in the run of this trigger, and gave these results.
	config  config
	trigger string
	results
}

type results struct {
	// outcomes also tells "lapsed" and "held" from the refusals that are retried, as errors does.
	outcomes          map[string]string
	offsets, rollback map[string]int64
}

// plan is one pipeline's, ready to apply.
type plan struct {
	config config
	// trigger is the configuration's, or else that of the run which the state is in.
	trigger string
	prior   resource
	job     reset.Job
	refusal string
	// willWrite is nil in the direct form. world is the truth when the plan was made.
	willWrite map[names.Key]int64
	world     snapshot
	isOld     bool
}

func (r *trial) connect(clientID string) (*kafka.Client, *reset.Engine) {
	client, err := kafka.New(kafka.Config{Seeds: r.kafka.Addresses(), Options: append(r.kafka.ClientOptions(), kgo.ClientID(clientID))})
	require.NoError(r, err)
	var kept journal.History = journal.NewMemory()
	if r.journal != "" {
		kept = journal.New(client, r.journal, "campaign")
	}
	offsets := shareoffsets.New(client)
	return client, reset.NewEngine(client, offsets, position.NewReader(client, offsets, position.WherePossible), kept, wording.Cause, time.Now)
}

func (r *trial) decode(record []byte) run.State {
	if record == nil {
		return run.State{}
	}
	state, err := stored.State(record)
	require.NoError(r, err)
	return state
}

// plan runs on a calm cluster.
func (r *trial) plan(c config, prior resource) plan {
	client, engine := r.connect("plan")
	defer client.Close()
	ctx, cancel := context.WithTimeout(r.Context(), budget)
	defer cancel()

	if prior.isTainted {
		prior = r.replaceOrUntaint(ctx, engine, prior)
	}
	if c.trigger == "" && prior.record != nil && prior.config.group != c.group {
		c.trigger = "INC-moved" // So that which run it is in takes no guessing.
	}
	p := plan{config: c, trigger: c.trigger, prior: prior, world: r.observe(c.group)}
	if c.trigger == "" && prior.trigger != "" {
		p.trigger = prior.trigger
		r.seen.add("untriggered")
	}
	p.job = reset.Job{Spec: c.spec(), Prior: r.decode(prior.record), Budget: budget}
	p.job.Journal, _ = engine.RefreshMark(ctx, prior.mark, p.job.Prior.ID, !p.job.Prior.Results().Complete())
	if c.pinned {
		p.job.Pin = r.pin(ctx, engine, p.job.Spec)
		var err error
		p.willWrite, err = engine.WillWrite(ctx, p.job)
		require.NoError(r, err)
	}
	standing := p.job.Decide().Standing()
	standing.MayLearn = r.journal != "" && p.job.Journal.AsksForUpdate(r.journal)
	p.job.KeepsResults = prior.record != nil && !standing.IsDue()

	preview, err := engine.Preview(ctx, p.job)
	require.NoError(r, err)
	if len(preview.Refusals) > 0 {
		p.refusal = wording.Cause(p.job.Spec, preview.Refusals)
	}
	require.Equal(r, p.world, r.observe(c.group), "a plan changed the cluster")
	return p
}

// replaceOrUntaint does as the plan tells a person to.
func (r *trial) replaceOrUntaint(ctx context.Context, engine *reset.Engine, tainted resource) resource {
	state := r.decode(tainted.record)
	if engine.FindInJournal(ctx, state.ID, names.SortedKeys(state.Run.Written())) == nil {
		r.tell("the resource is replaced")
		r.seen.add("replaced")
		return resource{}
	}
	r.seen.add("untainted")
	tainted.isTainted = false
	return tainted
}

func (r *trial) pin(ctx context.Context, engine *reset.Engine, spec request.Spec) *reset.Pin {
	pin, err := engine.Pin(ctx, request.Spec{Group: spec.Group, Topics: spec.Topics, AllTopics: spec.AllTopics, Clamp: spec.Clamp, Direction: spec.Direction}, engine.Now(ctx))
	require.NoError(r, err)
	saved, err := pin.Encode()
	require.NoError(r, err)
	pin, err = reset.DecodePin(saved)
	require.NoError(r, err)
	return pin
}

// applied is what one apply did, and what it showed.
type applied struct {
	plan
	trouble       *trouble
	before, after snapshot
	isAlone       bool
	// sent is what reached a broker, and writes what it applied. Both have offsets by key.
	sent, writes map[string][]int64

	report    reset.Report
	err       error
	exitsZero bool
	// next is the prior resource unless isSaved.
	next    resource
	isSaved bool
}

// applyTogether applies plans for one group at once. Ctrl-C and kills are for the first.
func (r *trial) applyTogether(faults func(*trouble), plans ...plan) []applied {
	group := plans[0].config.group
	before, t := r.observe(group), &trouble{trial: r, group: group}
	faults(t)

	all := make([]applied, len(plans))
	var running sync.WaitGroup
	start := make(chan struct{})
	for i, p := range plans {
		all[i] = applied{plan: p, next: p.prior, before: before, trouble: t, isAlone: len(plans) == 1}
		client, engine := r.connect(fmt.Sprint(i))
		ctx, cancel := context.WithCancel(r.Context())
		if i == 0 {
			t.interrupt, t.disconnect = cancel, client.Close
			ctx = reset.WithProgress(ctx, t.progress)
		}
		running.Go(func() {
			defer cancel()
			defer client.Close()
			<-start
			if p.refusal == "" {
				all[i].report, all[i].err = engine.Apply(ctx, p.job)
			}
		})
	}
	close(start)
	running.Wait()
	t.end()
	require.Zero(r, r.kafka.Connections().Open, "connections left open")

	after := r.observe(group)
	for i := range all {
		a := &all[i]
		a.after = after
		a.sent, a.writes = r.trafficSince(before, group, fmt.Sprint(i))
		r.tell("apply %v\n    planned %v, sent %v, wrote %v", a.config, a.willWrite, a.sent, a.writes)
		r.conclude(a, i == 0 && t.killed.Load())
	}
	return all
}

// conclude gives an apply its exit code, and saves what Terraform would.
func (r *trial) conclude(a *applied, isKilled bool) {
	switch {
	case a.refusal != "":
		r.seen.add("refused by the plan")
	case isKilled:
		r.seen.add("killed")
		a.refusal = "killed"
	case a.err != nil:
		a.refusal = a.err.Error()
	case len(a.report.Problems) > 0:
		r.seen.add("refused by the apply")
		a.refusal = wording.Cause(a.job.Spec, a.report.Problems)
		a.exitsZero = !a.report.Applied(a.job.Spec).IsError()
		a.isSaved = a.report.Applied(a.job.Spec).IsWorthSaving()
	default:
		a.exitsZero = a.config.continues || len(a.report.Failures) == 0
		a.isSaved = a.exitsZero || a.report.State.Run.HasWritten()
	}
	if a.isSaved {
		record, err := a.report.State.Encode()
		require.NoError(r, err)
		isTainted := a.prior.record == nil && !a.exitsZero
		a.next = resource{record, a.report.Journal, isTainted, a.config, a.trigger, resultsOf(r.decode(record))}
	}
	r.tell("    exit 0: %t, saved: %t, refusal %q, results %v", a.exitsZero, a.isSaved, a.refusal, a.next.results)
}

func resultsOf(state run.State) results {
	all, shown := state.Results(), results{map[string]string{}, map[string]int64{}, map[string]int64{}}
	for _, e := range all.Entries {
		key := e.Key.String()
		shown.outcomes[key], shown.offsets[key] = wording.Outcome(e), e.Offset
		if e.HasLapsed() {
			shown.outcomes[key] = "lapsed"
		} else if e.IsHeld() && !e.MayHaveWritten() {
			shown.outcomes[key] = "held"
		}
	}
	for key, offset := range all.Rollback {
		shown.rollback[key.String()] = offset
	}
	return shown
}

func (r *trial) trafficSince(before snapshot, group, client string) (sent, writes map[string][]int64) {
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
