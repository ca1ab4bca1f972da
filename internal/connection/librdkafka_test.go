package connection_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest/standin"
)

func TestTheClusterThatAFileNamesIsNeverPassedOver(t *testing.T) {
	other := env{"KAFKA_BOOTSTRAP_SERVERS": "other:9092"}
	for _, lines := range [][]string{
		{"metadata.broker.list=a:9092"},
		{"metadata.broker.list=old:9092", "metadata.broker.list=a:9092"},
		{"metadata.broker.list=a:9092", "bootstrap.servers=a:9092"},
		{"zookeeper.connect=z:2181", "bootstrap.servers=a:9092"},
	} {
		require.Equal(t, []string{"a:9092"}, resolve(t, arguments{ConfigFile: properties(t, lines...)}, other).Seeds, lines)
	}
	with := func(lines ...string) arguments {
		return arguments{BootstrapServers: []string{}, ConfigFile: properties(t, lines...)}
	}
	refused(t, with("bootstrap.servers=a:9092", "metadata.broker.list=b:9092"), other, "config_file", "metadata.broker.list", "differs from bootstrap.servers")
	for _, key := range []string{"bootstrap.server", "boostrap.servers", "BOOTSTRAP_SERVERS", "bootstrap.controllers", "spring.kafka.bootstrap-servers", "zookeeper.connect"} {
		refused(t, with(key+"=a:9092"), other, "config_file", key, "names a cluster")
	}
	warns(t, resolve(t, with(), other), "config_file has no settings")
}

func TestPasswordsAreReadAsKcatReadsThem(t *testing.T) {
	for written, password := range map[string]string{
		`a\b\\c\u0041`: `a\b\\c\u0041`,
		`ends\`:        `ends\`,
		`a\=b\:c`:      "a=b:c",
		`päss`:         "päss",
		`"quoted" #1`:  `"quoted" #1`,
		" padded \r":   "padded",
	} {
		t.Run(written, func(t *testing.T) {
			connectsWithPassword(t, "# for kcat\nsecurity.protocol=sasl_plaintext\nsasl.mechanism=PLAIN\nsasl.password="+written+"\nsasl.username=alice\n", password)
		})
	}
}

func TestLibrdkafkasSecuritySettingsAreHonouredOrRefused(t *testing.T) {
	const (
		secured  = "security.protocol=ssl\n"
		oauth    = "security.protocol=sasl_ssl\nsasl.mechanisms=OAUTHBEARER\n"
		kerberos = "security.protocol=sasl_ssl\nsasl.mechanisms=GSSAPI\n"
	)
	for file, want := range map[string]string{
		secured + "ssl.crl.location=/x":                                                "ssl.crl.location in config_file is a security setting",
		secured + "ssl.curves.list=P-384":                                              "ssl.curves.list",
		secured + "ssl.sigalgs.list=ECDSA+SHA384":                                      "ssl.sigalgs.list",
		secured + "ssl.providers=fips":                                                 "ssl.providers",
		secured + "ssl.engine.location=/x.so":                                          "ssl.engine.location",
		secured + "ssl.ca.certificate.stores=MY":                                       "ssl.ca.certificate.stores",
		secured + "enable.ssl.certificate.verification=no":                             "true or false",
		secured + "ssl.protocol=TLS\nenable.ssl.certificate.verification=false":        "Java's client would make",
		secured + "SSL_CA_LOCATION=/x":                                                 "Correct it to ssl.ca.location",
		"acks=1\n\ufeffsecurity.protocol=ssl":                                          "Correct it to security.protocol,",
		"Security_Protocol=ssl":                                                        "Correct it to security.protocol",
		oauth + "sasl.mechanism=PLAIN":                                                 "differs from sasl.mechanism",
		oauth + "sasl.oauthbearer.config=principal=admin":                              "sasl.oauthbearer.config",
		oauth + "sasl.oauthbearer.method=default":                                      "sasl.oauthbearer.method",
		oauth + "sasl.oauthbearer.grant.type=urn:jwt-bearer":                           "sasl.oauthbearer.grant.type",
		oauth + "sasl.oauthbearer.metadata.authentication.type=azure_imds":             "sasl.oauthbearer.metadata.authentication.type",
		oauth + "enable.sasl.oauthbearer.unsecure.jwt=true":                            "unsecure.jwt",
		kerberos + "sasl.kerberos.kinit.cmd=kinit -kt /bob.keytab bob":                 "sasl.kerberos.kinit.cmd",
		kerberos + "sasl.kerberos.principle=bob":                                       "Correct it to sasl.kerberos.principal",
		plainLogin + `username="alice" password="` + canary + "\";\nsasl.username=bob": "sasl.username in config_file differs from username of sasl.jaas.config",
	} {
		t.Run(want, func(t *testing.T) {
			refused(t, arguments{ConfigFile: writeFile(t, file)}, nil, "config_file", want)
		})
	}
}

func TestLibrdkafkasChecksOfTheBrokerAreHonoured(t *testing.T) {
	seeds := listen(t, kfake.TLS(broker.ServerTLS()))
	with := func(lines ...string) arguments {
		return arguments{BootstrapServers: seeds, ConfigFile: properties(t, append(lines, "security.protocol=ssl")...)}
	}
	directory := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(directory, "0123abcd.0"), []byte(ca.CertPEM()), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(directory, "README"), []byte("no certificate"), 0o600))

	c := resolve(t, with("ssl.ca.location="+directory, "ssl.providers=default,legacy"), nil)
	connects(t, c)
	require.Empty(t, c.Warnings)
	connects(t, resolve(t, with("ssl.ca.location="+writeFile(t, ca.CertPEM()), "ssl.ca.pem="+writeFile(t, otherCA.CertPEM())), nil))
	connects(t, resolve(t, with("enable.ssl.certificate.verification=false"), nil))
	failsWith(t, resolve(t, with("enable.ssl.certificate.verification=true"), env{"KAFKA_SKIP_VERIFY": "true"}), "unknown CA")
	failsWith(t, resolve(t, with("ssl.ca.location=probe"), env{"KAFKA_CA_CERT": ca.CertPEM()}), "unknown CA", "ssl.ca.location")
}

func TestLibrdkafkasOAuthIsHonoured(t *testing.T) {
	o := newOAuthCluster(t, time.Hour)
	with := func(authority standin.Identity) arguments {
		return arguments{BootstrapServers: o.args.BootstrapServers, ConfigFile: properties(t,
			"security.protocol=sasl_ssl", "sasl.mechanisms=OAUTHBEARER", "sasl.oauthbearer.method=oidc", "sasl.oauthbearer.grant.type=client_credentials",
			"sasl.oauthbearer.token.endpoint.url="+o.args.SASLTokenURL, "sasl.oauthbearer.client.id=terraform", "sasl.oauthbearer.client.secret="+canary,
			"sasl.oauthbearer.scope=kafka", "sasl.oauthbearer.extensions=pool=p",
			"ssl.ca.location="+writeFile(t, ca.CertPEM()), "https.ca.location="+writeFile(t, authority.CertPEM()))}
	}
	failsWith(t, resolve(t, with(otherCA), nil), "token endpoint", "unknown CA", "https.ca.location")

	c := resolve(t, with(ca), nil)
	connects(t, c)
	require.Empty(t, c.Warnings)
	o.sawLogin(t, "kafka", map[string]string{"pool": "p"})
}
