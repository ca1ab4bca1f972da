package campaign

import (
	"sync"
	"sync/atomic"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// redriveTrouble is the faults of one round of redrives.
type redriveTrouble struct {
	*trouble
	redriving *redriving
	// destination is where the main pipeline's copies of orders go.
	destination string
}

func (*redriveTrouble) none() {}

// someWrite is a step of the protocol. The journal gets the selection, and an intent and an outcome for each chunk.
func (t *redriveTrouble) someWrite() kafkatest.Fault {
	t.injected, t.isPrompt = true, t.oneIn(2)
	if t.oneIn(3) {
		return kafkatest.Fault{Topic: t.journal, Skip: t.random.IntN(6), Times: 1}
	}
	return kafkatest.Fault{Topic: t.destination, Skip: pick(t.trial, 0, 0, 1, 2), Times: 1}
}

// strike nests its effects, the first nearest the client.
func (t *redriveTrouble) strike(name string, at kafkatest.Fault, effects ...kafkatest.Effect) {
	t.tell("  fault: %s, at write %d to %s, %d times", name, at.Skip, at.Topic, at.Times)
	for _, at.Effect = range effects {
		t.install(kafkatest.Produce, at)
	}
}

func (t *redriveTrouble) die() {
	if t.victim != nil {
		t.victim.kill()
	}
}

func (t *redriveTrouble) killAtAWrite() {
	if t.oneIn(2) {
		t.strike("killed, and the write is lost", t.someWrite(), kafkatest.Before(t.die), kafkatest.DropRequest)
	} else {
		t.strike("killed before the reply", t.someWrite(), kafkatest.After(t.die))
	}
}

func (t *redriveTrouble) interruptAtAWrite() {
	t.strike("Ctrl-C", t.someWrite(), kafkatest.Before(t.interrupt), kafkatest.DelayReply(pick(t.trial, 0, time.Second, budget)))
}

// holdAWrite keeps it on its way, for a later round to let it land.
func (t *redriveTrouble) holdAWrite() {
	barrier, at := kafkatest.NewBarrier(t), t.someWrite()
	t.redriving.late = append(t.redriving.late, barrier)
	switch t.random.IntN(4) {
	case 0:
		t.strike("the write is held", at, barrier.HoldBefore)
	case 1:
		t.strike("Ctrl-C, and the write is held", at, kafkatest.Before(t.interrupt), barrier.HoldBefore)
	default:
		t.strike("killed, and the write is held", at, kafkatest.Before(t.die), barrier.HoldBefore)
	}
}

// landLateWrites lets those of earlier rounds land: in the middle of this one, or at its end.
func (t *redriveTrouble) landLateWrites() {
	late := t.redriving.late
	if len(late) == 0 || t.oneIn(4) {
		return
	}
	t.redriving.late = nil
	land := func() {
		for _, barrier := range late {
			barrier.Release()
		}
		time.Sleep(time.Millisecond)
	}
	t.strike("held writes land", t.someWrite(), pick(t.trial, kafkatest.Before(land), kafkatest.After(land)))
	t.atTheEnd(land)
}

// landAll is for the end of a run.
func (r *redriving) landAll() {
	for _, barrier := range r.late {
		barrier.Release()
	}
	synctest.Wait()
	r.late = nil
	r.judgeRound(nil, true)
}

// failWrites fails one, a few, or all from some step on.
func (t *redriveTrouble) failWrites() {
	at := t.someWrite()
	at.Times = pick(t.trial, 1, 2, 0, 0)
	switch t.random.IntN(5) {
	case 0:
		t.strike("the request is lost", at, kafkatest.DropRequest)
	case 1:
		t.strike("the reply is lost", at, pick[kafkatest.Effect](t.trial, kafkatest.DropReply, kafkatest.GarbleReply))
	case 2:
		code := pick(t.trial, kerr.RequestTimedOut, kerr.NotEnoughReplicasAfterAppend, kerr.NotLeaderForPartition, kerr.UnknownServerError)
		t.strike(code.Message+" after the append", at, kafkatest.FailAfterAppending(code))
	case 3:
		code := pick(t.trial, kerr.TopicAuthorizationFailed, kerr.NotEnoughReplicas, kerr.InvalidRecord)
		t.strike(code.Message, at, kafkatest.RefuseRecords(code))
	default:
		at.Times = 1
		t.strike("the reply is lost", at, kafkatest.DropReply)
		at.Skip, at.Times = at.Skip+1, 0
		t.strike("the rest is refused", at, kafkatest.RefuseRecords(pick(t.trial, kerr.TopicAuthorizationFailed, kerr.InvalidRecord)))
	}
}

// refuseInvalidRecords comes last, and so is nearest the broker.
func (t *redriveTrouble) refuseInvalidRecords() {
	for _, value := range t.redriving.invalid {
		t.install(kafkatest.Produce, kafkatest.Fault{Topic: retries, Effect: kafkatest.RefuseRecordsWith(value, kerr.InvalidRecord)})
	}
}

// failReads troubles the check, the reads of the source, a read-back or the journal.
func (t *redriveTrouble) failReads() {
	t.injected = true
	api := pick(t.trial, kafkatest.Fetch, kafkatest.Fetch, kafkatest.ListOffsets)
	fault := kafkatest.Fault{Topic: pick(t.trial, t.journal, t.destination), Skip: t.random.IntN(6), Times: pick(t.trial, 2, 0), Effect: kafkatest.DropReply}
	t.tell("  fault: API %d of %s is not answered, after %d, %d times", api, fault.Topic, fault.Skip, fault.Times)
	t.install(api, fault)
}

// killALeader takes down the broker that leads the destination's first partition. The other may take over.
func (t *redriveTrouble) killALeader() {
	node, downtime, failsOver := t.kafka.Leader(t.destination, 0), pick(t.trial, 20*time.Second, time.Hour), t.oneIn(2)
	var outage sync.WaitGroup
	var hasEnded atomic.Bool
	ended := make(chan struct{})
	die := func() {
		if hasEnded.Load() {
			return
		}
		// A broker goes down only once its requests have ended, and this may be one.
		outage.Go(func() {
			t.kafka.Kill(t, node)
			if failsOver {
				t.kafka.MoveLeader(t, t.destination, 0, 1-node)
			}
			select {
			case <-time.After(downtime):
			case <-ended:
			}
			t.kafka.Restart(t, node)
		})
		time.Sleep(time.Millisecond)
	}
	t.note("dead leader")
	t.strike("the leader dies for "+downtime.String(), t.someWrite(), pick(t.trial, kafkatest.Before(die), kafkatest.After(die)))
	t.atTheEnd(func() {
		hasEnded.Store(true)
		close(ended)
		outage.Wait()
	})
}

func (r *redriving) someFaults() func(*redriveTrouble) {
	return pick(r.trial,
		(*redriveTrouble).none, (*redriveTrouble).killAtAWrite, (*redriveTrouble).killAtAWrite, (*redriveTrouble).interruptAtAWrite,
		(*redriveTrouble).holdAWrite, (*redriveTrouble).holdAWrite, (*redriveTrouble).holdAWrite,
		(*redriveTrouble).failWrites, (*redriveTrouble).failWrites, (*redriveTrouble).failWrites,
		(*redriveTrouble).failReads, (*redriveTrouble).killALeader)
}

// neckAndNeck slows the first writes, so that two runners each act on what they read before the other wrote.
func neckAndNeck(faults func(*redriveTrouble)) func(*redriveTrouble) {
	return func(t *redriveTrouble) {
		t.install(kafkatest.Produce, kafkatest.Fault{Times: pick(t.trial, 2, 6, 20), Effect: kafkatest.Before(func() { time.Sleep(time.Second) })})
		faults(t)
	}
}
