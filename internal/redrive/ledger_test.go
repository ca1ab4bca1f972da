package redrive

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/journal"
	"terraform.local/kafka/terraform-provider-share/internal/names"
)

// The events are written out as format 1 stores them. Each line is an ID, a trigger and an event.

func selects(trigger string, from From, offsets string) string {
	return fmt.Sprintf(`%s %[1]s {"selection":{"group":"g","arguments":"a","from":%q,"cluster_id":"c","topic_ids":{"orders":"t"},"offsets":{"orders:0":%q}}}`, trigger, from, offsets)
}

func intends(id, trigger, offsets string) string {
	return fmt.Sprintf(`%s %s {"intent":{"selection":%[2]q,"partition":"orders:0","offsets":%q,"to":{"partition":"orders:0","topic_id":"t","end":100},"producer":{"id":1,"epoch":0}}}`, id, trigger, offsets)
}

func learns(chunk string, copied int, ends string) string {
	return fmt.Sprintf(`_ A {"outcome":{"chunk":%q,"copied":%d,"ends":%q}}`, chunk, copied, ends)
}

func answers(decision, rest string) string {
	return fmt.Sprintf(`_ A {"answer":{"partition":"orders:0","decision":%q,%s}}`, decision, rest)
}

func describeProgress(p Progress) string {
	var parts []string
	for i, spans := range []fmt.Stringer{p.Copied, p.ByOthers, p.GivenUp, p.InDoubt, p.Failed, p.Untried} {
		if spans.String() != "" {
			parts = append(parts, []string{"copied", "by others", "given up", "in doubt", "failed", "untried"}[i]+" "+spans.String())
		}
	}
	return strings.Join(parts, "; ")
}

func TestWhatTheJournalAddsUpTo(t *testing.T) {
	const (
		joins = `join A {"join":{"chunk":"1"}}`
		fails = `_ A {"failure":{"partition":"orders:0","offsets":"0"}}`
		// putBack is a run that a state has copied into a new journal.
		putBack = `A A {"selection":{"group":"g","arguments":"a","from":"dead_letters","cluster_id":"c","topic_ids":{"orders":"t"},"offsets":{"orders:0":"0-9"},` +
			`"copied":{"orders:0":"0-2"},"given_up":{"orders:0":"9"},"unfinished":true,"doubts":[{"id":"1","copied":1,"intent":{"partition":"orders:0","offsets":"2-4"}}]}}`
	)
	first, other := intends("1", "A", "0-4"), selects("B", FromLetters, "3-6")
	for name, c := range map[string]struct {
		events    []string
		run, want string
	}{
		"an intent is a doubt":              {[]string{first}, "A", "in doubt 0 to 4; untried 5 to 9"},
		"a read-back does not end it":       {[]string{first, learns("1", 2, "")}, "A", "copied 0 to 1; in doubt 2 to 4; untried 5 to 9"},
		"its owner frees the rest":          {[]string{first, learns("1", 2, "1")}, "A", "copied 0 to 1; untried 2 to 9"},
		"not while another may send":        {[]string{first, joins, learns("1", 2, "1")}, "A", "copied 0 to 1; in doubt 2 to 4; untried 5 to 9"},
		"nor can that other free it":        {[]string{first, joins, learns("1", 2, "join")}, "A", "copied 0 to 1; in doubt 2 to 4; untried 5 to 9"},
		"a late outcome takes nothing back": {[]string{first, learns("1", 5, ""), learns("1", 0, "1")}, "A", "copied 0 to 4; untried 5 to 9"},
		"a second claim is void":            {[]string{first, intends("2", "A", "4-9"), learns("2", 6, "2")}, "A", "in doubt 0 to 4; untried 5 to 9"},
		"a retry frees a doubt":             {[]string{first, answers("retry", `"chunks":["1"]`)}, "A", "untried 0 to 9"},
		"an accept gives it up":             {[]string{first, answers("accept", `"chunks":["1"]`)}, "A", "given up 0 to 4; untried 5 to 9"},
		"a record fails alone":              {[]string{fails}, "A", "failed 0; untried 1 to 9"},
		"and is copied later":               {[]string{fails, first, learns("1", 5, "1")}, "A", "copied 0 to 4; untried 5 to 9"},
		"what is given up is not claimed":   {[]string{fails, answers("accept", `"given_up":"0"`), first}, "A", "given up 0; untried 1 to 9"},
		"the first selection stands":        {[]string{selects("A", FromLetters, "0-99")}, "A", "untried 0 to 9"},

		"a state brings its doubts": {[]string{putBack}, "A", "copied 0 to 2; given up 9; in doubt 3 to 4; untried 5 to 8"},
		"also for a later run":      {[]string{putBack, other}, "B", "in doubt 3 to 4; untried 5 to 6"},

		"another trigger waits for a doubt":   {[]string{first, other, intends("2", "B", "3-6")}, "B", "in doubt 3 to 4; untried 5 to 6"},
		"and leaves what is copied":           {[]string{first, other, learns("1", 5, "1")}, "B", "by others 3 to 4; untried 5 to 6"},
		"or may be":                           {[]string{first, other, answers("accept", `"chunks":["1"]`)}, "B", "by others 3 to 4; untried 5 to 6"},
		"a replay of the log asks for it too": {[]string{first, learns("1", 5, "1"), selects("B", FromLog, "3-6")}, "B", "untried 3 to 6"},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLedger()
			for _, line := range append([]string{selects("A", FromLetters, "0-9")}, c.events...) {
				fields := strings.SplitN(line, " ", 3)
				require.NoError(t, l.take(journal.RedriveRecord{ID: fields[0], Trigger: fields[1], Event: []byte(fields[2])}))
			}
			require.Equal(t, c.want, describeProgress(l.progressOf(l.runs[c.run], names.Partition("orders", 0))))
		})
	}
}

func TestARunWhoseSelectionHasExpiredIsForgottenAndCopiesNothingTwice(t *testing.T) {
	ledgerOf := func(lines ...string) *ledger {
		l := newLedger()
		for _, line := range lines {
			fields := strings.SplitN(line, " ", 3)
			require.NoError(t, l.take(journal.RedriveRecord{ID: fields[0], Trigger: fields[1], Event: []byte(fields[2]), MayLackEarlier: true}))
		}
		return l
	}
	rest := []string{selects("B", FromLetters, "3-6"), intends("1", "A", "0-4"), learns("1", 5, "1")}
	whole := ledgerOf(append([]string{selects("A", FromLetters, "0-4")}, rest...)...)
	for _, trigger := range []string{"A", "B"} {
		run := whole.runs[trigger]
		job := Job{Plan: &Plan{Selection: run.Selection}, Trigger: trigger, Prior: State{}.next(run, whole.standingOf(run), "journal")}
		_, preview := assess(job, whole)
		require.Empty(t, preview.Refusals, trigger)
		_, preview = assess(job, ledgerOf(rest...))
		require.Equal(t, []Problem{{Kind: Forgotten}}, preview.Refusals, trigger)
	}
}
