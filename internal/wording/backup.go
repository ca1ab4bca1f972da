package wording

import (
	"fmt"
	"slices"
	"strconv"

	"terraform.local/kafka/terraform-provider-share/internal/backup"
)

// BackupWarnings has a note for each omission that leaves a backup better than the one before.
func BackupWarnings(omitted backup.Omissions) []Note {
	return slices.Concat(
		omission("The backup has no partitions", "group", omitted.Partitions,
			"Such a group does not exist or reads no topic, and a restore does nothing for it. Check the spelling."),
		omission("The backup has fewer timestamps", "topic", omitted.Rungs, "Kafka did not serve some older records in time, as when tiered storage is down. "+
			"The groups' offsets are saved, but a failover to a mirror that is behind may deliver more finished records again."))
}

// BackupFailures has a note for each omission that makes a backup unfit to replace a whole one.
func BackupFailures(omitted backup.Omissions) []Note {
	cause := "Topic __share_group_state did not show their state in time. Try again."
	if omitted.StatesErr != nil {
		cause = Explain(omitted.StatesErr)
	}
	return slices.Concat(
		omission("The backup would have no settings", "group", omitted.Settings,
			"A restore would create such a group with the cluster's defaults. "+grant("DESCRIBE_CONFIGS on group", omitted.Settings, "backup_settings")),
		omission("The backup would have no timestamps", "topic", omitted.Times,
			"A failover would deliver every record of such a topic again. "+grant("READ on topic", omitted.Times, "backup_timestamps")),
		omission("The backup would not say which records are finished", "group", omitted.States,
			"A restore could deliver thousands of finished records again. "+cause+" To accept that, set exact_positions = false in the provider block."))
}

// grant names the right for the first of some groups or topics, and the way to do without it.
func grant(right string, all []string, waiver string) string {
	if len(all) == 0 {
		return ""
	}
	others := ""
	if len(all) > 1 {
		others = ", and on the others"
	}
	return fmt.Sprintf("Grant %s %q%s. If you do not need this, as when the data source only monitors, add %q to checks_if_allowed.", right, all[0], others, waiver)
}

func omission(summary, noun string, all []string, detail string) []Note {
	if len(all) == 0 {
		return nil
	}
	quoted := make([]string, len(all))
	for i, name := range all {
		quoted[i] = strconv.Quote(name)
	}
	return []Note{{Summary: fmt.Sprintf("%s for %s", summary, count(len(all), noun)), Detail: List(quoted) + ". " + detail}}
}
