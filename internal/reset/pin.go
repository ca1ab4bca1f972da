package reset

import (
	"context"
	"reflect"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/journal"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// Pin is a request, with all that the cluster said of it at one time. A reset that is
// given one writes the offsets that follow from it, or nothing.
type Pin struct {
	// request has only what a plan is read for: the group, the targets and how to aim them.
	request request.Spec
	survey  *survey
	// journal is zero if it was off, or could not be read.
	journal journal.Extent
	// members were in the group. Whether it is empty is for the apply to check.
	members []kafka.Member
}

// Moment is when a plan is read.
type Moment struct {
	at      time.Time
	journal journal.Extent
}

// Now must come before a plan's readings: an attempt that a pin knows of must not be later than those.
func (e *Engine) Now(ctx context.Context) (now Moment) {
	now.journal, _ = e.history.Extent(ctx) // The reset warns of it, if it has something to write.
	now.at = e.now()
	return now
}

// Pin reads a plan. Whatever is wrong with the group is in the plan, and no error.
func (e *Engine) Pin(ctx context.Context, spec request.Spec, moment Moment) (*Pin, error) {
	pins, err := e.PinAll(ctx, []request.Spec{spec}, moment)
	if err != nil {
		return nil, err
	}
	return pins[0], nil
}

// PinAll is [Engine.Pin] for some different groups, from one survey. The pins are in their order.
func (e *Engine) PinAll(ctx context.Context, specs []request.Spec, moment Moment) ([]*Pin, error) {
	questions := make([]question, len(specs))
	for i, spec := range specs {
		questions[i] = question{spec: spec, work: Job{Spec: spec}.Decide()}
	}
	judges, err := e.survey(ctx, moment.at, questions)
	if err != nil {
		return nil, err
	}
	err = sideBySide(judges, func(judge Judge) error {
		_, err := e.decideAfterSecondLook(ctx, judge)
		return err
	})
	if err != nil {
		return nil, err
	}
	pins := make([]*Pin, len(judges))
	for i, judge := range judges {
		pins[i] = freeze(judge.spec, judge.survey, moment.journal)
	}
	return pins, nil
}

// freeze leaves out of a survey who is in the groups, which is for the apply to judge.
func freeze(spec request.Spec, s *survey, extent journal.Extent) *Pin {
	members := s.group.Members
	s.emptyEpoch = s.group.Epoch + int32(len(members)) // Each raises it as it leaves.
	s.group.Members, s.sources = nil, nil
	spec.Pinned = true
	return &Pin{spec, s, extent, members}
}

// Request returns the spec that the pin was read for, without a reset's own arguments.
func (p *Pin) Request() request.Spec { return p.request }

// HasSameRequest reports whether two pins were read for the same arguments.
func (p *Pin) HasSameRequest(other *Pin) bool { return reflect.DeepEqual(p.request, other.request) }

// Members counts those that the group had when the pin was read.
func (p *Pin) Members() int { return len(p.members) }

// AllTopics lists the topics that all_topics stood for, with those that have targets of their own.
func (p *Pin) AllTopics() []string { return p.survey.cluster.AllTopics }

// Logs has the topics that the pin was read in.
func (p *Pin) Logs() map[string]run.Log {
	logs := map[string]run.Log{}
	for topic := range p.survey.cluster.Topics {
		logs[topic] = p.survey.logOf(topic)
	}
	return logs
}

// SetOptions changes the arguments of a pin that are no part of its targets.
func (p *Pin) SetOptions(direction request.Direction, clamp, allowActiveSource bool) {
	p.request.Direction, p.request.Clamp, p.request.AllowActiveSource = direction, clamp, allowActiveSource
}

// cluster is zero for a nil pin.
func (p *Pin) cluster() run.Cluster {
	if p == nil {
		return run.Cluster{}
	}
	return p.survey.cluster
}

// describes is false for a nil pin.
func (p *Pin) describes(topic string) bool {
	if p == nil {
		return false
	}
	_, isDescribed := p.survey.metadata.Topics[topic]
	return isDescribed
}

func (p *Pin) judge(spec request.Spec, memory run.Memory) *verdict {
	return Judge{spec: spec, work: run.Decide(spec, memory, p.cluster()), survey: p.survey}.decide()
}

// review is nil for a job without a pin. It rests on the state, the pin, and
// the journal as far as the pin saw it. So it comes out the same when Terraform plans again during the apply.
func (e *Engine) review(ctx context.Context, job Job) (*review, error) {
	if job.Pin == nil {
		return nil, nil
	}
	memory := run.Memory{State: job.Prior}
	if work := job.Decide(); !work.IsSettled() {
		shared, err := e.history.ReadUpTo(ctx, work.ID, job.Pin.journal)
		if err != nil {
			return nil, e.unusable(err)
		}
		memory.Shared = shared
	}
	return &review{job.Pin.survey, job.Pin.judge(job.Spec, memory)}, nil
}

// WillWrite has the most that the apply of a pinned job writes. The offset of a delete
// is -1. The tally is of those that are needed now. Its error is an [UnusableJournal].
func (e *Engine) WillWrite(ctx context.Context, job Job) (map[names.Key]int64, Tally, error) {
	reviewed, err := e.review(ctx, job)
	if err != nil {
		return nil, Tally{}, err
	}
	offsets := map[names.Key]int64{}
	for key, m := range reviewed.verdict.byKey {
		offsets[key] = m.Offset
	}
	return offsets, TallyOf(reviewed.verdict.moves), nil
}
