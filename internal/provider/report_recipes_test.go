package provider_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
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
