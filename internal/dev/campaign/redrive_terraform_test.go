package campaign

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/zclconf/go-cty/cty"
)

// redriveConfig is a share_redrive and its share_redrive_plan.
type redriveConfig struct {
	trigger string
	choice
	leavesMissing bool
	// maxRecords and perSecond are 0 when not set. The second is also the size of a chunk.
	maxRecords, perSecond int
	resolve               map[string]string
}

// choice has the arguments that choose the records and their destination.
type choice struct {
	isFromLog, toRetries bool
	// only has the offsets that are named in each partition of orders. It is empty for all.
	only offsetRange
}

// offsetRange does not include its end.
type offsetRange struct{ first, end int64 }

func (c choice) means(p place) bool {
	if c.only == (offsetRange{}) {
		return !c.isFromLog || topicOf(p.key) == "orders"
	}
	return topicOf(p.key) == "orders" && c.only.first <= p.offset && p.offset < c.only.end
}

func (c choice) destinationOf(source place) string {
	if c.toRetries {
		return retries
	}
	return topicOf(source.key)
}

func (c redriveConfig) whichRecords(since time.Time) arguments {
	a := arguments{"group_id": cty.StringVal(redrivenGroup)}
	if c.isFromLog {
		a.setText("from", "log")
	} else {
		a.setText("dead_letter_topic", deadLetters)
	}
	var named []cty.Value
	for offset := c.only.first; offset < c.only.end; offset++ {
		named = append(named, cty.NumberIntVal(offset))
	}
	if named != nil {
		a["offsets"] = cty.MapVal(arguments{"orders": cty.MapVal(arguments{"0": cty.ListVal(named), "1": cty.ListVal(named)})})
	} else if c.isFromLog {
		a["topics"] = textList([]string{"orders"})
		a.setText("since", since.UTC().Format(time.RFC3339))
	}
	if c.toRetries {
		a["to_topics"] = cty.MapVal(arguments{"orders": cty.StringVal(retries)})
	}
	if c.leavesMissing {
		a.setText("missing", "leave")
	}
	return a
}

func (c redriveConfig) howTo(pin cty.Value) arguments {
	a := arguments{"plan": pin, "trigger": cty.StringVal(c.trigger)}
	a.setLimit("max_records", c.maxRecords)
	a.setLimit("max_per_second", c.perSecond)
	decisions := arguments{}
	for key, decision := range c.resolve {
		decisions.setText(key, decision)
	}
	if len(decisions) > 0 {
		a["resolve"] = cty.MapVal(decisions)
	}
	return a
}

// redriveApply is one pipeline's plan, and what came of it.
type redriveApply struct {
	*applied
	asked redriveConfig
	// selected is what the data source showed.
	selected []place
	hasRun   bool
}

func (r *redriving) planRedrive(c redriveConfig, stored resource, refreshes bool) *redriveApply {
	a := &redriveApply{applied: &applied{plan: plan{config: config{isRedrive: true}, stored: stored}, next: stored}, asked: c}
	provider := r.start("plan")
	defer provider.end()
	if view, isRead := provider.readAll("share_redrive_plan", c.whichRecords(r.began)); isRead {
		a.selected = placesIn(view.GetAttr("ranges"))
		r.judgeView(c, view)
		a.propose(provider, c.howTo(view.GetAttr("plan")), refreshes)
	}
	a.refusal = provider.errors
	return a
}

// placesIn reads ranges such as "137,140-149", by partition.
func placesIn(ranges cty.Value) (places []place) {
	for key, text := range texts(ranges) {
		for span := range strings.SplitSeq(text, ",") {
			ends := strings.Split(span, "-")
			first, last := must(strconv.ParseInt(ends[0], 10, 64)), must(strconv.ParseInt(ends[len(ends)-1], 10, 64))
			for offset := first; offset <= last; offset++ {
				places = append(places, place{key, offset})
			}
		}
	}
	return places
}

// applyRedrives applies plans at once, and judges them. The first is the main pipeline's, and gets any Ctrl-C or kill.
func (r *redriving) applyRedrives(faults func(*redriveTrouble), all ...*redriveApply) *redriveApply {
	r.round++
	t := &redriveTrouble{trouble: &trouble{trial: r.trial}, redriving: r, destination: all[0].asked.destinationOf(place{key: "orders:0"})}
	providers := map[*redriveApply]*process{}
	for i, a := range all {
		if a.hasRun = a.refusal == nil && a.changes(a.planned); a.hasRun {
			providers[a] = r.start(fmt.Sprint("apply-", i))
			r.noteAsked(a)
		}
	}
	mayLandLate := len(r.late) > 0
	if t.victim = providers[all[0]]; len(providers) > 0 {
		t.landLateWrites()
		faults(t)
		t.refuseInvalidRecords()
	}
	var running sync.WaitGroup
	for a, provider := range providers {
		running.Go(func() {
			defer provider.end()
			a.run(provider)
		})
	}
	running.Wait()
	t.end()
	require.Zero(r, r.kafka.Connections().Open, "connections left open")

	for _, a := range all {
		r.concludeRedrive(a, providers[a])
	}
	r.judgeRound(all, mayLandLate)
	r.keepState(all)
	return all[0]
}

func (r *redriving) concludeRedrive(a *redriveApply, provider *process) {
	switch {
	case a.refusal != nil:
		r.note("refused by the plan")
		a.errors = a.refusal
	case provider == nil:
		a.next.instance, a.exitsZero = a.refreshed, true
	case provider.wasKilled():
		r.note("killed")
		a.isKilled, a.isSaved, a.next = true, false, a.stored
	default:
		a.diagnostics, a.exitsZero = provider.diagnostics, provider.errors == nil
	}
	if a.isSaved = a.isSaved || a.exitsZero; a.isSaved {
		a.next.isTainted, a.next.trigger = !a.prior().exists() && !a.exitsZero, a.asked.trigger
	}
	r.tell("%+v\n    create: %t, applied: %t, killed: %t, exit 0: %t, saved: %t; the plan has %v",
		a.asked, !a.prior().exists(), a.hasRun, a.isKilled, a.exitsZero, a.isSaved, a.selected)
	for _, text := range append(a.errors, a.warnings...) {
		r.tell("    | %s", strings.Join(strings.Fields(text), " "))
	}
}
