//go:build bench

package bench

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

// read is one way to read all partitions of some groups.
type read struct {
	fleet []string
	// byPattern lists the cluster's groups, as Kafka's tool does, in place of naming them.
	byPattern   bool
	summaryOnly bool
	// singly sends one group a request.
	singly bool
}

func (r read) groupsPerRequest() int {
	if r.singly {
		return 1
	}
	return len(r.fleet)
}

// lag is the total that shows that every partition was read.
func (r read) lag() int64 { return int64(len(r.fleet)) * Partitions * Lag }

func (r read) config() string {
	var config strings.Builder
	fmt.Fprintf(&config, "data \"share_group_offsets\" \"fleet\" {\n  summary_only = %t\n", r.summaryOnly)
	if r.singly {
		config.WriteString("  groups_per_request = 1\n")
	}
	if r.byPattern {
		config.WriteString("  group_pattern = \"^fleet-\"\n")
	} else {
		fmt.Fprintf(&config, "  groups = {\n    %s = {}\n  }\n", strings.Join(r.fleet, " = {}\n    "))
	}
	config.WriteString("}\n\noutput \"lag\" {\n  value = sum([for result in data.share_group_offsets.fleet.results : result.total_lag])\n}\n")
	return config.String()
}

func (r read) planIn(t *testing.T, w *clitest.Workspace) side {
	w.WriteFile("main.tf", r.config())
	return func() run {
		var result clitest.Result
		measured := timed(func() { result = w.Run("plan", "-no-color") })
		require.Contains(t, result.Exits(0).Output, fmt.Sprintf("+ lag = %d\n", r.lag()))
		return measured
	}
}

func (l *lab) plan(t *testing.T, r read) side { return r.planIn(t, l.workspace(t, l.provider)) }

func (l *lab) meteredPlan(t *testing.T, r read) side {
	w := l.workspace(t, l.metered)
	plan := r.planIn(t, w)
	return func() run { return metered(w, plan) }
}

func (l *lab) raw(t *testing.T, r read) side {
	return func() run {
		return timed(func() { require.Equal(t, r.lag(), l.kafka.DescribeRaw(t, r.fleet, r.groupsPerRequest())) })
	}
}

// stubPlan is Terraform's own time. With the raw requests, it makes the floor.
func (l *lab) stubPlan(t *testing.T, r read) side {
	sample := read{fleet: r.fleet[:2], summaryOnly: r.summaryOnly, singly: true}
	require.JSONEq(t, sample.resultsIn(l.workspace(t, l.provider)), sample.resultsIn(l.stub().NewWorkspace(t, "")), "the stub's rows differ from the provider's")
	return r.planIn(t, l.stub().NewWorkspace(t, ""))
}

func (r read) resultsIn(w *clitest.Workspace) string {
	w.WriteFile("main.tf", r.config())
	w.Apply().Quiet()
	return string(clitest.Attributes[map[string]json.RawMessage](w, "share_group_offsets.fleet")["results"])
}

// query starts from a new client, so it includes connecting and discovery.
func (l *lab) query(t *testing.T, r read) side {
	query := shareoffsets.Query{Groups: map[string]shareoffsets.Selection{}, Timeout: 2 * time.Minute, GroupsPerRequest: r.groupsPerRequest()}
	for _, group := range r.fleet {
		query.Groups[group] = shareoffsets.All()
	}
	return func() run {
		return timed(func() {
			client, err := kafka.New(kafka.Config{Seeds: l.kafka.Addresses()})
			require.NoError(t, err)
			defer client.Close()
			results, err := shareoffsets.New(client).Query(t.Context(), query)
			require.NoError(t, err)
			var lag int64
			for _, result := range results {
				lag += result.TotalLag()
			}
			require.Equal(t, r.lag(), lag)
		})
	}
}

// toolRow has the columns group, topic, partition, start offset and lag.
var toolRow = regexp.MustCompile(fmt.Sprintf(`(?m)^fleet-\d+ +%s +\d+ +%d +%d *$`, Topic, StartOffset, Lag))

func (l *lab) toolDescribe(t *testing.T, fleet []string) side {
	return func() run {
		measured, output := l.tool(t, "--describe", "--all-groups")
		require.Equal(t, len(fleet)*Partitions, len(toolRow.FindAllString(output, -1)), "rows in:\n%.2000s", output)
		return measured
	}
}
