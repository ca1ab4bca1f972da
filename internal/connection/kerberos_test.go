package connection_test

import (
	"testing"
	"time"

	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/connection"
)

func TestBadKerberosFilesAreRefusedWithoutBeingShown(t *testing.T) {
	type files = connection.Kerberos
	table := keytab.New()
	for _, user := range []string{"alice", "bob"} {
		require.NoError(t, table.AddEntry(user, "A.TEST", canary, time.Now(), 1, etypeID.AES256_CTS_HMAC_SHA1_96))
	}
	keys := must(table.Marshal())
	config := env{"KRB5_CONFIG": writeFile(t, "[libdefaults]\ndns_lookup_kdc = false\n")}

	refused(t, arguments{Kerberos: files{Keytab: writeFile(t, keys)}}, config, "sasl_kerberos_keytab", "sasl_username", "alice@A.TEST", "bob@A.TEST")
	refused(t, arguments{Kerberos: files{Keytab: writeFile(t, keys)}, SASLUsername: "alice"}, config, "sasl_username", "no realm")
	refused(t, arguments{Kerberos: files{Keytab: writeFile(t, keys)}, SASLMechanism: "plain"}, config, "sasl_kerberos_keytab", "no effect")
	refused(t, arguments{Kerberos: files{Keytab: canary}}, config, "sasl_kerberos_keytab", "can't be read")
	refused(t, arguments{Kerberos: files{Keytab: writeFile(t, "\x05\x02\x00\x00\x01\x00"+canary)}}, config, "sasl_kerberos_keytab", "not a keytab")
	refused(t, arguments{Kerberos: files{TicketCache: writeFile(t, "\x05\x04\x00\x00\x00\x00\x00\x01\x00\x00\x00\x01\x7f\x00\x00\x00")}}, config, "sasl_kerberos_ticket_cache", "not a ticket cache")
	refused(t, arguments{Kerberos: files{TicketCache: "KCM:1000"}}, config, "sasl_kerberos_ticket_cache", "KCM", "FILE:")
	refused(t, arguments{SASLMechanism: "gssapi", Kerberos: files{Config: "missing.conf"}}, config, "sasl_kerberos_config", "can't be read")
	refused(t, arguments{SASLMechanism: "gssapi", Kerberos: files{Config: "[libdefaults]\nclockskew = soon\n"}}, nil, "sasl_kerberos_config", "clockskew")
	refused(t, arguments{ConfigFile: properties(t, "security.protocol=SASL_SSL", "sasl.kerberos.service.name=a", "sasl.jaas.config=Krb5LoginModule required serviceName=b;")},
		config, "config_file", "serviceName", "differs")
}

func TestAFilesKerberosLoginIsNotReplacedByTheEnvironments(t *testing.T) {
	const login = `com.sun.security.auth.module.Krb5LoginModule required useTicketCache=true ticketCache="/nowhere";`
	config := writeFile(t, "[libdefaults]\ndefault_realm = A.TEST\ndns_lookup_kdc = false\ndefault_ccache_name = KEYRING:persistent:%{uid}\n")
	bare := arguments{ConfigFile: properties(t, "security.protocol=SASL_SSL", "sasl.kerberos.service.name=kafka")}

	refused(t, arguments{ConfigFile: properties(t, "security.protocol=SASL_SSL", "sasl.jaas.config="+login)},
		env{"KRB5_CONFIG": config, "KAFKA_SASL_USERNAME": "svc", "KAFKA_SASL_PASSWORD": canary}, "config_file", "ticketCache", "kinit")
	refused(t, bare, env{"KAFKA_OPTS": "-Djava.security.krb5.conf=" + config + " -Djava.security.auth.login.config=" + writeFile(t, "KafkaClient {\n"+login+"\n};")},
		"config_file", "ticketCache of the JAAS file", "kinit")
	refused(t, bare, env{"KRB5_CONFIG": config, "KAFKA_OPTS": "-Djava.security.krb5.realm=B.TEST -Djava.security.krb5.kdc=127.0.0.1"}, "", "krb5.realm", "sasl_kerberos_config")
	refused(t, bare, env{"KRB5_CONFIG": config}, "", "default_ccache_name", "KEYRING")
}

func TestKerberosCiphersFollowTheFilesPolicy(t *testing.T) {
	with := func(ciphers string) arguments {
		return arguments{BootstrapServers: []string{"127.0.0.1"}, SASLMechanism: "gssapi", SASLUsername: "alice@A.TEST", SASLPassword: canary,
			Kerberos: connection.Kerberos{Config: "[libdefaults]\ndns_lookup_kdc = false\nudp_preference_limit = 65535\npermitted_enctypes = " + ciphers}}
	}
	for _, allowed := range []string{"aes", "aes-sha2", "rc4 aes", "camellia, aes256-cts"} {
		resolve(t, with(allowed), nil)
	}
	for _, none := range []string{"camellia", "DEFAULT -aes", "des3 rc4"} {
		refused(t, with(none), nil, "sasl_kerberos_config", "enctypes", "RC4, DES3")
	}
}
