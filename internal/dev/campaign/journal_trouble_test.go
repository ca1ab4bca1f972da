package campaign

import (
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// kill ends the process at some step of the protocol, with nothing saved.
func (t *trouble) kill() {
	if t.victim == nil {
		return
	}
	t.injected, t.isPrompt = true, t.oneIn(2)
	apis := []kafkatest.API{kafkatest.Produce, kafkatest.Produce, kafkatest.Alter}
	if t.config.has("delete") {
		apis = append(apis, kafkatest.Delete)
	}
	if t.config.acknowledges() {
		apis = append(apis, kafkatest.ShareAcknowledge)
	}
	api := pick(t.trial, apis...)
	skip, moment := 0, t.random.IntN(3)
	if api == kafkatest.Produce {
		skip = t.random.IntN(2 * len(t.groups))
	}
	t.tell("  fault: killed at request %d of API %d, moment %d", skip, api, moment)
	die := t.victim.kill
	t.install(api, kafkatest.Fault{Skip: skip, Times: 1, Effect: []kafkatest.Effect{kafkatest.Before(die), kafkatest.After(die), kafkatest.Before(die)}[moment]})
	if moment == 2 {
		t.install(api, kafkatest.Fault{Skip: skip, Times: 1, Effect: kafkatest.DropRequest})
	}
}

// troubleTheJournal puts it out of reach, for a moment or from some request on.
func (t *trouble) troubleTheJournal() {
	t.injected = true
	api, skip, times := pick(t.trial, kafkatest.Produce, kafkatest.Produce, kafkatest.Fetch), t.random.IntN(3), pick(t.trial, 1, 0)
	effect := t.random.IntN(3)
	t.tell("  fault: effect %d on API %d of the journal, after %d, %d times", effect, api, skip, times)
	t.install(api, kafkatest.Fault{Skip: skip, Times: times, Effect: []kafkatest.Effect{kafkatest.DropRequest, kafkatest.DropReply, kafkatest.DelayReply(15 * time.Second)}[effect]})
}

// inStep lets two runners both read the journal before either adds to it.
func inStep(faults func(*trouble)) func(*trouble) {
	return func(t *trouble) {
		t.install(kafkatest.Produce, kafkatest.Fault{Times: 2, Effect: kafkatest.Before(func() { time.Sleep(time.Second) })})
		faults(t)
	}
}
