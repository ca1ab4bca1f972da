package connection

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"net/url"
	"strings"

	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

// oauthLogin reads Kafka's option names, and those of Strimzi's client library and of librdkafka.
func (r *resolver) oauthLogin(chosenBy setting, options *propertyMap, d *dialer) (*login, error) {
	endpoint := cmp.Or(
		argument("sasl_token_url", r.args.SASLTokenURL),
		r.file.get("sasl.oauthbearer.token.endpoint.url"), options.get("oauth.token.endpoint.uri"),
		r.env("KAFKA_SASL_TOKEN_URL"), r.env("TOKEN_URL"),
	)
	id, secret := r.credentials(
		cmp.Or(r.file.get("sasl.oauthbearer.client.credentials.client.id"), options.get("clientId"), options.get("oauth.client.id"),
			r.file.get("sasl.oauthbearer.client.id")),
		cmp.Or(r.file.get("sasl.oauthbearer.client.credentials.client.secret"), options.get("clientSecret"), options.get("oauth.client.secret"),
			r.file.get("sasl.oauthbearer.client.secret")),
	)
	scopes := cmp.Or(
		argument("sasl_oauth_scopes", strings.Join(r.args.SASLOAuthScopes, " ")),
		r.file.get("sasl.oauthbearer.scope"), options.get("scope"), options.get("oauth.scope"),
		r.env("KAFKA_SASL_OAUTH_SCOPES"),
	)
	extensions, encodes := r.oauthExtensions(options), strings.EqualFold(r.file.get("sasl.oauthbearer.header.urlencode").value, "true")
	roots, err := r.tokenTrust(options, d.tls.trust)
	if err != nil {
		return nil, err
	}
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

	for _, s := range []*setting{&id, &secret} {
		if s.origin == fromFile {
			s.value = trimLikeKafka(s.value)
		}
	}
	raw := base64.StdEncoding.EncodeToString([]byte(id.value + ":" + secret.value))
	encoded := base64.StdEncoding.EncodeToString([]byte(url.QueryEscape(id.value) + ":" + url.QueryEscape(secret.value)))
	styles := []secretStyle{encodedHeader, formFields, rawHeader}
	switch {
	case raw == encoded:
		styles = styles[:2]
	case secret.origin == fromFile && !encodes:
		styles = []secretStyle{rawHeader, encodedHeader, formFields}
	}
	server := &tokenServer{
		config:   clientcredentials.Config{TokenURL: address.String(), ClientID: id.value, ClientSecret: secret.value, Scopes: strings.Fields(scopes.value)},
		styles:   styles,
		client:   tokenClient(roots, d),
		host:     address.Host,
		endpoint: endpoint, id: id, secret: secret, scopes: scopes, roots: roots.from,
		secrets: newSecrets(secret.value, raw, encoded),
	}
	if scopes.origin == fromEnvironment {
		server.config.Scopes = splitList(scopes.value)
	}
	if audience := options.get("oauth.audience"); audience.isSet() {
		server.config.EndpointParams = url.Values{"audience": {audience.value}}
	}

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

func (r *resolver) oauthExtensions(options *propertyMap) map[string]string {
	extensions := map[string]string{}
	for _, pair := range splitList(r.file.get("sasl.oauthbearer.extensions").value) {
		name, value, _ := strings.Cut(pair, "=")
		extensions[name] = value
	}
	for _, key := range options.keys("extension_") {
		extensions[strings.TrimPrefix(key, "extension_")] = options.get(key).value
	}
	maps.Copy(extensions, r.args.SASLOAuthExtensions)
	return extensions
}

// checkOAuthProperties allows the client credentials grant and no other.
func (r *resolver) checkOAuthProperties() error {
	const own = kafkaSecurity + "oauthbearer."
	if class := r.file.get("sasl.oauthbearer.jwt.retriever.class"); class.isSet() && !isClass(class.value, own+"DefaultJwtRetriever", own+"ClientCredentialsJwtRetriever") {
		return class.problem("is "+class.value+", which asks for a grant that the provider does not support", "Use the client credentials grant, with a client ID and secret.")
	}
	// Only brokers validate tokens.
	r.file.skip("sasl.oauthbearer.jwks.", "sasl.oauthbearer.expected.", "sasl.oauthbearer.clock.skew.seconds",
		"sasl.oauthbearer.scope.claim.name", "sasl.oauthbearer.sub.claim.name", "sasl.oauthbearer.allow.unverified.")
	return r.checkUnseen("sasl.oauthbearer.", "enable.sasl.", "https.")
}

func parseTokenURL(s setting) (*url.URL, error) {
	address, err := url.Parse(strings.TrimSpace(s.value))
	if err != nil || address.Host == "" || address.Scheme != "https" && address.Scheme != "http" {
		return nil, s.problem("is not an https or http URL", "Give the token endpoint in full, as in https://login.example.com/oauth2/token.")
	}
	return address, nil
}
