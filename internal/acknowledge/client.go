package acknowledge

import (
	"context"
	"errors"
	"fmt"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
)

// Client acknowledges on one cluster. It is safe for concurrent use.
type Client struct {
	cluster   *kafka.Client
	positions *position.Reader
}

// New does not dial. Results are as exact as the reader's positions.
func New(cluster *kafka.Client, positions *position.Reader) *Client {
	return &Client{cluster: cluster, positions: positions}
}

// Job is what to acknowledge for one group, whose partitions have just been altered.
type Job struct {
	Group string
	// Epoch is the group's when it was last found empty, before the alter. It is 0 if there was no group.
	Epoch      int32
	Partitions map[names.Key]Acknowledgements
}

func (j Job) validate() error {
	if err := names.ValidateGroupID(j.Group); err != nil {
		return err
	}
	for _, p := range names.SortedKeys(j.Partitions) {
		if p.IsTopic() {
			return fmt.Errorf("%s is a topic, not a partition", p)
		}
		if err := errors.Join(names.ValidateTopic(p.Topic), j.Partitions[p].validate()); err != nil {
			return fmt.Errorf("%s: %w", p, err)
		}
	}
	return nil
}

// windDown is how long a call goes on after its context has ended, to acknowledge what it
// holds, close its sessions and read back.
const windDown = 3 * time.Second

// Run returns a result for each partition. One with nothing to finish gets no request. The error is for invalid input only.
func (c *Client) Run(ctx context.Context, job Job) (map[names.Key]Result, error) {
	if err := job.validate(); err != nil {
		return nil, kafka.Invalid(err)
	}
	results := make(map[names.Key]Result, len(job.Partitions))
	var attempts []*attempt
	for _, p := range names.SortedKeys(job.Partitions) {
		if wanted := job.Partitions[p]; wanted.IsEmpty() {
			results[p] = Result{Done: wanted, Left: wanted}
		} else {
			attempts = append(attempts, &attempt{partition: p, wanted: wanted})
		}
	}
	if len(attempts) == 0 {
		return results, nil
	}

	requests, stop := outlasting(ctx, windDown)
	defer stop()
	r := &runner{Client: c, group: job.Group, requests: requests, members: newWatch(c.cluster, job)}
	r.runSessions(ctx, r.admit(ctx, attempts))
	r.readBack(attempts)
	for _, a := range attempts {
		results[a.partition] = a.result()
	}
	return results, nil
}

// runner is one call of [Client.Run].
type runner struct {
	*Client
	group   string
	members *watch
	// requests ends a little after the caller's context.
	requests context.Context
}

func outlasting(ctx context.Context, extra time.Duration) (context.Context, func()) {
	longer, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	unhook := context.AfterFunc(ctx, func() {
		select {
		case <-time.After(extra):
			cancel(ctx.Err())
		case <-longer.Done():
		}
	})
	return longer, func() {
		unhook()
		cancel(nil)
	}
}

// admit returns the attempts that are safe to make, and have something to acquire.
func (r *runner) admit(ctx context.Context, attempts []*attempt) (admitted []*attempt) {
	readings, err := r.read(ctx, attempts)
	for _, a := range attempts {
		if err != nil {
			a.err = kafka.SessionCutShort(err)
		} else if a.admit(readings[a.partition]) {
			admitted = append(admitted, a)
		}
	}
	return admitted
}

// read makes do with the bounds where exact states are denied.
func (r *runner) read(ctx context.Context, attempts []*attempt) (map[names.Key]position.Reading, error) {
	readings, err := r.positions.Read(ctx, r.group, partitionsOf(attempts))
	if _, isDenied := errors.AsType[position.ExactDenied](err); isDenied {
		return readings, nil
	}
	return readings, err
}

func partitionsOf(attempts []*attempt) []names.Key {
	partitions := make([]names.Key, len(attempts))
	for i, a := range attempts {
		partitions[i] = a.partition
	}
	return partitions
}
