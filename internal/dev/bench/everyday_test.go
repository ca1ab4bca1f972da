//go:build bench

package bench

import (
	"crypto/rand"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// planShowing plans a configuration, whose one output must come to a number.
func (l *lab) planShowing(t *testing.T, providerArguments, blocks, output string, want int) side {
	w := l.metered.NewWorkspace(t, l.providerBlock(providerArguments)).Configure("%s\noutput \"figure\" { value = %s }", blocks, output)
	return func() run {
		var result clitest.Result
		measured := metered(w, func() run { return timed(func() { result = w.Run("plan", "-no-color") }) })
		require.Contains(t, result.Exits(0).Output, fmt.Sprintf("+ figure = %d\n", want))
		return measured
	}
}

// listing is fair while the broker has next to no other groups, as the tool describes them all.
func listing(t *testing.T, lab *lab, table *table, groups int) {
	lab.fleet(t, groups)
	ours := lab.planShowing(t, "", `data "share_groups" "all" { group_pattern = "^fleet-" }`,
		`length([for group in data.share_groups.all.groups : group if group.state == "Empty"])`, groups)
	tool := func() run {
		measured, output := lab.tool(t, "--describe", "--all-groups", "--state")
		require.Len(t, toolState.FindAllString(output, -1), groups)
		return measured
	}
	runs := interleave(t, *rounds, ours, tool)
	table.faster("`share_groups` of "+count(groups, "group"), runs[0], runs[1], 1.5)
}

var toolState = regexp.MustCompile(`(?m)^fleet-\d+ .* Empty `)

// groupResources sets the provider's share of the work against Terraform's, which writes its whole state after each resource.
func groupResources(t *testing.T, lab *lab, table *table) {
	const setting, value = "share.record.lock.duration.ms", "45000"
	var plans []series
	for _, groups := range []int{100, 1000} {
		w := lab.workspace(t, lab.metered).Configure(`resource "share_group" "each" {
		  count    = %d
		  group_id = "managed-%[1]d-${count.index}"
		  config   = { %q = %s }
		}`, groups, setting, value)
		applied := series{metered(w, func() run { return applyAnew(t, w) })}
		// A plan that is empty has read each setting back from the broker.
		plans = append(plans, series{metered(w, func() run { return noOpPlan(w) })})
		table.within(fmt.Sprintf("The provider's CPU in an apply of %s, which took %s", count(groups, "`share_group` resource"), applied.times()),
			applied.providerCPU(), "Terraform's", applied.terraformCPU(), 1)
	}
	table.within("No-op plan of those 1,000", plans[1].times(), "100", plans[0].times(), 12)
}

// offsetFiles parses a file for each size, and resets a group from it.
func offsetFiles(t *testing.T, lab *lab, table *table) {
	for _, partitions := range []int{1000, 10_000} {
		r := lab.newReset(t, partitions)
		var file strings.Builder
		for _, topic := range r.topics {
			for partition := range widestTopic {
				fmt.Fprintf(&file, "%s,%d,0\n", topic, partition)
			}
		}
		text := fmt.Sprintf("locals { text = %q }", file.String())
		parse := fmt.Sprintf("provider::share::parse_offsets_csv(local.text, %q)", r.group)
		fromFile := func() run {
			r.plain.Configure("%s\nresource \"share_group_offset_reset\" \"file\" {\ngroup_id = %q\ntopics = %s\ntrigger = %q\n}", text, r.group, parse, rand.Text())
			return r.rewinds(func() run { return applyAnew(t, r.plain) })
		}
		const oneDataSource = `data "share_groups" "none" { group_pattern = "^$" }` // It has both sides start the provider.
		plans := interleave(t, *rounds,
			lab.planShowing(t, "", text+"\n"+oneDataSource, fmt.Sprintf("sum([for topic in %s : length(topic.offsets)])", parse), partitions),
			lab.planShowing(t, "", text+"\n"+oneDataSource, `length(csvdecode("topic,partition,offset\n${local.text}"))`, partitions))
		applies := interleave(t, min(*rounds, 10_000/partitions), fromFile, r.apply)
		table.within("Plan with `parse_offsets_csv` of "+count(partitions, "row"), plans[0].times(), "`csvdecode`", plans[1].times(), 2)
		table.within("Apply of a reset from that file", applies[0].times(), "`earliest`", applies[1].times(), 2)
	}
}

// randomID matches the IDs of the journal's records, and the benchmark's triggers.
var randomID = regexp.MustCompile(`"[A-Z2-7]{4}([A-Z2-7]{22})"`)

// journalOfFleets has a real fleet of 100 groups, and copies of its records for other groups and triggers.
func (l *lab) journalOfFleets(t *testing.T, fleets int) (providerArguments string) {
	topic := fmt.Sprint("journal-of-", fleets)
	providerArguments = fmt.Sprintf("journal_topic = %q", topic)
	f := fleetReset{l.newManyResets(t, 100)}
	f.resetIn(l.provider.NewWorkspace(t, l.providerBlock(providerArguments)))()

	model := l.kafka.Records(t, topic)
	for n := 1; n < fleets; n++ {
		rename := func(text string) string {
			text = strings.ReplaceAll(text, "many-", fmt.Sprintf("copy%d-", n))
			return randomID.ReplaceAllString(text, fmt.Sprintf(`"%04d$1"`, n))
		}
		records := make([]kafkatest.Record, len(model))
		for i, r := range model {
			records[i] = kafkatest.Record{Key: rename(r.Key), Value: rename(r.Value)}
		}
		l.kafka.AppendSingly(t, topic, records...)
	}
	return providerArguments
}

// afterFleets must come before any larger fleet, which its pattern would match.
func afterFleets(t *testing.T, lab *lab, table *table) {
	ten, hundred := lab.journalOfFleets(t, 10), lab.journalOfFleets(t, 100)
	audit := func(journal string, runs int) side {
		return lab.planShowing(t, journal, `data "share_group_resets" "all" { group_pattern = "^(many|copy\\d+)-" }`,
			"length([for run in data.share_group_resets.all.runs : run if run.complete])", runs)
	}
	fresh, late := lab.newReset(t, 10).useProvider(ownJournal()), lab.newReset(t, 10).useProvider(hundred)
	fresh.apply() // It creates the journal.
	runs := interleave(t, *rounds, audit(ten, 1000), audit(hundred, 10_000), fresh.apply, late.apply)
	table.scales("`share_group_resets` of 10,000 runs", runs[1], runs[0])
	table.within("Apply of a reset of 10 partitions, after 100 fleets of 100 groups in the journal", runs[3].times(), "a new journal", runs[2].times(), 2)
}
