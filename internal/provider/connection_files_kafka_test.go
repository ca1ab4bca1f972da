//go:build kafka

package provider_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest/standin"
)

const awkwardSecret = "a+b/c=" + canary

// servesBoth gives the story's client.properties to the provider, and then to Kafka's tool.
func (b *securedBroker) servesBoth(s *story, address string, javaFlags ...string) {
	s.t.Helper()
	s.WriteFile("provider.tf", providerWith(address, `config_file = "client.properties"`))
	tool := b.Java(append(javaFlags, "-XX:TieredStopAtLevel=1"), kafkatest.ShareGroupsTool,
		"--bootstrap-server", address, "--command-config", "client.properties", "--describe", "--group", s.group)
	tool.Env = append(os.Environ(), s.Env...)
	leaksNothing := traced(s.t, s.Workspace)

	leaksNothing(nil, s.readsAndResets())

	require.Regexp(s.t, s.named(`GROUP +ORDERS +0 +7 `), s.runs(tool))
}

func (b *securedBroker) testSharedFiles(t *testing.T) {
	const (
		trust    = "ssl.truststore.type=PEM\nssl.truststore.location=ca.pem\n"
		login    = trust + "security.protocol=SASL_SSL\nsasl.mechanism=PLAIN\n"
		plain    = "sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required "
		provider = "org.apache.kafka.common.config.provider."
	)
	// picky stands before the token server. It is busy at first, and takes the secret only as it is.
	picky := standin.NewPickyOAuth(t, b.tokens, 2)
	keytab, cache := b.kdc.Keytab(t, "alice"), b.kdc.TicketCache(t, "alice", canary, time.Hour)

	for name, test := range map[string]struct{ listener, file string }{
		"a key as Java 17 needs it": {listenerMutual, trust + "security.protocol=SSL\nssl.keystore.type=PEM\nssl.keystore.location=old.pem\nssl.key.password=" + canary},
		"a common name and no SAN":  {listenerCommonName, trust + "security.protocol=SSL"},
		"a broker's settings and odd lines": {listenerSASL, "=====\n" + trust + "security.protocol\\\n  =SASL_SSL\nsasl.mecha\\\n  nism=PLAIN\n" +
			"security.inter.broker.protocol=SSL\nsasl.enabled.mechanisms=PLAIN,GSSAPI\nsasl.mechanism.inter.broker.protocol=PLAIN\n" +
			"sasl.username=alice\n" + plain + `username="alice" password="` + canary + `";`},
		"Kafka's config providers": {listenerSASL, login + "config.providers=env,file,dir\nconfig.providers.env.class=" + provider + "EnvVarConfigProvider\n" +
			"config.providers.file.class=" + provider + "FileConfigProvider\nconfig.providers.dir.class=" + provider + "DirectoryConfigProvider\n" +
			"client.id=${env:WHO}\n" + plain + `username="${file:./user.properties:name}" password="${dir:.:password}";`},
		"a token server that is busy and takes a raw header": {listenerSASL, trust + "security.protocol=SASL_SSL\nsasl.mechanism=OAUTHBEARER\n" +
			"sasl.login.callback.handler.class=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginCallbackHandler\n" +
			"sasl.oauthbearer.token.endpoint.url=" + picky + "\n" +
			`sasl.jaas.config=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required clientId="carol" clientSecret="` + awkwardSecret + `";`},
		"a keytab, with Kafka's default mechanism": {listenerKerberos, trust + "security.protocol=SASL_SSL\nsasl.kerberos.service.name=kafka\n" +
			"sasl.jaas.config=" + kerberosModule + ` useKeyTab=true storeKey=true keyTab="` + keytab + `" principal="alice@` + kafkatest.Realm + `";`},
		"a ticket cache": {listenerKerberos, trust + "security.protocol=SASL_SSL\nsasl.mechanism=GSSAPI\n" +
			"sasl.jaas.config=" + kerberosModule + ` useTicketCache=true ticketCache="` + cache + `" serviceName="kafka";`},
	} {
		t.Run(name, func(t *testing.T) {
			s, address := b.story(t, ""), b.ListenerAddress(test.listener)
			if test.listener == listenerCommonName {
				address = strings.Replace(address, "127.0.0.1", "localhost", 1)
			}
			s.Env = []string{"WHO=incident-bot", "KRB5_CONFIG=" + b.kdc.Config}
			s.WriteFile("client.properties", test.file)
			s.WriteFile("user.properties", "name=alice\n")
			s.WriteFile("password", canary)
			s.WriteFile("plain.key", clientIdentity.KeyPEM())
			s.WriteFile("old.pem", s.runs(exec.Command("openssl", "pkcs8", "-topk8", "-v1", "PBE-SHA1-3DES", "-in", "plain.key", "-passout", "pass:"+canary))+clientIdentity.CertPEM())

			b.servesBoth(s, address, "-Djava.security.krb5.conf="+b.kdc.Config, "-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls="+picky)
		})
	}
}
