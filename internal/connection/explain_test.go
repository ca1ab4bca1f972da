package connection_test

import (
	"context"
	"io"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest/standin"
)

func closedPort(t *testing.T) string {
	t.Helper()
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().String()
}

// answering is a listener that reads a request, sends the reply and hangs up.
func answering(t *testing.T, reply string) []string {
	t.Helper()
	return []string{standin.Serve(t, func(conn net.Conn) {
		_, _ = conn.Read(make([]byte, 4096))
		_, _ = io.WriteString(conn, reply)
	})}
}

func TestFailuresNameTheCauseAndTheSetting(t *testing.T) {
	off, trust := new(false), ca.CertPEM()
	secured, mutual := listen(t, kfake.TLS(broker.ServerTLS())), listen(t, kfake.TLS(broker.ServerTLS(ca)))
	stranger, expired := otherCA.Issue("mallory", standin.NewKey()), ca.Expired("alice")

	for name, test := range map[string]struct {
		args arguments
		want []string
	}{
		"a closed port":        {arguments{BootstrapServers: []string{closedPort(t)}}, []string{"refused the connection", "bootstrap_servers"}},
		"TLS to plaintext":     {arguments{BootstrapServers: answering(t, "")}, []string{"probably plaintext", "tls_enabled = false"}},
		"plaintext to TLS":     {arguments{BootstrapServers: secured, TLSEnabled: off}, []string{"expects TLS", "tls_enabled = true"}},
		"plaintext to Java":    {arguments{BootstrapServers: answering(t, "\x15\x03\x03\x00\x02\x02\x50"), TLSEnabled: off}, []string{"expects TLS, and"}},
		"a file without TLS":   {arguments{BootstrapServers: secured, ConfigFile: properties(t)}, []string{"security.protocol in config_file"}},
		"a web server":         {arguments{BootstrapServers: answering(t, "HTTP/1.1 400\r\n\r\n"), TLSEnabled: off}, []string{"HTTP", "bootstrap_servers"}},
		"an unknown CA":        {arguments{BootstrapServers: secured}, []string{"unknown CA", "CN=Test CA", "ca_cert"}},
		"an expired broker":    {arguments{BootstrapServers: listen(t, kfake.TLS(expired.ServerTLS())), CACert: trust}, []string{"expired"}},
		"only a common name":   {arguments{BootstrapServers: listen(t, kfake.TLS(alice.ServerTLS())), CACert: trust}, []string{"subject alternative name"}},
		"no certificate":       {arguments{BootstrapServers: mutual, CACert: trust}, []string{"requires a client certificate", "client_cert"}},
		"a stranger":           {arguments{BootstrapServers: mutual, CACert: trust, ClientCert: stranger.CertPEM() + stranger.KeyPEM()}, []string{"refused the client certificate", "CN=Other CA", "client_cert"}},
		"an expired client":    {arguments{BootstrapServers: mutual, CACert: trust, ClientCert: expired.CertPEM() + expired.KeyPEM()}, []string{"expired on", "client_cert"}},
		"no SASL":              {arguments{BootstrapServers: listen(t, kfake.EnableSASL()), TLSEnabled: off}, []string{"requires SASL", "sasl_username"}},
		"a proxy that is down": {arguments{BootstrapServers: secured, ProxyURL: "socks5://bob:" + canary + "@" + closedPort(t)}, []string{"proxy at", "can't be reached", "proxy_url"}},
	} {
		t.Run(name, func(t *testing.T) { failsWith(t, resolve(t, test.args, nil), test.want...) })
	}
}

func TestASilentListenerIsToldFromASilentNetwork(t *testing.T) {
	silent := standin.Serve(t, func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) })
	c := resolve(t, arguments{BootstrapServers: []string{silent}}, nil)
	client := must(kgo.NewClient(c.Options()...))
	defer client.Close()
	dial := client.OptValue(kgo.Dialer).(func(context.Context, string, string) (net.Conn, error))
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	_, err := dial(ctx, "tcp", silent)
	says(t, c.Explain(silent, false, err), "never answered the TLS handshake", "tls_enabled = false")
	says(t, c.Explain(silent, false, &net.OpError{Op: "dial", Err: os.ErrDeadlineExceeded}), "firewall", "bootstrap_servers")
}

func TestAnAdvertisedHostThatDoesNotResolveIsBlamedOnTheBroker(t *testing.T) {
	c := resolve(t, arguments{BootstrapServers: []string{"127.0.0.1:9092"}}, nil)
	err := &net.OpError{Op: "dial", Err: &net.DNSError{Err: "no such host", Name: "kafka-0.internal", IsNotFound: true}}
	says(t, c.Explain("kafka-0.internal:9092", true, err), "advertised address kafka-0.internal:9092", "does not resolve", "advertised.listeners", "proxy_url")
}

func TestTheProxyResolvesBrokersNames(t *testing.T) {
	private := strings.Replace(listen(t, kfake.TLS(broker.ServerTLS()))[0], "127.0.0.1", "kafka.internal", 1)
	proxy := standin.NewProxy(t, url.UserPassword("bob", canary+"/@"), "kafka.internal")
	args := arguments{BootstrapServers: []string{private}, CACert: ca.CertPEM(), ProxyURL: proxy.URL()}
	connects(t, resolve(t, args, nil))

	args.BootstrapServers = []string{"typo.internal:9092"}
	failsWith(t, resolve(t, args, nil), "typo.internal:9092 can't be reached through the SOCKS5 proxy", "host unreachable")

	args.ProxyURL = "socks5h://bob:not-" + canary + "@" + proxy.Address
	failsWith(t, resolve(t, args, nil), "authentication failed", "password in proxy_url")

	for _, bad := range []string{"http://proxy:3128", "proxy:1080", "socks5://bob:" + canary + "%@proxy", "socks5://bob:1/" + canary + "@proxy"} {
		refused(t, arguments{ProxyURL: bad}, nil, "proxy_url", "socks5://host:1080")
	}
}

func TestTheUsualProxyVariablesApply(t *testing.T) {
	args := arguments{BootstrapServers: listen(t), TLSEnabled: new(false)}
	for name, test := range map[string]struct {
		variable, exceptions string
		proxied              bool
	}{
		"ALL_PROXY": {"ALL_PROXY", "example.com", true},
		"all_proxy": {"all_proxy", "", true},
		"NO_PROXY":  {"ALL_PROXY", "example.com, 127.0.0.0/8", false},
		"a star":    {"ALL_PROXY", "*", false},
	} {
		t.Run(name, func(t *testing.T) {
			proxy := standin.NewProxy(t, nil, "127.0.0.1")
			connects(t, resolve(t, args, env{test.variable: proxy.URL(), "NO_PROXY": test.exceptions}))
			if proxied := len(proxy.Targets()) > 0; proxied != test.proxied {
				t.Errorf("proxied = %t, want %t", proxied, test.proxied)
			}
		})
	}
	c := resolve(t, args, env{"ALL_PROXY": "http://" + closedPort(t)})
	connects(t, c)
	warns(t, c, "$ALL_PROXY", "directly")
}

func TestTokensAreFetchedThroughProxyURL(t *testing.T) {
	o := newOAuthCluster(t, time.Hour)
	proxy := standin.NewProxy(t, nil, "127.0.0.1")
	o.args.ProxyURL = proxy.URL()
	connects(t, resolve(t, o.args, env{"NO_PROXY": "*"}))
	if !slices.Contains(proxy.Targets(), o.server.Listener.Addr().String()) {
		t.Errorf("the proxy saw only %q", proxy.Targets())
	}
}
