//go:build kafka

package provider_test

import (
	"fmt"
	"net/url"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"software.sslmate.com/src/go-pkcs12"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest/standin"
)

// readsAndResets moves the story's group from 50 to 7, and checks both ends.
func (s *story) readsAndResets() clitest.Result {
	s.t.Helper()
	s.seed(s.orders, 50)
	s.WriteFile("read.tf", s.named(readEverything+
		`output "before" { value = data.share_group_offsets.test.results["GROUP"].partitions["ORDERS:0"].start_offset }`))
	result := s.reset(`topics = { "ORDERS" = { to_offset = 7 } }`).Apply().Exits(0)
	require.Equal(s.t, 50, clitest.Output[int](s.Workspace, "before"))
	s.expectStarts(offsets{"ORDERS:0": 7})
	return result
}

func (b *securedBroker) testMechanisms(t *testing.T) {
	key := encryptedClientKey(t)
	proxy := standin.NewProxy(t, url.UserPassword("bob", canary), privateHost)
	private := strings.Replace(b.ListenerAddress(listenerPrivate), "127.0.0.1", privateHost, 1)
	login := b.ListenerAddress(listenerSASL)

	for name, test := range map[string]struct {
		address string
		lines   []string
	}{
		"TLS": {b.ListenerAddress(listenerTLS), nil},
		"mutual TLS": {b.ListenerAddress(listenerMutual), []string{
			set("client_cert", clientIdentity.CertPEM()), set("client_key", key), set("client_key_passphrase", canary)}},
		"PLAIN":         {"SASL_SSL://" + login, []string{set("sasl_username", "alice"), set("sasl_password", canary)}},
		"SCRAM-SHA-256": {login, []string{loginAs("scram-sha256", "alice", canary)}},
		"SCRAM-SHA-512": {login, []string{loginAs("scram-sha512", "alice", canary)}},
		"OAUTHBEARER": {login, []string{
			loginAs("oauthbearer", "alice", canary), set("sasl_token_url", b.tokens.URL+"/token"), `sasl_oauth_scopes = ["kafka"]`}},
		"SOCKS5": {private, []string{set("proxy_url", proxy.URL())}},
	} {
		t.Run(name, func(t *testing.T) {
			s := b.story(t, test.address, append(test.lines, trustCA)...)
			leaksNothing := traced(t, s.Workspace)

			result := s.readsAndResets()

			secrets := keyMaterial(t, key)
			for _, grant := range b.tokens.Grants() {
				secrets = append(secrets, grant.Token)
			}
			leaksNothing(secrets, result)
		})
	}
}

func (s *story) runs(command *exec.Cmd) string {
	s.t.Helper()
	command.Dir = s.Dir
	output, err := command.CombinedOutput()
	require.NoError(s.t, err, "%s", output)
	return string(output)
}

func (b *securedBroker) testProperties(t *testing.T) {
	// In the file, a password goes through two rounds of unescaping.
	const user, password, written = "carol", `a"b\c ${HOME};#` + canary, `a\\"b\\\\c ${HOME};#` + canary
	b.addUser(t, user, password, kadm.ScramSha512)

	for _, format := range []string{"JKS", "PKCS12"} {
		t.Run(format, func(t *testing.T) {
			s := b.story(t, "")
			s.makeStores(format)
			s.WriteFile("client.properties", strings.Join([]string{
				"# Saved on Windows",
				"bootstrap.servers=" + b.ListenerAddress(listenerBoth),
				"security.protocol=SASL_SSL",
				"sasl.mechanism=SCRAM-SHA-512",
				`sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required \`,
				fmt.Sprintf(`    username="%s" password="%s";`, user, written),
				"ssl.truststore.type=" + format, "ssl.truststore.location=trust.store", "ssl.truststore.password=" + canary,
				"ssl.keystore.type=" + format, "ssl.keystore.location=key.store", "ssl.keystore.password=" + canary,
			}, "\r\n"))
			b.servesBoth(s, b.ListenerAddress(listenerBoth))
		})
	}
}

// makeStores has keytool write trust.store and key.store. As in most guides to
// Kafka's TLS, the key store gets the CA too.
func (s *story) makeStores(format string) {
	s.t.Helper()
	bundle, err := pkcs12.Modern.Encode(clientIdentity.Key, clientIdentity.Certificate, nil, canary)
	require.NoError(s.t, err)
	s.WriteFile("bundle.p12", string(bundle))
	keytool := func(args ...string) {
		s.runs(exec.Command("keytool", append(args, "-noprompt", "-J-XX:TieredStopAtLevel=1")...))
	}

	keytool("-importkeystore", "-srckeystore", "bundle.p12", "-srcstorepass", canary, "-destkeystore", "key.store", "-deststoretype", format, "-deststorepass", canary)
	for _, store := range []string{"key.store", "trust.store"} {
		keytool("-importcert", "-alias", "ca", "-file", "ca.pem", "-keystore", store, "-storetype", format, "-storepass", canary)
	}
}

func (b *securedBroker) testFailures(t *testing.T) {
	at := b.ListenerAddress
	const noTLS = `tls_enabled = false`
	stranger := standin.NewAuthority("Other CA").Issue("mallory", standin.NewKey())
	otherServer := standin.NewOAuth(map[string]string{"alice": canary}, time.Hour)
	otherServer.Start()
	t.Cleanup(otherServer.Close)
	// It reaches the bootstrap address, and can't resolve the advertised one.
	proxy := set("proxy_url", standin.NewProxy(t, nil, "127.0.0.1", "alias.internal").URL())

	for name, test := range map[string]struct {
		address     string
		lines, want []string
	}{
		"a closed port":           {unusedAddress(t), nil, []string{"refused the connection", "bootstrap_servers"}},
		"TLS to a plaintext port": {at(listenerPlaintext), nil, []string{"probably plaintext", "tls_enabled = false"}},
		"plaintext to a TLS port": {at(listenerTLS), []string{noTLS}, []string{"expects TLS", "tls_enabled = true"}},
		"an unknown CA":           {at(listenerTLS), nil, []string{"unknown CA", "CN=Test CA", "ca_cert"}},
		"a wrong host name": {strings.Replace(at(listenerTLS), "127.0.0.1", "alias.internal", 1), []string{trustCA, proxy},
			[]string{"wrong host name", privateHost, "bootstrap_servers"}},
		"no client certificate": {at(listenerMutual), []string{trustCA}, []string{"requires a client certificate", "client_cert"}},
		"a stranger's certificate": {at(listenerMutual), []string{trustCA, set("client_cert", stranger.CertPEM()), set("client_key", stranger.KeyPEM())},
			[]string{"refused the client certificate", "CN=Other CA"}},
		"no SASL": {at(listenerSASL), []string{trustCA}, []string{"requires SASL", "sasl_username"}},
		"SASL where there is none": {at(listenerTLS), []string{trustCA, loginAs("plain", "alice", canary)},
			[]string{"does not use SASL", "sasl_username"}},
		"a wrong mechanism": {at(listenerScram), []string{noTLS, loginAs("plain", "alice", canary)},
			[]string{"does not accept the SASL mechanism PLAIN", `sasl_mechanism = "scram-sha256"`}},
		"a wrong PLAIN password": {at(listenerSASL), []string{trustCA, loginAs("plain", "alice", "not-"+canary)},
			[]string{"refused the PLAIN login", "sasl_password"}},
		"a wrong SCRAM password": {at(listenerSASL), []string{trustCA, loginAs("scram-sha512", "alice", canary+"\n")},
			[]string{"refused the SCRAM-SHA-512 login", "sasl_password", "trimspace"}},
		"a wrong client secret": {at(listenerSASL), []string{trustCA, loginAs("oauthbearer", "alice", "not-"+canary), set("sasl_token_url", b.tokens.URL+"/token")},
			[]string{"invalid_client", "sasl_password"}},
		"another server's token": {at(listenerSASL), []string{trustCA, loginAs("oauthbearer", "alice", canary), set("sasl_token_url", otherServer.URL+"/token")},
			[]string{"refused the OAUTHBEARER login", "issuer and audience"}},
		"an advertised host that does not resolve": {at(listenerPrivate), []string{trustCA, proxy},
			[]string{"advertised address " + privateHost + ":", "advertised.listeners"}},
	} {
		t.Run(name, func(t *testing.T) {
			// With an hour's budget, an error that waited for its end would never come.
			s := b.story(t, test.address, append(test.lines, `timeout = 3600`)...)
			s.WriteFile("main.tf", s.named(readEverything))

			require.NotContains(t, s.Plan().Fails(test.want...).Output, canary)
		})
	}
}
