//go:build kafka

package provider_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// findKcat runs once, as two fetches into one folder would clash.
var findKcat = sync.OnceValues(func() ([]byte, error) {
	return exec.Command(filepath.Join("..", "..", "scripts", "tool"), "kafkacat", "1.7.1", "kcat").Output()
})

func (s *story) kcat(args ...string) string {
	s.t.Helper()
	path, err := findKcat()
	require.NoError(s.t, err, "fetching kcat")
	return s.runs(exec.Command(strings.TrimSpace(string(path)), append(args, "-q")...))
}

func (b *securedBroker) testKcatFiles(t *testing.T) {
	b.addUser(t, "carol", `a\b\\ä=`+canary+`\`, kadm.ScramSha256)
	for name, file := range map[string]string{
		"metadata.broker.list": "metadata.broker.list=" + b.ListenerAddress(listenerPlaintext),
		"a repeated key":       "metadata.broker.list=" + unusedAddress(t) + "\nmetadata.broker.list=" + b.ListenerAddress(listenerPlaintext),
		"backslashes and UTF-8": "bootstrap.servers=" + b.ListenerAddress(listenerSASL) + "\nsecurity.protocol=sasl_ssl\nssl.ca.location=ca.pem\n" +
			`sasl.password=a\b\\ä\=` + canary + "\\\nsasl.username=carol\nsasl.mechanisms=SCRAM-SHA-256",
		"a directory of CAs": "bootstrap.servers=" + b.ListenerAddress(listenerTLS) + "\nsecurity.protocol=ssl\nssl.ca.location=.",
		"no verification":    "bootstrap.servers=" + b.ListenerAddress(listenerTLS) + "\nsecurity.protocol=ssl\nenable.ssl.certificate.verification=false",
	} {
		t.Run(name, func(t *testing.T) {
			s := b.story(t, "")
			s.Env = []string{"KAFKA_BOOTSTRAP_SERVERS=" + kafkatest.New(t, kafkatest.Options{}).Bootstrap()}
			s.WriteFile("provider.tf", `provider "share" { config_file = "kcat.conf" }`)
			s.WriteFile("kcat.conf", file+"\n")
			s.runs(exec.Command("openssl", "rehash", "."))
			leaksNothing := traced(t, s.Workspace)

			leaksNothing(nil, s.readsAndResets())

			require.Contains(t, s.kcat("-F", "kcat.conf", "-Q", "-t", s.orders+":0:-1"), s.named("ORDERS [0] offset 100"))
		})
	}
}

func (b *securedBroker) testKafkaOpts(t *testing.T) {
	const flag = "-Djava.security.auth.login.config="
	section := func(password string) string {
		return "KafkaClient {\n org.apache.kafka.common.security.plain.PlainLoginModule required\n username=\"alice\" password=\"" + password + "\";\n};\n"
	}
	for name, flags := range map[string][]string{
		"an old login in a comment": {flag + "commented.conf"},
		"a repeated flag":           {flag + "old.conf", flag + "new.conf"},
		"a system property":         {flag + "=file:expanded.conf", "-Dstart=" + canary[:4]},
	} {
		t.Run(name, func(t *testing.T) {
			s := b.story(t, "")
			s.WriteFile("client.properties", "security.protocol=SASL_SSL\nsasl.mechanism=PLAIN\nssl.truststore.type=PEM\nssl.truststore.location=ca.pem")
			s.WriteFile("old.conf", section("old"))
			s.WriteFile("new.conf", section(canary))
			s.WriteFile("commented.conf", "/*\n"+section("old")+"*/\n"+section(canary))
			s.WriteFile("expanded.conf", section("${start}"+canary[4:]))
			s.Env = []string{"KAFKA_OPTS=" + strings.Join(flags, " ")}
			b.servesBoth(s, b.ListenerAddress(listenerSASL), flags...)
		})
	}
	t.Run("Java's trust store", func(t *testing.T) {
		s := b.story(t, "")
		s.makeStores("JKS")
		s.WriteFile("client.properties", "security.protocol=SSL")
		const flag = "-Djavax.net.ssl.trustStore=trust.store"
		s.Env = []string{"KAFKA_OPTS=" + flag}
		b.servesBoth(s, b.ListenerAddress(listenerTLS), flag)
	})
}

func (b *securedBroker) testOldCiphers(t *testing.T) {
	for cipher, name := range map[string]string{"arcfour-hmac": "RC4", "des3-cbc-sha1": "DES3"} {
		service := strings.ToLower(name)
		b.kdc.AddUser(t, service+"/localhost", canary)
		b.kdc.LimitSessionKeys(t, service+"/localhost", cipher)
		cache := b.kdc.TicketCache(t, "alice", canary, time.Hour)
		b.kdc.CacheTicket(t, cache, service+"/localhost", cipher)
		plan := func(t *testing.T, login string, want ...string) {
			s := b.story(t, b.ListenerAddress(listenerKerberos), trustCA, login, set("sasl_kerberos_service_name", service), set("sasl_kerberos_config", "krb5.conf"))
			s.WriteFile("krb5.conf", "include "+b.kdc.Config+"\n[libdefaults]\n permitted_enctypes = "+cipher+" aes\n")
			s.WriteFile("main.tf", s.named(readEverything))
			s.Plan().Fails(want...)
		}
		// The KDC would give such a key to a client that offered the cipher.
		t.Run(name+" is not offered", func(t *testing.T) {
			plan(t, loginAs("gssapi", "alice", canary), "gives "+service+"/localhost no AES session key", name)
		})
		t.Run(name+" is in the ticket cache", func(t *testing.T) {
			plan(t, set("sasl_kerberos_ticket_cache", cache), "has a session key in "+name, "kinit")
		})
	}
}
