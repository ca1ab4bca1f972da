package wording

import (
	"fmt"
	"slices"
	"strings"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

func (v Voice) unskippable(p reset.Unskippable) Note {
	subject := fmt.Sprintf("offset %v is", p.Offsets)
	if p.Offsets.Count() > 1 {
		subject = fmt.Sprintf("offsets %v are", p.Offsets)
	}
	switch p.Why {
	case reset.NoOffset:
		return v.entryProblem(p.Key, "nothing to skip", "the group has no offset to skip from", "Check the group, the topic and the partition.")
	case reset.OutsideTheLog:
		return v.entryProblem(p.Key, "out of range", subject+" not in the log",
			fmt.Sprintf("The log starts at offset %d, and its next record will get %d. Check the partition and the offset.", p.Log.Start, p.Log.End))
	case reset.AlreadyFinished:
		return v.entryProblem(p.Key, "already finished", subject+" already finished",
			"A consumer has accepted or rejected it, or it has run out of delivery attempts. Take it out of skip. share_group_records shows what is unfinished.")
	case reset.BeyondTheWindow:
	}
	detail := fmt.Sprintf("Kafka hands out only %d offsets at a time, counted from offset %d, the first that may be unfinished. That is the group's %s, plus the rest of "+
		"the last producer batch, which the provider sees only with READ on the topic. Let the consumers get closer, and skip it then.",
		p.Window.Locks, p.From, kafka.GroupRecordLocks)
	if p.Window.IsAssumed {
		detail += " Kafka's default is assumed for that setting, as the principal lacks DESCRIBE_CONFIGS on the group."
	}
	return v.entryProblem(p.Key, "too far ahead", subject+" too far ahead to skip yet", detail)
}

// acknowledgements says what moves do beyond their offsets.
func acknowledgements(moves []*reset.Move, spell func(name string) string) (paragraphs []string) {
	listed := func(offsetsOf func(*reset.Move) place.Spans) []string { return listSpans(moves, spell, offsetsOf) }
	var kept int64
	for _, m := range moves {
		kept += m.Accept.Count()
	}
	if rejected := listed(func(m *reset.Move) place.Spans { return m.Reject }); rejected != nil {
		paragraphs = append(paragraphs, "The apply would reject these offsets, so that they are never delivered: "+List(rejected)+".")
	}
	if kept > 0 {
		paragraphs = append(paragraphs, fmt.Sprintf("The apply would mark %s above the targets as finished again, so that they are not delivered twice.", count(kept, "offset")))
	}
	if outOfReach := listed(func(m *reset.Move) place.Spans { return m.OutOfReach }); outOfReach != nil {
		paragraphs = append(paragraphs, "These offsets are finished, but would be delivered again, as they lie more than share.partition.max.record.locks above the target: "+List(outOfReach)+".")
	}
	if atRisk := listed(func(m *reset.Move) place.Spans { return m.AtRisk }); atRisk != nil {
		paragraphs = append(paragraphs, "The group's delivery limit is 2, so these offsets count as possibly skipped, and get only one more delivery: "+List(atRisk)+".")
	}
	if released := listed(func(m *reset.Move) place.Spans { return m.Released().Without(m.AtRisk) }); released != nil {
		paragraphs = append(paragraphs, "On the way, the apply must fetch and release these unfinished records: "+List(released)+". "+
			"Each then has a delivery count of 1, whatever it had before.")
	}
	if slices.ContainsFunc(moves, func(m *reset.Move) bool { return m.IsLimitUnread && len(m.Released()) > 0 }) {
		paragraphs = append(paragraphs, "The group's delivery limit could not be read. If the limit is 2, Kafka drops each released record the first time that a consumer fails on it. "+
			"To have that checked, grant DESCRIBE_CONFIGS on the group, and before Kafka 4.3 on the cluster.")
	}
	if forgone := listed(func(m *reset.Move) place.Spans { return m.Forgone }); forgone != nil {
		paragraphs = append(paragraphs, "These offsets are finished, but would be delivered again: "+List(forgone)+". At the group's delivery limit of 2, "+
			"keeping them finished would leave the unfinished records among them only one delivery. A max_skip that covers those records allows that.")
	}
	return paragraphs
}

// unconfirmedAcknowledgements is empty but for an entry that had some, and whose outcome is unknown.
func unconfirmedAcknowledgements(e run.Entry) string {
	var text strings.Builder
	if e.Outcome == status.Unknown && len(e.Accept) > 0 {
		fmt.Fprintf(&text, " Finished offsets %v may be delivered again.", e.Accept)
	}
	if e.Outcome == status.Unknown && len(e.Reject) > 0 {
		fmt.Fprintf(&text, " Offsets %v may not have been skipped.", e.Reject)
	}
	return text.String()
}

func listSpans(moves []*reset.Move, spell func(name string) string, offsetsOf func(*reset.Move) place.Spans) (parts []string) {
	for _, m := range moves {
		if offsets := offsetsOf(m); len(offsets) > 0 {
			parts = append(parts, fmt.Sprintf("%v of %s", offsets, spell(m.Key.String())))
		}
	}
	return parts
}
