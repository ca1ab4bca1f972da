package provider

import (
	"fmt"
	"strconv"

	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform.local/kafka/terraform-provider-share/internal/monitor"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/status"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

func notReadYet() keyed {
	return keyed{
		summary: "Kafka was not read: the provider is not configured yet",
		detail: wording.Sentence(errClusterUnknown) + " The result is empty and complete is false. To read during the apply, " +
			"add depends_on for the resources that the provider block refers to.",
	}
}

func fleetFailures(fleet monitor.Report, query monitor.Query) []keyed {
	failures, groupPath := listingFailures(fleet.Gaps), elementPaths(path.Root("groups"), query.Groups)
	for _, id := range sortedKeys(fleet.Groups) {
		at := path.Root("group_pattern")
		if query.Pattern == nil {
			at = groupPath(id)
		}
		group := fleet.Groups[id]
		if group.Err != nil {
			failures = append(failures, notRead("Group "+quoteID(id), at, group.Err))
		}
		for _, p := range group.Failed().Partitions() {
			failures = append(failures, notRead(fmt.Sprintf("%s of group %q", p, id), at, group.Partitions[p].Err))
		}
	}
	return append(failures, unreadFailures(fleet.Unread)...)
}

func notRead(key string, at path.Path, err *status.Error) keyed {
	return keyed{key: key, path: at, cause: err.Code.String(), summary: fmt.Sprintf("%s was not read: %s", key, err.Code), detail: wording.Explain(err)}
}

func unreadFailures(all []monitor.Unread) (failures []keyed) {
	for _, unread := range all {
		if unread.Err != nil {
			failures = append(failures, notRead(wording.Unread(unread), path.Empty(), unread.Err))
		} else {
			failures = append(failures, keyedNote(unread.Name, wording.UnknownAge(unread.Name, unread.Doubt)))
		}
	}
	return failures
}

// fleetWarnings leave a read complete. An age that a check has needed is among the failures.
func fleetWarnings(fleet monitor.Report, query monitor.Query) []keyed {
	warnings := inexactGroups(fleet)
	for _, p := range names.SortedKeys(fleet.Transactions) {
		warnings = append(warnings, keyedNote(p.String(), wording.HeldBack(p, fleet.Transactions[p])))
	}
	if topics := fleet.CompactedDeadLetters; topics != nil {
		warnings = append(warnings, keyedNote(topics[0], wording.CompactedDeadLetters(topics...)))
	}
	if !query.WithPositions {
		return warnings
	}
	isFailure := map[string]bool{}
	for _, unread := range fleet.Unread {
		isFailure[unread.Name] = true
	}
	doubts := fleet.Doubts()
	for _, p := range names.SortedKeys(doubts) {
		if key := p.String(); !isFailure[key] {
			warnings = append(warnings, keyedNote(key, wording.UnknownAge(key, doubts[p])))
		}
	}
	return warnings
}

// inexactGroups have bounds that are true, and lose no record.
func inexactGroups(fleet monitor.Report) (warnings []keyed) {
	for _, id := range sortedKeys(fleet.Groups) {
		if inexact := fleet.Inexact(id); inexact != nil {
			note := wording.Inexact(*inexact)
			warnings = append(warnings, keyed{key: strconv.Quote(id), cause: "no exact position", summary: fmt.Sprintf("%s (group %q)", note.Summary, id), detail: note.Detail})
		}
	}
	return warnings
}

func listingFailures(gaps map[string]*status.Error) (failures []keyed) {
	for _, place := range sortedKeys(gaps) {
		failures = append(failures, keyed{
			summary: fmt.Sprintf("The groups of %s could not be listed: %s", place, gaps[place].Code),
			detail:  wording.Explain(gaps[place]) + " Groups may be missing from the result, so complete is false.",
		})
	}
	return failures
}
