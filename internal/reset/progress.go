package reset

import (
	"context"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/journal"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
)

// Step is what a run is about to do.
//
//sumtype:decl
type Step interface{ step() }

type (
	// WaitingForMembers is repeated for as long as the wait lasts.
	WaitingForMembers struct {
		Group   string
		Members []kafka.Member
		Left    time.Duration
	}
	// WaitingForRunner is repeated for as long as another runner's intent is open.
	WaitingForRunner struct {
		Intent journal.Intent
		Left   time.Duration
	}
	// WatchingCommits comes before a consumer group is copied.
	WatchingCommits struct{ Groups []string }
	// Checking comes before the check.
	Checking struct{}
	// Writing comes between the check and the write.
	Writing struct{ Moves []*Move }
)

func (WaitingForMembers) step() {}
func (WaitingForRunner) step()  {}
func (WatchingCommits) step()   {}
func (Checking) step()          {}
func (Writing) step()           {}

type progressKey struct{}

// WithProgress returns a context under which a session reports its steps. Like a logger, show decides nothing.
func WithProgress(ctx context.Context, show func(Step)) context.Context {
	return context.WithValue(ctx, progressKey{}, show)
}

func tell(ctx context.Context, step Step) {
	if show, isSet := ctx.Value(progressKey{}).(func(Step)); isSet {
		show(step)
	}
}
