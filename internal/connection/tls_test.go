package connection_test

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"os/exec"
	"strings"
	"testing"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/youmark/pkcs8"
	"software.sslmate.com/src/go-pkcs12"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest/standin"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func encryptedPKCS8(id standin.Identity) string {
	return standin.PEM("ENCRYPTED PRIVATE KEY", must(pkcs8.MarshalPrivateKey(id.Key, []byte(canary), nil)))
}

func TestKeysLoadInEveryForm(t *testing.T) {
	seeds := listen(t, kfake.TLS(broker.ServerTLS(ca)))
	rsaKey := must(rsa.GenerateKey(rand.Reader, 2048))
	bob := ca.Issue("bob", rsaKey)
	//nolint:staticcheck // The form under test.
	traditional := must(x509.EncryptPEMBlock(rand.Reader, "RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(rsaKey), []byte(canary), x509.PEMCipher3DES))
	openssl := func(scheme string) string {
		convert := exec.Command("openssl", "pkcs8", "-topk8", "-v1", scheme, "-provider", "legacy", "-provider", "default", "-passout", "pass:"+canary)
		convert.Stdin = strings.NewReader(bob.KeyPEM())
		return string(must(convert.Output()))
	}
	curve := standin.PEM("EC PARAMETERS", []byte{6, 8, 42, 134, 72, 206, 61, 3, 1, 7})

	for name, test := range map[string]struct {
		owner     standin.Identity
		key       string
		encrypted bool
	}{
		"PKCS#1":           {bob, standin.PEM("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(rsaKey)), false},
		"EC":               {alice, curve + standin.PEM("EC PRIVATE KEY", must(x509.MarshalECPrivateKey(alice.Key.(*ecdsa.PrivateKey)))), false},
		"PKCS#8":           {alice, alice.KeyPEM(), false},
		"encrypted PKCS#8": {bob, encryptedPKCS8(bob), true},
		"PBE-SHA1-3DES":    {bob, openssl("PBE-SHA1-3DES"), true},
		"PBE-MD5-DES":      {bob, openssl("PBE-MD5-DES"), true},
		"encrypted PKCS#1": {bob, string(pem.EncodeToMemory(traditional)), true},
	} {
		t.Run(name, func(t *testing.T) {
			args := arguments{BootstrapServers: seeds, CACert: ca.CertPEM(), ClientCert: test.owner.CertPEM(), ClientKey: test.key, ClientKeyPassphrase: canary}
			connects(t, resolve(t, args, nil))
			if test.encrypted {
				args.ClientKeyPassphrase = "not-" + canary
				refused(t, args, nil, "client_key_passphrase", "wrong passphrase")
				args.ClientKeyPassphrase = ""
				refused(t, args, nil, "client_key", "encrypted", "client_key_passphrase")
			}
		})
	}
}

func TestPEMIsReadHoweverItWasSaved(t *testing.T) {
	seeds := listen(t, kfake.TLS(broker.ServerTLS(ca)))
	for name, save := range map[string]func(string) string{
		"a path":              func(text string) string { return writeFile(t, text) },
		"a Windows file":      func(text string) string { return writeFile(t, "\ufeff"+strings.ReplaceAll(text, "\n", "\r\n")) },
		"an indented heredoc": func(text string) string { return "    " + strings.ReplaceAll(text, "\n", "\n    ") },
		"escaped line ends":   func(text string) string { return strings.ReplaceAll(text, "\n", `\n`) },
		"one line":            func(text string) string { return strings.ReplaceAll(text, "\n", " ") },
		"openssl's preamble":  func(text string) string { return "Bag Attributes\n    friendlyName: x\n" + text },
	} {
		t.Run(name, func(t *testing.T) {
			connects(t, resolve(t, arguments{BootstrapServers: seeds}, env{
				"KAFKA_CA_CERT": save(otherCA.CertPEM() + ca.CertPEM()), "KAFKA_CLIENT_CERT": save(alice.CertPEM()),
				"KAFKA_CLIENT_KEY": save(encryptedPKCS8(alice)), "KAFKA_CLIENT_KEY_PASSPHRASE": canary,
			}))
		})
	}
}

func TestOneBundleMayHoldTheKeyAndItsChainInAnyOrder(t *testing.T) {
	issuer := ca.Intermediate("Issuing CA")
	carol := issuer.Issue("carol", standin.NewKey())
	connects(t, resolve(t, arguments{
		BootstrapServers: listen(t, kfake.TLS(broker.ServerTLS(ca))), CACert: ca.CertPEM(),
		ClientCert: otherCA.CertPEM() + issuer.CertPEM() + carol.KeyPEM() + carol.CertPEM(),
	}, nil))
}

func TestBadTLSMaterialIsRefusedWithoutBeingShown(t *testing.T) {
	refused(t, arguments{CACert: "missing.pem"}, nil, "ca_cert", "can't be read")
	refused(t, arguments{CACert: writeFile(t, ca.Certificate.Raw)}, nil, "ca_cert", "not PEM")
	refused(t, arguments{CACert: ca.CertPEM() + otherCA.CertPEM()[:100]}, nil, "ca_cert", "cut short")
	refused(t, arguments{CACert: alice.KeyPEM()}, nil, "ca_cert", "no certificate")
	refused(t, arguments{ClientCert: alice.CertPEM()}, nil, "client_cert", "no private key", "client_key")
	refused(t, arguments{ClientKey: alice.KeyPEM()}, nil, "client_key", "client_cert")
	refused(t, arguments{ClientCert: alice.CertPEM(), ClientKey: broker.KeyPEM()}, nil, "client_key", "not the key of the certificate")
	refused(t, arguments{ClientCert: alice.CertPEM(), ClientKey: canary + base64.StdEncoding.EncodeToString([]byte(alice.KeyPEM()))}, nil, "client_key", "base64")
	refused(t, arguments{}, env{"KAFKA_ENABLE_TLS": "maybe"}, "", "$KAFKA_ENABLE_TLS", "true or false")
}

func TestACertificateIsNeverDroppedInSilence(t *testing.T) {
	refused(t, arguments{CACert: ca.CertPEM()}, env{"KAFKA_ENABLE_TLS": "false"}, "ca_cert", "$KAFKA_ENABLE_TLS turns TLS off")
	warns(t, resolve(t, arguments{BootstrapServers: []string{"a"}, TLSEnabled: new(false), CACert: ca.CertPEM()}, nil), "ca_cert has no effect")
}

func jks(t *testing.T, keyPassword string, trusted standin.Identity, keys ...standin.Identity) string {
	t.Helper()
	store := keystore.New()
	err := store.SetTrustedCertificateEntry("ca", keystore.TrustedCertificateEntry{Certificate: keystore.Certificate{Type: "X.509", Content: trusted.Certificate.Raw}})
	require.NoError(t, err)
	for _, id := range keys {
		entry := keystore.PrivateKeyEntry{
			PrivateKey:       must(x509.MarshalPKCS8PrivateKey(id.Key)),
			CertificateChain: []keystore.Certificate{{Type: "X.509", Content: id.Certificate.Raw}},
		}
		require.NoError(t, store.SetPrivateKeyEntry(id.Certificate.Subject.CommonName, entry, []byte(keyPassword)))
	}
	var content bytes.Buffer
	require.NoError(t, store.Store(&content, []byte(canary)))
	return writeFile(t, content.Bytes())
}

func TestStoresOfEveryFormatConnect(t *testing.T) {
	seeds := listen(t, kfake.TLS(broker.ServerTLS(ca)))
	authorities := []*x509.Certificate{ca.Certificate}
	p12Keys := writeFile(t, must(pkcs12.Modern.Encode(alice.Key, alice.Certificate, authorities, canary)))
	p12Trust := writeFile(t, must(pkcs12.Modern.EncodeTrustStore(authorities, canary)))
	stores := func(trust, keys string, more ...string) []string {
		return append(more, "ssl.truststore.location="+trust, "ssl.truststore.password="+canary, "ssl.keystore.location="+keys, "ssl.keystore.password="+canary)
	}
	continued := func(text string) string { return strings.ReplaceAll(strings.TrimSpace(text), "\n", " \\\n  ") }

	for name, lines := range map[string][]string{
		"JKS":                           stores(jks(t, "", ca), jks(t, canary, ca, alice)),
		"JKS with a key password":       stores(jks(t, "", ca), jks(t, "key-password", ca, alice), "ssl.key.password=key-password"),
		"JKS with keys from two CAs":    stores(jks(t, "", ca), jks(t, canary, ca, otherCA.Issue("aaron", standin.NewKey()), alice)),
		"JKS trust without a password":  append(stores(jks(t, "", ca), p12Keys), "ssl.truststore.password="),
		"PKCS#12":                       stores(p12Trust, p12Keys, "ssl.truststore.type=PKCS12", "ssl.keystore.type=pkcs12"),
		"PKCS#12 called JKS":            stores(p12Trust, p12Keys, "ssl.truststore.type=JKS"),
		"a copy of Java's cacerts":      stores(writeFile(t, must(pkcs12.Passwordless.EncodeTrustStore(authorities, ""))), p12Keys),
		"one PKCS#12 file as both":      stores(p12Keys, p12Keys),
		"PKCS#12 from an older keytool": stores(p12Trust, writeFile(t, must(pkcs12.LegacyRC2.Encode(alice.Key, alice.Certificate, nil, canary)))),
		"PEM files": {"ssl.truststore.type=PEM", "ssl.truststore.location=" + writeFile(t, ca.CertPEM()),
			"ssl.keystore.type=PEM", "ssl.keystore.location=" + writeFile(t, encryptedPKCS8(alice)+alice.CertPEM()), "ssl.key.password=" + canary},
		"librdkafka's names": {"ssl.ca.location=" + writeFile(t, ca.CertPEM()),
			"ssl.certificate.location=" + writeFile(t, alice.CertPEM()), "ssl.key.location=" + writeFile(t, alice.KeyPEM())},
		"PEM in the file": {"ssl.truststore.type=PEM", "ssl.truststore.certificates=" + continued(ca.CertPEM()),
			"ssl.keystore.type=PEM", "ssl.keystore.certificate.chain=" + continued(alice.CertPEM()), "ssl.keystore.key=" + continued(alice.KeyPEM())},
	} {
		t.Run(name, func(t *testing.T) {
			file := properties(t, append(lines, "security.protocol=SSL")...)
			connects(t, resolve(t, arguments{BootstrapServers: seeds, ConfigFile: file}, env{"KAFKA_CA_CERT": otherCA.CertPEM(), "KAFKA_CLIENT_CERT": "unused"}))
		})
	}

	for want, lines := range map[string][]string{
		"ssl.truststore.password in config_file is the wrong password": append(stores(jks(t, "", ca), p12Keys), "ssl.truststore.password=x"+canary),
		"ssl.keystore.password in config_file is the wrong password":   append(stores(p12Trust, p12Keys), "ssl.keystore.password=x"+canary),
		"ssl.key.password in config_file is the wrong passphrase":      stores(p12Trust, jks(t, canary, ca, alice), "ssl.key.password=x"+canary),
		"needs a password. Set ssl.truststore.password":                {"ssl.truststore.location=" + p12Trust},
		"are not swapped":           stores(p12Trust, jks(t, "", ca)),
		"is not a JKS, PKCS#12":     stores(writeFile(t, "rubbish"), p12Keys),
		"is not JKS, PKCS12 or PEM": stores(p12Trust, p12Keys, "ssl.keystore.type=PKCS11"),
	} {
		refused(t, arguments{ConfigFile: properties(t, append(lines, "security.protocol=SSL")...)}, nil, "config_file", want)
	}
}

func TestVerificationIsRelaxedOnlyAsFarAsAsked(t *testing.T) {
	seeds := listen(t, kfake.TLS(ca.Issue("broker", standin.NewKey(), "kafka.example").ServerTLS()))
	anyHost := properties(t, "security.protocol=SSL", "ssl.endpoint.identification.algorithm=")

	failsWith(t, resolve(t, arguments{BootstrapServers: seeds, CACert: ca.CertPEM()}, nil), "wrong host name", "kafka.example", "bootstrap_servers")
	connects(t, resolve(t, arguments{BootstrapServers: seeds, CACert: ca.CertPEM(), ConfigFile: anyHost}, nil))
	failsWith(t, resolve(t, arguments{BootstrapServers: seeds, CACert: otherCA.CertPEM(), ConfigFile: anyHost}, nil), "unknown CA", "Test CA", "ca_cert")
	failsWith(t, resolve(t, arguments{BootstrapServers: seeds, CACert: ca.CertPEM(), ConfigFile: anyHost, SkipTLSVerify: new(false)}, nil), "wrong host name")
	connects(t, resolve(t, arguments{BootstrapServers: seeds, SkipTLSVerify: new(true)}, nil))
	connects(t, resolve(t, arguments{BootstrapServers: seeds}, env{"KAFKA_SKIP_VERIFY": "true"}))
}

func TestACommonNameCountsOnlyWhereJavaCountsIt(t *testing.T) {
	file := properties(t, "security.protocol=SSL")
	at := func(host string, server standin.Identity) arguments {
		seed := strings.Replace(listen(t, kfake.TLS(server.ServerTLS()))[0], "127.0.0.1", host, 1)
		return arguments{BootstrapServers: []string{seed}, CACert: ca.CertPEM(), ConfigFile: file, ProxyURL: standin.NewProxy(t, nil, host).URL()}
	}
	named := func(name string, hosts ...string) standin.Identity { return ca.Issue(name, standin.NewKey(), hosts...) }

	connects(t, resolve(t, at("kafka.example", named("kafka.example")), nil))
	connects(t, resolve(t, at("b1.kafka.example", named("*.kafka.example", "10.0.0.1")), nil))
	failsWith(t, resolve(t, at("kafka.example", named("other.example")), nil), "wrong host name", "other.example")
	failsWith(t, resolve(t, at("kafka.example", named("kafka.example", "other.example")), nil), "wrong host name")
	failsWith(t, resolve(t, at("127.0.0.1", named("127.0.0.1")), nil), "subject alternative name")
	failsWith(t, resolve(t, at("kafka.example", otherCA.Issue("kafka.example", standin.NewKey())), nil), "unknown CA")

	args := at("kafka.example", named("kafka.example"))
	args.ConfigFile = ""
	c := resolve(t, args, nil)
	advice := c.Explain(c.Seeds[0], false, ping(t.Context(), c))
	says(t, advice, "config_file", "still checks the CA")
	require.NotContains(t, advice, "skip_tls_verify")
}

func TestVersionAndCipherLimitsAreHonoured(t *testing.T) {
	only := func(version uint16) []string {
		config := broker.ServerTLS()
		config.MinVersion, config.MaxVersion = version, version
		config.CipherSuites = []uint16{tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256}
		return listen(t, kfake.TLS(config))
	}
	tls12, tls13 := only(tls.VersionTLS12), only(tls.VersionTLS13)
	with := func(seeds []string, line string) arguments {
		return arguments{BootstrapServers: seeds, CACert: ca.CertPEM(), ConfigFile: properties(t, "security.protocol=SSL", line)}
	}

	connects(t, resolve(t, with(tls12, "ssl.enabled.protocols=TLSv1.2,TLSv1.1,TLSv1"), nil))
	connects(t, resolve(t, with(tls12, "ssl.cipher.suites=TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256"), nil))
	failsWith(t, resolve(t, with(tls12, "ssl.enabled.protocols=TLSv1.3"), nil), "TLS handshake")
	failsWith(t, resolve(t, with(tls13, "ssl.protocol=TLSv1.2"), nil), "TLS handshake")
	failsWith(t, resolve(t, with(tls12, "ssl.cipher.suites=TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384"), nil), "TLS handshake")
	failsWith(t, resolve(t, with(tls13, "ssl.cipher.suites=TLS_AES_256_GCM_SHA384"), nil), "ssl.cipher.suites in config_file does not allow")
	refused(t, with(nil, "ssl.enabled.protocols=TLSv1.1"), nil, "config_file", "ssl.enabled.protocols", "TLSv1.2")
	refused(t, with(nil, "ssl.cipher.suites=TLS_RSA_WITH_RC4_128_SHA"), nil, "config_file", "ssl.cipher.suites")
}
