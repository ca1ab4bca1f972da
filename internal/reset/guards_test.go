package reset

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
	"terraform.local/kafka/terraform-provider-share/internal/sharestate"
)

var orders = names.Partition("orders", 0)

// truth is a partition of which it is known, as Kafka does not tell, what is finished.
type truth struct {
	random          *rand.Rand
	finished        []bool
	start, logStart int64
	isExact         bool
	epoch           int32
}

func (p *truth) end() int64 { return int64(len(p.finished)) }

func (p *truth) count(finished bool, from, to int64) (n int64) {
	for offset := from; offset < to; offset++ {
		if (offset < p.start || p.finished[offset]) == finished {
			n++
		}
	}
	return n
}

func (p *truth) produce(most int) {
	p.finished = append(p.finished, make([]bool, p.random.IntN(most+1))...)
}

// live produces, acknowledges in any order, and lets the start offset and retention follow.
func (p *truth) live() {
	p.produce(30)
	share := []float64{0, 0.3, 0.9, 1}[p.random.IntN(4)]
	for offset := range p.random.Int64N(p.end() + 1) {
		p.finished[offset] = p.finished[offset] || p.random.Float64() < share
	}
	for p.start < p.end() && p.finished[p.start] && p.random.IntN(8) > 0 {
		p.start++
	}
	if p.random.IntN(4) == 0 {
		p.logStart += p.random.Int64N(p.end() - p.logStart + 1)
	}
}

// resetFromOutside is somebody else's reset, after which a member may come and go.
func (p *truth) resetFromOutside() {
	p.start = []int64{p.start, p.random.Int64N(p.end() + 1)}[p.random.IntN(2)]
	clear(p.finished)
	if p.random.IntN(2) == 0 {
		p.epoch += 2
		p.live()
	}
}

// survey reads the lag between two looks at a log that producers keep adding to.
func (p *truth) survey() *survey {
	r := position.Reading{Before: kafka.Log{Start: p.logStart, End: p.end()}}
	blur := p.random.IntN(2) * 3
	p.produce(blur)
	r.Offset = shareoffsets.Offset{Start: p.start, Lag: p.count(false, p.start, p.end())}
	p.produce(blur)
	r.After = kafka.Log{Start: p.logStart, End: p.end()}
	if p.isExact {
		r.Exact.State = &sharestate.State{Start: p.start}
		for offset := p.start; offset < p.end(); offset++ {
			if p.finished[offset] {
				r.Exact.State.Ranges = append(r.Exact.State.Ranges, sharestate.Range{First: offset, Last: offset, Delivery: sharestate.Acknowledged})
			}
		}
	}
	s := &survey{
		group:    kafka.Group{Type: kafka.ShareGroup, CanAlter: true, Epoch: p.epoch, AssignmentEpoch: p.epoch},
		metadata: kafka.Metadata{ClusterID: "c", Topics: map[string]kafka.Topic{"orders": {ID: "t", Partitions: 1}}},
		readings: map[names.Key]position.Reading{orders: r},
	}
	s.cluster = withMetadata(run.Cluster{}, s.metadata)
	return s
}

func (p *truth) randomSpec() request.Spec {
	target := []request.Target{
		{Kind: request.ToOffset, Number: p.random.Int64N(p.end() + 1)}, {Kind: request.ToEarliest}, {Kind: request.ToLatest},
		{Kind: request.ShiftBy, Number: p.random.Int64N(21) - 10},
	}[p.random.IntN(4)]
	spec := request.Spec{
		Group: "workers", Topics: map[string]request.TopicTarget{"orders": request.WholeTopic(target)}, Clamp: true,
		Direction: []request.Direction{request.AnyDirection, request.BackOnly, request.ForwardOnly}[p.random.IntN(3)],
		MaxReplay: new(p.random.Int64N(30)), MaxSkip: new(p.random.Int64N(15)),
	}
	if p.random.IntN(2) == 0 {
		spec.MaxSkip = nil
	}
	return spec
}

func consentOf(spec request.Spec) int64 {
	switch target := spec.Topics["orders"].Target; {
	case spec.MaxSkip != nil:
		return *spec.MaxSkip
	case target.Kind == request.ToLatest, spec.Direction == request.ForwardOnly:
		return math.MaxInt64
	case target.Kind == request.ShiftBy:
		return max(0, target.Number)
	}
	return 0
}

func TestNoRunThatPassesItsGuardsGoesFurtherThanTheyAllow(t *testing.T) {
	seen := map[string]int{}
	for seed := range uint64(20_000) {
		p := &truth{random: rand.New(rand.NewPCG(seed, 0)), isExact: seed%3 == 0}
		p.live()
		p.live()
		spec, pin := p.randomSpec(), (*Pin)(nil)
		var reviewed *review
		if spec.Pinned = seed%2 == 0; spec.Pinned {
			encoded, err := (&Pin{request: spec, survey: p.survey()}).Encode()
			require.NoError(t, err)
			pin, err = DecodePin(encoded)
			require.NoError(t, err)
			reviewed = &review{pin.survey, pin.judge(spec, run.Memory{})}
			if reviewed.verdict.problems != nil {
				continue
			}
			p.live()
			if p.random.IntN(3) == 0 {
				p.resetFromOutside()
			}
		}
		s := p.survey()
		now := Judge{spec, run.Decide(spec, run.Memory{}, s.cluster), s, reviewed}.decide()
		seen[fmt.Sprint(spec.Pinned, len(now.problems) > 0, len(now.moves), len(now.unneeded))]++
		if now.problems != nil {
			continue
		}

		for _, m := range now.moves {
			skipped, replayed := p.count(false, p.logStart, m.Offset), p.count(true, m.Offset, p.end())
			require.LessOrEqual(t, skipped, min(m.Skipped, consentOf(spec)), "seed %d", seed)
			require.LessOrEqual(t, replayed, min(m.Replayed, *spec.MaxReplay), "seed %d", seed)
			require.True(t, !p.isExact || skipped == m.Skipped && replayed == m.Replayed, "seed %d is not exact", seed)
			if spec.Pinned {
				planned := reviewed.verdict.byKey[orders]
				require.LessOrEqual(t, skipped, planned.Skipped, "seed %d skips more than was reviewed", seed)
				require.True(t, m.Offset == planned.Offset || m.Target.Kind == request.ToEarliest, "seed %d", seed)
			} else if m.Target.Kind == request.ShiftBy && !p.isExact {
				progress := p.count(true, 0, p.end())
				require.GreaterOrEqual(t, (m.Offset-progress)*m.Target.Number, int64(0), "seed %d shifts against its sign", seed)
			}
		}
		if len(now.unneeded) > 0 && spec.Direction == request.BackOnly && p.isExact {
			require.Zero(t, p.count(true, now.unneeded[0].Offset, p.end()), "seed %d leaves what was to be replayed", seed)
		}
		if len(now.unneeded) > 0 && spec.Direction == request.ForwardOnly {
			require.Zero(t, p.count(false, p.logStart, now.unneeded[0].Offset), "seed %d leaves what was to be skipped", seed)
		}
	}
	for _, pinned := range []bool{true, false} {
		for _, kind := range []string{"false 1 0", "false 0 1", "true 1 0"} {
			require.Greater(t, seen[fmt.Sprint(pinned, " ", kind)], 100, "too few runs were written, left or refused: %v", seen)
		}
	}
}

func TestATargetWarnsOnlyWhereTheWorstSkipIsAboveTheBest(t *testing.T) {
	warns := func(target, lag int64) bool {
		log := kafka.Log{End: 100}
		r := position.Reading{Offset: shareoffsets.Offset{Start: 10, Lag: lag}, Before: log, After: log}
		m := &Move{Attempt: run.Attempt{Offset: target, Before: []run.Before{{Position: r.Position()}}}}
		m.setDistance(r.DistanceTo(target))
		m.judgeDirection(request.AnyDirection, r.ResumePoint(), r.Frontier())
		return len(m.concerns) > 0
	}
	assert.False(t, warns(10, 30))
	assert.True(t, warns(11, 30))
	assert.True(t, warns(71, 30))
	assert.False(t, warns(100, 30))
	assert.False(t, warns(40, 0))
	assert.False(t, warns(40, 90))
}
