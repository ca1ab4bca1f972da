package kafka

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/singleflight"

	"terraform.local/kafka/terraform-provider-share/internal/status"
)

const (
	// promptTimeout bounds the requests that a healthy broker answers at once.
	promptTimeout = 10 * time.Second
	// probeInterval is how often a broker that owes a reply must show life.
	probeInterval = 3 * time.Second
)

// errSilent must not be mistaken for the caller's own deadline.
var errSilent = fmt.Errorf("the broker did not answer: %w", os.ErrDeadlineExceeded)

// broker is the connections to one address. It never sends a request twice.
type broker struct {
	address  string
	client   *kgo.Client
	versions atomic.Pointer[apiVersions]
	asking   singleflight.Group
	opened   [lanes]atomic.Bool
}

// apiVersions holds the newest version of each API that a broker has.
type apiVersions map[kmsg.Key]int16

// newBroker does not dial.
func newBroker(address string, options []kgo.Opt) (*broker, error) {
	own := []kgo.Opt{kgo.SeedBrokers(slices.Repeat([]string{address}, int(lanes))...), kgo.DisableClientMetrics()}
	client, err := kgo.NewClient(append(own, options...)...)
	if err != nil {
		return nil, err
	}
	return &broker{address: address, client: client}, nil
}

func (b *broker) send(ctx context.Context, request kmsg.Request) (kmsg.Response, error) {
	return b.client.SeedBrokers()[laneOf(request)].Request(ctx, request)
}

// Request sends a request that should be answered promptly. It makes a broker a
// [kmsg.Requestor].
func (b *broker) Request(ctx context.Context, request kmsg.Request) (kmsg.Response, error) {
	return promptly(ctx, func(ctx context.Context) (kmsg.Response, error) { return b.send(ctx, request) })
}

// promptly gives a broker [promptTimeout] to answer.
func promptly[T any](ctx context.Context, ask func(context.Context) (T, error)) (T, error) {
	prompt, cancel := context.WithTimeout(ctx, promptTimeout)
	defer cancel()
	answer, err := ask(prompt)
	if err != nil && prompt.Err() != nil && ctx.Err() == nil {
		err = errSilent
	}
	return answer, err
}

// SlowRequest sends a read that may rightly take minutes. It waits for as
// long as the broker answers probes, so a frozen one is given up on.
func (b *broker) SlowRequest(ctx context.Context, request kmsg.Request) (kmsg.Response, error) {
	watched, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	watchdog := time.AfterFunc(probeInterval, func() { abandon(b.watch(watched)) })
	defer watchdog.Stop()

	response, err := b.send(watched, untimed{request})
	if err != nil && watched.Err() != nil {
		return nil, context.Cause(watched)
	}
	return response, err
}

// watch returns once the broker fails a probe or ctx ends.
func (b *broker) watch(ctx context.Context) error {
	for range Poll(probeInterval).Tries(ctx) {
		if _, err := b.probe(ctx); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// untimed lifts kgo's 10 s read timeout, leaving the context in charge. kgo
// sends such requests on a second connection, so they never delay prompt ones.
type untimed struct{ kmsg.Request }

func (untimed) Timeout() int32 { return math.MaxInt32 }

func versionsRequest() *kmsg.ApiVersionsRequest {
	request := kmsg.NewPtrApiVersionsRequest()
	request.ClientSoftwareName, request.ClientSoftwareVersion = "kgo", "unknown"
	return request
}

func (b *broker) askVersions(ctx context.Context) (*kmsg.ApiVersionsResponse, error) {
	response, err := versionsRequest().RequestWith(ctx, b)
	if err != nil {
		return nil, err
	}
	return response, kerr.ErrorForCode(response.ErrorCode)
}

func (b *broker) probe(ctx context.Context) (apiVersions, error) {
	response, err := b.askVersions(ctx)
	if err != nil {
		return nil, err
	}
	versions := make(apiVersions, len(response.ApiKeys))
	for _, api := range response.ApiKeys {
		versions[kmsg.Key(api.ApiKey)] = api.MaxVersion
	}
	b.versions.Store(&versions)
	return versions, nil
}

// apiVersions asks once, however many want to know.
func (b *broker) apiVersions(ctx context.Context) (apiVersions, error) {
	if versions := b.versions.Load(); versions != nil {
		return *versions, nil
	}
	select {
	case answer := <-b.asking.DoChan("", func() (any, error) { return b.probe(context.WithoutCancel(ctx)) }):
		return answer.Val.(apiVersions), answer.Err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (v apiVersions) has(api kmsg.Key) bool {
	_, ok := v[api]
	return ok
}

// reportsLag is true from Kafka 4.2.
func (v apiVersions) reportsLag() bool { return v[kmsg.DescribeShareGroupOffsets] >= 1 }

// canAlter looks past the alter API itself: Kafka 4.1 advertises it, answers
// success and writes nothing. Lag arrived in the release that made it work.
func (v apiVersions) canAlter() bool { return v.has(kmsg.AlterShareGroupOffsets) && v.reportsLag() }

// firstGroupEpoch is 1 from Kafka 4.3, whose only new version of an API is that of DescribeLogDirs.
func (v apiVersions) firstGroupEpoch() int32 {
	if v[kmsg.DescribeLogDirs] >= 5 {
		return 1
	}
	return 0
}

const versionsNeeded = "Reading share groups needs Kafka 4.1 or later, and resetting them Kafka 4.2 or later."

func (b *broker) lacks(api kmsg.Key) *status.Error {
	return &status.Error{Code: status.UnsupportedVersion, Message: fmt.Sprintf(
		"The broker at %s does not have the %s API. %s", b.address, api.Name(), versionsNeeded)}
}

// transportCode keeps the code of a failed handshake, which no retry will cure.
func transportCode(err error) status.Code {
	if refusal, ok := errors.AsType[*kerr.Error](err); ok && !isThrottled(err) {
		return status.Code(refusal.Code)
	}
	return status.NetworkException
}

// isThrottled finds MSK's limit on new connections, which has the code of a refused login.
func isThrottled(err error) bool {
	return errors.Is(err, kerr.SaslAuthenticationFailed) && strings.Contains(err.Error(), "Too many connects")
}
