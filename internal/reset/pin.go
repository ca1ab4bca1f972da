package reset

import (
	"context"
	"reflect"

	"terraform.local/kafka/terraform-provider-share/internal/history"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// Pin is a request, with all that the cluster said of it at one time. A reset that is
// given one writes the offsets that follow from it, or nothing.
type Pin struct {
	// request has only what a plan is read for: the group, the targets and how to aim them.
	request request.Spec
	survey  *survey
}

// Pin reads a plan. Whatever is wrong with the group is in the plan, and no error.
func (e *Engine) Pin(ctx context.Context, spec request.Spec) (*Pin, error) {
	s, _, err := e.survey(ctx, spec, history.Past{}, history.Decide(spec, history.Log{}), nil)
	if err != nil {
		return nil, err
	}
	// Who is in a group is for the apply to check.
	s.group.Members, s.sources, spec.Pinned = nil, nil, true
	s.countPartitions()
	return &Pin{spec, s}, nil
}

// Request returns the spec that the pin was read for, without a reset's own arguments.
func (p *Pin) Request() request.Spec { return p.request }

// HasSameRequest reports whether two pins were read for the same arguments.
func (p *Pin) HasSameRequest(other *Pin) bool { return reflect.DeepEqual(p.request, other.request) }

// found is zero for a nil pin.
func (p *Pin) found() history.Discovered {
	if p == nil {
		return history.Discovered{}
	}
	return p.survey.found
}

// Decide says what a spec runs, as far as can be told without the cluster. The pin may be nil.
func Decide(spec request.Spec, prior history.Log, pin *Pin) history.Work {
	return history.Past{Log: prior}.Decide(spec, pin.found())
}

// judge is the plan as it is reviewed. It leaves the journal out, which can change
// before the apply.
func (p *Pin) judge(spec request.Spec, prior history.Log) *Prepared {
	return judge(spec, Decide(spec, prior, p), p.survey, nil)
}

// review is [Pin.judge] without the entries that the journal takes out.
func (p *Pin) review(spec request.Spec, past history.Past) *Prepared {
	return judge(spec, past.Decide(spec, p.found()), p.survey, p.judge(spec, past.Log))
}

// WillWrite has the most that an apply writes. The offset of a delete is -1.
func (p *Pin) WillWrite(spec request.Spec, prior history.Log) map[names.Key]int64 {
	offsets := map[names.Key]int64{}
	for key, m := range p.judge(spec, prior).byKey {
		offsets[key] = m.Offset
	}
	return offsets
}
