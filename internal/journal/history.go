package journal

import (
	"context"
	"errors"

	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// History is what resets know of each other's runs. A [Journal] keeps it on a topic, and documents each
// method. A [Memory] keeps it for as long as the process lives.
type History interface {
	// IsDurable reports whether a later apply will know what this one has done.
	IsDurable() bool
	Topic() string
	Actor() string
	TopicID(ctx context.Context) (string, error)
	Extent(ctx context.Context) (Extent, error)
	Check(ctx context.Context) error
	InWaves(size int) History

	ReadToEnd(ctx context.Context, id run.ID) (Snapshot, error)
	ReadRecent(ctx context.Context, id run.ID) (Snapshot, error)
	ReadUpTo(ctx context.Context, id run.ID, extent Extent) (run.Run, error)
	Cached(ctx context.Context, id run.ID) (Snapshot, bool)

	Preconnect()
	Begin(ctx context.Context, read Snapshot, intent string, next run.State) error
	IsOpen(ctx context.Context, id run.ID, intent string) bool
	Close(ctx context.Context, id run.ID, intent string, attempts run.Attempts) error
	Expire(ctx context.Context, intent Intent, attempts run.Attempts) error
	Copy(ctx context.Context, read Snapshot, own run.Run, asked run.Request) error
	MarkUndone(ctx context.Context, id run.ID) error
}

// ErrOff answers what only a journal can.
var ErrOff = errors.New("the journal is off")

var _, _ History = (*Journal)(nil), (*Memory)(nil)
