package provider_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

type lagReport struct {
	Complete, Healthy bool
	Groups            []struct {
		GroupID string `json:"group_id"`
		Status  string
		Lag     *int64
		Drift   map[string][]string
		Errors  map[string]struct{ Code, Message string }
		shownActivity
	}
	markdown string
}

// useReport installs the example that calls the report module.
func (s *story) useReport() { s.useModuleExample("drift/report/main.tf") }

func (s *story) useModuleExample(path string) {
	s.t.Helper()
	require.NoError(s.t, os.CopyFS(filepath.Join(s.Dir, "modules"), os.DirFS("../../examples/modules")))
	s.useExample(path)
	s.editExample("../../modules", "./modules")
	s.Run("get").Exits(0)
}

func (s *story) editExample(from, to string) {
	s.t.Helper()
	text, err := os.ReadFile(filepath.Join(s.Dir, "main.tf"))
	require.NoError(s.t, err)
	require.Contains(s.t, string(text), from)
	s.WriteFile("main.tf", strings.ReplaceAll(string(text), from, to))
}

func (s *story) applyReport() (report lagReport) {
	s.t.Helper()
	s.Apply().Exits(0)
	require.NoError(s.t, json.Unmarshal([]byte(clitest.Output[string](s.Workspace, "json")), &report))
	report.markdown = clitest.Output[string](s.Workspace, "markdown")
	return report
}

// startWithLag starts a group on a one-partition topic so that Kafka reports its
// lag, which 4.2.0 does only after an acknowledgement.
func (s *story) startWithLag(group, topic string, at int64) {
	s.t.Helper()
	if s.kafka.SetOffsets(s.t, group, topic, at); s.kafka.Offsets(s.t, group)[topic+":0"].Lag < 0 {
		s.kafka.SetOffsets(s.t, group, topic, at-1)
		s.kafka.Consume(s.t, group, topic, 1)
	}
}

func TestTheReportPutsTheWorstFirstAndHidesNothing(t *testing.T) {
	s := newSimulatedStory(t, kafkatest.Options{})
	s.kafka.CreateTopic(t, s.orders, 1, 200)
	s.kafka.CreateTopic(t, s.payments, 7, 10)
	for name, start := range (offsets{"ok": 151, "warning": 150, "critical": 100, "worse": 0, "denied": 200, "broken": 200, "emptied": 200}) {
		s.kafka.SetOffsets(t, s.group+"-"+name, s.orders, start)
	}
	s.kafka.DeleteOffsets(t, s.group+"-emptied", s.orders)
	s.kafka.SetOffsets(t, s.group+"-partial", s.payments, 10)
	s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.Describe, Group: s.group + "-denied", Effect: kafkatest.Reject(kerr.GroupAuthorizationFailed)})
	s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.Describe, Group: s.group + "-broken", Topic: s.orders, Effect: kafkatest.Reject(kerr.UnknownServerError)})
	s.kafka.CreateTopic(t, "refunds", 1, 0)
	s.kafka.SetOffsets(t, s.group+"-unjudged", "refunds", 0)
	s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.ListOffsets, Topic: "refunds", Effect: kafkatest.RejectLog(kerr.UnknownServerError)})
	s.useReport()
	s.editExample("lag_thresholds", "max_age = null\nlag_thresholds")

	report := s.applyReport()

	require.Equal(t, strings.ReplaceAll(s.named(`**This report is incomplete.** The warnings of the run say what could not be read.

| Status | Group | Lag | Details |
|---|---|--:|---|
| error | 'GROUP-broken' | unknown | 'ORDERS:0' 'UNKNOWN_SERVER_ERROR' |
| error | 'GROUP-denied' | unknown | 'GROUP_AUTHORIZATION_FAILED' |
| error | 'GROUP-unjudged' | 0 | 'refunds:0' 'LOG_NOT_READ' |
| drift | 'GROUP-partial' | 0 | 'PAYMENTS:1' 'no_offset', 'PAYMENTS:2' 'no_offset', 'PAYMENTS:3' 'no_offset', 'PAYMENTS:4' 'no_offset', 'PAYMENTS:5' 'no_offset' and 1 more |
| critical | 'GROUP-worse' | 200 |  |
| critical | 'GROUP-critical' | 100 |  |
| warning | 'GROUP-warning' | 50 |  |
| unknown | 'GROUP-emptied' | unknown |  |
| ok | 'GROUP-ok' | 49 |  |
`), "'", "`"), report.markdown)
	require.False(t, report.Complete)
	require.False(t, report.Healthy)
	require.Equal(t, kafkatest.FaultMessage, report.Groups[1].Errors["*"].Message)
	require.Len(t, report.Groups[3].Drift, 6)
	require.Nil(t, report.Groups[7].Lag)
}

func TestTheReportIsHealthyOnlyIfItHasSeenThatAllIsWell(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopic(t, s.orders, 1, 100)
	s.useReport()
	report := s.applyReport()
	require.False(t, report.Healthy)
	require.Equal(t, "No share group was found.\n", report.markdown)

	s.startWithLag(s.group, s.orders, 90)
	report = s.applyReport()
	require.True(t, report.Healthy)
	require.Equal(t, new(int64(10)), report.Groups[0].Lag)
}

func TestWithOnlyAPatternTheReportFindsWhatItsRightsAllow(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopicWith(t, s.orders, 1, map[string]string{"retention.ms": fmt.Sprint((6*day + 5*time.Minute).Milliseconds())})
	s.kafka.ProduceAt(t, s.orders, 0, ago(6*day, 6*day)...)
	s.startWithLag(s.group, s.orders, 1)
	s.useReport()
	s.editExample("lag_thresholds", "# lag_thresholds")
	require.Equal(t, keys(s, findings{"*": {"no_consumers"}, "ORDERS:0": {"overdue", "expiring"}}), s.applyReport().Groups[0].Drift)

	s.kafka.DenyTopic(t, kadm.OpDescribeConfigs, s.orders)
	s.kafka.DenyGroup(t, kadm.OpDescribeConfigs, s.group)
	report := s.applyReport()
	require.True(t, report.Complete)
	require.Equal(t, keys(s, findings{"*": {"no_consumers"}, "ORDERS:0": {"overdue"}}), report.Groups[0].Drift)

	s.editExample("# lag_thresholds", "retention_margin = \"1h\"\n#")
	require.False(t, s.applyReport().Complete, "a check that was asked for is not left out")
}

func TestGroupIDsStayTextInTheReport(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopic(t, s.orders, 1, 1)
	shownAs := texts{
		"a|b | c":                        "a|b | c",
		"`a` ``b`":                       "`a` ``b`",
		"<img src=x> &amp; </table>":     "<img src=x> &amp; </table>",
		" [a](x) *b* www.example.com @c": " [a](x) *b* www.example.com @c",
		"${a} %{b} %d $1":                "${a} %{b} %d $1",
		"a\n\n# b\r\u202e":               `a\n\n# b` + "\uFFFD\uFFFD",
		`a\|b\`:                          `a\\|b\\`,
	}
	var ids, cells []string
	for suffix, shown := range shownAs {
		s.kafka.SetOffsets(t, s.group+suffix, s.orders, 0)
		ids, cells = append(ids, s.group+suffix), append(cells, s.group+shown)
	}
	s.useReport()

	report := s.applyReport()

	var page bytes.Buffer
	require.NoError(t, goldmark.New(goldmark.WithExtensions(extension.GFM)).Convert([]byte(report.markdown), &page))
	var rendered, inJSON []string
	for _, row := range regexp.MustCompile(`<tr>\n<td>\w+</td>\n<td><code>([^<]*)</code></td>\n<td[^>]*>\w+</td>\n<td[^>]*>[\w ]+</td>\n<td></td>\n</tr>`).FindAllStringSubmatch(page.String(), -1) {
		rendered = append(rendered, html.UnescapeString(row[1]))
	}
	for _, group := range report.Groups {
		inJSON = append(inJSON, group.GroupID)
	}
	require.ElementsMatch(t, cells, rendered, page.String())
	require.ElementsMatch(t, ids, inJSON)
}

func TestTheReportShowsTimeAndHasItAllForPrometheus(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopic(t, s.orders, 1, 0)
	s.kafka.ProduceAt(t, s.orders, 0, ago(7*day, 6*day+time.Hour)...)
	s.startWithLag(s.group+"-\"a\\\n", s.orders, 1)
	s.startWithLag(s.group, s.orders, 2)
	s.useModuleExample("drift/time-report/main.tf")
	s.Apply().Quiet()

	require.Equal(t, strings.ReplaceAll(s.named(`| Status | Group | Lag | Behind | In/s | Done/s | Catches up | Details |
|---|---|--:|--:|--:|--:|--:|---|
| drift | 'GROUP-"a\\\n' | 1 | 6 d | unknown | unknown | unknown | 'no_consumers', 'ORDERS:0' 'overdue' |
| ok | 'GROUP' | 0 | 0 s | unknown | unknown | unknown |  |
`), "'", "`"), clitest.Output[string](s.Workspace, "markdown"))
	metrics := regexp.MustCompile(`(?m)^# HELP .*\n| 522\d{3}$`).ReplaceAllString(clitest.Output[string](s.Workspace, "prometheus"), "")
	require.Equal(t, s.named(`# TYPE share_group_dead_letters gauge
share_group_dead_letters{group="GROUP"} 0
share_group_dead_letters{group="GROUP-\"a\\\n"} 0
# TYPE share_group_finding gauge
share_group_finding{group="GROUP-\"a\\\n",key="*",finding="no_consumers"} 1
share_group_finding{group="GROUP-\"a\\\n",key="ORDERS:0",finding="overdue"} 1
# TYPE share_group_lag gauge
share_group_lag{group="GROUP"} 0
share_group_lag{group="GROUP-\"a\\\n"} 1
# TYPE share_group_lag_seconds gauge
share_group_lag_seconds{group="GROUP"} 0
share_group_lag_seconds{group="GROUP-\"a\\\n"}
# TYPE share_group_status gauge
share_group_status{group="GROUP-\"a\\\n",status="drift"} 1
share_group_status{group="GROUP",status="ok"} 1
# TYPE share_report_complete gauge
share_report_complete 1
`), metrics)
}
