package campaign

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/stretchr/testify/require"
	"github.com/zclconf/go-cty/cty"
)

// This file plays Terraform: which calls a plan and an apply make, and what is saved of them.

// resource is what Terraform's state has of one. The zero value is nothing.
type resource struct {
	instance
	isTainted bool

	// config was applied last, in the run of this trigger, and gave these results.
	config  config
	trigger string
	results
	// groupsOfRun has each that this state has selected in that run.
	groupsOfRun []string
}

// plan is one pipeline's, as in a saved file.
type plan struct {
	config config
	// trigger is the configuration's, or else that of the run which the state is in.
	trigger string
	// world is the truth when the plan was made.
	world snapshot

	// stored is the state that the plan found, and refreshed its instance as the plan has it.
	stored    resource
	refreshed instance
	arguments cty.Value
	planned   instance
	// refusal has the errors of a plan that failed.
	refusal []string
}

func (p plan) schema() schema {
	name, _ := p.config.types()
	return schemas()[name]
}

// prior is what the provider is shown, which is nothing for a replacement.
func (p plan) prior() resource {
	if p.stored.isTainted {
		return resource{}
	}
	prior := p.stored
	prior.instance = p.refreshed
	return prior
}

// plan does as its error says if it cannot replace a tainted resource.
func (r *trial) plan(c config, stored resource) plan {
	p := r.planOnce(c, stored)
	if stored.isTainted && mentions(p.refusal, "terraform untaint") {
		r.tell("the resource is untainted")
		r.note("untainted")
		stored.isTainted = false
		return r.planOnce(c, stored)
	}
	return p
}

func (r *trial) planOnce(c config, stored resource) plan {
	if c.trigger == "" && stored.exists() && stored.config.group != c.group {
		c.trigger = "INC-moved" // So that which run it is in takes no guessing.
	}
	p := plan{config: c, trigger: c.trigger, stored: stored, world: r.observe()}
	if c.trigger == "" && p.stored.trigger != "" && !stored.isTainted {
		p.trigger = stored.trigger
		r.note("untriggered")
	}
	provider := r.start("plan")
	defer provider.end()
	p.make(provider, !r.oneIn(5))
	p.refusal = provider.errors
	require.Len(r, r.kafka.Events(), p.world.events, "a plan changed the cluster")
	return p
}

func (p *plan) make(provider *process, refreshes bool) {
	given := p.config.howTo()
	if _, dataSource := p.config.types(); dataSource == "" {
		for name, value := range p.config.whereTo() {
			given[name] = value
		}
	} else if pin, isRead := provider.read(dataSource, p.config.whereTo(), "plan"); isRead {
		given["plan"] = pin
	} else {
		return
	}
	p.propose(provider, given, refreshes)
}

func (p *plan) propose(provider *process, given arguments, refreshes bool) {
	s := p.schema()
	if p.stored.exists() {
		p.refreshed = provider.upgrade(s, p.stored.instance)
	}
	if p.stored.exists() && refreshes {
		p.refreshed = provider.refresh(s, p.refreshed)
	}
	p.arguments = s.object(given)
	p.planned, _ = provider.plan(s, p.arguments, p.prior().instance)
}

func (p plan) changes(planned instance) bool {
	prior := p.prior()
	return !prior.exists() || !planned.value.RawEquals(prior.value)
}

// applyClient begins the name of each apply at the brokers.
const applyClient = "apply-"

// applied is what one apply did, and what it showed.
type applied struct {
	plan
	// round is shared by the applies that ran together. client is this one's name at the brokers.
	round         int
	client        string
	isAlone       bool
	trouble       *trouble
	before, after snapshot
	// parts has what it did to each of its groups.
	parts []*part

	diagnostics
	// inconsistent names the attributes that did not turn out as planned, for which Terraform blames the provider.
	inconsistent        []string
	exitsZero, isKilled bool
	// next is the state afterwards. It has nothing of this apply unless isSaved.
	next    resource
	isSaved bool
}

// isOld reports whether the cluster has changed since the plan.
func (a *applied) isOld() bool {
	return a.world.events != a.before.events || a.world.changes != a.before.changes
}

func (a *applied) hasSent() bool {
	return slices.ContainsFunc(a.parts, func(p *part) bool { return len(p.sends) > 0 })
}

// applyTogether applies plans at once, and judges them. Ctrl-C and kills are for the first.
func (r *trial) applyTogether(faults func(*trouble), plans ...plan) []*applied {
	before, t := r.observe(), &trouble{trial: r, config: plans[0].config, groups: plans[0].config.groups()}
	all := make([]*applied, len(plans))
	providers := map[*applied]*process{}
	for i, p := range plans {
		a := &applied{plan: p, round: len(r.history), client: fmt.Sprint(applyClient, i), isAlone: len(plans) == 1, trouble: t, before: before, next: p.stored}
		if all[i] = a; p.refusal == nil && p.changes(p.planned) {
			providers[a] = r.start(a.client)
		}
	}
	t.victim = providers[all[0]]
	if len(providers) > 0 {
		faults(t)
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

	after := r.observe()
	for _, a := range all {
		a.after = after
		a.parts = partsOf(a, all, r.kafka.Events()[before.events:])
		r.conclude(a, providers[a])
	}
	r.judge(slices.DeleteFunc(slices.Clone(all), func(a *applied) bool { return a.refusal != nil }))
	return all
}

// run plans again, as Terraform does, with what the data source said the first time.
func (a *applied) run(provider *process) {
	s, prior := a.schema(), a.prior()
	a.next.instance = a.refreshed
	if a.stored.exists() {
		provider.upgrade(s, a.refreshed)
	}
	if a.stored.isTainted {
		provider.apply(s, cty.NilVal, a.refreshed, instance{private: a.refreshed.private})
		a.next = resource{}
	}
	planned, isPlanned := provider.plan(s, a.arguments, prior.instance)
	if !isPlanned {
		return
	}
	if a.inconsistent = differences(a.planned, planned); !a.changes(planned) {
		return
	}
	result := provider.apply(s, a.arguments, prior.instance, planned)
	if !result.exists() || provider.wasKilled() {
		return
	}
	if provider.errors == nil {
		a.inconsistent = append(a.inconsistent, differences(planned, result)...)
	}
	a.isSaved = a.changes(result) || !bytes.Equal(result.private, prior.private)
	a.next.instance = result
}

// differences lists the attributes that were known in a plan, and have another value later.
func differences(planned, later instance) (names []string) {
	for name, value := range planned.value.AsValueMap() {
		if value.IsWhollyKnown() && !value.RawEquals(later.value.GetAttr(name)) {
			names = append(names, name)
		}
	}
	return names
}

// conclude gives an apply its exit code and its results. The provider is nil if there was nothing to apply.
func (r *trial) conclude(a *applied, provider *process) {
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
	a.isSaved = a.isSaved || a.exitsZero
	if a.isSaved {
		isTainted := !a.prior().exists() && !a.exitsZero
		a.next = resource{a.next.instance, isTainted, a.config, a.trigger, resultsOf(a.config, a.next.value), a.groupsOfRun()}
	}
	if provider != nil && !a.isKilled && !a.isSaved && !a.hasSent() {
		r.note("refused by the apply")
	}
	if provider != nil && a.stored.isTainted {
		r.note("replaced")
	}
	r.tellOf(a, provider != nil)
}

func (r *trial) tellOf(a *applied, hasRun bool) {
	r.tell("%s %v\n    create: %t, applied: %t, killed: %t, exit 0: %t, saved: %t", a.client, a.config, !a.prior().exists(), hasRun, a.isKilled, a.exitsZero, a.isSaved)
	for _, p := range a.parts {
		for _, s := range p.sends {
			r.tell("    %s %s: found %v, sent %v, written %d times, left %v", p.group, s.key, s.found, s.offsets, s.writes, s.left)
		}
	}
	for _, text := range slices.Concat(a.errors, a.warnings) {
		summary, _, _ := strings.Cut(text, "\n")
		r.tell("    | %s", summary)
	}
	if a.isSaved {
		r.tell("    %+v", a.next.results)
	}
}
