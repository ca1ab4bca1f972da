package provider_test

import (
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/youmark/pkcs8"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest/standin"
)

// canary is every secret in these tests. It must turn up in no output.
const canary = "canary-51c8e2"

var (
	testCA         = standin.NewAuthority("Test CA")
	brokerIdentity = testCA.Issue("broker", standin.NewKey(), "127.0.0.1", privateHost)
	clientIdentity = testCA.Issue("alice", standin.NewKey())
)

// privateHost is known only to the tests' proxies, and is never looked up.
const privateHost = "kafka.internal"

const readEverything = `data "share_group_offsets" "test" {
  groups        = { "GROUP" = {} }
  fail_on_error = true
}
`

func encryptedClientKey(t *testing.T) string {
	t.Helper()
	der, err := pkcs8.MarshalPrivateKey(clientIdentity.Key, []byte(canary), nil)
	require.NoError(t, err)
	return standin.PEM("ENCRYPTED PRIVATE KEY", der)
}

// providerWith is a provider block for one address, with an argument on each further line.
func providerWith(address string, lines ...string) string {
	return fmt.Sprintf("provider \"share\" {\n  bootstrap_servers = [%q]\n  %s\n}\n", address, strings.Join(lines, "\n  "))
}

func set(name, value string) string { return fmt.Sprintf("%s = %q", name, value) }

// traced turns on every log, and returns a check that no secret is in the logs,
// the state or the given results.
func traced(t *testing.T, w *clitest.Workspace) func(secrets []string, results ...clitest.Result) {
	logPath := filepath.Join(t.TempDir(), "trace.log")
	w.Env = append(w.Env, "TF_LOG=TRACE", "TF_LOG_PATH="+logPath)
	return func(secrets []string, results ...clitest.Result) {
		t.Helper()
		log, err := os.ReadFile(logPath)
		require.NoError(t, err)
		require.True(t, strings.Contains(string(log), "kgo: opening connection"), "the log lacks the Kafka client's debug lines")
		written := string(log) + w.StateText()
		for _, result := range results {
			written += result.Output
		}
		for line := range strings.Lines(written) {
			for _, secret := range append(secrets, canary) {
				require.NotContains(t, line, secret)
			}
		}
	}
}

// keyMaterial is what would show if the client's key were printed.
func keyMaterial(t *testing.T, encrypted string) []string {
	t.Helper()
	der, err := x509.MarshalPKCS8PrivateKey(clientIdentity.Key)
	require.NoError(t, err)
	return []string{strings.Split(standin.PEM("KEY", der), "\n")[2], strings.Split(encrypted, "\n")[3]}
}

// newBearerCluster speaks TLS and OAUTHBEARER.
func newBearerCluster(t *testing.T, check func(standin.Bearer) error) (address string) {
	t.Helper()
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.TLS(brokerIdentity.ServerTLS()))
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	standin.CheckBearers(cluster, check)
	return cluster.ListenAddrs()[0]
}

func TestAMongeyBlockSignsInToMSKAndAssumesItsRoleOnce(t *testing.T) {
	t.Parallel()
	const role = "arn:aws:iam::111122223333:role/terraform"
	aws := standin.NewAWS(t, "eu-west-1")
	w := cli.NewWorkspace(t, providerWith(newBearerCluster(t, aws.CheckLogin),
		`tls_enabled = true`, `ca_cert_file = "ca.pem"`, `kafka_version = "3.8.0"`, `timeout = 60`,
		`sasl_mechanism = "aws-iam"`, `sasl_aws_region = "eu-west-1"`, `sasl_aws_creds_debug = true`, set("sasl_aws_role_arn", role)))
	w.WriteFile("ca.pem", testCA.CertPEM())
	w.WriteFile("token", canary)
	w.WriteFile("main.tf", readEverything)
	w.Env = []string{"AWS_ROLE_ARN=" + role, "AWS_WEB_IDENTITY_TOKEN_FILE=token"}
	for name, value := range aws.Environment() {
		w.Env = append(w.Env, name+"="+value)
	}
	leaksNothing := traced(t, w)

	plan := w.Plan().Quiet()

	require.Contains(t, aws.Signers(), standin.RoleKey)
	require.Equal(t, []standin.STSCall{{Action: "AssumeRoleWithWebIdentity", Role: role}}, aws.Calls())
	leaksNothing([]string{standin.SecretOf(standin.RoleKey), standin.TokenOf(standin.RoleKey)}, plan)
}

func TestASlowCredentialProcessIsWaitedForAndMSKsLimitIsRetried(t *testing.T) {
	t.Parallel()
	aws := standin.NewAWS(t, "eu-west-1")
	var logins atomic.Int32
	address := newBearerCluster(t, func(bearer standin.Bearer) error {
		if logins.Add(1) <= 7 {
			return errors.New("[7c2f]: Too many connects")
		}
		return aws.CheckLogin(bearer)
	})
	w := cli.NewWorkspace(t, providerWith(address, set("ca_cert", testCA.CertPEM()),
		`sasl_mechanism = "aws-iam"`, `sasl_aws_region = "eu-west-1"`, `sasl_aws_profile = "sso"`, `sasl_aws_shared_config_files = ["config"]`))
	w.WriteFile("config", "[profile sso]\ncredential_process = sh keys.sh\n")
	w.WriteFile("keys.sh", fmt.Sprintf(`sleep 10; echo '{"Version":1,"AccessKeyId":"AKIASLOW","SecretAccessKey":%q}'`, standin.SecretOf("AKIASLOW")))
	w.WriteFile("main.tf", readEverything)
	for name, value := range aws.Environment() {
		w.Env = append(w.Env, name+"="+value)
	}

	w.Plan().Quiet()
	require.Contains(t, aws.Signers(), "AKIASLOW")

	w.WriteFile("keys.sh", "echo SecretAccessKey="+canary)
	require.NotContains(t, w.Plan().Fails("No AWS credentials", "sasl_aws_profile").Output, canary)
}

func TestBrokersAreToldTheClientID(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 50)
	s.WriteFile("client.properties", "client.id=from-the-file")
	for i, test := range []struct{ lines, want string }{
		{``, "terraform-provider-share"},
		{`config_file = "client.properties"`, "from-the-file"},
		{`config_file = "client.properties"` + "\n" + `client_id = "incident-bot"`, "incident-bot"},
	} {
		s.WriteFile("provider.tf", providerWith(s.kafka.Bootstrap(), `tls_enabled = false`, test.lines))
		s.reset(fmt.Sprint(`topics = { "ORDERS" = { to_offset = 0 } }`, "\ntrigger = ", i)).Apply().Exits(0)
		require.Equal(t, test.want, s.kafka.Requests(kafkatest.Alter, s.group)[i].Client)
	}
}

func TestATokenThatABrokerQuotesReachesNoLogOrDiagnostic(t *testing.T) {
	t.Parallel()
	server := standin.NewOAuth(map[string]string{"terraform": canary}, time.Hour)
	server.Start()
	t.Cleanup(server.Close)
	address := newBearerCluster(t, func(bearer standin.Bearer) error { return errors.New("bad token " + bearer.Token) })
	w := cli.NewWorkspace(t, providerWith(address, set("ca_cert", testCA.CertPEM()),
		`sasl_mechanism = "oauthbearer"`, set("sasl_token_url", server.URL+"/token"), `sasl_username = "terraform"`, set("sasl_password", canary)))
	w.WriteFile("main.tf", readEverything)
	leaksNothing := traced(t, w)

	plan := w.Plan().Fails("refused the OAUTHBEARER login", "bad token [redacted]")

	leaksNothing([]string{server.Grants()[0].Token}, plan)
}

func TestWhoeverIsSilentIsNamed(t *testing.T) {
	t.Parallel()
	silent := standin.Serve(t, func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) })
	broker := newBearerCluster(t, func(standin.Bearer) error { return nil })
	waiting := map[string]*clitest.Running{}
	for want, block := range map[string]string{
		silent + " took the connection but never answered the TLS handshake": providerWith(silent),
		"The SOCKS5 proxy at " + silent + " did not open a connection":       providerWith(broker, set("proxy_url", "socks5://"+silent)),
		"The token endpoint at " + silent + " gave no token": providerWith(broker, set("ca_cert", testCA.CertPEM()),
			`sasl_mechanism = "oauthbearer"`, set("sasl_token_url", "http://"+silent), `sasl_username = "terraform"`, set("sasl_password", canary)),
	} {
		w := cli.NewWorkspace(t, block)
		w.WriteFile("main.tf", readEverything)
		waiting[want] = w.Start("plan", "-json")
	}
	for want, plan := range waiting {
		plan.Wait().Fails(want)
	}
}

func TestABadSettingIsPointedAtUnlessItsLineHoldsASecret(t *testing.T) {
	t.Parallel()
	w := cli.NewWorkspace(t, providerWith("bob:"+canary+"@127.0.0.1:9092", `sasl_mechanism = "ntlm"`, set("proxy_url", "http://bob:"+canary+"@127.0.0.1")))
	w.WriteFile("main.tf", readEverything)

	result := w.Validate().Fails("bootstrap_servers holds a user name or password").Fails("proxy_url", "SOCKS5").Fails("ntlm")
	require.Contains(t, result.Find("error", "ntlm").Snippet.Code, "sasl_mechanism")
	require.NotContains(t, result.Output, canary)

	w.WriteFile("provider.tf", providerWith("127.0.0.1:9092",
		set("client_cert", clientIdentity.CertPEM()), set("client_key", encryptedClientKey(t)), set("client_key_passphrase", "not-"+canary)))
	require.NotContains(t, w.Plan().Fails("client_key_passphrase", "wrong passphrase").Output, canary)
}

func TestAProviderBlockWithUnknownValuesPlansWithoutDialling(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 50)
	var dials atomic.Int32
	known := standin.Serve(t, func(net.Conn) { dials.Add(1) })
	s.WriteFile("provider.tf", fmt.Sprintf(`
		resource "terraform_data" "cluster" { input = "PLAINTEXT://%s" }
		provider "share" {
		  bootstrap_servers = [%q, terraform_data.cluster.output, null]
		  tls_enabled       = false
		}`, s.kafka.Bootstrap(), known))
	s.reset(`topics = { "ORDERS" = { to_offset = 7 } }`)

	s.Plan().Exits(2)
	require.Zero(t, dials.Load(), "connections during the plan")

	s.Apply().Exits(0)
	s.expectStarts(offsets{"ORDERS:0": 7})
}

func TestTheEnvironmentAloneConfiguresTheProvider(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 50)
	proxy := standin.NewProxy(t, url.UserPassword("bob", canary), "127.0.0.1")
	s.WriteFile("provider.tf", "")
	s.Env = []string{"KAFKA_BOOTSTRAP_SERVERS=" + s.kafka.Bootstrap(), "KAFKA_ENABLE_TLS=false", "ALL_PROXY=" + proxy.URL()}

	s.reset(`topics = { "ORDERS" = { to_offset = 7 } }`).Apply().Exits(0)

	s.expectWrites(counts{"ORDERS:0": 1})
	require.Contains(t, proxy.Targets(), s.kafka.Addresses()[0])
}

func TestEveryConnectionToEveryBrokerGoesThroughTheProxy(t *testing.T) {
	s := newSimulatedStory(t, kafkatest.Options{Brokers: 3})
	s.seed(s.orders, 50, 50, 50)
	proxy := standin.NewProxy(t, nil, "127.0.0.1")
	s.WriteFile("provider.tf", providerWith(s.kafka.Addresses()[0], `tls_enabled = false`, set("proxy_url", proxy.URL())))
	before := s.kafka.Connections().Total

	s.reset(`topics = { "ORDERS" = { to = "earliest" } }`).Apply().Exits(0)

	require.GreaterOrEqual(t, len(proxy.Targets()), s.kafka.Connections().Total-before, "proxied connections, against all that brokers saw")
	s.expectStarts(offsets{"ORDERS:0": 0, "ORDERS:1": 0, "ORDERS:2": 0})
}

func TestAnEphemeralSecretIsInNoSavedPlanOnTerraform114(t *testing.T) {
	needsCLI(t, "1.14.0", false)
	s := newStory(t)
	s.seed(s.orders, 50)
	proxy := standin.NewProxy(t, url.UserPassword("bob", canary), "127.0.0.1")
	s.WriteFile("provider.tf", "variable \"proxy\" { ephemeral = true }\n"+providerWith(s.kafka.Bootstrap(), `tls_enabled = false`, `proxy_url = var.proxy`))
	s.Env = []string{"TF_VAR_proxy=" + proxy.URL()}

	s.reset(`topics = { "ORDERS" = { to_offset = 7 } }`).Plan("-out=saved").Exits(2)
	require.NotContains(t, s.Run("show", "-json", "saved").Exits(0).Output, canary)
	s.Apply("saved").Exits(0)

	s.expectStarts(offsets{"ORDERS:0": 7})
}

func TestFiveHundredResourcesShareAFewConnections(t *testing.T) {
	s := newSimulatedStory(t, kafkatest.Options{})
	s.kafka.CreateTopic(t, s.orders, 1, 10)
	s.WriteFile("main.tf", s.named(`resource "share_group_offset_reset" "many" {
	  count        = 500
	  group_id     = "GROUP-${count.index}"
	  create_group = true
	  topics       = { "ORDERS" = { to = "earliest" } }
	}`))
	before := s.kafka.Connections().Total

	s.Plan().Exits(2).Warns(s.group + "-499")

	require.LessOrEqual(t, s.kafka.Connections().Total-before, 3)
}
