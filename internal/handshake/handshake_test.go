package handshake

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/stretchr/testify/require"
)

// TestMain is a provider when go-plugin starts it as one.
func TestMain(m *testing.M) {
	if os.Getenv(protocol.MagicCookieKey) == "" {
		os.Exit(m.Run())
	}
	if Serve("example.com/test/test", func() tfprotov6.ProviderServer { return nil }) != nil {
		os.Exit(1)
	}
}

func TestOnlyWhoeverStartedTheProviderIsAdmitted(t *testing.T) {
	config := &plugin.ClientConfig{
		HandshakeConfig: protocol, Plugins: plugin.PluginSet{}, AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		Cmd: exec.Command(os.Args[0]), AutoMTLS: true, Logger: hclog.NewNullLogger(),
	}
	terraform := plugin.NewClient(config)
	t.Cleanup(terraform.Kill)
	connection, err := terraform.Client()
	require.NoError(t, err)
	require.NoError(t, connection.Ping())

	// In TLS 1.3 a client hears of its refusal only when it reads.
	connect := func(certificate tls.Certificate) error {
		address := terraform.ReattachConfig().Addr
		plain, err := net.Dial(address.Network(), address.String())
		require.NoError(t, err)
		secured := tls.Client(plain, &tls.Config{
			RootCAs: config.TLSConfig.RootCAs, ServerName: "localhost", NextProtos: []string{"h2"},
			GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &certificate, nil },
		})
		defer secured.Close()
		require.NoError(t, secured.Handshake())
		require.Equal(t, x509.ECDSAWithSHA256, secured.ConnectionState().PeerCertificates[0].SignatureAlgorithm)
		_, err = secured.Read(make([]byte, 1))
		return err
	}
	another, err := newCertificate()
	require.NoError(t, err)
	require.NoError(t, connect(config.TLSConfig.Certificates[0]))
	require.ErrorContains(t, connect(tls.Certificate{}), "certificate required")
	require.ErrorContains(t, connect(another), "unknown certificate authority")
}

func TestACertificateThatCannotBeReadIsRefused(t *testing.T) {
	_, err := mutualTLS("not PEM")
	require.ErrorContains(t, err, "PLUGIN_CLIENT_CERT is no certificate")
}

func TestTheAnnouncementGainsOnlyTheCertificate(t *testing.T) {
	certificate := base64.RawStdEncoding.EncodeToString([]byte("der"))
	for line, want := range map[string]string{
		"1|6|unix|/tmp/p|grpc|\n":          "1|6|unix|/tmp/p|grpc|" + certificate + "\n",
		"1|6|tcp|127.0.0.1:1|grpc||true\n": "1|6|tcp|127.0.0.1:1|grpc|" + certificate + "|true\n",
		"something else\n":                 "something else\n",
	} {
		var got strings.Builder
		announce(&got, strings.NewReader(line), []byte("der"))
		require.Equal(t, want, got.String())
	}
}
