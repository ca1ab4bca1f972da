package wording

import (
	"fmt"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
)

// ReplacedSetting warns of a value that a plan's diff does not show, as the resource has not managed it.
func ReplacedSetting(group, name, live, planned string) Note {
	return Note{
		Summary: fmt.Sprintf("Group %q has %s, which will be replaced", group, textLine(line(name), live)),
		Detail:  fmt.Sprintf("The apply sets it to %q. A destroy returns it to the broker's default, and not to the value that it has now.", planned),
	}
}

// Unfinished says what is lost with a group's offsets. unmeasured has the partitions for which Kafka does not tell.
func Unfinished(records place.Range, unmeasured []names.Key) string {
	amount := count(records.Most, "unfinished record")
	if !records.IsExact() {
		amount = "up to " + amount
	}
	if len(unmeasured) > 0 {
		return fmt.Sprintf("That drops %s, and any in %s, for which Kafka gives no lag.", amount, listKeys(unmeasured))
	}
	return fmt.Sprintf("That drops %s.", amount)
}
