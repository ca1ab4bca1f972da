package campaign

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// trouble is the faults of one round of applies.
type trouble struct {
	*trial
	// config is that of the first pipeline, at whose groups and topics the faults aim.
	config config
	groups []string
	// victim gets any Ctrl-C or kill. It is nil if the first pipeline has nothing to apply.
	victim *process

	// removals end the faults. Some are added while the applies run.
	mu       sync.Mutex
	removals []func()

	// turnsAway counts the errors that ask for a resend, though the write lands.
	turnsAway int
	// mayForget is true if Kafka may omit a first-time partition that it confirmed.
	mayForget bool
	// landsLate is true if a write may land after its answer, while an apply still runs.
	landsLate bool
	// hidesOffsets is true if Kafka answers "no offset" for one that it has, and gives no sign of that.
	hidesOffsets bool
	injected     bool
	// isPrompt is true if the next apply need not wait for anything to land.
	isPrompt bool
}

var mutations = []kafkatest.API{kafkatest.Alter, kafkatest.Delete}

// allowedWrites is 1, but Kafka can ask for a resend of a write that lands all the same, and can forget a first offset.
func (t *trouble) allowedWrites() int {
	allowed := 1 + t.turnsAway
	if t.mayForget {
		allowed++
	}
	return allowed
}

func (t *trouble) interrupt() {
	if t.victim != nil {
		t.victim.interrupt()
	}
}

// someGroup is seldom the last of a fleet's, which may not exist.
func (t *trouble) someGroup() string {
	return pick(t.trial, t.groups[0], pick(t.trial, t.groups[:min(2, len(t.groups))]...), pick(t.trial, t.groups...))
}

func (t *trouble) someTopic() string {
	if t.config.blockOf("payments") == (block{}) && t.config.backup == nil {
		return "orders"
	}
	return pick(t.trial, "orders", "orders", "payments")
}

// leaveInDoubt has writes land that the apply cannot see.
func (t *trouble) leaveInDoubt() {
	t.injected = true
	fault := kafkatest.Fault{Group: t.someGroup(), Topic: t.someTopic(), Partitions: pick(t.trial, nil, []int32{0}), Times: 1}
	answer := kerr.RequestTimedOut
	if t.oneIn(4) {
		answer = kerr.CoordinatorNotAvailable
		t.turnsAway++
	}
	t.tell("  fault in %s: %s %v lands long after %s", fault.Group, fault.Topic, fault.Partitions, answer.Message)
	t.landsLate, fault.Effect = true, kafkatest.FailThenApply(answer, budget+10*time.Second)
	for _, api := range mutations {
		t.install(api, fault)
	}
}

func (t *trouble) inject() {
	t.injected = true
	switch t.random.IntN(16) {
	case 0:
		t.nearTheWrite("Ctrl-C", t.interrupt)
	case 1:
		t.killCoordinator()
		return
	case 2, 3:
		group := t.someGroup()
		t.nearTheWrite("a member joins "+group, func() { t.join(group) })
		return
	}
	for range 1 + t.random.IntN(3) {
		switch choice := t.random.IntN(8); {
		case choice < 2:
			t.faultARead(!t.oneIn(3))
		case choice < 5 && t.config.acknowledges():
			t.faultASession()
		default:
			t.faultAMutation()
		}
	}
}

func (t *trouble) install(api kafkatest.API, fault kafkatest.Fault) {
	fault.API = api
	t.atTheEnd(t.kafka.Inject(t, fault))
}

func (t *trouble) atTheEnd(remove func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.removals = append(t.removals, remove)
}

// nearTheWrite strikes as the check reads the logs, or as the journal takes a plan or an intent.
func (t *trouble) nearTheWrite(name string, strike func()) {
	api, skip := kafkatest.ListOffsets, t.random.IntN(8)
	if t.journal != "" && !t.oneIn(4) {
		api, skip = kafkatest.Produce, t.random.IntN(len(t.groups))
	}
	t.tell("  fault: %s, after request %d of API %d", name, skip, api)
	t.install(api, kafkatest.Fault{Skip: skip, Times: 1, Effect: kafkatest.After(strike)})
}

func (t *trouble) faultAMutation() {
	group := t.someGroup()
	name, faults := t.mutationFault(group)
	t.tell("  fault in %s: %s", group, name)
	for _, fault := range faults {
		fault.Group = group
		for _, api := range mutations {
			if fault.API == 0 || fault.API == api {
				t.install(api, fault)
			}
		}
	}
}

func (t *trouble) faultASession() {
	group := t.someGroup()
	c := pick(t.trial,
		namedFault{"the share fetch is refused", kafkatest.Fault{API: kafkatest.ShareFetch, Effect: kafkatest.RefuseSession(kerr.GroupAuthorizationFailed)}},
		namedFault{"its reply is lost", kafkatest.Fault{API: kafkatest.ShareFetch, Times: 1, Effect: kafkatest.DropReply}},
		namedFault{"the acknowledgement is lost", kafkatest.Fault{API: kafkatest.ShareAcknowledge, Times: 1, Effect: kafkatest.DropRequest}},
		namedFault{"the acknowledgement's reply is lost", kafkatest.Fault{API: kafkatest.ShareAcknowledge, Times: 1, Effect: kafkatest.DropReply}},
		namedFault{"a member joins after the alter", kafkatest.Fault{API: kafkatest.Alter, Times: 1, Effect: kafkatest.After(func() { t.join(group) })}},
	)
	t.tell("  fault in a session of %s: %s", group, c.name)
	c.fault.Group = group
	t.install(c.fault.API, c.fault)
}

type namedFault struct {
	name  string
	fault kafkatest.Fault
}

func (t *trouble) mutationFault(group string) (string, []kafkatest.Fault) {
	topic, partition := t.someTopic(), pick(t.trial, nil, nil, []int32{0}, []int32{1})
	where := " " + topic
	if partition != nil {
		where = " " + kafkatest.Key(topic, partition[0])
	}
	whole := func(effect kafkatest.Effect) []kafkatest.Fault { return []kafkatest.Fault{{Times: 1, Effect: effect}} }
	some := func(effects ...kafkatest.Effect) (faults []kafkatest.Fault) {
		for _, effect := range effects {
			faults = append(faults, kafkatest.Fault{Topic: topic, Partitions: partition, Times: 1, Effect: effect})
		}
		return faults
	}
	late := pick(t.trial, time.Millisecond, 10*time.Second, budget+10*time.Second)

	switch t.random.IntN(30) {
	case 0:
		return "reply lost", whole(kafkatest.DropReply)
	case 1:
		return "request lost", whole(kafkatest.DropRequest)
	case 2:
		return "reply garbled", whole(kafkatest.GarbleReply)
	case 3:
		return "reply late by " + late.String(), whole(kafkatest.DelayReply(late))
	case 4:
		barrier := kafkatest.NewBarrier(t)
		t.atTheEnd(barrier.Release)
		return "applied after the deadline", whole(barrier.HoldBefore)
	case 5:
		return "omitted though applied" + where, some(kafkatest.Omit)
	case 6:
		return "omitted and not applied" + where, some(kafkatest.Omit, kafkatest.Reject(kerr.InvalidRequest))
	case 7:
		return "repeated, with strangers" + where, append(some(kafkatest.Repeat), whole(kafkatest.AddStrangers)...)
	case 8:
		return "coordinators move", whole(kafkatest.Before(t.kafka.MoveCoordinators))
	case 9:
		return "turned away" + where, some(kafkatest.Reject(pick(t.trial, kerr.NotCoordinator, kerr.CoordinatorNotAvailable)))
	case 10:
		return "refused whole", whole(kafkatest.Reject(pick(t.trial, kerr.GroupAuthorizationFailed, kerr.CoordinatorLoadInProgress, kerr.RequestTimedOut)))
	case 11:
		t.landsLate = true
		return "lands " + late.String() + " after a timeout" + where, some(kafkatest.FailThenApply(kerr.RequestTimedOut, late))
	case 12, 22:
		t.landsLate = true
		t.turnsAway++
		return "lands " + late.String() + " after being turned away" + where, some(kafkatest.FailThenApply(kerr.CoordinatorNotAvailable, late))
	case 13, 23:
		t.mayForget = true
		faults := some(kafkatest.LoseShareCoordinator)
		faults[0].API, faults[0].Times = kafkatest.Alter, pick(t.trial, 1, 3)
		return "share coordinator lost" + where, faults
	case 14:
		faults := whole(kafkatest.Before(func() { t.join(group) }))
		faults[0].API = kafkatest.Alter
		return "a member joins after the check", faults
	case 15:
		return "Ctrl-C", whole(pick(t.trial, kafkatest.Before(t.interrupt), kafkatest.After(t.interrupt)))
	case 16, 17:
		code := t.anyCode()
		return fmt.Sprint("code ", code.Code, " before the write", where), pick(t.trial, whole(kafkatest.Reject(code)), some(kafkatest.Reject(code)))
	case 18, 19, 20:
		return t.codeAfterTheWrite(where, some)
	case 21:
		code := t.vagueCode()
		faults := whole(kafkatest.FailAfterApplying(code))
		if slices.Contains(asksForResend, code.Code) {
			faults[0].API = kafkatest.Delete // An alter gets these only before it writes.
		}
		return fmt.Sprint("code ", code.Code, " after the whole write"), faults
	default:
		return "denied" + where, some(kafkatest.Reject(kerr.TopicAuthorizationFailed))
	}
}

// Kafka gives these only before it writes: the three authorization codes, an unknown
// topic, an invalid, missing or non-empty group, and an unsupported version.
var beforeTheWrite = []int16{29, 30, 31, 3, 24, 69, 68, 35}

var asksForResend = []int16{14, 15, 16}

// anyCode favours those that a client acts on, and includes some from the future.
func (t *trouble) anyCode() *kerr.Error {
	return &kerr.Error{Code: pick(t.trial, -1, pick(t.trial, asksForResend...), pick(t.trial, beforeTheWrite...), int16(1+t.random.IntN(150)))}
}

func (t *trouble) vagueCode() *kerr.Error {
	for {
		if code := t.anyCode(); !slices.Contains(beforeTheWrite, code.Code) {
			return code
		}
	}
}

func (t *trouble) codeAfterTheWrite(where string, some func(...kafkatest.Effect) []kafkatest.Fault) (string, []kafkatest.Fault) {
	code := t.vagueCode()
	if slices.Contains(asksForResend, code.Code) {
		t.turnsAway++
	}
	return fmt.Sprint("code ", code.Code, " after the write", where), some(kafkatest.FailAfterApplying(code))
}

func calm(*trouble) {}

// refuse lets the check pass, and has Kafka then say no: to everything, or to one group, topic or partition.
func (t *trouble) refuse() {
	switch choice := t.random.IntN(4); {
	case choice == 0:
		t.deny(kafkatest.Fault{Effect: kafkatest.Reject(kerr.GroupAuthorizationFailed)})
	case choice == 1, len(t.groups) == 1:
		partitions := pick(t.trial, nil, []int32{0}, []int32{1})
		t.deny(kafkatest.Fault{Topic: t.someTopic(), Partitions: partitions, Effect: kafkatest.Reject(kerr.TopicAuthorizationFailed)})
	default:
		t.refuseAGroup()
	}
}

func (t *trouble) refuseAGroup() {
	t.deny(kafkatest.Fault{Group: t.someGroup(), Effect: kafkatest.Reject(kerr.GroupAuthorizationFailed)})
}

func (t *trouble) deny(fault kafkatest.Fault) {
	t.injected, t.isPrompt = true, true
	t.tell("  fault: writes are denied to group %q, topic %q, partitions %v", fault.Group, fault.Topic, fault.Partitions)
	for _, api := range mutations {
		t.install(api, fault)
	}
}

// faultARead troubles the check, or only the read-back.
func (t *trouble) faultARead(afterTheWrite bool) {
	c := pick(t.trial,
		namedFault{"describe lost", kafkatest.Fault{API: kafkatest.Describe, Times: 2, Effect: kafkatest.DropReply}},
		namedFault{"describe denied", kafkatest.Fault{API: kafkatest.Describe, Effect: kafkatest.Reject(kerr.GroupAuthorizationFailed)}},
		namedFault{"slow no-offset", kafkatest.Fault{API: kafkatest.Describe, Topic: pick(t.trial, topics...), Times: pick(t.trial, 1, 0), Effect: kafkatest.NoOffsetAfter(30 * time.Second)}},
		namedFault{"describe past the deadline", kafkatest.Fault{API: kafkatest.Describe, Times: 1, Effect: kafkatest.DelayReply(2 * budget)}},
		namedFault{"Ctrl-C in a read", kafkatest.Fault{API: kafkatest.FindCoordinator, Times: 1, Effect: kafkatest.Before(t.interrupt)}},
		namedFault{"metadata without a cluster", kafkatest.Fault{API: kafkatest.Metadata, Times: 4, Effect: pick(t.trial, kafkatest.AskForNewBootstrap, kafkatest.NoBrokers)}},
		namedFault{"logs garbled", kafkatest.Fault{API: kafkatest.ListOffsets, Times: 2, Effect: kafkatest.GarbleReply}},
	)
	t.tell("  fault: %s (after the write: %t)", c.name, afterTheWrite)
	if !afterTheWrite {
		t.install(c.fault.API, c.fault)
		return
	}
	begin := sync.OnceFunc(func() { t.install(c.fault.API, c.fault) })
	for _, api := range mutations {
		t.install(api, kafkatest.Fault{Times: 1, Effect: kafkatest.Before(begin)})
	}
}

func (t *trouble) killCoordinator() {
	node, downtime := t.kafka.Coordinator(t, t.groups[0]), pick(t.trial, 20*time.Second, time.Hour)
	var outage sync.WaitGroup
	var hasEnded atomic.Bool
	ended := make(chan struct{})
	t.nearTheWrite("the coordinator dies", func() {
		if hasEnded.Load() {
			return
		}
		// A broker goes down only once its requests have ended, and this is one.
		outage.Go(func() {
			t.kafka.Kill(t, node)
			select {
			case <-time.After(downtime):
			case <-ended:
			}
			t.kafka.Restart(t, node)
		})
		time.Sleep(time.Millisecond)
	})
	t.atTheEnd(func() {
		hasEnded.Store(true)
		close(ended)
		outage.Wait()
	})
}

// end lets every late write land, and removes the faults.
func (t *trouble) end() {
	synctest.Wait()
	// A write that is released here can still install a fault, and so add to the list.
	for i := 0; i < len(t.removals); i++ {
		t.removals[i]()
		synctest.Wait()
	}
	if t.injected && !t.isPrompt {
		time.Sleep(2*budget + time.Second)
	}
	synctest.Wait()
}
