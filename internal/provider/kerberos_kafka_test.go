//go:build kafka

package provider_test

import (
	"encoding/base64"
	"encoding/hex"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

const kerberosModule = "com.sun.security.auth.module.Krb5LoginModule required"

func (b *securedBroker) testKerberos(t *testing.T) {
	b.kdc.AddUser(t, "carol", "replaced")
	table, cache := b.kdc.Keytab(t, "alice"), b.kdc.TicketCache(t, "alice", canary, time.Hour)
	keys, err := keytab.Load(table)
	require.NoError(t, err)
	key := keys.Entries[0].Key.KeyValue
	config, err := os.ReadFile(b.kdc.Config)
	require.NoError(t, err)
	// As Fedora and Red Hat lay theirs out.
	shipped := "includedir conf.d/\ninclude " + b.kdc.Config + "\n[libdefaults]\n dns_canonicalize_hostname = fallback\n renew_lifetime = 7d\n" +
		" default_ccache_name = KEYRING:persistent:%{uid}\n[realms]\n SHARE.TEST = {\n  auth_to_local_names = {\n   a = b\n  }\n }\n"

	for name, lines := range map[string][]string{
		"a keytab":                  {set("sasl_kerberos_keytab", table)},
		"a keytab with one cipher":  {set("sasl_kerberos_keytab", b.kdc.Keytab(t, "carol", "aes128-cts-hmac-sha256-128:normal"))},
		"a password":                {loginAs("gssapi", "alice@"+kafkatest.Realm, canary), set("sasl_kerberos_config", string(config))},
		"a ticket cache":            {set("sasl_kerberos_ticket_cache", cache), set("sasl_kerberos_config", "shipped.conf")},
		"whatever kinit last wrote": {set("sasl_mechanism", "GSSAPI")},
	} {
		t.Run(name, func(t *testing.T) {
			s := b.story(t, b.ListenerAddress(listenerKerberos), append(lines, trustCA)...)
			s.WriteFile("shipped.conf", strings.ReplaceAll(shipped, "\n", "\r\n"))
			s.Env = []string{"KRB5_CONFIG=missing.conf:" + b.kdc.Config, "KRB5CCNAME=FILE:" + cache}
			leaksNothing := traced(t, s.Workspace)

			leaksNothing([]string{string(key), hex.EncodeToString(key), base64.StdEncoding.EncodeToString(key)}, s.readsAndResets())
		})
	}
}

func (b *securedBroker) testKerberosFailures(t *testing.T) {
	for _, name := range []string{"dave", "erin", "other/localhost"} {
		b.kdc.AddUser(t, name, canary)
	}
	expired, outdated := b.kdc.TicketCache(t, "alice", canary, time.Second), b.kdc.Keytab(t, "dave")
	b.kdc.Keytab(t, "dave", "aes256-cts-hmac-sha1-96:normal")
	silentUDP, err := net.ListenPacket("udp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { silentUDP.Close() })
	time.Sleep(2 * time.Second) // for the ticket to expire
	alice, keys := loginAs("gssapi", "alice", canary), set("sasl_kerberos_keytab", b.kdc.Keytab(t, "alice"))
	realms := func(config string) string { return set("sasl_kerberos_config", config) }

	for name, test := range map[string]struct{ lines, want []string }{
		"a wrong principal":         {[]string{loginAs("gssapi", "Alice", canary)}, []string{"does not know the principal Alice@SHARE.TEST", "sasl_username"}},
		"a wrong password":          {[]string{loginAs("gssapi", "erin", "not-"+canary)}, []string{"wrong password", "sasl_password"}},
		"an unknown service":        {[]string{alice, `sasl_kerberos_service_name = "kafak"`}, []string{"does not know the service kafak/localhost", "sasl_kerberos_service_name"}},
		"another service":           {[]string{alice, `sasl_kerberos_service_name = "other"`}, []string{"refused the GSSAPI login", "sasl_kerberos_service_name"}},
		"another principal's keys":  {[]string{keys, `sasl_username = "dave"`}, []string{"sasl_kerberos_keytab has no key for the principal dave@", "alice@"}},
		"an outdated keytab":        {[]string{set("sasl_kerberos_keytab", outdated)}, []string{"sasl_kerberos_keytab", "out of date"}},
		"an expired ticket":         {[]string{set("sasl_kerberos_ticket_cache", expired)}, []string{"expired at", "kinit"}},
		"clock skew":                {[]string{keys, realms(b.kdc.Skewed(t, time.Hour))}, []string{"clock skew"}},
		"a KDC that is not there":   {[]string{alice, realms(kafkatest.KerberosConfig(unusedAddress(t)))}, []string{"KDC of the realm SHARE.TEST can't be reached", "refused"}},
		"a KDC that does not reply": {[]string{alice, realms(kafkatest.KerberosConfig(silentUDP.LocalAddr().String()))}, []string{"can't be reached", "sasl_kerberos_config"}},
		"another mechanism":         {[]string{loginAs("plain", "alice", canary)}, []string{"It offers GSSAPI", `sasl_mechanism = "gssapi"`}},
	} {
		t.Run(name, func(t *testing.T) {
			s := b.story(t, b.ListenerAddress(listenerKerberos), append(test.lines, trustCA, `timeout = 3600`)...)
			s.Env = []string{"KRB5_CONFIG=" + b.kdc.Config}
			s.WriteFile("main.tf", s.named(readEverything+strings.Replace(readEverything, "test", "again", 1)))

			require.NotContains(t, s.Plan().Fails(test.want...).Output, canary)

			if name == "a wrong password" {
				require.Equal(t, 1, strings.Count(b.kdc.Log(t), "PREAUTH_FAILED: erin@"), "tries, of which a few lock an account")
			}
		})
	}
}
