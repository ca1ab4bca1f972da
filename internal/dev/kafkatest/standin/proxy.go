package standin

import (
	"bufio"
	"encoding/binary"
	"io"
	"net"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"testing"
)

// A Proxy is a SOCKS5 server in front of a private network. It asks no DNS
// server: it knows the hosts it was given, which all lead to loopback.
type Proxy struct {
	Address string

	user  *url.Userinfo
	hosts []string

	mu      sync.Mutex
	targets []string
}

// NewProxy starts a proxy that reaches the hosts. A nil user admits anyone.
func NewProxy(t testing.TB, user *url.Userinfo, hosts ...string) *Proxy {
	p := &Proxy{user: user, hosts: hosts}
	p.Address = Serve(t, p.serve)
	return p
}

// URL is the value for proxy_url.
func (p *Proxy) URL() string {
	return (&url.URL{Scheme: "socks5", User: p.user, Host: p.Address}).String()
}

// Targets are the addresses that clients asked for, one for each connection.
func (p *Proxy) Targets() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.targets)
}

func (p *Proxy) serve(client net.Conn) {
	const hostUnreachable, connectionRefused = 4, 5
	in := socksReader{bufio.NewReader(client)}
	reply := func(code byte) { _, _ = client.Write([]byte{5, code, 0, 1, 0, 0, 0, 0, 0, 0}) }
	if !p.admit(in, client) {
		return
	}

	var host string
	if addressType := in.next(4)[3]; addressType == 1 {
		host = net.IP(in.next(4)).String()
	} else {
		host = in.text()
	}
	port := strconv.Itoa(int(binary.BigEndian.Uint16(in.next(2))))
	p.mu.Lock()
	p.targets = append(p.targets, net.JoinHostPort(host, port))
	p.mu.Unlock()

	if !slices.Contains(p.hosts, host) {
		reply(hostUnreachable)
		return
	}
	server, err := net.Dial("tcp", net.JoinHostPort("127.0.0.1", port))
	if err != nil {
		reply(connectionRefused)
		return
	}
	reply(0)
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, in)
	}()
	_, _ = io.Copy(client, server)
}

func (p *Proxy) admit(in socksReader, client io.Writer) bool {
	in.next(1)
	methods := in.text()
	switch {
	case p.user == nil:
		_, _ = client.Write([]byte{5, 0})
		return true
	case !slices.Contains([]byte(methods), 2):
		_, _ = client.Write([]byte{5, 0xff})
		return false
	}
	_, _ = client.Write([]byte{5, 2})
	in.next(1)
	if url.UserPassword(in.text(), in.text()).String() != p.user.String() {
		_, _ = client.Write([]byte{1, 1})
		return false
	}
	_, _ = client.Write([]byte{1, 0})
	return true
}

// A socksReader reads zeros from a client that has gone, which leads to a refusal.
type socksReader struct{ io.Reader }

func (r socksReader) next(n int) []byte {
	buffer := make([]byte, n)
	_, _ = io.ReadFull(r, buffer)
	return buffer
}

func (r socksReader) text() string { return string(r.next(int(r.next(1)[0]))) }

// Serve handles each connection to a new loopback port, until the test ends.
func Serve(t testing.TB, handle func(net.Conn)) (address string) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				handle(conn)
			}()
		}
	}()
	return listener.Addr().String()
}
