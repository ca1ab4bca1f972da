package status

// Outcome says what became of one entity of a mutation.
type Outcome string

const (
	// Succeeded is the broker's confirmation.
	Succeeded Outcome = "succeeded"
	// Failed is certainly not written.
	Failed Outcome = "failed"
	// Unknown may have been written, or may be written yet.
	Unknown Outcome = "unknown"
	// NotAttempted was never sent.
	NotAttempted Outcome = "not_attempted"
)
