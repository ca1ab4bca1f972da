package reset

import (
	"context"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/gather"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
)

// WaveSize is how many groups share a survey, and a batch of the journal's records.
const WaveSize = 64

// waves are the reads that sessions make together. A session that has to wait for something holds
// up no other: it joins a later wave.
type waves struct {
	size         int
	surveys      *gather.Waves[question, Judge]
	groups       *gather.Waves[string, kafka.Group]
	borders      *gather.Waves[offsetsIn, map[names.Key]kafka.Located]
	transactions *gather.Waves[map[names.Key]int64, map[names.Key]kafka.OpenTransaction]
}

func (e *Engine) newWaves(size int) waves {
	surveyNow := func(ctx context.Context, questions []question) ([]Judge, error) {
		return e.survey(ctx, e.now(), questions)
	}
	return waves{
		size:         size,
		surveys:      gather.New(size, surveyNow),
		groups:       gather.New(size, e.inspectAll),
		borders:      gather.New(size, e.findBorders),
		transactions: gather.New(size, e.findOpenTransactions),
	}
}

// slowWave is far longer than a healthy cluster takes over a wave's survey.
const slowWave = 5 * time.Second

// surveyOne is [Engine.survey] of one group, now, with any others that ask. If another group's broker
// has held their wave up, what was read of this one is old, and it joins the next.
func (e *Engine) surveyOne(ctx context.Context, q question) (Judge, error) {
	began := time.Now()
	judge, err := e.waves.surveys.Ask(ctx, q)
	wasHeldUp := e.waves.size > 1 && time.Since(began) > slowWave
	if err == nil && wasHeldUp && judge.survey.isAnswered() {
		return e.waves.surveys.Ask(ctx, q)
	}
	return judge, err
}

func (e *Engine) inspect(ctx context.Context, id string) (kafka.Group, error) {
	return e.waves.groups.Ask(ctx, id)
}

func (e *Engine) inspectAll(ctx context.Context, ids []string) ([]kafka.Group, error) {
	byID, err := e.cluster.InspectAll(ctx, ids)
	groups := make([]kafka.Group, len(ids))
	for i, id := range ids {
		groups[i] = byID[id]
	}
	return groups, err
}

// findOpenTransactions gives each group those that are open below its own offsets.
func (e *Engine) findOpenTransactions(ctx context.Context, groups []map[names.Key]int64) ([]map[names.Key]kafka.OpenTransaction, error) {
	highest := map[names.Key]int64{}
	for _, offsets := range groups {
		for key, offset := range offsets {
			highest[key] = max(highest[key], offset)
		}
	}
	open, err := e.cluster.OpenTransactions(ctx, highest)
	below := make([]map[names.Key]kafka.OpenTransaction, len(groups))
	for i, offsets := range groups {
		below[i] = map[names.Key]kafka.OpenTransaction{}
		for key, transaction := range open {
			if transaction.FirstOffset < offsets[key] {
				below[i][key] = transaction
			}
		}
	}
	return below, err
}
