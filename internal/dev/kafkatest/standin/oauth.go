package standin

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// What an OAuth server's tokens claim, for a broker to expect.
const (
	Issuer   = "https://login.invalid"
	Audience = "kafka"
)

// An OAuth server grants signed JWTs for client credentials at /token, and
// publishes its key at /jwks. It is not started, so that a test can add TLS.
type OAuth struct {
	*httptest.Server

	clients  map[string]string
	lifetime time.Duration
	key      *rsa.PrivateKey

	mu     sync.Mutex
	grants []Grant
}

// A Grant is a token that was issued.
type Grant struct{ Token, Scope string }

// NewOAuth knows the clients, given as ID to secret.
func NewOAuth(clients map[string]string, lifetime time.Duration) *OAuth {
	o := &OAuth{clients: clients, lifetime: lifetime, key: must(rsa.GenerateKey(rand.Reader, 2048))}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /token", o.grant)
	routes.HandleFunc("GET /jwks", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"keys":[{"kty":"RSA","kid":"1","use":"sig","alg":"RS256","e":"AQAB","n":%q}]}`, encode(o.key.N.Bytes()))
	})
	o.Server = httptest.NewUnstartedServer(routes)
	return o
}

// Grants are the tokens issued so far.
func (o *OAuth) Grants() []Grant {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.grants)
}

func (o *OAuth) grant(w http.ResponseWriter, r *http.Request) {
	id, secret := r.FormValue("client_id"), r.FormValue("client_secret")
	if user, password, ok := r.BasicAuth(); ok {
		id, _ = url.QueryUnescape(user)
		secret, _ = url.QueryUnescape(password)
	}
	w.Header().Set("Content-Type", "application/json")
	if want, ok := o.clients[id]; !ok || secret != want || r.FormValue("grant_type") != "client_credentials" {
		// Quoting the secret is careless, and some servers do it.
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprintf(w, `{"error":"invalid_client","error_description":%q}`, "no client has the secret "+secret)
		return
	}

	now := time.Now()
	signed := encode([]byte(`{"alg":"RS256","typ":"JWT","kid":"1"}`)) + "." + encode(fmt.Appendf(nil,
		`{"sub":%q,"iss":%q,"aud":%q,"jti":%q,"iat":%d,"exp":%d}`, id, Issuer, Audience, rand.Text(), now.Unix(), now.Add(o.lifetime).Unix()))
	digest := sha256.Sum256([]byte(signed))
	token := signed + "." + encode(must(rsa.SignPKCS1v15(nil, o.key, crypto.SHA256, digest[:])))

	o.mu.Lock()
	o.grants = append(o.grants, Grant{token, r.FormValue("scope")})
	o.mu.Unlock()
	fmt.Fprintf(w, `{"access_token":%q,"token_type":"Bearer","expires_in":%d}`, token, int(o.lifetime.Seconds()))
}

// NewPickyOAuth returns the URL of a token endpoint before o. It answers 429 to the
// first requests, and takes a client's secret only in a Basic header, not encoded.
func NewPickyOAuth(t testing.TB, o *OAuth, busyFor int32) string {
	var requests atomic.Int32
	picky := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) <= busyFor {
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		id, secret, _ := r.BasicAuth()
		r.SetBasicAuth(url.QueryEscape(id), url.QueryEscape(secret))
		o.grant(w, r)
	}))
	t.Cleanup(picky.Close)
	return picky.URL + "/token"
}

func encode(data []byte) string { return base64.RawURLEncoding.EncodeToString(data) }
