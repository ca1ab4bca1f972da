package wording

import (
	"fmt"
	"strconv"

	"terraform.local/kafka/terraform-provider-share/internal/backup"
)

// BackupOmissions has a warning for each kind of thing that a backup lacks.
func BackupOmissions(omitted backup.Omissions) (notes []Note) {
	add := func(what, noun string, all []string, detail string) {
		if len(all) == 0 {
			return
		}
		quoted := make([]string, len(all))
		for i, name := range all {
			quoted[i] = strconv.Quote(name)
		}
		notes = append(notes, Note{Summary: fmt.Sprintf("The backup has %s for %s", what, count(len(all), noun)), Detail: List(quoted) + ". " + detail})
	}
	add("no partitions", "group", omitted.Partitions, "Such a group does not exist or reads no topic, and a restore does nothing for it. Check the spelling.")
	add("no settings", "group", omitted.Settings, "A restore would create such a group with the cluster's defaults. Grant DESCRIBE_CONFIGS on the groups.")
	add("no timestamps", "topic", omitted.Times, "A failover would deliver all of such a topic again. Grant READ on the topics.")
	add("fewer timestamps", "topic", omitted.Rungs, "Kafka did not serve some older records in time, as when tiered storage is down. "+
		"The groups' offsets are saved, but a failover to a mirror that is behind can deliver more records again.")
	return notes
}
