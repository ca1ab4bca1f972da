package journal

import (
	"cmp"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

type outcome struct {
	Outcome status.Outcome `json:"outcome"`
	Err     status.Error   `json:"error,omitzero"`
	Entries keyList        `json:"entries"`
}

func outcomesOf(attempts run.Attempts) (outcomes []outcome) {
	type result struct {
		outcome status.Outcome
		err     status.Error
	}
	index := map[result]int{}
	for _, a := range attempts {
		r := result{a.Outcome, *cmp.Or(a.Err, &status.Error{})}
		if _, seen := index[r]; !seen {
			index[r] = len(outcomes)
			outcomes = append(outcomes, outcome{Outcome: r.outcome, Err: r.err})
		}
		outcomes[index[r]].Entries.add(a.Key)
	}
	return outcomes
}

// eachOutcome calls learn for each entry that the record closes, with the ID of its intent.
func (r record) eachOutcome(learn func(id string, key names.Key, outcome status.Outcome, err *status.Error)) {
	for _, o := range r.Outcomes {
		err := &o.Err
		if o.Outcome == status.Succeeded {
			err = nil
		}
		for _, key := range o.Entries.keys() {
			learn(r.Closes[0], key, o.Outcome, err)
		}
	}
}
