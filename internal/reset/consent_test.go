package reset

import (
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

func TestWhatAResetMaySkipWithoutAMaxSkip(t *testing.T) {
	to := func(offset int64) request.Target { return request.Target{Kind: request.ToOffset, Number: offset} }
	shift := func(by int64) request.Target { return request.Target{Kind: request.ShiftBy, Number: by} }
	keys := []names.Key{orders}
	for name, c := range map[string]struct {
		// The log holds offsets 5 to 99.
		start, lag int64
		isListed   bool
		target     request.Target
		direction  request.Direction
		want       *UnaskedSkip
	}{
		"an idle group goes back":     {start: 10, lag: 0, target: to(40)},
		"back to the start offset":    {start: 40, lag: 20, target: to(40)},
		"latest":                      {start: 10, lag: 90, target: request.Target{Kind: request.ToLatest}},
		"a delete":                    {start: 10, lag: 90, target: request.Target{Kind: request.Delete}},
		"forward_only":                {start: 10, lag: 90, target: to(40), direction: request.ForwardOnly},
		"a shift skips that many":     {start: 10, lag: 90, target: shift(3)},
		"a new partition":             {start: none, lag: none, target: to(40)},
		"listed, to the log's start":  {start: none, lag: none, isListed: true, target: to(5)},
		"what retention took is lost": {start: 0, lag: 100, target: to(5)},

		"a group that is behind": {start: 10, lag: 90, target: to(40),
			want: &UnaskedSkip{Keys: keys, Most: 30, IsCertain: true, BackOnlyPasses: true, MaxSkip: new(int64(30))}},
		"holes may lie below the target": {start: 10, lag: 20, target: to(40),
			want: &UnaskedSkip{Keys: keys, Most: 20, ExactMayPass: true, MaxSkip: new(int64(20))}},
		"a shift over holes": {start: 10, lag: 20, target: shift(3),
			want: &UnaskedSkip{Keys: keys, Most: 20, BackOnlyPasses: true, ExactMayPass: true, MaxSkip: new(int64(20))}},
		"without a lag": {start: 10, lag: none, target: to(40),
			want: &UnaskedSkip{Keys: keys, Most: 30, BackOnlyPasses: true, ExactMayPass: true}},
		"listed without an offset": {start: none, lag: none, isListed: true, target: to(40),
			want: &UnaskedSkip{Keys: keys, WithoutOffset: keys, Most: 35}},
	} {
		t.Run(name, func(t *testing.T) {
			log := kafka.Log{Start: 5, End: 100}
			s := &survey{
				group:               kafka.Group{Type: kafka.ShareGroup, CanAlter: true},
				metadata:            kafka.Metadata{ClusterID: "c", Topics: map[string]kafka.Topic{"orders": {ID: "t", Partitions: 1}}},
				readings:            map[names.Key]position.Reading{orders: {Offset: shareoffsets.Offset{Start: c.start, Lag: c.lag}, Before: log, After: log}},
				listedWithoutOffset: map[names.Key]bool{orders: c.isListed},
			}
			s.cluster = withMetadata(run.Cluster{}, s.metadata)
			spec := request.Spec{Group: "workers", Topics: map[string]request.TopicTarget{"orders": request.WholeTopic(c.target)}, Direction: c.direction}

			judged := Judge{spec, run.Decide(spec, run.Memory{}, s.cluster), s, nil}.decide()

			require.Len(t, judged.moves, 1)
			if c.want == nil {
				require.Empty(t, judged.problems)
			} else {
				require.Equal(t, []Problem{*c.want}, judged.problems)
			}
		})
	}
}
