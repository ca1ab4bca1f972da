package acknowledge

import (
	"context"
	"fmt"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// locks keeps an attempt's locks from expiring, which would release their records to our own next fetch.
type locks struct {
	session *kafka.ShareSession
	// since is no later than the start of the oldest lock. It is zero while there is none.
	since    time.Time
	duration time.Duration
	// areFixed is true once Kafka has said that the group allows no renewal.
	areFixed bool
}

func (l *locks) add(at time.Time, duration time.Duration) {
	if l.since.IsZero() {
		l.since, l.duration = at, duration
	}
}

func (l *locks) areOlderThan(age time.Duration) bool {
	return !l.since.IsZero() && time.Since(l.since) >= age
}

func (l *locks) haveExpired() bool { return l.areOlderThan(l.duration) }

// keep returns an error unless the locks leave time for another fetch.
//
// A renewal leaves it two thirds of their time. At the least that Kafka allows by default, that is
// as long as a fetch may take. Without renewals, the last sixth is kept for acknowledging what is held.
func (l *locks) keep(ctx context.Context, a *attempt) *status.Error {
	if !l.areFixed && l.areOlderThan(l.duration/3) {
		if err := l.renew(ctx, a); err != nil {
			return err
		}
	}
	if l.areFixed && l.areOlderThan(l.duration-l.duration/6) {
		return &status.Error{Code: status.RequestTimedOut, Message: fmt.Sprintf(
			"The records came too slowly for their locks of %s, which the group does not let anyone renew. Set its %s to true, or raise its share.record.lock.duration.ms.",
			l.duration, kafka.RenewalSetting)}
	}
	return nil
}

func (l *locks) renew(ctx context.Context, a *attempt) *status.Error {
	sentAt := time.Now()
	err := l.session.Acknowledge(ctx, a.partition, acknowledgeAs(kafka.Renew, a.held)).Err
	switch {
	case err == nil:
		l.since = sentAt
	case err.ForbidsRenewal():
		l.areFixed = true
	default:
		return err
	}
	return nil
}
