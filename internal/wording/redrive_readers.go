package wording

import (
	"fmt"

	"terraform.local/kafka/terraform-provider-share/internal/redrive"
)

// undescribedReaders is one paragraph, or none. quote makes a name safe for where it is shown.
func undescribedReaders(plan *redrive.Plan, quote func(string) string) []string {
	if len(plan.Undescribed) == 0 {
		return nil
	}
	groups := make([]string, len(plan.Undescribed))
	for i, group := range plan.Undescribed {
		groups[i] = quote(group)
	}
	return []string{fmt.Sprintf("The copies may also reach %s that the principal may not DESCRIBE: %s. Grant that to have them checked.", count(len(groups), "group"), List(groups))}
}
