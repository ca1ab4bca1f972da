package connection

import (
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
)

// credentialTimeout bounds fetching a token or a ticket during a login. Like
// dialTimeout, it ends before callers give up on the cluster.
const credentialTimeout = 8 * time.Second

// A credentialError is a failure to get a token, a ticket or AWS credentials, already in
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
