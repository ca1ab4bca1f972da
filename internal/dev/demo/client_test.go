package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

func TestTheSandboxCommandProducesAndConsumes(t *testing.T) {
	cluster := kafkatest.New(t, kafkatest.Options{})
	cluster.CreateTopic(t, topic, partitions, 0)
	cluster.SetOffsets(t, group, topic, 0, 0)
	t.Setenv(primaryVariable, cluster.Bootstrap())
	run := func(args ...string) string {
		var out strings.Builder
		require.NoError(t, runClient(t.Context(), args, &out))
		return out.String()
	}

	require.Equal(t, "orders:0 produced 0 to 9 (10 in all)\norders:1 produced 0 to 9 (10 in all)\n", run("produce", "-records", "10"))
	require.Contains(t, run("consume", "-crash-at", "7"), "orders:0 left unfinished 0 to 9 (10 in all)\n")
	require.Contains(t, run("consume", "-reject", "3,7"), "orders:0 accepted 0 to 2, 4 to 6, 8 to 9 (8 in all)\norders:0 rejected 3, 7 (2 in all)\n")
	require.Zero(t, cluster.Offsets(t, group)["orders:0"].Lag)
}

func TestTheSandboxCommandRefusesBadArguments(t *testing.T) {
	t.Setenv(primaryVariable, "127.0.0.1:1")
	for _, args := range [][]string{nil, {"eat"}, {"produce", "100"}, {"consume", "-reject", "3;7"}} {
		require.ErrorIs(t, runClient(t.Context(), args, nil), errUsage, args)
	}
}
