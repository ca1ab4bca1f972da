package campaign

import (
	"context"
	"time"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/history"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

// applied is what one apply did, and what it showed.
type applied struct {
	config        config
	trouble       *trouble
	before, after snapshot
	// sent is what reached a broker, and writes what it applied. Both have offsets by key.
	sent, writes map[string][]int64

	// saved is false if the apply left the state as it was, and so has no results.
	saved    bool
	state    []byte
	outcomes map[string]string
	offsets  map[string]int64
	rollback map[string]int64
	complete bool
	// stopped is true if the apply ended at its check.
	stopped bool
}

// apply does what the resource does, with a new client as each Terraform run has.
func (r *run) apply(c config, state []byte, faults func(*trouble)) applied {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	a := applied{config: c, state: state, before: r.observe(c.group), trouble: &trouble{run: r, group: c.group, cancel: cancel}}
	faults(a.trouble)

	var prior history.Log
	if state != nil {
		var err error
		prior, err = history.Decode(state)
		require.NoError(r, err)
	}
	client, err := kafka.New(kafka.Config{Seeds: r.kafka.Addresses(), Options: r.kafka.ClientOptions()})
	require.NoError(r, err)
	report, err := reset.NewEngine(client, shareoffsets.New(client), time.Now).Apply(ctx, reset.Job{Spec: c.spec(), Prior: prior, Budget: budget, Progress: a.trouble.progress})
	client.Close()
	a.trouble.end()
	require.Zero(r, r.kafka.Connections().Open, "connections left open")

	a.after = r.observe(c.group)
	a.sent, a.writes = r.trafficSince(a.before, c.group)
	r.tell("apply %v\n    sent %v, wrote %v", c, a.sent, a.writes)
	if a.stopped = err != nil || len(report.Problems) > 0; a.stopped {
		r.tell("    stopped: %v %+v", err, report.Problems)
	} else if state != nil || !report.Log.NothingWritten() {
		a.show(r, report.Log)
		r.tell("    outcomes %v, rollback %v", a.outcomes, a.rollback)
	}
	return a
}

func (a *applied) show(r *run, log history.Log) {
	var err error
	a.state, err = log.Encode()
	require.NoError(r, err)
	results := log.Results()
	a.saved, a.complete = true, results.Complete()
	a.outcomes, a.offsets, a.rollback = map[string]string{}, map[string]int64{}, map[string]int64{}
	for _, e := range results.Entries {
		a.outcomes[e.Key.String()], a.offsets[e.Key.String()] = wording.Outcome(e), e.Offset
	}
	for key, offset := range results.Rollback {
		a.rollback[key.String()] = offset
	}
}

func (r *run) trafficSince(before snapshot, group string) (sent, writes map[string][]int64) {
	sent, writes = map[string][]int64{}, map[string][]int64{}
	for _, api := range mutations {
		for _, request := range r.kafka.Requests(api, "")[before.requests[api]:] {
			require.Equal(r, []string{group}, request.Groups, "another group was written")
			for i, key := range request.Keys {
				sent[key] = append(sent[key], request.Offsets[i])
			}
		}
	}
	for _, write := range r.kafka.WriteLog(group)[before.writes:] {
		writes[write.Key] = append(writes[write.Key], write.Offset)
	}
	return sent, writes
}
