package connection

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Explain words a failure to talk to the broker at address: its cause, and the
// setting to change. advertised says that the cluster named the address, and
// not the user.
func (c *Connection) Explain(address string, advertised bool, err error) string {
	if credentials, ok := errors.AsType[credentialError](err); ok {
		return credentials.Error()
	}
	f := failure{Connection: c, address: address, advertised: advertised, err: err}
	if text := f.ofLogin(); text != "" {
		return text
	}
	if text := f.ofCertificate(); text != "" {
		return text
	}
	if staged, ok := errors.AsType[*stageError](err); ok && staged.stage != connecting {
		return f.ofStage(staged)
	}
	return f.ofNetwork()
}

type failure struct {
	*Connection
	address    string
	advertised bool
	err        error
}

// say starts a message with the broker's address.
func (f failure) say(format string, args ...any) string {
	who := f.address
	if f.advertised {
		who = "The advertised address " + f.address
	}
	return who + " " + fmt.Sprintf(format, args...)
}

// detail is the error's own text, without the layers that only repeat the address.
func (f failure) detail() string {
	err := f.err
	for {
		op, ok := errors.AsType[*net.OpError](err)
		if !ok {
			break
		}
		err = op.Err
	}
	return f.Redact(strings.TrimSuffix(strings.TrimPrefix(err.Error(), "unable to dial: "), "."))
}

// checkAddress says who can correct the address.
func (f failure) checkAddress() string {
	if f.advertised {
		return "The bootstrap server answered, but clients must also reach every broker at the address in its advertised.listeners. " +
			"Correct that on the broker, or set proxy_url to a SOCKS5 proxy inside its network."
	}
	return fmt.Sprintf("Check the host and port in %s.", f.bootstrap)
}

// turnTLS says how to switch TLS, in the place where it was decided.
func (f failure) turnTLS(on bool) string {
	switch by := f.dialer.tls.enabledBy; {
	case by.origin == fromFile && on:
		return "set security.protocol in config_file to SSL or SASL_SSL, or tls_enabled = true"
	case by.origin == fromFile:
		return "set security.protocol in config_file to PLAINTEXT or SASL_PLAINTEXT, or tls_enabled = false"
	case by.origin == fromEnvironment:
		return fmt.Sprintf("change %s, or set tls_enabled = %t", by, on)
	default:
		return fmt.Sprintf("set tls_enabled = %t", on)
	}
}

func (f failure) ofLogin() string {
	if f.login == nil {
		return ""
	}
	name, chosenBy := f.login.mechanism.Name(), f.login.chosenBy.or("the default sasl_mechanism")
	if offered, ok := errors.AsType[offer](f.err); ok {
		return f.say("does not accept the SASL mechanism %s, from %s. It offers %s. %s", name, chosenBy, offered.name, offered.advice)
	}
	switch {
	case errors.Is(f.err, kerr.UnsupportedSaslMechanism):
		return f.say("does not accept the SASL mechanism %s, nor any other that the provider has. Check sasl_mechanism and the listener's port.", name)
	case errors.Is(f.err, kerr.IllegalSaslState):
		return f.say("does not use SASL. Use the port of the SASL listener, or remove sasl_username, sasl_password and sasl_mechanism " +
			"(in config_file, take SASL out of security.protocol).")
	case errors.Is(f.err, kerr.SaslAuthenticationFailed), strings.Contains(f.err.Error(), "OAUTHBEARER authentication failed"):
		reason := strings.Replace(f.detail(), ": "+kerr.SaslAuthenticationFailed.Description, "", 1)
		return f.say("refused the %s login (%s). %s", name, reason, f.login.advice)
	default:
		return ""
	}
}

func (f failure) ofCertificate() string {
	trust := f.dialer.tls.trust.from
	if unknown, ok := errors.AsType[x509.UnknownAuthorityError](f.err); ok && unknown.Cert != nil {
		if trust.isSet() {
			return f.say("has a certificate from an unknown CA, %q. Add that CA's certificate to %s.", unknown.Cert.Issuer, trust)
		}
		return f.say("has a certificate from an unknown CA, %q. Set ca_cert to that CA's certificate.", unknown.Cert.Issuer)
	}
	if mismatch, ok := errors.AsType[x509.HostnameError](f.err); ok {
		names := slices.Clone(mismatch.Certificate.DNSNames)
		for _, ip := range mismatch.Certificate.IPAddresses {
			names = append(names, ip.String())
		}
		if len(mismatch.Certificate.DNSNames) == 0 && (len(names) == 0 || net.ParseIP(mismatch.Host) == nil) {
			return f.say("has a certificate with no host name in it but its common name, %q. Issue it again with a subject alternative name. "+
				"Or connect by that name and with config_file, which takes a common name as Kafka's tools do, and still checks the CA.", mismatch.Certificate.Subject.CommonName)
		}
		where := f.bootstrap.String()
		if f.advertised {
			where = "the broker's advertised.listeners"
		}
		return f.say("has a certificate for the wrong host name: it is valid for %s, not %s. Use one of those in %s, or issue the certificate again.",
			strings.Join(names, ", "), mismatch.Host, where)
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](f.err); ok && invalid.Reason == x509.Expired {
		return f.say("has a certificate that has expired or is not valid yet (%s). Renew it, or check this machine's clock.", invalid.Detail)
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](f.err); ok {
		return f.say("has a certificate that can't be verified (%s). Check %s.", f.detail(), trust.or("ca_cert"))
	}
	return ""
}

// behindAProxy is the other cause of a connection that is closed unanswered. A first contact cannot tell the two apart.
const behindAProxy = "If these settings have worked before, the broker may be restarting behind a proxy: try again."

func (f failure) ofStage(staged *stageError) string {
	_, notTLS := errors.AsType[tls.RecordHeaderError](f.err)
	switch {
	case staged.stage == reachingProxy:
		return fmt.Sprintf("The SOCKS5 proxy at %s can't be reached (%s). Check %s, and that the proxy is running.", f.dialer.proxy.address, f.detail(), f.dialer.proxy.from)
	case errors.Is(f.err, errSpeaksHTTP):
		return f.say("answers in HTTP, so it is not a Kafka listener. %s", f.checkAddress())
	case errors.Is(f.err, errSpeaksTLS):
		return f.say("expects TLS, and the provider spoke plaintext. Use a plaintext listener's port, or %s.", f.turnTLS(true))
	case isTimeout(f.err) && staged.stage == shakingHands:
		return f.say("took the connection but never answered the TLS handshake. If the listener is plaintext, %s.", f.turnTLS(false))
	case isTimeout(f.err):
		return f.ofNetwork()
	case staged.certificateAsked:
		return f.ofClientCertificate()
	case staged.stage == shakingHands && (notTLS || isClosed(f.err)):
		return f.say("did not answer in TLS, so the listener is probably plaintext. Use a TLS listener's port, or %s. %s", f.turnTLS(false), behindAProxy)
	case staged.stage == shakingHands:
		return f.say("failed the TLS handshake (%s). Check that the listener allows TLS 1.2 or 1.3, and any ssl. settings in config_file.", f.detail())
	case f.dialer.tls.config == nil:
		return f.say("closed the connection without a reply, as a listener that expects TLS does. If this one does, %s. %s", f.turnTLS(true), behindAProxy)
	default:
		return f.say("closed the connection without a reply (%s). Check that it is a Kafka listener, and that the broker behind it is up.", f.detail())
	}
}

func (f failure) ofClientCertificate() string {
	t := f.dialer.tls
	if len(t.identities) == 0 {
		return f.say("requires a client certificate. Set client_cert and client_key, or ssl.keystore.location in config_file.")
	}
	leaf := t.identities[0].Leaf
	if time.Now().After(leaf.NotAfter) {
		return f.say("refused the client certificate, which expired on %s. Renew the one in %s.", leaf.NotAfter.Format(time.DateOnly), t.identity)
	}
	return f.say("refused the client certificate (%s). The one in %s is for %q, from %q: check that the broker trusts that CA.",
		f.detail(), t.identity, leaf.Subject, leaf.Issuer)
}

func (f failure) ofNetwork() string {
	op, _ := errors.AsType[*net.OpError](f.err)
	_, unresolved := errors.AsType[*net.DNSError](f.err)
	_, closedAtOnce := errors.AsType[*kgo.ErrFirstReadEOF](f.err)
	switch {
	case op != nil && strings.HasPrefix(op.Op, "socks"):
		return f.ofProxy()
	case unresolved:
		return f.say("has a host name that does not resolve (%s). %s", f.detail(), f.checkAddress())
	case isTimeout(f.err):
		return f.say("did not answer in time. A firewall, a security group or a missing VPN may drop the traffic, or the broker may be stalled. %s", f.checkAddress())
	case op != nil && op.Op == "dial" && strings.Contains(f.detail(), "refused"): // Windows has an errno of its own
		return f.say("refused the connection: nothing is listening there. %s", f.checkAddress())
	case op != nil && op.Op == "dial":
		return f.say("can't be reached (%s). %s", f.detail(), f.checkAddress())
	case closedAtOnce && f.login == nil:
		return f.say("closed the connection at the first request, as a listener that requires SASL does. " +
			"Set sasl_mechanism, sasl_username and sasl_password, or a SASL security.protocol in config_file.")
	case isClosed(f.err):
		return f.say("closed the connection. The broker may be restarting.")
	default:
		return f.say("failed: %s.", f.detail())
	}
}

func (f failure) ofProxy() string {
	p := f.dialer.proxy
	// x/net calls each of the proxy's own failure codes an "unknown error".
	if reason, ok := strings.CutPrefix(f.detail(), "unknown error "); ok {
		fix := f.checkAddress()
		if f.advertised {
			fix = "The proxy must be able to resolve and reach every broker at the address in its advertised.listeners."
		}
		return f.say("can't be reached through the SOCKS5 proxy at %s (%s). %s", p.address, reason, fix)
	}
	if isTimeout(f.err) {
		return fmt.Sprintf("The SOCKS5 proxy at %s did not open a connection to %s in time. Check %s, and that the proxy can reach that address.",
			p.address, f.address, p.from)
	}
	return fmt.Sprintf("The SOCKS5 proxy at %s did not open a connection to %s (%s). Check the address, user name and password in %s.",
		p.address, f.address, f.detail(), p.from)
}

func isTimeout(err error) bool {
	return errors.Is(err, context.DeadlineExceeded) || errors.Is(err, os.ErrDeadlineExceeded)
}

func isClosed(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || ok && (op.Op == "read" || op.Op == "write")
}
