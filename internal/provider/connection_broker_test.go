//go:build kafka

package provider_test

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest/standin"
)

// The secured broker's listeners.
const (
	listenerPlaintext  = "OPEN"
	listenerTLS        = "TLS"
	listenerMutual     = "MUTUAL"
	listenerSASL       = "LOGIN" // TLS with PLAIN, both SCRAMs and OAUTHBEARER
	listenerBoth       = "BOTH"  // mutual TLS with SCRAM-SHA-512
	listenerScram      = "SCRAM" // no TLS, and only SCRAM-SHA-256
	listenerPrivate    = "PRIVATE"
	listenerKerberos   = "KERBEROS" // TLS with GSSAPI
	listenerCommonName = "NAMED"    // TLS, with a certificate that has only a common name
)

// A securedBroker is real Kafka with a listener for each way to connect. Alice,
// Carol and anonymous clients may do anything; other users start with no ACLs.
type securedBroker struct {
	*kafkatest.Cluster
	tokens *standin.OAuth
	kdc    *kafkatest.KDC
}

func newSecuredBroker(t *testing.T) *securedBroker {
	t.Helper()
	b := &securedBroker{tokens: standin.NewOAuth(map[string]string{"alice": canary, "carol": awkwardSecret}, time.Hour), kdc: kafkatest.NewKDC(t)}
	b.kdc.AddUser(t, "kafka/localhost", "broker")
	b.kdc.AddUser(t, "alice", canary)
	b.tokens.Start()
	t.Cleanup(b.tokens.Close)

	dir := t.TempDir()
	keys, trust := filepath.Join(dir, "broker.pem"), filepath.Join(dir, "ca.pem")
	require.NoError(t, os.WriteFile(keys, []byte(brokerIdentity.KeyPEM()+brokerIdentity.CertPEM()), 0o600))
	require.NoError(t, os.WriteFile(trust, []byte(testCA.CertPEM()), 0o600))

	named, namedKeys := testCA.Issue("localhost", standin.NewKey()), filepath.Join(dir, "named.pem")
	require.NoError(t, os.WriteFile(namedKeys, []byte(named.KeyPEM()+named.CertPEM()), 0o600))

	const security = "org.apache.kafka.common.security."
	const scramModule = security + "scram.ScramLoginModule required;"
	properties := map[string]string{
		"ssl.keystore.type": "PEM", "ssl.keystore.location": keys,
		"ssl.truststore.type": "PEM", "ssl.truststore.location": trust,
		"super.users": "User:admin;User:alice;User:carol;User:CN=alice;User:ANONYMOUS",

		"listener.name.mutual.ssl.client.auth": "required",

		"listener.name.login.sasl.enabled.mechanisms":        "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER",
		"listener.name.login.plain.sasl.jaas.config":         fmt.Sprintf("%splain.PlainLoginModule required user_alice=%q;", security, canary),
		"listener.name.login.scram-sha-256.sasl.jaas.config": scramModule,
		"listener.name.login.scram-sha-512.sasl.jaas.config": scramModule,
		"listener.name.login.oauthbearer.sasl.jaas.config":   security + "oauthbearer.OAuthBearerLoginModule required;",

		"listener.name.login.oauthbearer.sasl.server.callback.handler.class": security + "oauthbearer.OAuthBearerValidatorCallbackHandler",

		"sasl.oauthbearer.jwks.endpoint.url": b.tokens.URL + "/jwks",
		"sasl.oauthbearer.expected.issuer":   standin.Issuer,
		"sasl.oauthbearer.expected.audience": standin.Audience,

		"listener.name.both.ssl.client.auth":                "required",
		"listener.name.both.sasl.enabled.mechanisms":        "SCRAM-SHA-512",
		"listener.name.both.scram-sha-512.sasl.jaas.config": scramModule,

		"listener.name.kerberos.sasl.enabled.mechanisms": "GSSAPI",
		"listener.name.kerberos.gssapi.sasl.jaas.config": fmt.Sprintf(`%s useKeyTab=true storeKey=true keyTab=%q principal="kafka/localhost";`,
			kerberosModule, b.kdc.Keytab(t, "kafka/localhost")),
		"sasl.kerberos.service.name": "kafka",

		"listener.name.named.ssl.keystore.location": namedKeys,

		"listener.name.scram.sasl.enabled.mechanisms":        "SCRAM-SHA-256",
		"listener.name.scram.scram-sha-256.sasl.jaas.config": scramModule,
	}
	b.Cluster = kafkatest.New(t, kafkatest.Options{
		Version:    cmp.Or(kafkatest.VersionFromEnv(), kafkatest.DefaultVersion),
		ACLs:       true,
		Properties: properties,
		JVMFlags:   []string{"-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls=" + b.tokens.URL + "/jwks", "-Djava.security.krb5.conf=" + b.kdc.Config},
		Listeners: []kafkatest.Listener{
			{Name: listenerPlaintext, Protocol: "PLAINTEXT"},
			{Name: listenerTLS, Protocol: "SSL"},
			{Name: listenerMutual, Protocol: "SSL"},
			{Name: listenerSASL, Protocol: "SASL_SSL"},
			{Name: listenerBoth, Protocol: "SASL_SSL"},
			{Name: listenerScram, Protocol: "SASL_PLAINTEXT"},
			{Name: listenerKerberos, Protocol: "SASL_SSL"},
			{Name: listenerCommonName, Protocol: "SSL", Advertised: "localhost:0"},
			// Port 0 stands for the port that the listener is bound to.
			{Name: listenerPrivate, Protocol: "SSL", Advertised: privateHost + ":0"},
		},
	})
	b.addUser(t, "alice", canary, kadm.ScramSha256)
	b.addUser(t, "alice", canary, kadm.ScramSha512)
	return b
}

func (b *securedBroker) addUser(t *testing.T, name, password string, mechanism kadm.ScramMechanism) {
	t.Helper()
	altered, err := b.Admin().AlterUserSCRAMs(t.Context(), nil, []kadm.UpsertSCRAM{{User: name, Mechanism: mechanism, Iterations: 4096, Password: password}})
	require.NoError(t, cmp.Or(err, altered.Error()))
	b.AwaitMetadata(t)
}

// story is a parallel test that connects to a listener with these arguments.
// ca.pem, in its workspace, is the broker's CA.
func (b *securedBroker) story(t *testing.T, address string, lines ...string) *story {
	t.Helper()
	t.Parallel()
	s := storyOn(t, b.Cluster)
	s.WriteFile("ca.pem", testCA.CertPEM())
	s.WriteFile("provider.tf", providerWith(address, lines...))
	return s
}

const trustCA = `ca_cert = "ca.pem"`

func loginAs(mechanism, user, password string) string {
	return strings.Join([]string{set("sasl_mechanism", mechanism), set("sasl_username", user), set("sasl_password", password)}, "\n  ")
}

func unusedAddress(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// One broker serves all of these, as each takes seconds to start.
func TestOnASecuredBroker(t *testing.T) {
	t.Parallel()
	b := newSecuredBroker(t)
	t.Run("a read and a reset work and leak no secret", b.testMechanisms)
	t.Run("one client.properties serves Kafka's tool and the provider", b.testProperties)
	t.Run("files as people have them serve both too", b.testSharedFiles)
	t.Run("one file serves kcat and the provider", b.testKcatFiles)
	t.Run("KAFKA_OPTS means what it does to Java", b.testKafkaOpts)
	t.Run("an old session key is named", b.testOldCiphers)
	t.Run("Kerberos works with a keytab, a password and a ticket", b.testKerberos)
	t.Run("a Kerberos failure names its cause", b.testKerberosFailures)
	t.Run("a failure names its cause and the argument", b.testFailures)
	t.Run("the documented ACLs suffice and each is needed", b.testACLs)
}
