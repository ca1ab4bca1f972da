// Package handshake serves a provider as tf6server.Serve does, but with a TLS key that is quick to make.
//
// Terraform starts a provider four times in an apply, and the two authenticate each other with new
// keys each time. go-plugin's own key is on the curve P-521, for which Go has no fast code: to make it
// and prove it takes a quarter of a small apply. This one is on P-256, and all else is the same.
package handshake

import (
	"bufio"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"
	"google.golang.org/grpc"
)

// protocol and maxMessageBytes are as in tf6server, which does not export them.
var protocol = plugin.HandshakeConfig{
	ProtocolVersion:  6,
	MagicCookieKey:   "TF_PLUGIN_MAGIC_COOKIE",
	MagicCookieValue: "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
}

const maxMessageBytes = 256 << 20

// Serve returns once Terraform has shut the provider down.
func Serve(address string, newServer func() tfprotov6.ProviderServer) error {
	terraformsCertificate := os.Getenv("PLUGIN_CLIENT_CERT")
	if terraformsCertificate == "" {
		return tf6server.Serve(address, newServer)
	}
	go prepareForTerraformsKey()
	config, err := mutualTLS(terraformsCertificate)
	if err != nil {
		return err
	}

	// go-plugin announces only a certificate that it has made itself, so its line passes through here.
	fromPlugin, toUs, err := os.Pipe()
	if err != nil {
		return err
	}
	go announce(os.Stdout, fromPlugin, config.Certificates[0].Certificate[0])
	os.Stdout = toUs

	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: protocol,
		TLSProvider:     func() (*tls.Config, error) { return config, nil },
		Plugins:         plugin.PluginSet{"provider": &tf6server.GRPCProviderPlugin{GRPCProvider: newServer, Name: address}},
		GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
			return grpc.NewServer(append(options, grpc.MaxRecvMsgSize(maxMessageBytes), grpc.MaxSendMsgSize(maxMessageBytes))...)
		},
	})
	return nil
}

// prepareForTerraformsKey has Go build its tables for P-521, which take 10 ms, while Terraform connects.
func prepareForTerraformsKey() {
	_, _ = ecdsa.GenerateKey(elliptic.P521(), rand.Reader) // Only the tables are wanted.
}

// mutualTLS admits only the holder of a certificate, which is given as PEM.
func mutualTLS(client string) (*tls.Config, error) {
	clients := x509.NewCertPool()
	if !clients.AppendCertsFromPEM([]byte(client)) {
		return nil, errors.New("PLUGIN_CLIENT_CERT is no certificate: Terraform sets that variable, so do not set it yourself")
	}
	own, err := newCertificate()
	if err != nil {
		return nil, fmt.Errorf("making the provider's certificate: %w", err)
	}
	return &tls.Config{
		Certificates: []tls.Certificate{own},
		ClientAuth:   tls.RequireAndVerifyClientCert,
		ClientCAs:    clients,
		MinVersion:   tls.VersionTLS12,
	}, nil
}

// newCertificate signs itself. Its key never leaves this process.
func newCertificate() (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "localhost"},
		DNSNames:              []string{"localhost"},
		NotBefore:             time.Now().Add(-time.Minute),
		NotAfter:              time.Now().AddDate(1, 0, 0),
		KeyUsage:              x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		BasicConstraintsValid: true,
		IsCA:                  true,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}

// announce passes on the line that tells Terraform where to connect, with the certificate in its sixth field:
//
//	1|6|unix|/tmp/plugin123|grpc|<certificate>
//
// Terraform refuses a line of any other shape, and shows it.
func announce(terraform io.Writer, fromPlugin io.Reader, certificate []byte) {
	const certificateField = 5
	line, _ := bufio.NewReader(fromPlugin).ReadString('\n')
	fields := strings.Split(strings.TrimSuffix(line, "\n"), "|")
	if len(fields) > certificateField {
		fields[certificateField] = base64.RawStdEncoding.EncodeToString(certificate)
	}
	fmt.Fprintln(terraform, strings.Join(fields, "|"))
}
