package campaign

import (
	"fmt"
	"slices"
	"sync/atomic"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
)

// trouble is the faults of one apply.
type trouble struct {
	*trial
	group string
	// interrupt and disconnect are set once the faults are in place.
	interrupt, disconnect func()
	killed                atomic.Bool
	beforeWrite, undo     []func()

	// turnsAway counts the errors that ask for a resend, though the write lands.
	turnsAway int
	// mayForget is true if Kafka may omit a first-time partition that it confirmed.
	mayForget bool
	injected  bool
	// isPrompt is true if no write can land late.
	isPrompt bool
}

func (t *trouble) cancel() { t.interrupt() }

func (t *trouble) inject() {
	t.injected = true
	switch t.random.IntN(16) {
	case 0:
		t.tell("  fault: Ctrl-C after the check")
		t.beforeWrite = append(t.beforeWrite, t.cancel)
	case 1:
		t.tell("  fault: the coordinator dies after the check")
		t.beforeWrite = append(t.beforeWrite, t.killCoordinator)
		return
	}
	for range 1 + t.random.IntN(3) {
		if t.random.IntN(4) == 0 {
			t.faultARead(t.random.IntN(3) > 0)
			continue
		}
		name, faults := t.mutationFault()
		t.tell("  fault: %s", name)
		for _, fault := range faults {
			for _, api := range mutations {
				if fault.API == 0 || fault.API == api {
					t.install(api, fault)
				}
			}
		}
	}
}

func (t *trouble) install(api kafkatest.API, fault kafkatest.Fault) {
	fault.API = api
	t.undo = append(t.undo, t.kafka.Inject(t, fault))
}

func (t *trouble) mutationFault() (string, []kafkatest.Fault) {
	topic, partition := pick(t.trial, "orders", "orders", "payments"), pick(t.trial, nil, nil, []int32{0}, []int32{1})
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
	late := pick(t.trial, time.Millisecond, 10*time.Second, 150*time.Second)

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
		t.undo = append(t.undo, barrier.Release)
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
		return "lands " + late.String() + " after a timeout" + where, some(kafkatest.FailThenApply(kerr.RequestTimedOut, late))
	case 12, 22:
		t.turnsAway++
		return "lands " + late.String() + " after being turned away" + where, some(kafkatest.FailThenApply(kerr.CoordinatorNotAvailable, late))
	case 13, 23:
		t.mayForget = true
		faults := some(kafkatest.LoseShareCoordinator)
		faults[0].API, faults[0].Times = kafkatest.Alter, pick(t.trial, 1, 3)
		return "share coordinator lost" + where, faults
	case 14:
		faults := whole(kafkatest.Before(t.join))
		faults[0].API = kafkatest.Alter
		return "a member joins after the check", faults
	case 15:
		return "Ctrl-C", whole(pick(t.trial, kafkatest.Before(t.cancel), kafkatest.After(t.cancel)))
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

// refuseEverything lets the check pass, and has Kafka then say no.
func (t *trouble) refuseEverything() {
	t.injected, t.isPrompt = true, true
	for _, api := range mutations {
		t.install(api, kafkatest.Fault{Effect: kafkatest.Reject(kerr.GroupAuthorizationFailed)})
	}
}

// faultARead troubles the check, or only the read-back.
func (t *trouble) faultARead(afterTheWrite bool) {
	type choice struct {
		name  string
		fault kafkatest.Fault
	}
	c := pick(t.trial,
		choice{"describe lost", kafkatest.Fault{API: kafkatest.Describe, Times: 2, Effect: kafkatest.DropReply}},
		choice{"describe denied", kafkatest.Fault{API: kafkatest.Describe, Effect: kafkatest.Reject(kerr.GroupAuthorizationFailed)}},
		choice{"slow no-offset", kafkatest.Fault{API: kafkatest.Describe, Topic: pick(t.trial, topics...), Times: pick(t.trial, 1, 0), Effect: kafkatest.NoOffsetAfter(30 * time.Second)}},
		choice{"describe past the deadline", kafkatest.Fault{API: kafkatest.Describe, Times: 1, Effect: kafkatest.DelayReply(2 * budget)}},
		choice{"Ctrl-C in a read", kafkatest.Fault{API: kafkatest.FindCoordinator, Times: 1, Effect: kafkatest.Before(t.cancel)}},
		choice{"metadata without a cluster", kafkatest.Fault{API: kafkatest.Metadata, Times: 4, Effect: pick(t.trial, kafkatest.AskForNewBootstrap, kafkatest.NoBrokers)}},
		choice{"logs garbled", kafkatest.Fault{API: kafkatest.ListOffsets, Times: 2, Effect: kafkatest.GarbleReply}},
	)
	t.tell("  fault: %s (after the write: %t)", c.name, afterTheWrite)
	if !afterTheWrite {
		t.install(c.fault.API, c.fault)
		return
	}
	t.beforeWrite = append(t.beforeWrite, func() { t.install(c.fault.API, c.fault) })
}

// progress hears the engine show its table, which it does between check and write.
func (t *trouble) progress(step reset.Step) {
	if _, writing := step.(reset.Writing); writing {
		for _, strike := range t.beforeWrite {
			strike()
		}
	}
}

func (t *trouble) killCoordinator() {
	node := t.kafka.Coordinator(t, t.group)
	t.kafka.Kill(t, node)
	restart := time.AfterFunc(pick(t.trial, 20*time.Second, time.Hour), func() { t.kafka.Restart(t, node) })
	t.undo = append(t.undo, func() {
		if restart.Stop() {
			t.kafka.Restart(t, node)
		}
	})
}

// end lets every late write land, and removes the faults.
func (t *trouble) end() {
	for _, undo := range t.undo {
		undo()
		synctest.Wait()
	}
	if t.injected && !t.isPrompt {
		time.Sleep(5 * time.Minute)
	}
	synctest.Wait()
}
