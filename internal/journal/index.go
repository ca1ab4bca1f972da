package journal

import (
	"context"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// The journal keeps a ledger only for the runs that it has been asked about. For the others it
// keeps an index of where each group's records are, and reads those again when it is asked.

// spanRecords is how many offsets one entry of a group's spans stands for.
const spanRecords = 256

// take gives a record to the ledgers of its group, and notes where it is for later ones.
func (j *Journal) take(group string, r kafka.Record) {
	if j.spans == nil {
		j.spans = map[string][]int64{}
	}
	if spans := j.spans[group]; spans == nil || r.Offset >= spans[len(spans)-1]+spanRecords {
		j.spans[group] = append(spans, r.Offset)
	}
	for _, l := range j.ledgers[group] {
		l.take(r)
	}
}

// openLedgers gives each run a ledger that is as far as the journal has been read. For a new one it reads the spans of its group again.
func (j *Journal) openLedgers(ctx context.Context, ids []run.ID) error {
	opened := map[string]map[run.ID]*ledger{}
	var spans []int64
	for _, id := range ids {
		if j.ledgers[id.Group][id] == nil {
			addLedger(opened, id, j.newLedger(func(other run.ID) bool { return other == id }))
			spans = append(spans, j.spans[id.Group]...)
		}
	}
	take := func(group string, r kafka.Record) {
		for _, l := range opened[group] {
			if r.Offset < j.next {
				l.take(r)
			}
		}
	}
	slices.Sort(spans)
	var next int64
	for _, span := range spans {
		next = max(next, span)
		if err := j.streamAgain(ctx, &next, min(span+spanRecords, j.next), ofResets(take)); err != nil {
			return err
		}
	}

	if j.ledgers == nil {
		j.ledgers = map[string]map[run.ID]*ledger{}
	}
	for _, ledgers := range opened {
		for id, l := range ledgers {
			addLedger(j.ledgers, id, l)
		}
	}
	return nil
}

func addLedger(ledgers map[string]map[run.ID]*ledger, id run.ID, l *ledger) {
	if ledgers[id.Group] == nil {
		ledgers[id.Group] = map[run.ID]*ledger{}
	}
	ledgers[id.Group][id] = l
}
