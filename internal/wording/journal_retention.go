package wording

import (
	"fmt"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/journal"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

const day = 24 * time.Hour

// JournalRetention is for the plan of a run that a journal with a retention will record.
func JournalRetention(retention time.Duration) Note {
	span := retention.String()
	if retention%day == 0 {
		span = count(int64(retention/day), "day")
	}
	return Note{
		Kind:    "the journal's retention",
		Summary: "The journal remembers runs for " + span,
		Detail:  "After that, only the state remembers this run: lost state or a rename would run it again, and an undo may not find it. Remove the block before then.",
	}
}

// offerRetention is empty for a topic that keeps its records too briefly to be a journal.
func offerRetention(kept time.Duration) string {
	if kept < journal.LeastRetention {
		return ""
	}
	return "If the cluster allows no longer retention, add this to the provider block. Runs are then remembered for that long:" +
		offer(textLine("journal_retention", fmt.Sprintf("%dd", kept/day)))
}

// offerRetentionAfter is empty unless a policy may have refused the topic for its retention.
func offerRetentionAfter(refusal *status.Error) string {
	if !refusal.HasCode(status.PolicyViolation) && !refusal.HasCode(status.InvalidConfig) {
		return ""
	}
	return "If the cluster limits retention.ms, add that limit to the provider block. Runs are then remembered for that long:" +
		offer(textLine("journal_retention", "30d"))
}

// mayHaveExpired is a cause of a run that the journal lacks.
const mayHaveExpired = "With journal_retention, the journal forgets runs that are older than that."
