// Package standin has what surrounds a secured cluster, on loopback: a
// certificate authority, a SOCKS5 proxy, an OAuth server, AWS STS, and the
// login of an MSK listener.
package standin

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"time"
)

// An Identity is a certificate and its key. One made by NewAuthority issues others.
type Identity struct {
	Certificate *x509.Certificate
	Key         crypto.Signer
}

// NewAuthority makes a self-signed CA.
func NewAuthority(name string) Identity {
	key := NewKey()
	template := authorityTemplate(name)
	return Identity{template, key}.sign(template, key)
}

// NewKey makes a P-256 key.
func NewKey() crypto.Signer { return must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)) }

// Intermediate issues a CA below this one.
func (ca Identity) Intermediate(name string) Identity {
	return ca.sign(authorityTemplate(name), NewKey())
}

// Issue certifies a key for a client, or for a server with the given hosts.
func (ca Identity) Issue(name string, key crypto.Signer, hosts ...string) Identity {
	template := newTemplate(name)
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	return ca.sign(template, key)
}

// Expired issues a certificate that ran out a minute ago.
func (ca Identity) Expired(name string) Identity {
	template := newTemplate(name)
	template.NotAfter = time.Now().Add(-time.Minute)
	return ca.sign(template, NewKey())
}

func newTemplate(name string) *x509.Certificate {
	return &x509.Certificate{
		Subject:   pkix.Name{CommonName: name},
		NotBefore: time.Now().Add(-time.Hour),
		NotAfter:  time.Now().Add(24 * time.Hour),
	}
}

func authorityTemplate(name string) *x509.Certificate {
	template := newTemplate(name)
	template.IsCA, template.BasicConstraintsValid, template.KeyUsage = true, true, x509.KeyUsageCertSign
	return template
}

func (ca Identity) sign(template *x509.Certificate, key crypto.Signer) Identity {
	der := must(x509.CreateCertificate(rand.Reader, template, ca.Certificate, key.Public(), ca.Key))
	return Identity{must(x509.ParseCertificate(der)), key}
}

// CertPEM is the certificate as PEM.
func (id Identity) CertPEM() string { return PEM("CERTIFICATE", id.Certificate.Raw) }

// KeyPEM is the key as unencrypted PKCS#8.
func (id Identity) KeyPEM() string {
	return PEM("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(id.Key)))
}

// ServerTLS serves this certificate. With clientCAs it requires one in return.
func (id Identity) ServerTLS(clientCAs ...Identity) *tls.Config {
	config := &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{id.Certificate.Raw}, PrivateKey: id.Key}}}
	if len(clientCAs) > 0 {
		config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, x509.NewCertPool()
		for _, ca := range clientCAs {
			config.ClientCAs.AddCert(ca.Certificate)
		}
	}
	return config
}

// PEM encodes one block.
func PEM(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

// must is for calls that fail only if this package passes them nonsense.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
