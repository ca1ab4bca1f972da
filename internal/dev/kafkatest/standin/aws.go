package standin

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// The keys that AWS issues for an assumed role and to a container. Any key's
// secret is SecretOf(key), and these two need the session token TokenOf(key).
const (
	RoleKey      = "ASIAROLE"
	ContainerKey = "ASIACONTAINER"
	// ContainerToken is what the container endpoint wants as Authorization.
	ContainerToken = "pod-identity-token"
)

// SecretOf is the secret key that belongs to an access key.
func SecretOf(accessKey string) string { return "secret/of+" + accessKey }

// TokenOf is the session token that belongs to a temporary access key.
func TokenOf(accessKey string) string { return "session/of+" + accessKey }

// AWS is STS at URL, a container credentials endpoint at URL/container, and
// MSK's check of a signature.
type AWS struct {
	URL    string
	region string

	mu      sync.Mutex
	calls   []STSCall
	signers []string
}

// An STSCall is one request to assume a role. Caller is empty if it was not signed.
type STSCall struct{ Action, Role, ExternalID, Caller string }

// NewAWS starts the endpoints, for a cluster in the region.
func NewAWS(t testing.TB, region string) *AWS {
	a := &AWS{region: region}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /", a.assumeRole)
	routes.HandleFunc("GET /container", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != ContainerToken {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		fmt.Fprintf(w, `{"AccessKeyId":%q,"SecretAccessKey":%q,"Token":%q,"Expiration":%q}`, ContainerKey, SecretOf(ContainerKey), TokenOf(ContainerKey), inAnHour())
	})
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	a.URL = server.URL
	return a
}

// Environment keeps the AWS SDK on loopback and away from the user's own files.
func (a *AWS) Environment() map[string]string {
	return map[string]string{
		"AWS_ENDPOINT_URL":            a.URL,
		"AWS_ENDPOINT_URL_STS":        a.URL, // the SDK's web identity client reads only this one
		"AWS_EC2_METADATA_DISABLED":   "true",
		"AWS_CONFIG_FILE":             os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	}
}

func inAnHour() string { return time.Now().Add(time.Hour).UTC().Format(time.RFC3339) }

var callerKey = regexp.MustCompile(`Credential=(\w+)/|$`)

func (a *AWS) assumeRole(w http.ResponseWriter, r *http.Request) {
	call := STSCall{r.FormValue("Action"), r.FormValue("RoleArn"), r.FormValue("ExternalId"), callerKey.FindStringSubmatch(r.Header.Get("Authorization"))[1]}
	a.mu.Lock()
	a.calls = append(a.calls, call)
	a.mu.Unlock()
	fmt.Fprintf(w, `<%[1]sResponse><%[1]sResult><Credentials><AccessKeyId>%s</AccessKeyId><SecretAccessKey>%s</SecretAccessKey>`+
		`<SessionToken>%s</SessionToken><Expiration>%s</Expiration></Credentials></%[1]sResult></%[1]sResponse>`,
		call.Action, RoleKey, SecretOf(RoleKey), TokenOf(RoleKey), inAnHour())
}

// Calls are the requests that STS has had.
func (a *AWS) Calls() []STSCall {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.calls)
}

// Signers are the access keys of the logins that CheckLogin accepted.
func (a *AWS) Signers() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.signers)
}

// CheckLogin verifies an MSK token, which is a presigned URL. It works out
// Signature Version 4 itself, so that the SDK does not mark its own work.
func (a *AWS) CheckLogin(bearer Bearer) error {
	raw, err := base64.RawURLEncoding.DecodeString(bearer.Token)
	if err != nil {
		return err
	}
	presigned, err := url.Parse(string(raw))
	if err != nil {
		return err
	}
	query := presigned.Query()
	signature, timestamp := query.Get("X-Amz-Signature"), query.Get("X-Amz-Date")
	query.Del("X-Amz-Signature")
	query.Del("User-Agent")
	accessKey, _, _ := strings.Cut(query.Get("X-Amz-Credential"), "/")

	scope := []string{time.Now().UTC().Format("20060102"), a.region, "kafka-cluster", "aws4_request"}
	if signedAt, err := time.Parse("20060102T150405Z", timestamp); err == nil && time.Since(signedAt).Abs() < 15*time.Minute {
		scope[0] = timestamp[:8]
	}
	key := []byte("AWS4" + SecretOf(accessKey))
	for _, part := range scope {
		key = mac(key, part)
	}
	canonical := fmt.Sprintf("GET\n/\n%s\nhost:kafka.%s.amazonaws.com\n\nhost\n%x", strings.ReplaceAll(query.Encode(), "+", "%20"), a.region, sha256.Sum256(nil))
	want := mac(key, fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", timestamp, strings.Join(scope, "/"), sha256.Sum256([]byte(canonical))))

	var sessionToken string
	if strings.HasPrefix(accessKey, "ASIA") {
		sessionToken = TokenOf(accessKey)
	}
	if signature != hex.EncodeToString(want) || query.Get("Action") != "kafka-cluster:Connect" || query.Get("X-Amz-Security-Token") != sessionToken {
		return errors.New("access denied")
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.signers = append(a.signers, accessKey)
	return nil
}

func mac(key []byte, text string) []byte {
	h := hmac.New(sha256.New, key)
	h.Write([]byte(text))
	return h.Sum(nil)
}
