package connection

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"slices"
	"strings"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"
)

// A store is a Java key store or trust store, as properties describe it.
type store struct {
	location, password, kind setting
	passwordKey              string
}

// newStore reads the properties under a prefix such as "ssl.truststore.".
func newStore(m *propertyMap, prefix string) store {
	return store{
		location:    m.get(prefix + "location"),
		password:    m.get(prefix + "password"),
		kind:        m.get(prefix + "type"),
		passwordKey: prefix + "password",
	}
}

var jksMagic = []byte{0xfe, 0xed, 0xfe, 0xed}

// open returns the store's content, and whether it is PEM. Otherwise the content tells the format: Java
// reads JKS and PKCS#12 under either type, and keytool writes PKCS#12 even to a file named .jks.
func (s store) open() (content []byte, asPEM bool, err error) {
	kind := strings.ToUpper(s.kind.value)
	if !slices.Contains([]string{"", "JKS", "PKCS12", "PEM"}, kind) {
		return nil, false, s.kind.problem("is not JKS, PKCS12 or PEM", "Convert the store with: keytool -importkeystore -deststoretype PKCS12")
	}
	if kind == "PEM" {
		return nil, true, nil
	}
	content, err = s.location.readFile()
	return content, isPEM(string(content)), err
}

// trust is the certificates of a trust store.
func (s store) trust() (t trust, err error) {
	t.from = s.location
	content, asPEM, err := s.open()
	switch {
	case err != nil:
		return t, err
	case asPEM:
		t.authorities, err = readCertificates(s.location)
		return t, err
	case bytes.HasPrefix(content, jksMagic):
		t.authorities, err = s.trustedInJKS(content)
	default:
		t.authorities, err = s.trustedInPKCS12(content)
	}
	if err != nil {
		return t, s.unreadable(err)
	}
	if len(t.authorities) == 0 {
		return t, s.location.problem("holds no trusted certificate", "Add the brokers' CA with keytool -importcert.")
	}
	return t, nil
}

func (s store) trustedInJKS(content []byte) ([]*x509.Certificate, error) {
	jks := keystore.New(keystore.WithOrderedAliases())
	// Without a password Java skips the checksum, which is the last thing that Load reads.
	err := jks.Load(bytes.NewReader(content), []byte(s.password.value))
	if err != nil && (s.password.isSet() || !isWrongStorePassword(err)) {
		return nil, err
	}
	var entries []keystore.Certificate
	for _, alias := range jks.Aliases() {
		if entry, err := jks.GetTrustedCertificateEntry(alias); err == nil {
			entries = append(entries, entry.Certificate)
		} else if chain, _ := jks.GetPrivateKeyEntryCertificateChain(alias); len(chain) > 0 {
			entries = append(entries, chain[0]) // Java trusts a key's own certificate too
		}
	}
	return parseJKSCertificates(entries), nil
}

func (s store) trustedInPKCS12(content []byte) ([]*x509.Certificate, error) {
	certificates, err := pkcs12.DecodeTrustStore(content, s.password.value)
	if err == nil {
		return certificates, nil
	}
	// From Java 18 cacerts has no password, and Java takes any for it.
	if certificates, openErr := pkcs12.DecodeTrustStore(content, ""); openErr == nil {
		return certificates, nil
	}
	// One file often serves as both stores.
	if _, first, others, chainErr := pkcs12.DecodeChain(content, s.password.value); chainErr == nil {
		return append(others, first), nil
	}
	return nil, err
}

// identities are the keys of a key store, each with its certificates.
func (s store) identities(keyPassword setting) ([]tls.Certificate, error) {
	var identities []tls.Certificate
	content, asPEM, err := s.open()
	switch {
	case err != nil:
	case asPEM:
		identities, err = readPEMIdentity(s.location, s.location, keyPassword)
	case bytes.HasPrefix(content, jksMagic):
		identities, err = s.identitiesInJKS(content, cmp.Or(keyPassword, s.password))
	default:
		identities, err = s.identitiesInPKCS12(content)
	}
	if err == nil && len(identities) == 0 {
		return nil, s.location.problem("holds no private key with its certificate", "Check that the key store and the trust store are not swapped.")
	}
	return identities, err
}

func (s store) identitiesInJKS(content []byte, keyPassword setting) ([]tls.Certificate, error) {
	jks := keystore.New(keystore.WithOrderedAliases())
	if err := jks.Load(bytes.NewReader(content), []byte(s.password.value)); err != nil {
		return nil, s.unreadable(err)
	}
	var identities []tls.Certificate
	for _, alias := range jks.Aliases() {
		if !jks.IsPrivateKeyEntry(alias) {
			continue
		}
		entry, err := jks.GetPrivateKeyEntry(alias, []byte(keyPassword.value))
		if err != nil {
			return nil, keyPassword.problem("is the wrong passphrase for the key in "+s.location.String(),
				"Set ssl.key.password to the key's own password, which can differ from the store's.")
		}
		if identity, ok := newIdentity(parsePrivateKey(entry.PrivateKey), parseJKSCertificates(entry.CertificateChain)); ok {
			identities = append(identities, identity)
		}
	}
	return identities, nil
}

func (s store) identitiesInPKCS12(content []byte) ([]tls.Certificate, error) {
	key, first, others, err := pkcs12.DecodeChain(content, s.password.value)
	if err != nil {
		return nil, s.unreadable(err)
	}
	if identity, ok := newIdentity(key, append(others, first)); ok {
		return []tls.Certificate{identity}, nil
	}
	return nil, nil
}

// parseJKSCertificates leaves out what Go refuses: copies of the JDK's cacerts
// hold old roots with negative serial numbers, which must not spoil the rest.
func parseJKSCertificates(entries []keystore.Certificate) []*x509.Certificate {
	var certificates []*x509.Certificate
	for _, entry := range entries {
		if certificate, err := x509.ParseCertificate(entry.Content); err == nil {
			certificates = append(certificates, certificate)
		}
	}
	return certificates
}

func isWrongStorePassword(err error) bool {
	return errors.Is(err, pkcs12.ErrIncorrectPassword) || strings.Contains(err.Error(), "invalid digest")
}

func (s store) unreadable(err error) *Problem {
	switch {
	case !isWrongStorePassword(err):
		reason, _, _ := strings.Cut(err.Error(), ": asn1:") // what follows is a dump of parser state
		return s.location.problem("is not a JKS, PKCS#12 or PEM store that the provider can use",
			"Reading it gave: "+reason+". A PKCS#12 key store must hold exactly one key, under the store's own password, "+
				"and a trust store must be made with keytool -importcert.")
	case s.password.isSet():
		return s.password.problem("is the wrong password for "+s.location.name, "Give the password that keytool -list accepts for the store.")
	default:
		return s.location.problem("needs a password", "Set "+s.passwordKey+".")
	}
}
