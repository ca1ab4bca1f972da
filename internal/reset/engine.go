package reset

import (
	"context"
	"crypto/rand"
	"sync"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/acknowledge"
	"terraform.local/kafka/terraform-provider-share/internal/journal"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

// Offsets reads and changes share groups' offsets.
type Offsets interface {
	QueryGroup(ctx context.Context, group string, selection shareoffsets.Selection, timeout time.Duration) (shareoffsets.GroupOffsets, error)
	Alter(ctx context.Context, group string, offsets map[names.Key]int64, timeout time.Duration, beforeResend kafka.ResendFilter[names.Key]) (map[names.Key]kafka.Result, error)
	Delete(ctx context.Context, group string, topics []string, timeout time.Duration, beforeResend kafka.ResendFilter[string]) (map[string]kafka.Result, error)
}

// Explainer sums up why a reset was refused. Its words are stored with the entries that lapse.
type Explainer func(request.Spec, []Problem) string

// Engine runs resets on one cluster. It is safe for concurrent use.
type Engine struct {
	cluster   *kafka.Client
	offsets   Offsets
	positions *position.Reader
	sessions  *acknowledge.Client
	history   journal.History
	explain   Explainer
	now       func() time.Time
	waves     waves

	*process
}

// process is what the resets of one plan or apply know of each other.
type process struct {
	mu sync.Mutex
	// turns are by group, and commits by source group.
	turns   map[string]*turn
	commits map[string]*commitWatch
	toUndo  map[run.ID]bool
}

// NewEngine returns an engine that takes the time from now.
func NewEngine(cluster *kafka.Client, offsets Offsets, positions *position.Reader, history journal.History, explain Explainer, now func() time.Time) *Engine {
	e := &Engine{
		cluster: cluster, offsets: offsets, positions: positions, sessions: acknowledge.New(cluster, positions), history: history, explain: explain, now: now,
		process: &process{turns: map[string]*turn{}, commits: map[string]*commitWatch{}, toUndo: map[run.ID]bool{}},
	}
	e.waves = e.newWaves(1)
	return e
}

// ForGroups returns an engine for many groups whose sessions run side by side. They share their requests, in waves.
func (e *Engine) ForGroups(groups []string) *Engine {
	many := *e
	many.positions = e.positions.Following(groups)
	many.sessions = acknowledge.New(e.cluster, many.positions)
	size := min(len(groups), WaveSize)
	many.history, many.waves = e.history.InWaves(size), many.newWaves(size)
	return &many
}

// Explain sums up why a group was not reset.
func (e *Engine) Explain(group string, problems []Problem) string {
	return e.explain(request.Spec{Group: group}, problems)
}

func (e *Engine) newStamp() run.Stamp {
	return run.Stamp{ID: rand.Text(), At: e.now().UTC().Truncate(time.Second), Actor: e.history.Actor()}
}
