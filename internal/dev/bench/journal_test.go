//go:build bench

package bench

import (
	"crypto/rand"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/journal"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
)

// journaled is a reset of 10 partitions, whose journal has earlier runs.
type journaled struct {
	*reset
	topic string
	// records counts those that were seeded.
	records int
}

// newJournaled fills a journal with copies of a real run's records, spread over groups
// of which the reset's own is one.
func (l *lab) newJournaled(t *testing.T, runs, groups int) *journaled {
	j := &journaled{reset: l.newReset(t, 10), topic: fmt.Sprintf("journal-%d-%d", runs, groups)}
	j.useProvider(fmt.Sprintf("journal_topic = %q", j.topic))
	j.apply()

	model := l.kafka.Records(t, j.topic)
	require.Len(t, model, 2)
	ids := regexp.MustCompile(`"id":"(\w+)"`)
	intentID, outcomeID := ids.FindStringSubmatch(model[0].Value)[1], ids.FindStringSubmatch(model[1].Value)[1]
	trigger := regexp.MustCompile(`"trigger":("\w+")`).FindStringSubmatch(model[0].Value)[1]
	lastIDs := map[string]string{j.group: outcomeID}
	var records []kafkatest.Record
	for n := 1; n < runs; n++ {
		group := j.group
		if n%groups > 0 {
			group = fmt.Sprintf("billing-workers-%d", n%groups)
		}
		after := lastIDs[group]
		lastIDs[group] = rand.Text()
		copied := strings.NewReplacer(intentID, rand.Text(), outcomeID, lastIDs[group], strconv.Quote(j.group), strconv.Quote(group),
			trigger, fmt.Sprintf(`"earlier-%d"`, n), `"budget_ms"`, fmt.Sprintf(`"after":%q,"budget_ms"`, after))
		for _, r := range model {
			records = append(records, kafkatest.Record{Key: group, Value: copied.Replace(r.Value)})
		}
	}
	for chunk := range slices.Chunk(records, 20_000) {
		l.kafka.AppendSingly(t, j.topic, chunk...)
	}
	j.records = len(records)
	return j
}

// read starts from a new client, and must find the last run that was seeded.
func (j *journaled) read() run {
	return timed(func() {
		client, err := kafka.New(kafka.Config{Seeds: j.lab.kafka.Addresses()})
		require.NoError(j.t, err)
		defer client.Close()
		trail, err := journal.New(client, j.topic, "").Trail(j.t.Context(), journal.Filter{
			Groups: regexp.MustCompile("-999$"), Trigger: new(fmt.Sprint("earlier-", j.records/2)),
		})
		require.NoError(j.t, err)
		require.Len(j.t, trail.Rows, 1)
		require.True(j.t, trail.Rows[0].Complete())
	})
}

func withAJournal(t *testing.T, lab *lab, table *table) {
	spread, crowded, large := lab.newJournaled(t, 10_000, 1000), lab.newJournaled(t, 10_000, 1), lab.newJournaled(t, 100_000, 1000)
	empty := lab.newJournaled(t, 1, 1)
	runs := interleave(t, *rounds, empty.apply, spread.apply, crowded.apply, spread.read, large.read, large.meteredApply)
	table.within("Apply of a reset of 10 partitions, after 10,000 runs of 1,000 groups in the journal", runs[1].times(), "a new journal", runs[0].times(), 2)
	table.within("The same, if all 10,000 were of this group", runs[2].times(), "a new journal", runs[0].times(), 2)
	table.within("Read of a journal of 100,000 runs, without Terraform", runs[4].times(), "10,000", runs[3].times(), 12)
	table.fitsMemory("The provider's peak memory in an apply with that journal", runs[5])
}
