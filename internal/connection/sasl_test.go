package connection_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest/standin"
)

func TestPasswordMechanismsTakeMongeysSpellingAndKafkas(t *testing.T) {
	for spelling, mechanism := range map[string]string{
		"": "PLAIN", "plain": "PLAIN", "scram-sha256": "SCRAM-SHA-256", "scram-sha512": "SCRAM-SHA-512", "SCRAM-SHA-512": "SCRAM-SHA-512",
	} {
		seeds := listen(t, kfake.EnableSASL(), kfake.Superuser(mechanism, "alice", canary))
		connects(t, resolve(t, arguments{BootstrapServers: seeds, TLSEnabled: new(false), SASLMechanism: spelling, SASLUsername: "alice", SASLPassword: canary}, nil))
	}
}

func TestAMechanismWithoutCredentialsMeansNoSASL(t *testing.T) {
	for _, mechanism := range []string{"plain", "scram-sha256", "scram-sha512", "oauthbearer"} {
		connects(t, resolve(t, arguments{BootstrapServers: listen(t), TLSEnabled: new(false), SASLMechanism: mechanism}, nil))
	}
}

func TestIncompleteLoginsAreRefused(t *testing.T) {
	refused(t, arguments{SASLMechanism: "scram"}, nil, "sasl_mechanism", `"scram-sha512"`)
	refused(t, arguments{SASLUsername: "alice"}, nil, "sasl_username", "sasl_password")
	refused(t, arguments{}, env{"KAFKA_SASL_PASSWORD": canary}, "", "$KAFKA_SASL_PASSWORD", "sasl_username")
	refused(t, arguments{SASLMechanism: "oauthbearer", SASLUsername: "id", SASLPassword: canary}, nil, "sasl_mechanism", "sasl_token_url")
	refused(t, arguments{SASLTokenURL: "https://login.invalid", SASLUsername: "id", SASLPassword: canary}, nil, "sasl_token_url", "oauthbearer")
}

// An oauthCluster admits the tokens of its server, and remembers the logins.
type oauthCluster struct {
	server *standin.OAuth
	args   arguments

	mu     sync.Mutex
	logins []standin.Bearer
}

func newOAuthCluster(t *testing.T, lifetime time.Duration) *oauthCluster {
	t.Helper()
	o := &oauthCluster{server: standin.NewOAuth(map[string]string{"terraform": canary}, lifetime)}
	o.server.TLS = broker.ServerTLS()
	o.server.StartTLS()
	t.Cleanup(o.server.Close)

	cluster := newCluster(t, kfake.TLS(broker.ServerTLS()))
	standin.CheckBearers(cluster, func(bearer standin.Bearer) error {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.logins = append(o.logins, bearer)
		if !slices.ContainsFunc(o.server.Grants(), func(g standin.Grant) bool { return g.Token == bearer.Token }) {
			return errors.New("unknown token")
		}
		return nil
	})
	o.args = arguments{
		BootstrapServers: cluster.ListenAddrs(), CACert: ca.CertPEM(),
		SASLMechanism: "oauthbearer", SASLTokenURL: o.server.URL + "/token", SASLUsername: "terraform", SASLPassword: canary,
	}
	return o
}

func (o *oauthCluster) sawLogin(t *testing.T, scope string, extensions map[string]string) {
	t.Helper()
	o.mu.Lock()
	defer o.mu.Unlock()
	grants := o.server.Grants()
	if len(grants) != 1 || grants[0].Scope != scope || !maps.Equal(o.logins[0].Extensions, extensions) {
		t.Errorf("grants = %v and logins = %v, want one token with scope %q, and extensions %v", grants, o.logins, scope, extensions)
	}
}

func TestManyClientsShareOneToken(t *testing.T) {
	o := newOAuthCluster(t, time.Hour)
	o.args.SASLOAuthScopes, o.args.SASLOAuthExtensions = []string{"read", "write"}, map[string]string{"logicalCluster": "lkc-1"}
	c := resolve(t, o.args, nil)

	var clients sync.WaitGroup
	for range 8 {
		clients.Go(func() {
			if err := ping(t.Context(), c); err != nil {
				t.Error(err)
			}
		})
	}
	clients.Wait()
	o.sawLogin(t, "read write", o.args.SASLOAuthExtensions)
}

func TestATokenNearItsEndIsReplaced(t *testing.T) {
	o := newOAuthCluster(t, 5*time.Second)
	c := resolve(t, o.args, nil)
	connects(t, c)
	connects(t, c)

	o.mu.Lock()
	defer o.mu.Unlock()
	if o.logins[0].Token == o.logins[len(o.logins)-1].Token {
		t.Error("a token with seconds left was used again")
	}
}

func TestOAuthIsReadFromEachDialectOfProperties(t *testing.T) {
	const module = "sasl.jaas.config=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required extension_pool='p' "
	for name, lines := range map[string]string{
		"JAAS options": "sasl.oauthbearer.token.endpoint.url=%s\n" + module + "clientId='terraform' clientSecret='%s' scope='kafka';\n" +
			"sasl.login.callback.handler.class=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginCallbackHandler",
		"properties": "sasl.oauthbearer.token.endpoint.url=%s\n" + module + ";\nsasl.oauthbearer.scope=kafka\n" +
			"sasl.oauthbearer.client.credentials.client.id=terraform\nsasl.oauthbearer.client.credentials.client.secret=%s",
		"Strimzi": module + "oauth.token.endpoint.uri='%s' oauth.client.id='terraform' oauth.client.secret='%s' oauth.scope='kafka';\n" +
			"sasl.login.callback.handler.class=io.strimzi.kafka.oauth.client.JaasClientOauthLoginCallbackHandler",
	} {
		t.Run(name, func(t *testing.T) {
			o := newOAuthCluster(t, time.Hour)
			file := properties(t, "security.protocol=SASL_SSL", "sasl.mechanism=OAUTHBEARER", fmt.Sprintf(lines, o.args.SASLTokenURL, canary))
			connects(t, resolve(t, arguments{BootstrapServers: o.args.BootstrapServers, CACert: ca.CertPEM(), ConfigFile: file}, nil))
			o.sawLogin(t, "kafka", map[string]string{"pool": "p"})
		})
	}
}

func TestTokenFailuresNameTheSettingAndHideTheSecret(t *testing.T) {
	o := newOAuthCluster(t, time.Hour)

	args := o.args
	args.SASLPassword = "not " + canary
	failsWith(t, resolve(t, args, nil), "invalid_client", "sasl_username", "sasl_password")

	args = o.args
	args.SASLTokenURL = o.server.URL + "/elsewhere?key=" + canary
	failsWith(t, resolve(t, args, nil), "404", "sasl_token_url")

	args.SASLTokenURL = "http://" + closedPort(t) + "/token?key=" + canary
	failsWith(t, resolve(t, args, nil), "refused", "sasl_token_url")

	args = o.args
	args.CACert, args.SkipTLSVerify = "", new(true)
	failsWith(t, resolve(t, args, nil), "token endpoint", "unknown CA", "ca_cert")
}

func TestATokenServerIsAskedInTheWayThatItTakes(t *testing.T) {
	const secret = "a+b/c=" + canary
	server := standin.NewOAuth(map[string]string{"terraform": secret}, time.Hour)
	server.Start()
	t.Cleanup(server.Close)
	cluster := newCluster(t)
	standin.CheckBearers(cluster, func(standin.Bearer) error { return nil })
	fromFile := properties(t, "security.protocol=SASL_PLAINTEXT", `sasl.jaas.config=OAuthBearerLoginModule required clientId="terraform" clientSecret="`+secret+` ";`)

	for i, endpoint := range []string{server.URL + "/token", standin.NewPickyOAuth(t, server, 2)} {
		args := arguments{BootstrapServers: cluster.ListenAddrs(), TLSEnabled: new(false), SASLMechanism: "oauthbearer", SASLTokenURL: endpoint, ConfigFile: fromFile}
		connects(t, resolve(t, args, nil))
		args.SASLPassword = secret
		connects(t, resolve(t, args, nil))
		require.Len(t, server.Grants(), 2*(i+1))
	}
}

func TestABrokerThatQuotesTheTokenDoesNotLeakIt(t *testing.T) {
	o := newOAuthCluster(t, time.Hour)
	careless := newCluster(t, kfake.TLS(broker.ServerTLS()))
	standin.CheckBearers(careless, func(bearer standin.Bearer) error { return errors.New("bad token " + bearer.Token) })
	o.args.BootstrapServers = careless.ListenAddrs()
	failsWith(t, resolve(t, o.args, nil), "refused the OAUTHBEARER login", "bad token [redacted])", "sasl_oauth_scopes")
}

func TestAWrongMechanismIsToldTheRightOne(t *testing.T) {
	args := newOAuthCluster(t, time.Hour).args
	args.SASLMechanism = "scram-sha512"
	failsWith(t, resolve(t, args, nil), "does not accept the SASL mechanism SCRAM-SHA-512", `sasl_mechanism = "oauthbearer"`)
}
