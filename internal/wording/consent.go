package wording

import (
	"fmt"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
)

// unaskedSkip offers only the lines that would let the reset pass.
func (v Voice) unaskedSkip(p reset.UnaskedSkip) Note {
	if p.AtRisk > 0 {
		return v.lastDelivery(p)
	}
	amount := "would skip " + count(p.Most, "unfinished offset")
	if !p.IsCertain {
		amount = "could skip up to " + count(p.Most, "unfinished offset")
	}
	detail := "The target is ahead of records that the group has not finished, and they would never be delivered."
	if p.WithoutOffset != nil {
		detail += fmt.Sprintf(" The group has joined %s, but Kafka gives no offset there, as before a first acknowledgement "+
			"or while its brokers cannot reach each other. So the count is from the start of the log.", listKeys(p.WithoutOffset))
	}
	if p.ExactMayPass {
		detail += ` Some of them may be finished already. To find out, grant READ on topic "__share_group_state", and do not set exact_positions = false.`
	}

	inPlan, inReset := "", ""
	if v.Spec.Pinned {
		inPlan, inReset = ", in the data source", ", in the reset"
	}
	var lines []line
	if p.BackOnlyPasses && !v.Spec.Deletes() {
		lines = append(lines, textLine("direction", "back_only").because("leave those partitions where they are"+inPlan))
	}
	if p.MaxSkip != nil {
		lines = append(lines, numberLine("max_skip", *p.MaxSkip).because("skip the records"+inReset))
	} else if !v.Spec.Deletes() {
		lines = append(lines, textLine("direction", "forward_only").because("skip the records, and move no partition back"+inPlan))
	}
	if lines == nil {
		detail += " Give the deletes a reset of their own, and this error will say what to add."
	} else {
		detail += " Check the target, or add a line:" + offer(lines...)
	}
	return v.groupProblemOf("a skip that is not allowed", "", fmt.Sprintf("it %s in %s", amount, listKeys(p.Keys)), detail)
}

// lastDelivery is for a skip at a delivery limit of 2.
func (v Voice) lastDelivery(p reset.UnaskedSkip) Note {
	detail := fmt.Sprintf("To reach its record, a skip has to fetch and release the unfinished records before it, which counts as a delivery. "+
		"The group's %s is 2, so each of them would run out of delivery attempts the first time that a consumer fails on it, or on a record in the same poll. "+
		"Raise that setting to 3 or more", kafka.GroupDeliveryLimit)
	if p.MaxSkip == nil {
		detail += "."
	} else {
		detail += ", or add this line to the reset:" + offer(numberLine("max_skip", *p.MaxSkip).because("count those records as possibly skipped"))
	}
	return v.groupProblemOf("records left with one delivery attempt", "", fmt.Sprintf("it would leave %s only one delivery in %s", count(p.AtRisk, "record"), listKeys(p.Keys)), detail)
}

func (v Voice) replayedSiblings(p reset.ReplayedSiblings) Note {
	detail := "The topic is new to the group. Once some of its partitions have offsets, Kafka starts the others from 0, whatever " +
		`share.auto.offset.reset says. Give every partition a target, as with offsets = { 0 = 42, 1 = 84 }. ` +
		`If they are to be read from the start, set share.auto.offset.reset to "earliest" in a share_group.`
	if v.InFleet {
		detail += " Or leave the group out with exclude_pattern, and give it a reset of its own."
	}
	if p.Err != nil {
		detail += " The setting could not be read: " + Explain(p.Err)
	}
	return v.groupProblemOf("other partitions would be delivered from the start", "", listKeys(p.Keys)+" would be delivered from the start", detail)
}
