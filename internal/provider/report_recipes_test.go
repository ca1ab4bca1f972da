package provider_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// These tests run the recipes of the drift guide, and check the exit codes that it gives.

func TestARefreshOnlyPlanExits2WhenFindingsChange(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	s.useExample("drift/refresh-only/main.tf")
	s.Apply().Exits(0)
	s.kafka.Consume(t, s.group, s.orders, 10)
	s.Plan("-refresh-only").Quiet()

	s.kafka.SetOffsets(t, s.group, s.orders, 5)
	s.Plan("-refresh-only").Exits(2).Warns(s.orders+":0", "rewound")

	s.Apply("-refresh-only").Exits(0)
	s.Plan("-refresh-only").Exits(0).Warns(s.orders+":0", "rewound")
	s.expectWrites(counts{"ORDERS:0": 1})
}

func TestAResetsPostconditionFailsUntilItsDriftIsPutRight(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	s.useExample("drift/reset-postcondition/main.tf")
	s.Apply().Exits(0)

	s.kafka.SetOffsets(t, s.group, s.orders, 5)
	s.Run("plan", "-json").Fails("The group has drifted", "rewound")

	s.kafka.Consume(t, s.group, s.orders, 95)
	s.editExample("INC-4312", "INC-4313")
	s.Apply().Exits(0)
	s.Run("plan", "-json").Quiet()
	s.expectStarts(offsets{"ORDERS:0": 40})
}

func TestAFleetsPostconditionsFailOnDriftAndLag(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopic(t, s.orders, 1, 100)
	s.useExample("drift/fleet-postcondition/main.tf")
	s.Run("plan", "-json").Fails("No share group matches")

	s.startWithLag(s.group, s.orders, 90)
	s.Run("plan", "-json").Quiet()

	s.kafka.Produce(t, s.orders, 0, 100)
	s.kafka.SetOffsets(t, s.group+"-ahead", s.orders, 900)
	s.kafka.SetOffsets(t, s.group+"-emptied", s.orders, 0)
	s.kafka.DeleteOffsets(t, s.group+"-emptied", s.orders)
	s.Run("plan", "-json").Fails("Drift:", s.group+"-ahead", "past_log_end").Fails("Lag:", s.named(`"GROUP":110`), s.named(`"GROUP-emptied":null`))
}

func TestACheckBlockWarnsOfDriftAndExits0(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	s.useExample("drift/check/main.tf")
	s.Run("plan", "-json").Quiet()

	s.kafka.SetOffsets(t, s.group, s.orders, 900)
	s.Run("plan", "-json").Exits(0).Warns("These groups have drifted", s.group)
}

func TestTheDriftScriptSeesOnlyChangedFindingsBesideDataSources(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	s.useExample("drift/refresh-only/check.sh")
	s.pinned(`topics = { ORDERS = { to_offset = 40 } }`, "").Apply().Exits(0)
	s.kafka.Consume(t, s.group, s.orders, 10)
	s.Shell(s.ReadFile("check.sh")).Exits(0)

	s.kafka.SetOffsets(t, s.group, s.orders, 5)
	s.Shell(s.ReadFile("check.sh")).Exits(1)

	s.Apply("-refresh-only").Exits(0)
	s.Shell(s.ReadFile("check.sh")).Exits(0)
}

func TestThePushgatewayRecipeReplacesEverySample(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopic(t, s.orders, 1, 100)
	s.startWithLag(s.group, s.orders, 90)
	s.useModuleExample("drift/report/main.tf")
	s.Apply().Exits(0)

	received := make(chan string, 1)
	gateway := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		received <- fmt.Sprintf("%s %s\n%s", r.Method, r.URL.Path, body)
	}))
	defer gateway.Close()
	s.useExample("drift/report/push.sh")
	s.Env = append(s.Env, "PUSHGATEWAY="+gateway.URL, "no_proxy=*")
	s.Shell(s.ReadFile("push.sh")).Exits(0)
	require.Equal(t, "PUT /metrics/job/share\n"+clitest.Output[string](s.Workspace, "prometheus"), <-received)
}

func TestABacklogWithoutAnAgeIsNotOK(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopic(t, s.orders, 1, 0)
	s.kafka.ProduceAt(t, s.orders, 0, time.Now(), time.UnixMilli(0), time.UnixMilli(0))
	s.startWithLag(s.group, s.orders, 1)
	s.useModuleExample("drift/report/main.tf")
	s.Apply().Exits(0).Warns("no timestamp")
	require.Contains(t, clitest.Output[string](s.Workspace, "markdown"), s.named("| unknown | `GROUP` | 2 | unknown |"))
	require.Contains(t, clitest.Output[string](s.Workspace, "json"), `"healthy":false`)
}

func TestEachRecipeThatFailsOnDriftFailsWhenItCannotLook(t *testing.T) {
	t.Parallel()
	plan := func(s *story) clitest.Result { return s.Run("plan", "-json") }
	script := func(path string) func(*story) clitest.Result {
		return func(s *story) clitest.Result {
			s.useExample(path)
			return s.Shell(s.ReadFile(filepath.Base(path)))
		}
	}
	for example, run := range map[string]func(*story) clitest.Result{
		"refresh-only":        script("drift/refresh-only/check.sh"),
		"reset-postcondition": plan,
		"fleet-postcondition": plan,
		"report":              script("drift/report/gate.sh"),
	} {
		t.Run(example, func(t *testing.T) {
			s := newStory(t)
			s.kafka.CreateTopic(t, s.orders, 1, 100)
			s.startWithLag(s.group, s.orders, 90)
			s.Env = append(s.Env, "GITHUB_STEP_SUMMARY="+filepath.Join(s.Dir, "summary.md"))
			if path := "drift/" + example + "/main.tf"; example == "report" {
				s.useModuleExample(path)
			} else {
				s.useExample(path)
			}
			s.Apply().Exits(0)
			run(s).Exits(0)

			grant := s.kafka.DenyGroup(t, kadm.OpDescribe, s.group)
			run(s).Exits(1)
			grant()

			reachable, gone := s.ReadFile("provider.tf"), kafkatest.New(t, kafkatest.Options{})
			s.WriteFile("provider.tf", clitest.ProviderBlock(gone))
			gone.Kill(t, 0)
			run(s).Exits(1)
			if example == "refresh-only" {
				s.Apply("-refresh-only").Exits(0)
				run(s).Exits(1) // To have saved not_checked is not to have looked.
				s.WriteFile("provider.tf", reachable)
				s.Apply("-refresh-only").Exits(0)
				run(s).Exits(0)
			}
		})
	}
}
