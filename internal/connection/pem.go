package connection

import (
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/youmark/pkcs8"
	"golang.org/x/text/encoding"
)

var (
	// A line's end and indentation, also when a secret store has left it escaped.
	pemLineEnd = regexp.MustCompile(`[ \t]*(\r\n|\r|\n|\\r\\n|\\n)[ \t]*`)
	pemMarker  = regexp.MustCompile(`\s*(-----(?:BEGIN|END) [A-Z0-9 ]+-----)\s*`)
)

func isPEM(text string) bool { return strings.Contains(text, "-----BEGIN") }

// readPEM takes PEM text or the path of a PEM file. The text may be indented,
// or on one line as a properties file leaves it.
func readPEM(s setting) ([]*pem.Block, error) {
	text := s.value
	if !isPEM(text) {
		content, err := s.readFile()
		if problem, ok := errors.AsType[*Problem](err); ok {
			problem.Fix += " PEM text may be given in place of a path; it starts with -----BEGIN, and is not in base64 as a whole."
			return nil, problem
		}
		text, _ = s.decode(content, encoding.Nop) // What is not text is not PEM.
	}
	if !isPEM(text) {
		return nil, s.problem("names a file that is not PEM",
			"PEM has a line that starts with -----BEGIN. JKS and PKCS#12 stores are read through config_file.")
	}

	tidy := pemMarker.ReplaceAllString(pemLineEnd.ReplaceAllString(text, "\n"), "\n$1\n")
	var blocks []*pem.Block
	for block, rest := pem.Decode([]byte(tidy)); block != nil; block, rest = pem.Decode(rest) {
		blocks = append(blocks, block)
	}
	if len(blocks) != strings.Count(text, "-----BEGIN") {
		return nil, s.problem("holds PEM that is cut short or damaged", "Copy it again, from each -----BEGIN line to its -----END line.")
	}
	return blocks, nil
}

func readCertificates(s setting) ([]*x509.Certificate, error) {
	blocks, err := readPEM(s)
	if err != nil {
		return nil, err
	}
	var certificates []*x509.Certificate
	for _, block := range blocks {
		if block.Type != "CERTIFICATE" {
			continue
		}
		certificate, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			return nil, s.problem("holds a certificate that can't be read: "+err.Error(), "Export the certificate again.")
		}
		certificates = append(certificates, certificate)
	}
	if len(certificates) == 0 {
		return nil, s.problem("holds no certificate", "It needs a block that starts with -----BEGIN CERTIFICATE-----.")
	}
	return certificates, nil
}

func readPEMIdentity(cert, key, passphrase setting) ([]tls.Certificate, error) {
	certificates, err := readCertificates(cert)
	if err != nil {
		return nil, err
	}
	privateKey, err := readPrivateKey(key, passphrase)
	if err != nil {
		return nil, err
	}
	identity, ok := newIdentity(privateKey, certificates)
	if !ok {
		return nil, key.problem("is not the key of the certificate in "+cert.String(), "Give a certificate and the key that it was issued for.")
	}
	return []tls.Certificate{identity}, nil
}

func readPrivateKey(key, passphrase setting) (crypto.PrivateKey, error) {
	blocks, err := readPEM(key)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(blocks, func(block *pem.Block) bool { return strings.HasSuffix(block.Type, "PRIVATE KEY") })
	if i < 0 {
		return nil, key.problem("holds no private key", "Set client_key to the PEM block that ends in PRIVATE KEY-----.")
	}
	block := blocks[i]
	const convert = "Give the provider a copy, in client_key and with client_cert, and leave Kafka's tools the original. " +
		"Make it with: openssl pkcs8 -topk8 -v2 aes-256-cbc -in old.key -out copy.key"

	if block.Headers["DEK-Info"] == "" && block.Type != "ENCRYPTED PRIVATE KEY" {
		privateKey := parsePrivateKey(block.Bytes)
		if privateKey == nil {
			return nil, key.problem("is not an RSA, EC or Ed25519 key in PKCS#1, SEC 1 or PKCS#8 form", convert)
		}
		return privateKey, nil
	}
	if !passphrase.isSet() {
		return nil, key.problem("is encrypted, and no passphrase is set", "Set client_key_passphrase, or ssl.key.password in config_file.")
	}
	privateKey, err := decryptKey(block, passphrase.value)
	switch {
	case err != nil && !strings.Contains(err.Error(), "password"):
		return nil, key.problem("is encrypted in a way that is not supported ("+err.Error()+")", convert)
	case privateKey == nil:
		return nil, passphrase.problem("is the wrong passphrase for "+key.String(), "Give the passphrase that the key was encrypted with.")
	}
	return privateKey, nil
}

// decryptKey gives no key for a wrong passphrase, and then either no error or one that speaks of the password.
func decryptKey(block *pem.Block, passphrase string) (crypto.PrivateKey, error) {
	if block.Headers["DEK-Info"] != "" {
		//nolint:staticcheck // Weak, but it is what openssl's -des3 and -traditional write, and people have such keys.
		der, err := x509.DecryptPEMBlock(block, []byte(passphrase))
		return parsePrivateKey(der), err
	}
	if der, ok := decryptLegacyPKCS8(block.Bytes, passphrase); ok {
		return parsePrivateKey(der), nil
	}
	return pkcs8.ParsePKCS8PrivateKey(block.Bytes, []byte(passphrase))
}

// parsePrivateKey gives nil for what is no key.
func parsePrivateKey(der []byte) crypto.PrivateKey {
	if key, err := x509.ParsePKCS8PrivateKey(der); err == nil {
		return key
	}
	if key, err := x509.ParsePKCS1PrivateKey(der); err == nil {
		return key
	}
	if key, err := x509.ParseECPrivateKey(der); err == nil {
		return key
	}
	return nil
}

// newIdentity finds the key's certificate and follows its issuers. Stores and
// bundles hold them in any order, with strangers among them.
func newIdentity(key crypto.PrivateKey, certificates []*x509.Certificate) (tls.Certificate, bool) {
	signer, ok := key.(crypto.Signer)
	if !ok {
		return tls.Certificate{}, false
	}
	next := slices.IndexFunc(certificates, func(c *x509.Certificate) bool {
		public, ok := c.PublicKey.(interface{ Equal(crypto.PublicKey) bool })
		return ok && public.Equal(signer.Public())
	})
	if next < 0 {
		return tls.Certificate{}, false
	}

	identity := tls.Certificate{PrivateKey: key, Leaf: certificates[next]}
	rest := slices.Clone(certificates)
	for next >= 0 {
		link := rest[next]
		identity.Certificate = append(identity.Certificate, link.Raw)
		rest = slices.DeleteFunc(rest, link.Equal)
		next = slices.IndexFunc(rest, func(c *x509.Certificate) bool { return link.CheckSignatureFrom(c) == nil })
	}
	return identity, true
}
