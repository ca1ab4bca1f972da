package kafka

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// ErrInvalid marks input that was refused before anything was sent.
var ErrInvalid = errors.New("invalid request")

// Invalid marks err with [ErrInvalid].
func Invalid(err error) error { return fmt.Errorf("%w: %w", ErrInvalid, err) }

func omitted() *status.Error {
	return &status.Error{Code: status.UnknownServerError, Message: "The broker's reply left this entry out."}
}

func repeated() *status.Error {
	return &status.Error{Code: status.UnknownServerError, Message: "The broker's reply has this entry more than once."}
}

// NeverSent is the error of an entity whose call ended with err before sending it.
func NeverSent(err error) *status.Error { return cutShort(err, "before anything was sent") }

func cutShort(err error, when string) *status.Error {
	switch {
	case errors.Is(err, context.Canceled):
		return &status.Error{Code: status.Cancelled, Message: "Interrupted " + when + "."}
	case errors.Is(err, context.DeadlineExceeded):
		return &status.Error{Code: status.RequestTimedOut, Message: "The timeout passed " + when + "."}
	}
	return &status.Error{Code: status.NetworkException, Message: fmt.Sprintf("Stopped %s: %v", when, err)}
}

// UnreachableError reports that no broker answered.
type UnreachableError struct {
	// Reasons has one sentence for each address tried.
	Reasons []string

	// transient is true if some attempt failed in a way that can pass by itself.
	transient bool
	// notReady is true if a broker answered, but could not describe the cluster or admit us yet.
	notReady bool
}

func (e *UnreachableError) Error() string {
	return "no Kafka broker could be reached:\n" + strings.Join(e.Reasons, "\n")
}
