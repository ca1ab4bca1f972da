package connection_test

import (
	"context"
	"errors"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"terraform.local/kafka/terraform-provider-share/internal/connection"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest/standin"
)

// canary is every test's secret. No message may hold it.
const canary = "canary-7f3a91"

var (
	ca     = standin.NewAuthority("Test CA")
	broker = ca.Issue("broker", standin.NewKey(), "127.0.0.1", "kafka.internal")
	alice  = ca.Issue("alice", standin.NewKey())

	otherCA = standin.NewAuthority("Other CA")
)

// TestMain makes a local server the HTTP proxy for all but loopback, so that a
// library which overlooks a test's endpoint fails the run and reaches nobody.
func TestMain(m *testing.M) {
	var strayed atomic.Bool
	fence := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		strayed.Store(true)
		log.Printf("a test tried to reach %s", r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	for name, value := range (env{"HTTP_PROXY": fence.URL, "HTTPS_PROXY": fence.URL, "NO_PROXY": "localhost", "AWS_EC2_METADATA_DISABLED": "true"}) {
		os.Setenv(name, value)
	}
	if code := m.Run(); code != 0 || strayed.Load() {
		os.Exit(1)
	}
}

type (
	arguments = connection.Arguments
	env       map[string]string
)

func (e env) get(name string) string { return e[name] }

func newCluster(t *testing.T, options ...kfake.Opt) *kfake.Cluster {
	t.Helper()
	cluster, err := kfake.NewCluster(append(options, kfake.NumBrokers(1))...)
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	return cluster
}

func listen(t *testing.T, options ...kfake.Opt) []string {
	t.Helper()
	return newCluster(t, options...).ListenAddrs()
}

func writeFile[T string | []byte](t *testing.T, content T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return filepath.ToSlash(path)
}

func properties(t *testing.T, lines ...string) string {
	t.Helper()
	return writeFile(t, strings.Join(lines, "\n")+"\n")
}

func resolve(t *testing.T, args arguments, variables env) *connection.Connection {
	t.Helper()
	c, err := connection.Resolve(t.Context(), args, variables.get)
	require.NoError(t, err)
	return c
}

// ping makes one request with a client of its own, as each mutation does.
func ping(ctx context.Context, c *connection.Connection) error {
	client, err := kgo.NewClient(append(c.Options(), kgo.SeedBrokers(c.Seeds[0]), kgo.RequestRetries(0))...)
	if err != nil {
		return err
	}
	defer client.Close()
	return client.Ping(ctx)
}

func connects(t *testing.T, c *connection.Connection) {
	t.Helper()
	if err := ping(t.Context(), c); err != nil {
		t.Fatalf("no connection: %s\n%v", c.Explain(c.Seeds[0], false, err), err)
	}
}

func failsWith(t *testing.T, c *connection.Connection, phrases ...string) {
	t.Helper()
	err := ping(t.Context(), c)
	require.Error(t, err)
	says(t, c.Explain(c.Seeds[0], false, err), phrases...)
}

// refused checks that Resolve fails, and which argument it blames.
func refused(t *testing.T, args arguments, variables env, argument string, phrases ...string) {
	t.Helper()
	if args.BootstrapServers == nil {
		args.BootstrapServers = []string{"127.0.0.1:9092"}
	}
	_, err := connection.Resolve(t.Context(), args, variables.get)
	problem, ok := errors.AsType[*connection.Problem](err)
	require.True(t, ok, "Resolve gave %v, want a problem", err)
	require.Equal(t, argument, problem.Argument, "the argument blamed for: %s", problem)
	says(t, problem.Error(), phrases...)
}

func warns(t *testing.T, c *connection.Connection, phrases ...string) {
	t.Helper()
	require.Len(t, c.Warnings, 1)
	says(t, c.Warnings[0].Error(), phrases...)
}

func says(t *testing.T, message string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		require.Contains(t, message, phrase)
	}
	require.NotContains(t, message, canary)
}
