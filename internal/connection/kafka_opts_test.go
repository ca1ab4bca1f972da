package connection_test

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
)

const jaasFlag = "-Djava.security.auth.login.config="

func kafkaClient(password string) string {
	return "KafkaClient {\n  org.apache.kafka.common.security.plain.PlainLoginModule required\n  username=\"alice\"\n  password=\"" + password + "\";\n};\n"
}

func TestAJAASFileIsReadAsJavaReadsIt(t *testing.T) {
	const password = "/*;}*/" + canary
	args := arguments{
		BootstrapServers: listen(t, kfake.EnableSASL(), kfake.Superuser("PLAIN", "alice", password)),
		ConfigFile:       properties(t, "security.protocol=SASL_PLAINTEXT", "sasl.mechanism=PLAIN"),
	}
	current, old := kafkaClient(password), kafkaClient("old")
	for name, options := range map[string]string{
		"an old login in a comment":    jaasFlag + writeFile(t, "/*\n"+old+"*/\n"+current),
		"an old login behind slashes":  jaasFlag + writeFile(t, "// "+strings.ReplaceAll(old, "\n", "\r// ")+"\r"+current),
		"a section with a longer name": jaasFlag + writeFile(t, "Old"+old+current),
		"two sections on one line":     jaasFlag + writeFile(t, "Client { Other required; }; "+current),
		"a system property":            "-Dsecret=" + password + " " + jaasFlag + writeFile(t, kafkaClient("${secret}")),
		"a repeated flag":              jaasFlag + writeFile(t, old) + "\t" + jaasFlag + writeFile(t, current) + "\n-Xmx1g",
		"the flag within another":      jaasFlag + writeFile(t, current) + " -Dnote=" + jaasFlag + writeFile(t, old),
		"a second = and a URL":         jaasFlag + "=file:" + writeFile(t, current),
	} {
		t.Run(name, func(t *testing.T) { connects(t, resolve(t, args, env{"KAFKA_OPTS": options})) })
	}

	refused(t, args, env{"KAFKA_OPTS": jaasFlag + writeFile(t, old+current)}, "", "exactly one KafkaClient")
	refused(t, args, env{"KAFKA_OPTS": jaasFlag + writeFile(t, "/*\n"+old+"*/")}, "", "exactly one KafkaClient")
	refused(t, args, env{"KAFKA_OPTS": jaasFlag + writeFile(t, kafkaClient("${"+canary+"}"))}, "config_file", "password of the JAAS file", "-D")

	args.ConfigFile = properties(t, "security.protocol=sasl_plaintext", "sasl.mechanisms=PLAIN")
	refused(t, args, env{"KAFKA_OPTS": jaasFlag + writeFile(t, current)}, "config_file", "without a user name")
}

func TestABrokersKeyDoesNotMakeAFileLibrdkafkas(t *testing.T) {
	file := properties(t, "security.protocol=SASL_PLAINTEXT", "sasl.mechanism=PLAIN", "sasl.kerberos.principal.to.local.rules=DEFAULT")
	args := arguments{BootstrapServers: listen(t, kfake.EnableSASL(), kfake.Superuser("PLAIN", "alice", "pw")), ConfigFile: file}
	connects(t, resolve(t, args, env{"KAFKA_OPTS": jaasFlag + writeFile(t, kafkaClient("pw"))}))
}

func TestJavasTrustStoreCountsWhereNoOtherIsGiven(t *testing.T) {
	args := arguments{BootstrapServers: listen(t, kfake.TLS(broker.ServerTLS())), ConfigFile: properties(t, "security.protocol=SSL")}
	const flags = "-Djavax.net.ssl.trustStorePassword=" + canary + " -Djavax.net.ssl.trustStore="

	connects(t, resolve(t, args, env{"KAFKA_OPTS": flags + jks(t, "", ca)}))
	failsWith(t, resolve(t, args, env{"KAFKA_OPTS": flags + jks(t, "", otherCA)}), "unknown CA", "javax.net.ssl.trustStore")
	connects(t, resolve(t, args, env{"KAFKA_OPTS": flags + jks(t, "", otherCA), "KAFKA_CA_CERT": ca.CertPEM()}))
}
