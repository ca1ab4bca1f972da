package connection

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"slices"
	"strings"
)

// A hostCheck says which names of a broker's certificate count.
type hostCheck int

const (
	// byGo leaves it all to crypto/tls, which reads only subject alternative names.
	byGo hostCheck = iota
	// orCommonName is Java's rule: without a DNS name among those, the common name counts.
	orCommonName
	anyHost
)

func (r *resolver) applyVerification(t *tlsSettings) (err error) {
	skip := boolArgument("skip_tls_verify", r.args.SkipTLSVerify)
	chain, host := r.file.get("enable.ssl.certificate.verification"), r.file.lookup("ssl.endpoint.identification.algorithm")
	if !cmp.Or(skip, chain, host).isSet() {
		skip = r.env("KAFKA_SKIP_VERIFY")
	}
	checksChain := true
	if chain.isSet() {
		checksChain, err = chain.bool()
	}
	switch {
	case err != nil:
	case skip.isSet():
		t.config.InsecureSkipVerify, err = skip.bool()
	case !checksChain && !r.file.librdkafka:
		err = chain.problem("turns off a check that Java's client would make with this file", "Remove it, or set skip_tls_verify = true.")
	case !checksChain:
		t.config.InsecureSkipVerify = true
	case !host.isSet() || strings.EqualFold(host.value, "https"):
	case host.value == "" || strings.EqualFold(host.value, "none"): // The second is librdkafka's.
		t.hostCheck = anyHost
		return nil
	default:
		err = host.problem("is neither https nor empty", "Set it to https, or remove it.")
	}
	if r.file.given && !t.config.InsecureSkipVerify {
		t.hostCheck = orCommonName
	}
	return err
}

// configFor returns the configuration of one connection.
func (t tlsSettings) configFor(host string) *tls.Config {
	config := t.config.Clone()
	config.ServerName = host
	// Go's switch turns off the check of the chain with that of the name, so checkCertificate makes both.
	config.InsecureSkipVerify = config.InsecureSkipVerify || t.hostCheck != byGo
	config.VerifyConnection = func(state tls.ConnectionState) error {
		// Go offers every TLS 1.3 suite whatever the list says.
		if config.CipherSuites != nil && !slices.Contains(config.CipherSuites, state.CipherSuite) {
			return fmt.Errorf("the broker chose %s, which ssl.cipher.suites in config_file does not allow", tls.CipherSuiteName(state.CipherSuite))
		}
		if t.hostCheck == byGo {
			return nil
		}
		return t.checkCertificate(state.PeerCertificates, host)
	}
	return config
}

func (t tlsSettings) checkCertificate(chain []*x509.Certificate, host string) error {
	leaf := *chain[0]
	_, err := leaf.Verify(x509.VerifyOptions{Roots: t.config.RootCAs, Intermediates: newPool(chain[1:], false)})
	if len(leaf.DNSNames) == 0 && leaf.Subject.CommonName != "" && net.ParseIP(host) == nil {
		leaf.DNSNames = []string{leaf.Subject.CommonName}
	}
	if err == nil && t.hostCheck != anyHost {
		err = leaf.VerifyHostname(host)
	}
	if err != nil {
		return &tls.CertificateVerificationError{UnverifiedCertificates: chain, Err: err}
	}
	return nil
}
