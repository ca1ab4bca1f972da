package connection

import (
	"cmp"
	"context"
	"net"
	"net/url"
	"strings"

	"golang.org/x/net/proxy"
)

// proxySettings say how a TCP connection is opened.
type proxySettings struct {
	dialer proxy.ContextDialer
	// from is unset, and address empty, without a proxy.
	from    setting
	address string
}

func (r *resolver) proxy() (proxySettings, error) {
	direct := &net.Dialer{}
	from := cmp.Or(argument("proxy_url", r.args.ProxyURL), r.env("ALL_PROXY"), r.env("all_proxy"))
	if !from.isSet() {
		return proxySettings{dialer: direct}, nil
	}
	if from.origin == fromEnvironment && !strings.HasPrefix(strings.ToLower(strings.TrimSpace(from.value)), "socks5") {
		// It is there for other programs, and Mongey/kafka passes over it too.
		r.warn(from.problem("is an HTTP proxy or another that is not socks5://, so brokers are dialled directly", "To reach them through a proxy, set proxy_url to a SOCKS5 one."))
		return proxySettings{dialer: direct}, nil
	}
	address, err := parseProxyURL(from)
	if err != nil {
		return proxySettings{}, err
	}

	socks, err := proxy.FromURL(address, toProxy{})
	if err != nil {
		return proxySettings{}, from.problem("can't be used: "+err.Error(), proxyForm)
	}
	perHost := proxy.NewPerHost(socks, direct)
	if from.origin == fromEnvironment {
		exceptions := cmp.Or(r.env("NO_PROXY"), r.env("no_proxy")).value
		if strings.TrimSpace(exceptions) == "*" {
			return proxySettings{dialer: direct}, nil
		}
		perHost.AddFromString(exceptions)
	}
	return proxySettings{dialer: perHost, from: from, address: address.Host}, nil
}

const proxyForm = "Write it as socks5://host:1080 or socks5://user:password@host:1080, with special characters percent-encoded."

func parseProxyURL(s setting) (*url.URL, error) {
	// The parser's errors quote the URL, password and all.
	address, err := url.Parse(strings.TrimSpace(s.value))
	if err != nil || address.Hostname() == "" || address.Scheme != "socks5" && address.Scheme != "socks5h" ||
		strings.Trim(address.Path, "/")+address.RawQuery+address.Fragment != "" {
		return nil, s.problem("is not the URL of a SOCKS5 proxy", proxyForm)
	}
	return address, nil
}

// toProxy dials the proxy itself, and marks a failure as the proxy's and not a broker's.
type toProxy struct{}

func (d toProxy) Dial(network, address string) (net.Conn, error) {
	return d.DialContext(context.Background(), network, address)
}

func (toProxy) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, &stageError{stage: reachingProxy, err: err}
	}
	return conn, nil
}
