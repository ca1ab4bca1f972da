package fleet

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"terraform.local/kafka/terraform-provider-share/internal/opaque"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// planFormat changes whenever an encoded plan's meaning does. State and the journal keep
// plans, so [DecodePlan] must go on reading every format that has been released.
const planFormat = 2

// Plan is a pin for each group, all read for one moment.
type Plan struct {
	Header
	// packed has the pins until they are needed. They then stay JSON, which is a fraction of their size.
	packed string
	// text is what the plan was decoded from, if it was.
	text string
}

// Header is what a plan was read for, and what it came to.
type Header struct {
	Format int `json:"format"`
	Request
	Groups   int         `json:"groups"`
	Total    reset.Tally `json:"total"`
	ByTime   Translation `json:"by_time,omitzero"`
	Problems []Problem   `json:"problems,omitempty"`
	// Logs are by topic.
	Logs map[string]run.Log `json:"logs,omitempty"`
	// Unread counts, by topic, the groups of a pattern that do not read it, and so keep out of it.
	Unread  map[string]int `json:"unread,omitempty"`
	Remarks Remarks        `json:"remarks,omitempty"`
	// Excluded is exclude_topics.
	Excluded []string `json:"exclude_topics,omitempty"`

	// The rest is for a restore. Settings has those to give each group if it is new.
	RestoresIn string                       `json:"restores_in,omitempty"`
	Settings   map[string]map[string]string `json:"settings,omitempty"`
	// Renames has the name here of each topic that has another in the backup.
	Renames map[string]string `json:"renames,omitempty"`
}

// Excluding is exclude_topics with one more of this cluster's topics, under its name in the backup. It is false
// for a topic that only shares its name with a renamed one, as that name would leave out both.
func (h Header) Excluding(topic string) (topics []string, canExclude bool) {
	for saved, here := range h.Renames {
		if here == topic {
			return append(slices.Clone(h.Excluded), saved), true
		}
	}
	_, isRenamed := h.Renames[topic]
	return append(slices.Clone(h.Excluded), topic), !isRenamed
}

// ClusterID is empty for a plan that has read no topic.
func (h Header) ClusterID() string {
	for _, log := range h.Logs {
		return log.Cluster
	}
	return h.RestoresIn
}

// RestoresElsewhereThan reports whether the plan is a restore, in another cluster than that of an earlier plan.
func (h Header) RestoresElsewhereThan(earlier Header) bool {
	areBothKnown := h.RestoresIn != "" && earlier.ClusterID() != ""
	return areBothKnown && h.RestoresIn != earlier.ClusterID()
}

// Request is the arguments that a plan was read for.
type Request struct {
	Selection Selection `json:"selection"`
	// Targets is a digest of the targets, or of the backup and how it is matched.
	Targets string   `json:"targets"`
	Undoes  []string `json:"undoes,omitempty"`

	Direction         request.Direction `json:"direction,omitempty"`
	Clamp             bool              `json:"clamp,omitempty"`
	AllowActiveSource bool              `json:"allow_active_source,omitempty"`
	LeavesSettings    bool              `json:"leaves_settings,omitempty"`
}

// Equal reports whether two plans were read for the same arguments.
func (r Request) Equal(other Request) bool { return reflect.DeepEqual(r, other) }

func (p *Plan) hasSameWork(other *Plan) bool {
	return p.Targets == other.Targets && reflect.DeepEqual(p.Selection, other.Selection)
}

// otherLogThan returns a topic that is not the same log in both plans, if there is one.
func (p *Plan) otherLogThan(other *Plan) string {
	for topic, log := range p.Logs {
		if there, isInBoth := other.Logs[topic]; isInBoth && there != log {
			return topic
		}
	}
	return ""
}

// pins are by group.
type pins map[string]json.RawMessage

func (p *Plan) pins() (all pins, err error) {
	err = opaque.Unpack(p.packed, &all)
	return all, err
}

func newPlan(header Header, all pins) (plan *Plan, err error) {
	plan = &Plan{Header: header}
	plan.packed, err = opaque.Pack(all)
	return plan, err
}

// Encode returns the header and the pins, each as [opaque.Pack] does.
func (p *Plan) Encode() (string, error) {
	header, err := opaque.Pack(p.Header)
	return header + "." + p.packed, err
}

// DecodePlan is quick, as it reads only the header.
func DecodePlan(text string) (*Plan, error) {
	header, packed, _ := strings.Cut(text, ".")
	plan := &Plan{packed: packed, text: text}
	err := opaque.Unpack(header, &plan.Header)
	return plan, opaque.CheckFormat(plan.Format, planFormat, err)
}
