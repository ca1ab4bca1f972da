package connection

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

// unstatedLifetime is how long a token is kept when the server does not say.
const unstatedLifetime = time.Minute

// tokenTrust is the CAs that the file gives the token endpoint, or else the brokers' and the system's.
func (r *resolver) tokenTrust(options *propertyMap, brokers trust) (trust, error) {
	pem, location := r.file.get("https.ca.pem"), r.file.get("https.ca.location")
	for _, prefix := range []string{"oauth.ssl.truststore.", "ssl.truststore."} {
		if store := newStore(options, prefix); store.location.isSet() {
			return store.trust()
		}
	}
	if pem.isSet() || location.isSet() {
		return librdkafkaTrust(pem, location)
	}
	return trust{authorities: brokers.authorities, withSystem: true}, nil
}

// tokenClient always verifies the server: skip_tls_verify speaks of brokers.
func tokenClient(roots trust, d *dialer) *http.Client {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{RootCAs: roots.pool()}, DisableKeepAlives: true}
	if d.proxy.from.origin == fromArgument {
		transport.Proxy, transport.DialContext = nil, d.proxy.dialer.DialContext
	}
	client := retryablehttp.NewClient()
	client.HTTPClient, client.Logger, client.ErrorHandler = &http.Client{Transport: transport}, nil, retryablehttp.PassthroughErrorHandler
	// Kafka's pauses, from 100 ms, for as long as credentialTimeout allows.
	client.RetryMax = 6
	client.Backoff = func(_, _ time.Duration, attempt int, _ *http.Response) time.Duration {
		return 100 * time.Millisecond << attempt
	}
	client.CheckRetry = func(_ context.Context, response *http.Response, _ error) (bool, error) {
		return response != nil && isPassing(response.StatusCode), nil
	}
	return client.StandardClient()
}

func isPassing(status int) bool {
	return status == http.StatusRequestTimeout || status == http.StatusTooManyRequests ||
		status >= http.StatusInternalServerError && status != http.StatusNotImplemented && status != http.StatusHTTPVersionNotSupported
}

// A secretStyle is a way to present the client's ID and secret. Servers differ in which they take.
type secretStyle int

const (
	encodedHeader secretStyle = iota // as RFC 6749 asks
	rawHeader                        // as Kafka's client sends by default
	formFields
)

// withBasicAuth sets the header that x/oauth2 would encode.
type withBasicAuth struct {
	next       http.RoundTripper
	id, secret string
}

func (w withBasicAuth) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.SetBasicAuth(w.id, w.secret)
	return w.next.RoundTrip(request)
}

// A tokenServer is an oauth2.TokenSource that asks for a new token each time.
type tokenServer struct {
	config clientcredentials.Config
	// styles are tried in turn, until one has worked.
	styles  []secretStyle
	client  *http.Client
	host    string
	secrets *secrets

	endpoint, id, secret, scopes, roots setting
}

func (s *tokenServer) ask(ctx context.Context) (token *oauth2.Token, err error) {
	for _, style := range s.styles {
		config, client := s.config, s.client
		config.AuthStyle = oauth2.AuthStyleInHeader
		if style == formFields {
			config.AuthStyle = oauth2.AuthStyleInParams
		}
		if style == rawHeader {
			client = &http.Client{Transport: withBasicAuth{client.Transport, config.ClientID, config.ClientSecret}}
		}
		if token, err = config.Token(context.WithValue(ctx, oauth2.HTTPClient, client)); err == nil {
			s.styles = []secretStyle{style}
		}
		if !isRefusal(err) {
			break
		}
	}
	return token, err
}

func isRefusal(err error) bool {
	answer, ok := errors.AsType[*oauth2.RetrieveError](err)
	return ok && !isPassing(answer.Response.StatusCode)
}

// Token has a context of its own, because every connection waits for its result.
func (s *tokenServer) Token() (*oauth2.Token, error) {
	ctx, cancel := context.WithTimeout(context.Background(), credentialTimeout)
	defer cancel()
	token, err := s.ask(ctx)
	if err != nil {
		return nil, credentialError{text: s.explain(err), final: isRefusal(err)}
	}
	s.secrets.add(token.AccessToken)
	if token.Expiry.IsZero() {
		token.Expiry = time.Now().Add(unstatedLifetime)
	}
	return token, nil
}

func (s *tokenServer) explain(err error) string {
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		answer := s.secrets.redact(strings.Join(strings.Fields(refusal.Response.Status+" "+refusal.ErrorCode+" "+refusal.ErrorDescription), " "))
		check := s.endpoint.String()
		switch {
		case isPassing(refusal.Response.StatusCode):
			check = "that server, which is busy or failing, and try again"
		case refusal.ErrorCode == "invalid_scope":
			check = s.scopes.or("sasl_oauth_scopes")
		case refusal.ErrorCode != "" || refusal.Response.StatusCode == http.StatusUnauthorized:
			check = fmt.Sprintf("the client ID in %s and the secret in %s", s.id, s.secret)
		}
		return fmt.Sprintf("The token endpoint at %s gave no token (%s). Check %s.", s.host, answer, check)
	}
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return fmt.Sprintf("The token endpoint at %s has a certificate from an unknown CA. Add that CA to %s.", s.host, s.roots.or("ca_cert"))
	}
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		err = urlErr.Err // without the URL, whose query may hold a key
	}
	return fmt.Sprintf("The token endpoint at %s gave no token (%s). Check %s.", s.host, s.secrets.redact(err.Error()), s.endpoint)
}
