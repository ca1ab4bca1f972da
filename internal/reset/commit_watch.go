package reset

import (
	"context"
	"maps"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// CommitWatch outlasts the 5 s between a consumer's automatic commits.
const CommitWatch = 6 * time.Second

// commitWatch is what the resets of an apply have seen of one source's commits. They share it,
// so that a source which many groups copy is watched once.
type commitWatch struct {
	began time.Time
	last  map[names.Key]kafka.Commit
	// movedAt is when each commit was last seen to have moved.
	movedAt map[names.Key]time.Time
}

// note returns how long those of a source's commits that are copied have been seen to stand still.
func (w *commitWatch) note(commits map[names.Key]kafka.Commit, isCopied func(names.Key) bool, now time.Time) time.Duration {
	since := w.began
	for key, commit := range commits {
		if commit.Offset != w.last[key].Offset {
			w.movedAt[key] = now
		}
		if isCopied(key) && w.movedAt[key].After(since) {
			since = w.movedAt[key]
		}
	}
	w.last = commits
	return now.Sub(since)
}

func (p *process) noteCommits(source string, commits map[names.Key]kafka.Commit, isCopied func(names.Key) bool) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	if p.commits[source] == nil {
		p.commits[source] = &commitWatch{began: now, last: commits, movedAt: map[names.Key]time.Time{}}
	}
	return p.commits[source].note(commits, isCopied, now)
}

// watchCommits finds the sources that are running though they have no members, as
// consumers that use assign() leave them. What it cannot read, the check reports.
func (e *Engine) watchCommits(ctx context.Context, sources []string, work run.Work, budget time.Duration) ([]Problem, error) {
	topics := work.Topics()
	isCopied := func(key names.Key) bool { return work.UnexpandedAllTopics || slices.Contains(topics, key.Topic) }
	first := map[string]map[names.Key]kafka.Commit{}
	for try := range kafka.Poll(time.Second).Tries(ctx) {
		stillFor := CommitWatch
		for _, id := range sources {
			limited, cancel := context.WithTimeout(ctx, budget)
			now, err := e.readSource(limited, id)
			cancel()
			if err != nil || len(now.group.Members) > 0 {
				return nil, err
			}
			if now.commits == nil {
				continue
			}
			if first[id] == nil {
				first[id] = now.commits
			}
			stillFor = min(stillFor, e.noteCommits(id, now.commits, isCopied))
			for _, key := range names.SortedKeys(now.commits) {
				if isCopied(key) && now.commits[key].Offset != first[id][key].Offset {
					return []Problem{MovingSource{id, key}}, nil
				}
			}
		}
		if stillFor >= CommitWatch {
			break
		}
		if !try.IsRetry {
			tell(ctx, WatchingCommits{slices.Sorted(maps.Keys(first))})
		}
	}
	return nil, ctx.Err()
}
