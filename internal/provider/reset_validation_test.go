package provider_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
)

var nestedValue = regexp.MustCompile(`^Invalid groups\["g"\]\.\w+`)

func TestValidatePointsAtTheAttributeAtFault(t *testing.T) {
	t.Parallel()
	const (
		resource = `resource "share_group_offset_reset"`
		data     = `data "share_group_offsets"`
		topics   = "topics = { t = { to = \"latest\" } }\n"
	)
	// The line at fault is marked with a comment that has the error's text.
	blocks := []struct{ kind, body string }{
		{resource, `group_id = " " # empty or blank` + "\n" + topics},
		{resource, `topics = { "bad topic" = { to = "latest" } } # "bad topic" is not a topic name`},
		{resource, `topics = { 7 = { to = "first" } } # "first"`},
		{data, `groups = { 7 = { partitions = { 8 = [4, 4] } } } # 4 is named twice`},
		{resource, `topics = { t = { to_datetime = "2026-12-24T14:05:00Z", until = "2026-12-24T15:00:00Z" } } # "until" is not a key`},
		{resource, `topics = { t = { to = "earliest", partitons = [0] } } # nearest one is "partitions"`},
		{resource, `topics = { t = { to = "earliest", max_skip = 0 } } # top level of the reset`},
		{resource, `topics = { t = { to = "earliest", direction = "back_only" } } # beside group_id`},
		{resource, `all_topics = { offsets = { 0 = 1 } } # are for one topic`},
		{resource, `all_topics = { to = "earliest", exclude = "t" } # to leave one out`},
		{resource, `all_topics = { undo = "a" }` + "\n" + `trigger = "a" # a run of its own`},
		{resource, `topics = { t = { partitions = [0] } } # no target is set`},
		{resource, `topics = { t = { to_ofset = 1 } } # nearest one is "to_offset"`},
		{resource, `topics = { t = { delete = false } } # give exactly one of`},
		{resource, `topics = { t = { to = "latest", shift_by = 1 } } # this has to and shift_by`},
		{resource, `topics = { t = { to = "oldest" } } # "oldest"`},
		{resource, `topics = { t = { to_offset = -7 } } # offset -7 is negative`},
		{resource, `topics = { t = { offsets = { 0 = -1 } } } # offset -1 is negative`},
		{resource, `topics = { t = { offsets = { "01" = 1 } } } # "01" is not a partition number`},
		{resource, `topics = { t = { offsets = { 0 = 1 }, partitions = [0] } } # already names its partitions`},
		{resource, `topics = { t = { delete = true, partitions = [0] } } # only for a whole topic`},
		{resource, `topics = { t = { to = "latest", partitions = [3, 3] } } # 3 is named twice`},
		{resource, `topics = { t = { to = "latest", partitions = [-2] } } # -2 is not a partition number`},
		{resource, `topics = { t = { to_datetime = "2026-12-24T14:05:00" } } # has no time zone`},
		{resource, `topics = { t = { by_duration = "P1M" } } # counts months`},
		{resource, `topics = { t = { from_group = "g" } } # names the group being reset`},
		{resource, `all_topics = { to = "latest", to_offset = 1 } # this has to and to_offset`},
		{resource, topics + `out_of_range = "wrap" # "wrap"`},
		{resource, topics + `max_replay = -3 # got: -3`},
		{resource, topics + `wait_for_empty = "soon" # "soon" is not a duration`},
		{resource, topics + `resolve = { "t:0" = "again" } # "again" is not a decision`},
		{resource, topics + `resolve = { "t:x" = "retry" } # "t:x" is not a key`},
		{resource, topics + `timeouts { create = "-1s" } # must not be negative`},
		{data, `groups = { "" = {} } # must not be empty`},
		{data, `groups = { g = { partitions = { "a/b" = [0] } } } # "a/b" is not a topic name`},
		{data, `groups = { g = { partitions = { t = [1, 1] } } } # 1 is named twice`},
		{data, `group_pattern = "(" # missing closing )`},
		{data, "groups = {}\n" + `groups_per_request = 0 # got: 0`},
	}
	var config strings.Builder
	for i, b := range blocks {
		if b.kind == resource && !strings.HasPrefix(b.body, "group_id") {
			b.body = "group_id = \"g\"\n" + b.body
		}
		fmt.Fprintf(&config, "%s \"case%d\" {\n%s\n}\n", b.kind, i, b.body)
	}
	config.WriteString(resource + ` "nothing" { group_id = "g" }` + "\n" + data + ` "neither" {}`)

	w := cli.NewWorkspace(t, "")
	w.WriteFile("main.tf", config.String())
	result := w.Validate().Fails("Nothing to reset").Fails("[groups,group_pattern]")
	// Other CLIs show only the block for a value inside a map's element, so there the summary must name it.
	findsNestedValues := cliIsAtLeast("1.15.0") && !cli.IsOpenTofu()
	for i, b := range blocks {
		_, rest, _ := strings.Cut(b.body, " # ")
		text, _, _ := strings.Cut(rest, "\n")
		found := slices.ContainsFunc(result.Diagnostics, func(d clitest.Diagnostic) bool {
			named := strings.Contains(d.Snippet.Code, fmt.Sprintf(`"case%d"`, i)) && nestedValue.MatchString(d.Summary)
			shown := strings.Contains(d.Snippet.Code, " # "+text)
			return strings.Contains(strings.ToLower(d.Detail), text) && (shown || named && !findsNestedValues)
		})
		assert.True(t, found, "no error on: %s", b.body)
	}
}
