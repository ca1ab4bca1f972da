package connection

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"slices"
	"sync/atomic"
	"time"
)

// dialTimeout covers the proxy, TCP and TLS together. It ends before callers
// give up on a silent cluster, so that they learn at which stage it fell silent.
const dialTimeout = 8 * time.Second

// A stage is how far a connection got. The same EOF or timeout has a different
// cause at each.
type stage int

const (
	reachingProxy stage = iota
	connecting
	shakingHands
	awaitingFirstReply
)

type stageError struct {
	stage stage
	// certificateAsked is whether the broker asked for a client certificate.
	certificateAsked bool
	err              error
}

func (e *stageError) Error() string { return e.err.Error() }
func (e *stageError) Unwrap() error { return e.err }

// Temporary keeps franz-go from dialling again after a timeout. The caller would
// cut the second attempt short, and never hear why the first one failed.
func (e *stageError) Temporary() bool { return false }

var (
	errSpeaksTLS  = errors.New("the reply is a TLS alert")
	errSpeaksHTTP = errors.New("the reply is HTTP")
)

type dialer struct {
	proxy proxySettings
	tls   tlsSettings
}

func (d *dialer) dial(ctx context.Context, network, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()

	conn, err := d.proxy.dialer.DialContext(ctx, network, address)
	if staged, ok := errors.AsType[*stageError](err); ok {
		return nil, staged
	}
	if err != nil {
		return nil, &stageError{stage: connecting, err: err}
	}
	if d.tls.config == nil {
		return &watchedConn{Conn: conn}, nil
	}

	var certificateAsked bool
	host, _, _ := net.SplitHostPort(address)
	config := d.tls.configFor(host)
	config.GetClientCertificate = func(request *tls.CertificateRequestInfo) (*tls.Certificate, error) {
		certificateAsked = true
		return chooseIdentity(d.tls.identities, request), nil
	}
	secured := tls.Client(conn, config)
	if err := secured.HandshakeContext(ctx); err != nil {
		conn.Close()
		return nil, &stageError{stage: shakingHands, certificateAsked: certificateAsked, err: err}
	}
	return &watchedConn{Conn: secured, certificateAsked: certificateAsked}, nil
}

// chooseIdentity sends a certificate even if the broker lists other CAs. Go would
// send none, and a listener that only requests one would make the user anonymous.
func chooseIdentity(identities []tls.Certificate, request *tls.CertificateRequestInfo) *tls.Certificate {
	if len(identities) == 0 {
		return &tls.Certificate{}
	}
	accepted := slices.IndexFunc(identities, func(c tls.Certificate) bool { return request.SupportsCertificate(&c) == nil })
	return &identities[max(accepted, 0)]
}

// A watchedConn marks failures that come before the peer's first Kafka reply.
// That is when a TLS listener drops a plaintext client, and when TLS 1.3
// reports a rejected client certificate.
type watchedConn struct {
	net.Conn
	certificateAsked bool
	answered         atomic.Bool
}

var tlsAlert = []byte{21, 3}

func (c *watchedConn) Read(buffer []byte) (int, error) {
	n, err := c.Conn.Read(buffer)
	if n == 0 || c.answered.Load() {
		return n, c.mark(err)
	}
	// Read as a Kafka reply's length, either would be hundreds of megabytes.
	switch {
	case bytes.HasPrefix(buffer[:n], tlsAlert):
		return 0, c.mark(errSpeaksTLS)
	case bytes.HasPrefix(buffer[:n], []byte("HTTP")):
		return 0, c.mark(errSpeaksHTTP)
	}
	c.answered.Store(true)
	return n, err
}

func (c *watchedConn) Write(buffer []byte) (int, error) {
	n, err := c.Conn.Write(buffer)
	return n, c.mark(err)
}

func (c *watchedConn) mark(err error) error {
	if err == nil || c.answered.Load() {
		return err
	}
	return &stageError{stage: awaitingFirstReply, certificateAsked: c.certificateAsked, err: err}
}
