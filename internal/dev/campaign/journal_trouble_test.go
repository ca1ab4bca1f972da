package campaign

import (
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// kill ends the process at some step of the protocol, with nothing saved.
func (t *trouble) kill() {
	t.injected, t.isPrompt = true, pick(t.trial, true, false)
	die := func() {
		t.killed.Store(true)
		t.interrupt()
		t.disconnect()
	}
	api, skip, moment := pick(t.trial, kafkatest.Produce, kafkatest.Produce, kafkatest.Alter, kafkatest.Delete), t.random.IntN(2), t.random.IntN(3)
	t.tell("  fault: killed at request %d of API %d, moment %d", skip, api, moment)
	if api != kafkatest.Produce {
		skip = 0
	}
	t.install(api, kafkatest.Fault{Skip: skip, Times: 1, Effect: []kafkatest.Effect{kafkatest.Before(die), kafkatest.After(die), kafkatest.Before(die)}[moment]})
	if moment == 2 {
		t.install(api, kafkatest.Fault{Skip: skip, Times: 1, Effect: kafkatest.DropRequest})
	}
}

func (t *trouble) troubleTheJournal() {
	t.injected = true
	api, skip, times := pick(t.trial, kafkatest.Produce, kafkatest.Produce, kafkatest.Fetch), t.random.IntN(3), pick(t.trial, 1, 0)
	effect := t.random.IntN(3)
	t.tell("  fault: effect %d on API %d of the journal, after %d, %d times", effect, api, skip, times)
	t.install(api, kafkatest.Fault{Skip: skip, Times: times, Effect: []kafkatest.Effect{kafkatest.DropRequest, kafkatest.DropReply, kafkatest.DelayReply(15 * time.Second)}[effect]})
}

// holdIntents lets both runners read the journal before either adds to it.
func (t *trouble) holdIntents() {
	t.install(kafkatest.Produce, kafkatest.Fault{Times: 2, Effect: kafkatest.Before(func() { time.Sleep(time.Second) })})
}
