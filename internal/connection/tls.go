package connection

import (
	"cmp"
	"crypto/tls"
	"slices"
	"strings"
)

// tlsSettings say whether and how connections are encrypted.
type tlsSettings struct {
	// config is nil when TLS is off.
	config     *tls.Config
	identities []tls.Certificate
	hostCheck  hostCheck
	trust      trust

	// Where the switch and the client's certificate came from.
	enabledBy, identity setting
}

func (r *resolver) tls() (tlsSettings, error) {
	enabled, enabledBy, err := r.tlsEnabled()
	t := tlsSettings{enabledBy: enabledBy}
	if err != nil {
		return t, err
	}
	if !enabled {
		return t, r.noteUnusedTLS(enabledBy)
	}

	if t.trust, err = r.trust(); err != nil {
		return t, err
	}
	t.config = &tls.Config{MinVersion: tls.VersionTLS12, MaxVersion: tls.VersionTLS13, RootCAs: t.trust.pool()}
	if t.identity, t.identities, err = r.identities(); err != nil {
		return t, err
	}
	if err := r.applyVerification(&t); err != nil {
		return t, err
	}
	if err := restrictVersions(t.config, r.file); err != nil {
		return t, err
	}
	if err := restrictCiphers(t.config, r.file.get("ssl.cipher.suites")); err != nil {
		return t, err
	}
	// These choose between equivalent Java implementations.
	r.file.skip("ssl.keymanager.algorithm", "ssl.trustmanager.algorithm", "ssl.secure.random.implementation")
	return t, r.checkUnseen("ssl.", "enable.ssl.")
}

func (r *resolver) tlsEnabled() (bool, setting, error) {
	by := cmp.Or(boolArgument("tls_enabled", r.args.TLSEnabled), r.file.protocol, r.env("KAFKA_ENABLE_TLS"))
	switch {
	case by.origin == fromFile:
		return r.file.tls, by, nil
	case by.isSet():
		enabled, err := by.bool()
		return enabled, by, err
	case !r.file.given:
		return true, by, nil
	}

	// To Kafka a file without security.protocol means PLAINTEXT. That is followed
	// only when there is nothing to protect.
	if s := r.file.first("ssl.", "sasl."); s.isSet() {
		return false, by, s.problem("has no effect without security.protocol", "Add security.protocol=SSL, SASL_SSL or SASL_PLAINTEXT to the file.")
	}
	if cmp.Or(r.tlsMaterial(), r.saslRequest()).isSet() {
		return true, by, nil
	}
	return false, setting{fromFile, "security.protocol", "PLAINTEXT"}, nil
}

// tlsMaterial is the strongest setting that only makes sense with TLS.
func (r *resolver) tlsMaterial() setting {
	return cmp.Or(
		argument("ca_cert", r.args.CACert), argument("client_cert", r.args.ClientCert), argument("client_key", r.args.ClientKey),
		r.file.first("ssl.truststore.", "ssl.keystore.", "ssl.ca.", "ssl.certificate."),
		r.env("KAFKA_CA_CERT"), r.env("KAFKA_CLIENT_CERT"), r.env("KAFKA_CLIENT_KEY"),
	)
}

// noteUnusedTLS keeps a stray variable from quietly undoing a configured certificate.
func (r *resolver) noteUnusedTLS(disabledBy setting) error {
	material := r.tlsMaterial()
	problem := material.problem("has no effect, because "+disabledBy.String()+" turns TLS off", "Set tls_enabled = true, or remove it.")
	if material.origin > disabledBy.origin {
		return problem
	}
	if material.origin == disabledBy.origin {
		r.warn(problem)
	}
	return nil
}

func (r *resolver) identities() (setting, []tls.Certificate, error) {
	store := newStore(r.file.propertyMap, "ssl.keystore.")
	// These are librdkafka's names, and give way to the Java client's.
	otherCert, otherKey := cmp.Or(r.file.get("ssl.certificate.pem"), r.file.get("ssl.certificate.location")), cmp.Or(r.file.get("ssl.key.pem"), r.file.get("ssl.key.location"))
	if store.location.isSet() {
		otherCert, otherKey = setting{}, setting{}
	}
	cert := cmp.Or(argument("client_cert", r.args.ClientCert), r.file.get("ssl.keystore.certificate.chain"), otherCert, r.env("KAFKA_CLIENT_CERT"))
	key := cmp.Or(argument("client_key", r.args.ClientKey), r.file.get("ssl.keystore.key"), otherKey, r.env("KAFKA_CLIENT_KEY"))
	passphrase := cmp.Or(argument("client_key_passphrase", r.args.ClientKeyPassphrase), r.file.get("ssl.key.password"), r.env("KAFKA_CLIENT_KEY_PASSPHRASE"))

	switch {
	case store.location.origin > max(cert.origin, key.origin):
		identities, err := store.identities(passphrase)
		return store.location, identities, err
	case cert.isSet():
		identities, err := readPEMIdentity(cert, cmp.Or(key, cert), passphrase) // one file may hold both
		return cert, identities, err
	case key.isSet():
		return cert, nil, key.problem("is set without a certificate", "Set client_cert too.")
	default:
		return cert, nil, nil
	}
}

// allowVersions narrows the versions, and reports whether one is left.
func allowVersions(config *tls.Config, tls12, tls13 bool) bool {
	if !tls12 {
		config.MinVersion = tls.VersionTLS13
	}
	if !tls13 {
		config.MaxVersion = tls.VersionTLS12
	}
	return config.MinVersion <= config.MaxVersion
}

func restrictVersions(config *tls.Config, file *propertiesFile) error {
	const cause, fix = "allows no version of TLS that is still safe", "The provider speaks TLSv1.2 and TLSv1.3. Allow one of them."
	switch highest := file.get("ssl.protocol"); strings.ToUpper(highest.value) {
	case "", "TLS", "SSL", "TLSV1.3":
	case "TLSV1.2":
		config.MaxVersion = tls.VersionTLS12
	default:
		return highest.problem(cause, fix)
	}
	enabled := file.get("ssl.enabled.protocols")
	versions := splitList(enabled.value)
	if enabled.isSet() && !allowVersions(config, slices.Contains(versions, "TLSv1.2"), slices.Contains(versions, "TLSv1.3")) {
		return enabled.problem(cause, fix)
	}
	return nil
}

func restrictCiphers(config *tls.Config, allowed setting) error {
	var versions []uint16
	for _, suite := range tls.CipherSuites() {
		if slices.Contains(splitList(allowed.value), suite.Name) {
			config.CipherSuites = append(config.CipherSuites, suite.ID)
			versions = append(versions, suite.SupportedVersions...)
		}
	}
	if allowed.isSet() && !allowVersions(config, slices.Contains(versions, tls.VersionTLS12), slices.Contains(versions, tls.VersionTLS13)) {
		return allowed.problem("allows no cipher suite that the provider has",
			"Add one by its IANA name, such as TLS_AES_256_GCM_SHA384 or TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384.")
	}
	return nil
}
