package connection

import (
	"cmp"
	"crypto/x509"
	"path/filepath"
	"strings"
)

// trust is the CAs that the user gave.
type trust struct {
	from        setting
	authorities []*x509.Certificate
	// withSystem says that the system's CAs count too. Mongey/kafka's ca_cert adds to them, and a file's replace them.
	withSystem bool
}

func (t trust) pool() *x509.CertPool { return newPool(t.authorities, t.withSystem) }

func (r *resolver) trust() (t trust, err error) {
	store := newStore(r.file.propertyMap, "ssl.truststore.")
	pem, location := r.file.get("ssl.ca.pem"), r.file.get("ssl.ca.location")
	from := cmp.Or(argument("ca_cert", r.args.CACert), r.file.get("ssl.truststore.certificates"), store.location, pem, location, r.env("KAFKA_CA_CERT"))
	if !from.isSet() && r.file.isJavas() {
		const property = "javax.net.ssl.trustStore"
		store.location, store.password, store.kind = r.javaOption(property), r.javaOption(property+"Password"), r.javaOption(property+"Type")
		store.passwordKey = "-D" + property + "Password"
		from = store.location
	}
	switch from {
	case setting{}:
		return trust{withSystem: true}, nil
	case store.location:
		return store.trust()
	case pem, location:
		return librdkafkaTrust(pem, location)
	}
	certificates, err := readCertificates(from)
	return trust{from, certificates, from.origin != fromFile}, err
}

// librdkafkaTrust takes both settings. The location may be a file, a directory or "probe".
func librdkafkaTrust(pem, location setting) (trust, error) {
	sources := []setting{pem, location}
	// Of a directory, OpenSSL reads only the names that "openssl rehash" makes.
	if paths, _ := filepath.Glob(filepath.Join(location.value, strings.Repeat("[0-9a-f]", 8)+".[0-9]*")); location.isSet() && paths != nil {
		sources = sources[:1]
		for _, path := range paths {
			sources = append(sources, setting{location.origin, location.name, path})
		}
	}
	t := trust{from: cmp.Or(pem, location), withSystem: location.value == "probe" && !pem.isSet()}
	for _, source := range sources {
		if !source.isSet() || source.value == "probe" {
			continue
		}
		certificates, err := readCertificates(source)
		if err != nil {
			return t, err
		}
		t.authorities = append(t.authorities, certificates...)
	}
	return t, nil
}

func newPool(certificates []*x509.Certificate, withSystem bool) *x509.CertPool {
	pool := x509.NewCertPool()
	if withSystem {
		if system, err := x509.SystemCertPool(); err == nil {
			pool = system
		}
	}
	for _, certificate := range certificates {
		pool.AddCert(certificate)
	}
	return pool
}
