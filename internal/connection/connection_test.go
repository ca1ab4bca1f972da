package connection_test

import (
	"net"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"

	"terraform.local/kafka/terraform-provider-share/internal/connection"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest/standin"
)

func TestBootstrapListsAreTakenAsPasted(t *testing.T) {
	two := []string{"a:9092", "b:9093"}
	for name, test := range map[string]struct{ pasted, want []string }{
		"clean":                    {two, two},
		"MSK's joined string":      {[]string{"a:9092,b:9093"}, two},
		"Confluent's endpoint":     {[]string{"SASL_SSL://pkc-1.eu.confluent.cloud:9092"}, []string{"pkc-1.eu.confluent.cloud:9092"}},
		"listeners":                {[]string{"PLAINTEXT://a:9092, kafka+ssl://b:9093/"}, two},
		"lines and blanks":         {[]string{" a:9092\r\n", "", "b:9093,\n"}, two},
		"JSON":                     {[]string{`["a:9092", "b:9093"]`}, two},
		"YAML":                     {[]string{`[a:9092, b:9093]`}, two},
		"YAML with one":            {[]string{`[a:9092]`}, two[:1]},
		"a properties line":        {[]string{"bootstrap.servers=a:9092;b:9093"}, two},
		"a web page's punctuation": {[]string{"\u201ca:9092\u201d\u00a0b:9093\u200b"}, two},
		"repeats":                  {[]string{"a:9092", "b:9093", "a"}, two},
		"IPv6":                     {[]string{"[::1]:9093,[::1]"}, []string{"[::1]:9093", "[::1]:9092"}},
	} {
		t.Run(name, func(t *testing.T) {
			require.Equal(t, test.want, resolve(t, arguments{BootstrapServers: test.pasted}, nil).Seeds)
		})
	}
}

func TestBadBootstrapEntriesAreRefused(t *testing.T) {
	for pasted, want := range map[string]string{
		"a:99999":                    "port outside",
		"a:0":                        "port outside",
		"a:port":                     "not a broker's address",
		"::1:9092":                   "[::1]:9092",
		":9092":                      "not a broker's address",
		"a 9092":                     "has no host",
		"a:2181/kafka":               "not a broker's address",
		"https://pkc-1.example:443":  "REST endpoint",
		"bob:" + canary + "@a:9092":  "sasl_username",
		"SSL://" + canary + "@b:443": "sasl_username",
	} {
		refused(t, arguments{BootstrapServers: []string{pasted}}, nil, "bootstrap_servers", want)
	}
	refused(t, arguments{BootstrapServers: []string{" ", ""}}, nil, "", "bootstrap_servers", "KAFKA_BOOTSTRAP_SERVERS")
}

func TestArgumentsBeatTheFileAndTheFileBeatsTheEnvironment(t *testing.T) {
	seeds := listen(t, kfake.EnableSASL(), kfake.Superuser("SCRAM-SHA-512", "alice", canary))
	file := func(seed, protocol, mechanism, user, password string) string {
		return properties(t, "bootstrap.servers="+seed, "security.protocol="+protocol, "sasl.mechanism="+mechanism,
			`sasl.jaas.config=ScramLoginModule required username="`+user+`" password="`+password+`";`)
	}
	variables := func(seed, tls, mechanism, user, password string) env {
		return env{"KAFKA_BOOTSTRAP_SERVERS": seed, "KAFKA_ENABLE_TLS": tls, "KAFKA_SASL_MECHANISM": mechanism,
			"KAFKA_SASL_USERNAME": user, "KAFKA_SASL_PASSWORD": password}
	}
	wrongVariables := variables("127.0.0.1:1", "true", "plain", "bob", "wrong")

	connects(t, resolve(t, arguments{}, variables(seeds[0], "false", "scram-sha512", "alice", canary)))
	connects(t, resolve(t, arguments{ConfigFile: file(seeds[0], "SASL_PLAINTEXT", "SCRAM-SHA-512", "alice", canary)}, wrongVariables))
	connects(t, resolve(t, arguments{
		ConfigFile:       file("127.0.0.1:1", "SASL_SSL", "SCRAM-SHA-256", "bob", "wrong"),
		BootstrapServers: seeds, TLSEnabled: new(false), SASLMechanism: "scram-sha512", SASLUsername: "alice", SASLPassword: canary,
	}, wrongVariables))
}

func TestResolvingNeverDials(t *testing.T) {
	var dials atomic.Int32
	address := standin.Serve(t, func(net.Conn) { dials.Add(1) })
	resolve(t, arguments{
		BootstrapServers: []string{address}, ProxyURL: "socks5://" + address,
		SASLMechanism: "oauthbearer", SASLTokenURL: "http://" + address, SASLUsername: "id", SASLPassword: canary,
	}, nil)

	// The server hangs up after counting, so by then it has accepted any earlier connection.
	own := must(net.Dial("tcp", address))
	defer own.Close()
	_, _ = own.Read(make([]byte, 1))
	if got := dials.Load(); got != 1 {
		t.Errorf("%d connections, want only the test's own", got)
	}
}

func TestAFileOverTheLimitIsRefusedByName(t *testing.T) {
	huge := writeFile(t, "")
	require.NoError(t, os.Truncate(huge, 8<<20+1))
	refused(t, arguments{ConfigFile: huge}, nil, "config_file", "8 MiB")
	refused(t, arguments{CACert: huge}, nil, "ca_cert", "8 MiB")
	refused(t, arguments{ConfigFile: properties(t, "security.protocol=SSL", "ssl.truststore.location="+huge)}, nil, "config_file", "ssl.truststore.location", "8 MiB")
	resolve(t, arguments{ConfigFile: writeFile(t, "bootstrap.servers=a:1\n"+strings.Repeat(" ", 8<<20-22))}, nil)
}

func TestValidateReportsEachBadArgumentAndReadsNoFile(t *testing.T) {
	if problems := connection.Validate(arguments{ConfigFile: "not-yet", CACert: "not-yet", SASLUsername: "alice"}); len(problems) > 0 {
		t.Errorf("what can be right by the plan gave %v", problems)
	}
	var blamed []string
	for _, err := range connection.Validate(arguments{
		BootstrapServers: []string{"a:b"}, SASLMechanism: "ntlm", SASLTokenURL: "login.example", ProxyURL: "http://proxy", CACert: ca.CertPEM()[:90],
	}) {
		blamed = append(blamed, strings.Fields(err.Error())[0])
	}
	if want := []string{"bootstrap_servers", "sasl_mechanism", "sasl_token_url", "proxy_url", "ca_cert"}; !slices.Equal(blamed, want) {
		t.Errorf("blamed %q, want %q", blamed, want)
	}
}

func TestAProxyVariableOfAnotherKindIsPassedOver(t *testing.T) {
	c := resolve(t, arguments{BootstrapServers: listen(t), TLSEnabled: new(false)}, env{"all_proxy": "socks://" + closedPort(t), "no_proxy": "127.0.0.1"})
	connects(t, c)
	warns(t, c, "$all_proxy", "dialled directly")
}

func TestAProxysSchemeMayBeInCapitals(t *testing.T) {
	proxy := standin.NewProxy(t, nil, "127.0.0.1")
	connects(t, resolve(t, arguments{BootstrapServers: listen(t), TLSEnabled: new(false)}, env{"ALL_PROXY": strings.ToUpper(proxy.URL())}))
	require.NotEmpty(t, proxy.Targets())
}
