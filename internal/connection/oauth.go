package connection

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

const (
	// credentialTimeout bounds fetching a token or AWS credentials. Like
	// dialTimeout, it ends before callers give up on the cluster.
	credentialTimeout = 8 * time.Second
	// unstatedLifetime is how long a token is kept when the server does not say.
	unstatedLifetime = time.Minute
)

// A credentialError is a failure to get a token or AWS credentials, already in
// the user's words. It does not wrap its cause, which may quote a secret.
type credentialError struct {
	text string
	// final is true when asking again can't help, and may lock an account.
	final bool
}

func (e credentialError) Error() string { return e.text }

// Unwrap makes callers treat a final failure as they do a wrong password.
func (e credentialError) Unwrap() error {
	if e.final {
		return kerr.SaslAuthenticationFailed
	}
	return nil
}

// oauthLogin reads Kafka's option names and those of Strimzi's client library.
func (r *resolver) oauthLogin(chosenBy setting, options *propertyMap, d *dialer) (*login, error) {
	endpoint := cmp.Or(
		argument("sasl_token_url", r.args.SASLTokenURL),
		r.file.get("sasl.oauthbearer.token.endpoint.url"), options.get("oauth.token.endpoint.uri"),
		r.env("KAFKA_SASL_TOKEN_URL"), r.env("TOKEN_URL"),
	)
	id, secret := r.credentials(
		cmp.Or(r.file.get("sasl.oauthbearer.client.credentials.client.id"), options.get("clientId"), options.get("oauth.client.id")),
		cmp.Or(r.file.get("sasl.oauthbearer.client.credentials.client.secret"), options.get("clientSecret"), options.get("oauth.client.secret")),
	)
	scopes := cmp.Or(
		argument("sasl_oauth_scopes", strings.Join(r.args.SASLOAuthScopes, " ")),
		r.file.get("sasl.oauthbearer.scope"), options.get("scope"), options.get("oauth.scope"),
		r.env("KAFKA_SASL_OAUTH_SCOPES"),
	)
	if err := r.checkOAuthProperties(); err != nil {
		return nil, err
	}
	if !endpoint.isSet() {
		return nil, chosenBy.problem("is OAUTHBEARER, and no token endpoint is set", "Set sasl_token_url, or sasl.oauthbearer.token.endpoint.url in config_file.")
	}
	address, err := parseTokenURL(endpoint)
	if err != nil {
		return nil, err
	}
	if err := requireCredentials(chosenBy, id, secret); err != nil {
		return nil, err
	}
	client, err := tokenClient(options, d)
	if err != nil {
		return nil, err
	}

	basic := base64.StdEncoding.EncodeToString([]byte(url.QueryEscape(id.value) + ":" + url.QueryEscape(secret.value)))
	server := &tokenServer{
		config:   &clientcredentials.Config{TokenURL: address.String(), ClientID: id.value, ClientSecret: secret.value, Scopes: strings.Fields(scopes.value)},
		client:   client,
		host:     address.Host,
		endpoint: endpoint, id: id, secret: secret, scopes: scopes,
		secrets: newSecrets(secret.value, basic),
	}
	if scopes.origin == fromEnvironment {
		server.config.Scopes = splitList(scopes.value)
	}
	if audience := options.get("oauth.audience"); audience.isSet() {
		server.config.EndpointParams = url.Values{"audience": {audience.value}}
	}

	extensions := map[string]string{}
	for _, key := range options.keys("extension_") {
		extensions[strings.TrimPrefix(key, "extension_")] = options.get(key).value
	}
	maps.Copy(extensions, r.args.SASLOAuthExtensions)

	tokens := oauth2.ReuseTokenSource(nil, server)
	return &login{
		mechanism: oauth.Oauth(func(context.Context) (oauth.Auth, error) {
			token, err := tokens.Token()
			if err != nil {
				return oauth.Auth{}, err
			}
			return oauth.Auth{Token: token.AccessToken, Extensions: extensions}, nil
		}),
		advice: fmt.Sprintf("The token came from %s. Check that the listener accepts its issuer and audience, and check %s and sasl_oauth_extensions.",
			address.Host, scopes.or("sasl_oauth_scopes")),
		secrets: server.secrets,
	}, nil
}

// checkOAuthProperties allows the client credentials grant and no other.
func (r *resolver) checkOAuthProperties() error {
	switch retriever := r.file.get("sasl.oauthbearer.jwt.retriever.class"); className(retriever.value) {
	case "", "DefaultJwtRetriever", "ClientCredentialsJwtRetriever":
	default:
		return retriever.problem("asks for a grant that the provider does not support", "Use the client credentials grant, with a client ID and secret.")
	}
	// Only brokers validate tokens, and x/oauth2 tries both ways to encode the secret.
	r.file.skip("sasl.oauthbearer.jwks.", "sasl.oauthbearer.expected.", "sasl.oauthbearer.clock.skew.seconds",
		"sasl.oauthbearer.scope.claim.name", "sasl.oauthbearer.sub.claim.name", "sasl.oauthbearer.header.urlencode")
	return r.file.refuseUnseen("sasl.oauthbearer.")
}

func parseTokenURL(s setting) (*url.URL, error) {
	address, err := url.Parse(strings.TrimSpace(s.value))
	if err != nil || address.Host == "" || address.Scheme != "https" && address.Scheme != "http" {
		return nil, s.problem("is not an https or http URL", "Give the token endpoint in full, as in https://login.example.com/oauth2/token.")
	}
	return address, nil
}

// tokenClient always verifies the server: skip_tls_verify speaks of brokers.
func tokenClient(options *propertyMap, d *dialer) (*http.Client, error) {
	roots := newPool(d.tls.authorities, true)
	for _, prefix := range []string{"ssl.truststore.", "oauth.ssl.truststore."} {
		if store := newStore(options, prefix); store.location.isSet() {
			certificates, err := store.trusted()
			if err != nil {
				return nil, err
			}
			roots = newPool(certificates, false)
		}
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}
	if d.proxy.from.origin == fromArgument {
		transport.Proxy, transport.DialContext = nil, d.proxy.dialer.DialContext
	}
	return &http.Client{Transport: transport}, nil
}

// A tokenServer is an oauth2.TokenSource that asks for a new token each time.
type tokenServer struct {
	config  *clientcredentials.Config
	client  *http.Client
	host    string
	secrets *secrets

	endpoint, id, secret, scopes setting
}

// Token has a context of its own, because every connection waits for its result.
func (s *tokenServer) Token() (*oauth2.Token, error) {
	ctx, cancel := context.WithTimeout(context.WithValue(context.Background(), oauth2.HTTPClient, s.client), credentialTimeout)
	defer cancel()
	token, err := s.config.Token(ctx)
	if err != nil {
		refusal, answered := errors.AsType[*oauth2.RetrieveError](err)
		return nil, credentialError{text: s.explain(err), final: answered && refusal.Response.StatusCode < http.StatusInternalServerError}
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
		case refusal.ErrorCode == "invalid_scope":
			check = s.scopes.or("sasl_oauth_scopes")
		case refusal.ErrorCode != "" || refusal.Response.StatusCode == http.StatusUnauthorized:
			check = fmt.Sprintf("the client ID in %s and the secret in %s", s.id, s.secret)
		}
		return fmt.Sprintf("The token endpoint at %s gave no token (%s). Check %s.", s.host, answer, check)
	}
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return fmt.Sprintf("The token endpoint at %s has a certificate from an unknown CA. Add that CA to ca_cert.", s.host)
	}
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		err = urlErr.Err // without the URL, whose query may hold a key
	}
	return fmt.Sprintf("The token endpoint at %s gave no token (%s). Check %s.", s.host, s.secrets.redact(err.Error()), s.endpoint)
}
