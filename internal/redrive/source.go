package redrive

import (
	"context"
	"errors"
	"iter"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

const (
	smallPageBytes, largePageBytes = 16 << 10, 2 << 20
	// decompressedBytes bounds the memory of a page that compresses well.
	decompressedBytes = 2 << 20
	// nearby is how many offsets ahead a wanted record makes a large page worth its while.
	nearby = 1024
)

// source reads some of a partition's records, with fetches in proportion to those, and not to the log.
type source struct {
	cluster   *kafka.Client
	partition names.Key
	pager     kafka.Pager
}

func (e *Engine) sourceOf(p names.Key) *source {
	log := e.Cluster.OpenPartition(p)
	log.DecompressedBytes = decompressedBytes
	return &source{e.Cluster, p, kafka.Pager{Log: log}}
}

// readingAhead is for one walk that skips no offsets.
func (s *source) readingAhead() *source {
	s.pager.Log = kafka.ReadAhead(s.pager.Log)
	return s
}

// records yields those that the log has at some offsets, in order. A transaction's marker is none.
func (s *source) records(ctx context.Context, wanted place.Spans) iter.Seq2[kafka.Record, error] {
	return func(yield func(kafka.Record, error) bool) {
		// ahead has the spans that the walk has yet to pass.
		ahead := wanted
		for next, isWanted := wanted.Next(0); isWanted; next, isWanted = wanted.Next(next) {
			s.pager.PageBytes = smallPageBytes
			if following, has := wanted.Next(next + 1); has && following < next+nearby {
				s.pager.PageBytes = largePageBytes
			}
			page, err := s.pager.PageAt(ctx, next)
			if err != nil {
				page, err = s.pastWhatIsGone(ctx, next, err)
			}
			if err != nil {
				yield(kafka.Record{}, err)
				return
			}
			for _, r := range page.Records {
				for len(ahead) > 0 && ahead[0].Last < r.Offset {
					ahead = ahead[1:]
				}
				isAmongThem := len(ahead) > 0 && ahead[0].First <= r.Offset
				if isAmongThem && !r.IsMarker && !yield(r, nil) {
					return
				}
			}
			next = page.Next
		}
	}
}

// pastWhatIsGone turns the failure of a fetch below the log's start into an empty page that leads there.
func (s *source) pastWhatIsGone(ctx context.Context, offset int64, failure error) (kafka.Page, error) {
	if refusal, _ := errors.AsType[*status.Error](failure); !refusal.HasCode(status.OffsetOutOfRange) {
		return kafka.Page{}, failure
	}
	logs, err := s.cluster.Logs(ctx, []names.Key{s.partition})
	if log := logs[s.partition]; err == nil && offset < log.Start {
		return kafka.Page{Next: log.Start}, nil
	}
	return kafka.Page{}, failure
}

// failureOf makes any error one that can be stored, and shown for a partition.
func failureOf(err error) *status.Error {
	if failure, isKafkas := errors.AsType[*status.Error](err); isKafkas || err == nil {
		return failure
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return &status.Error{Code: status.RequestTimedOut, Message: "Kafka did not answer in time: " + err.Error() + "."}
	}
	return &status.Error{Code: status.NetworkException, Message: err.Error()}
}
