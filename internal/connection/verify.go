package connection

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"net"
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
	if t.hostCheck == byGo {
		return config
	}
	// Go's switch turns off the check of the chain with that of the name, so both are made here.
	config.InsecureSkipVerify = true
	addCheck(config, func(state tls.ConnectionState) error {
		leaf := *state.PeerCertificates[0]
		_, err := leaf.Verify(x509.VerifyOptions{Roots: config.RootCAs, Intermediates: newPool(state.PeerCertificates[1:], false)})
		if len(leaf.DNSNames) == 0 && leaf.Subject.CommonName != "" && net.ParseIP(host) == nil {
			leaf.DNSNames = []string{leaf.Subject.CommonName}
		}
		if err == nil && t.hostCheck != anyHost {
			err = leaf.VerifyHostname(host)
		}
		if err != nil {
			return &tls.CertificateVerificationError{UnverifiedCertificates: state.PeerCertificates, Err: err}
		}
		return nil
	})
	return config
}

func addCheck(config *tls.Config, check func(tls.ConnectionState) error) {
	earlier := config.VerifyConnection
	config.VerifyConnection = func(state tls.ConnectionState) error {
		if earlier != nil {
			if err := earlier(state); err != nil {
				return err
			}
		}
		return check(state)
	}
}
