package reset

import (
	"context"
	"sync"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/acknowledge"
	"terraform.local/kafka/terraform-provider-share/internal/journal"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

// Offsets reads and changes share groups' offsets.
type Offsets interface {
	QueryGroup(ctx context.Context, group string, selection shareoffsets.Selection, timeout time.Duration) (shareoffsets.GroupOffsets, error)
	Alter(ctx context.Context, group string, offsets map[names.Key]int64, timeout time.Duration, beforeResend kafka.ResendFilter[names.Key]) (map[names.Key]kafka.Result, error)
	Delete(ctx context.Context, group string, topics []string, timeout time.Duration, beforeResend kafka.ResendFilter[string]) (map[string]kafka.Result, error)
}

// Engine runs resets on one cluster. It is safe for concurrent use.
type Engine struct {
	cluster   *kafka.Client
	offsets   Offsets
	positions *position.Reader
	sessions  *acknowledge.Client
	// journal is nil unless the provider has one.
	journal *journal.Journal
	now     func() time.Time

	*process
}

// process is what the resets of one plan or apply know of each other.
type process struct {
	mu     sync.Mutex
	turns  map[string]*turn
	toUndo map[run.ID]bool
}

// NewEngine returns an engine that takes the time from now. The journal may be nil.
func NewEngine(cluster *kafka.Client, offsets Offsets, positions *position.Reader, journal *journal.Journal, now func() time.Time) *Engine {
	return &Engine{
		cluster: cluster, offsets: offsets, positions: positions, sessions: acknowledge.New(cluster, positions), journal: journal, now: now,
		process: &process{turns: map[string]*turn{}, toUndo: map[run.ID]bool{}},
	}
}
