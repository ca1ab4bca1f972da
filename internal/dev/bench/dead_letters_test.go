//go:build bench

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// deadLetters times the report module, with only a pattern, on two fleets that differ in having dead-letter topics.
// Half of the groups share one topic, and the others have one for every five. One group in ten has recent letters.
func deadLetters(t *testing.T, lab *lab, table *table) {
	const groups, lettersEach = 1000, 20
	lab.kafka.EnableDeadLetters(t)
	var without, with []string
	topics := map[string]string{}
	var letters []*kgo.Record
	for i := range groups {
		group := fmt.Sprintf("with-%04d", i)
		without, with = append(without, fmt.Sprintf("without-%04d", i)), append(with, group)
		topics[group] = "dlq.shared"
		if i >= groups/2 {
			topics[group] = fmt.Sprintf("dlq.team-%d", i/5)
		}
		if i%10 != 0 {
			continue
		}
		for offset := range int64(lettersEach) {
			letters = append(letters, kafkatest.LetterAbout(topics[group], group, Topic, 0, offset))
		}
	}
	for _, fleet := range [][]string{without, with} {
		lab.seed(t, fleet)
		lab.kafka.DescribeRaw(t, fleet, 1)
	}
	lab.kafka.SeedDeadLetterTopics(t, topics)
	lab.kafka.ProduceRecords(t, letters...)

	runs := interleave(t, *rounds, lab.report(t, "^with-", groups, len(letters)), lab.report(t, "^without-", groups, 0))
	table.within("The report on 1,000 groups with 101 dead-letter topics", runs[0].times(), "without", runs[1].times(), 1.5)
}

// report checks that every group's letters were counted, and their sum.
func (l *lab) report(t *testing.T, pattern string, groups, letters int) side {
	w := l.workspace(t, l.provider)
	require.NoError(t, os.CopyFS(filepath.Join(w.Dir, "modules"), os.DirFS("../../../examples/modules")))
	w.Configure(`module "report" {
	  source        = "./modules/lag-report"
	  group_pattern = %q
	}
	locals { counts = jsondecode(module.report.json).groups[*].dead_letters }
	output "groups"  { value = length(local.counts) }
	output "letters" { value = sum(local.counts) }`, pattern)
	w.Run("get").Exits(0)

	return func() run {
		var result clitest.Result
		measured := timed(func() { result = w.Run("plan", "-no-color") })
		require.Regexp(t, fmt.Sprintf(`\+ groups += %d\n +\+ letters += %d\n`, groups, letters), result.Exits(0).Output)
		require.NotContains(t, result.Output, "was not read")
		return measured
	}
}
