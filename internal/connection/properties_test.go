package connection_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"golang.org/x/text/encoding/unicode"
)

const plainLogin = "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\n" +
	"sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required "

const mskLogin = "security.protocol=SASL_SSL\nsasl.mechanism=AWS_MSK_IAM\nsasl.jaas.config=software.amazon.msk.auth.iam.IAMLoginModule required;\n"

func connectsWithPassword(t *testing.T, file, password string) {
	t.Helper()
	seeds := listen(t, kfake.EnableSASL(), kfake.Superuser("PLAIN", "alice", password))
	connects(t, resolve(t, arguments{BootstrapServers: seeds, ConfigFile: writeFile(t, file)}, nil))
}

func TestPasswordsAreReadAsJavaReadsThem(t *testing.T) {
	for written, password := range map[string]string{
		`"${HOME}${unclosed"`:  "${HOME}${unclosed",
		`"a=b;c #d //e /*f*/"`: "a=b;c #d //e /*f*/",
		`'say "hi"'`:           `say "hi"`,
		`"a\\"b"`:              `a"b`,
		`"a\\\\b"`:             `a\b`,
		`"a\\tb\\101"`:         "a\tbA",
		`"p\u00e4ss"`:          "päss",
		"\"p\xe4ss\"":          "päss",
		`"\ud83d\ude00"`:       "\U0001F600",
		`" padded "`:           " padded ",
		`bare-word_1`:          "bare-word_1",
	} {
		t.Run(written, func(t *testing.T) {
			connectsWithPassword(t, plainLogin+`username="alice" password=`+written+";", password)
		})
	}
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	clean := plainLogin + "\\\n    username=\"alice\" \\\n    password=\"secret\";\n"
	for name, file := range map[string]string{
		"continued lines":        clean,
		"CRLF":                   strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                     strings.ReplaceAll(clean, "\n", "\r"),
		"a byte order mark":      "\ufeff" + clean,
		"PowerShell's UTF-16":    must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)),
		"a last backslash":       strings.TrimSpace(clean) + " \\",
		"comments":               "# security.protocol=SSL \\\n! note\n\n" + clean,
		"other separators":       strings.NewReplacer("protocol=", "protocol : ", "mechanism=", "mechanism\t").Replace(clean),
		"trailing spaces":        strings.NewReplacer("TEXT\n", "TEXT  \n", "PLAIN\n", "PLAIN\t\n").Replace(clean),
		"lower case":             strings.Replace(clean, "SASL_PLAINTEXT", "sasl_plaintext", 1),
		"a key set twice":        "security.protocol=SSL\n" + clean,
		"JAAS comments":          strings.Replace(clean, "username=", "/* who */ username = ", 1),
		"a client's tuning":      clean + "acks=all\nclient.dns.lookup=use_all_dns_ips\nsasl.login.refresh.buffer.seconds=60\n",
		"settings left empty":    clean + "sasl.login.class=\nssl.provider=\n",
		"a rule of equals signs": "=====\n" + clean + " :::\n-----\n",
		"a continued key":        strings.NewReplacer("protocol=", "protocol\\\n  =", "sasl.mechanism", "sasl.\\\n mechanism").Replace(clean),
		"a broker's settings":    clean + "security.inter.broker.protocol=SSL\nsasl.enabled.mechanisms=PLAIN\nssl.client.auth=none\n",
		"a shaded build":         strings.Replace(clean, "org.apache", "kafkashaded.org.apache", 1),
		"librdkafka's names":     "security.protocol=sasl_plaintext\nsasl.mechanisms=PLAIN\nsasl.username=alice\nsasl.password=secret\n",
		"Kerberos left behind":   clean + "sasl.kerberos.service.name=kafka\n",
	} {
		t.Run(name, func(t *testing.T) { connectsWithPassword(t, file, "secret") })
	}
}

func TestASecuritySettingIsHonouredOrRefused(t *testing.T) {
	login := plainLogin + `username="alice" password="` + canary + `";` + "\n"
	oauth := "security.protocol=SASL_SSL\nsasl.mechanism=OAUTHBEARER\nsasl.oauthbearer.token.endpoint.url=https://login.invalid\n"
	for file, want := range map[string]string{
		"security.protocol=SASL_SSL":                                "to Kafka means Kerberos",
		"security.protocol=SSL # prod":                              "no quotes or comment",
		"security.protcol=SSL":                                      "security.protcol",
		"security.protocol=SSL\nssl.truststore.locaton=/x":          "ssl.truststore.locaton",
		"security.protocol=SSL\nssl.engine.factory.class=x.Y":       "ssl.engine.factory.class",
		"security.protocol=SSL\nsecurity.providers=x.Y":             "security.providers",
		"ssl.truststore.location=/x":                                "no effect without security.protocol",
		login + "sasl.login.class=x.Y":                              "sasl.login.class",
		login + "sasl.client.callback.handler.class=x.Vault":        "Java class",
		strings.Replace(login, ";", ` authzid="bob";`, 1):           "authzid of sasl.jaas.config",
		strings.Replace(login, "plain.Plain", "Custom", 1):          "CustomLoginModule",
		strings.Replace(login, ";", "", 1):                          "ends in a semicolon",
		strings.Replace(login, " password", "\n password", 1):       "backslash",
		strings.Replace(login, ";", "; Other required;", 1):         "one login module",
		strings.Replace(login, "required ", "", 1):                  "a login module and a flag",
		oauth + "sasl.oauthbearer.assertion.file=/x":                "sasl.oauthbearer.assertion.file",
		oauth + "sasl.oauthbearer.jwt.retriever.class=x.Custom":     "client credentials grant",
		"a=b\nssl.keystore.location=C:\\users\\" + canary:           "at line 2",
		"a=b\\\n  c\nd=\\u12z" + canary:                             "at line 3",
		strings.Replace(login, "plain.Plain", "Krb5", 1):            "Krb5LoginModule",
		strings.Replace(login, "org.apache.kafka", "com.vendor", 1): "com.vendor.common.security.plain.PlainLoginModule",
		plainLogin + `username="alice" password_file="/x";`:         "password_file of sasl.jaas.config",
		oauth + `sasl.jaas.config=OAuthBearerLoginModule required oauth.client.id="a" oauth.refresh.token="` + canary + `";`: "oauth.refresh.token",
		oauth + "sasl.jaas.config=OAuthBearerLoginModule required unsecuredLoginStringClaim_sub=a;":                          "unsecuredLoginStringClaim_sub",
		mskLogin + "sasl.client.callback.handler.class=io.vendor.IAMClientCallbackHandler\naws_access_key_id=AKIA":           "io.vendor.IAMClientCallbackHandler",
		strings.Replace(mskLogin, ";", " awsRoleAccessKeyId=AKIA;", 1):                                                       "awsRoleAccessKeyId",
		"\x30\x82\x00\x01": "not a text file",

		"config.providers=env\n" + strings.Replace(login, canary, "${env:PASSWORD}", 1): "config.providers",
	} {
		t.Run(want, func(t *testing.T) {
			refused(t, arguments{ConfigFile: writeFile(t, file)}, nil, "config_file", want)
		})
	}
	refused(t, arguments{ConfigFile: login}, nil, "config_file", "without file()")
	refused(t, arguments{ConfigFile: t.TempDir()}, nil, "config_file", "can't be read")
}

func TestTheJAASFileOfKafkasScriptsIsReadIfThereAreNoOtherCredentials(t *testing.T) {
	args := arguments{
		BootstrapServers: listen(t, kfake.EnableSASL(), kfake.Superuser("PLAIN", "alice", canary)),
		ConfigFile:       properties(t, "security.protocol=SASL_PLAINTEXT", "sasl.mechanism=PLAIN"),
	}
	options := func(password string) string {
		return "-Xmx1g -Djava.security.auth.login.config=" + writeFile(t, "KafkaServer {\n Other required;\n};\nKafkaClient {\r\n  // who\r\n"+
			"  org.apache.kafka.common.security.plain.PlainLoginModule required\n  username=\"alice\"\n  password=\""+password+"\";\n};\n")
	}
	connects(t, resolve(t, args, env{"KAFKA_OPTS": options(canary)}))
	connects(t, resolve(t, args, env{"KAFKA_OPTS": options("wrong"), "KAFKA_SASL_USERNAME": "alice", "KAFKA_SASL_PASSWORD": canary}))
}

func TestASettingThatKafkaPassesOverIsAWarning(t *testing.T) {
	c := resolve(t, arguments{BootstrapServers: listen(t), ConfigFile: properties(t, "security.team=payments")}, nil)
	connects(t, c)
	warns(t, c, "security.team", "no effect")
}

func TestKafkasConfigProvidersAreHonoured(t *testing.T) {
	const class = ".class=org.apache.kafka.common.config.provider."
	seeds := listen(t, kfake.EnableSASL(), kfake.Superuser("PLAIN", "alice", canary+"ä"))
	table, secret := properties(t, "\ufeffpassword="+canary+"ä"), writeFile(t, canary+"ä")
	variables := env{"PASSWORD": canary + "ä"}
	with := func(variable string, more ...string) arguments {
		return arguments{BootstrapServers: seeds, ConfigFile: properties(t, append(more, "config.providers=e, f, d, vault", "config.providers.vault.class=com.vendor.Vault",
			"config.providers.e"+class+"EnvVarConfigProvider", "config.providers.f"+class+"FileConfigProvider", "config.providers.d"+class+"DirectoryConfigProvider",
			"group.id=${vault:unused}", plainLogin+`username="alice" password="`+variable+`";`)...)}
	}
	connects(t, resolve(t, with("${e:PASSWORD}", "config.providers.e.param.allowlist.pattern=PASS.*"), variables))
	connects(t, resolve(t, with("${f:"+table+":password}", "config.providers.f.param.allowed.paths=/x, "+filepath.Dir(table)), nil))
	connects(t, resolve(t, with("${d:"+filepath.Dir(secret)+":"+filepath.Base(secret)+"}"), nil))

	refused(t, with("${e:PASSWORD}"), nil, "config_file", "${e:PASSWORD} of sasl.jaas.config", "no variable that is set")
	refused(t, with("${e:PASSWORD}", "config.providers.e.param.allowlist.pattern=PASS"), variables, "config_file", "allowlist.pattern")
	refused(t, with("${f:"+table+":passwort}"), nil, "config_file", "does not have")
	refused(t, with("${f:"+table+":password}", "config.providers.f.param.allowed.paths="+t.TempDir()), nil, "config_file", "allowed.paths")
	refused(t, with("${d:"+t.TempDir()+":missing}"), nil, "config_file", "can't be read")
	refused(t, with("${e:PASSWORD:-"+canary+"}"), nil, "config_file", "${e:...} of sasl.jaas.config")
	refused(t, with("${vault:secret/kafka:password}"), nil, "config_file", "com.vendor.Vault")
}

func TestAFileWithoutAProtocolIsPlaintextUnlessThereIsASecretToProtect(t *testing.T) {
	file := properties(t, "bootstrap.servers="+listen(t)[0])
	connects(t, resolve(t, arguments{ConfigFile: file}, nil))

	secured := listen(t, kfake.TLS(broker.ServerTLS()), kfake.EnableSASL(), kfake.Superuser("PLAIN", "alice", canary))
	connects(t, resolve(t, arguments{BootstrapServers: secured, ConfigFile: file, SkipTLSVerify: new(true), SASLUsername: "alice", SASLPassword: canary}, nil))
}

func TestAProtocolWithoutSASLBeatsCredentialsInTheEnvironment(t *testing.T) {
	file := properties(t, "bootstrap.servers="+listen(t)[0], "security.protocol=PLAINTEXT", `sasl.jaas.config=PlainLoginModule required;`)
	c := resolve(t, arguments{ConfigFile: file}, env{"KAFKA_SASL_USERNAME": "alice", "KAFKA_SASL_PASSWORD": canary})
	connects(t, c)
	warns(t, c, "sasl.jaas.config", "turns SASL off")
}

func TestArgumentsCanReplaceAFilesKerberosLogin(t *testing.T) {
	file := properties(t, "security.protocol=SASL_PLAINTEXT", "sasl.mechanism=GSSAPI", "sasl.jaas.config=Krb5LoginModule required useKeyTab=true;")
	seeds := listen(t, kfake.EnableSASL(), kfake.Superuser("PLAIN", "alice", canary))
	connects(t, resolve(t, arguments{BootstrapServers: seeds, ConfigFile: file, SASLMechanism: "plain", SASLUsername: "alice", SASLPassword: canary}, nil))
}
