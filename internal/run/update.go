package run

// This file has what a resource decides around an apply, be it one reset or a fleet.

// Standing is how a resource's state compares with its configuration.
type Standing struct {
	// AsksMore is true if an edit or a decision has yet to be acted on.
	AsksMore bool
	// HasWorkLeft is true if an entry would be written without being asked for again.
	HasWorkLeft bool
	// HasHolds is true if an entry waits for a decision.
	HasHolds bool
	// Continues is true under on_failure = "continue".
	Continues bool
	// MayLearn is true if the journal or a read-back may know more of the entries than the state does.
	MayLearn bool
}

// IsDue reports whether an apply can change the results, or has to fail for them.
func (s Standing) IsDue() bool {
	mayActOnHolds := !s.Continues || s.MayLearn
	return s.AsksMore || s.HasWorkLeft || (s.HasHolds && mayActOnHolds)
}

// Applied is what an apply has come to.
type Applied struct {
	// HasState is false if the apply was refused, and nothing has lapsed.
	HasState bool
	// HasFailed is true if it had a problem, or has left an entry unsettled.
	HasFailed bool
	// HasWritten is true if the run may have, in this apply or an earlier one.
	HasWritten bool
	Continues  bool
}

// IsError reports whether the apply exits 1.
func (a Applied) IsError() bool {
	goesOn := a.Continues && a.HasState
	return a.HasFailed && !goesOn
}

// IsWorthSaving is false for a run that has failed without writing anything. The prior state
// then stands, with its rollback, and the request is still there for the next apply.
func (a Applied) IsWorthSaving() bool { return a.HasState && (a.HasWritten || !a.IsError()) }
