package marks

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// Cluster has the logs to read.
type Cluster interface {
	Open(p names.Key) kafka.Fetcher
	LocateEach(ctx context.Context, times map[names.Key][]time.Time) (map[names.Key][]kafka.Located, error)
}

// Failures has the partitions that could not be read.
type Failures map[names.Key]*status.Error

// reaches are how many offsets away a record is looked for, in turn. The first mostly has it.
var reaches = []int64{8, 128, furthest}

const (
	furthest                       = 4096
	firstPageBytes, laterPageBytes = 16 << 10, 128 << 10
	// fetchesAtOnce keeps a slow link busy, and bounds the records in memory.
	fetchesAtOnce = 32
)

// stamp is what is kept of a record. A transaction's marker is none.
type stamp struct {
	Record
	isCommitted, isRestamped bool
}

// timeline reads the times of one log. It keeps those of the offsets from first up to next, as
// neighbours ask for the same ones.
type timeline struct {
	pager       kafka.Pager
	partition   names.Key
	log         kafka.Log
	first, next int64
	stamps      []stamp
}

// between returns the records from one offset up to, and without, another.
func (t *timeline) between(ctx context.Context, from, to int64) ([]stamp, *status.Error) {
	from, to = max(from, t.log.Start), min(to, t.log.End)
	if from >= to {
		return nil, nil
	}
	if from < t.first || from > t.next {
		t.first, t.next, t.stamps = from, from, nil
	}
	t.first = max(t.first, from-furthest)
	t.stamps = t.stamps[t.indexOf(t.first):]

	for page, err := range t.pager.Pages(ctx, t.next, to) {
		if err != nil {
			return nil, unlessRemoved(kafka.FetchFailure(err))
		}
		t.take(page)
	}
	return t.stamps[t.indexOf(from):t.indexOf(to)], nil
}

// unlessRemoved takes records that have just been removed for what they now are: no evidence.
func unlessRemoved(failure *status.Error) *status.Error {
	if failure.HasCode(status.OffsetOutOfRange) {
		return nil
	}
	return failure
}

func (t *timeline) take(page kafka.Page) {
	for _, r := range page.Records {
		if !r.IsMarker {
			isCommitted := !r.IsAborted && !r.IsUndecided
			t.stamps = append(t.stamps, stamp{Record{r.Offset, r.Time.UnixMilli()}, isCommitted, r.IsRestamped})
		}
	}
	t.next = page.Next
}

func (t *timeline) indexOf(offset int64) int {
	i, _ := slices.BinarySearchFunc(t.stamps, offset, func(s stamp, offset int64) int { return cmp.Compare(s.Offset, offset) })
	return i
}

// question is something to find out from a log's timeline, at about some offset.
type question struct {
	offset int64
	answer func(context.Context, *timeline) *status.Error
}

// ask answers each partition's questions, in order of offset. Neighbours share a timeline, and a
// partition's stretches are read side by side.
func ask(ctx context.Context, cluster Cluster, logs map[names.Key]kafka.Log, questions map[names.Key][]question, failures Failures) {
	var mu sync.Mutex
	var asking errgroup.Group
	asking.SetLimit(fetchesAtOnce)
	for p, all := range questions {
		slices.SortFunc(all, func(a, b question) int { return cmp.Compare(a.offset, b.offset) })
		for neighbours := range slices.Chunk(all, len(all)/8+16) {
			asking.Go(func() error {
				t := &timeline{partition: p, log: logs[p]}
				t.pager = kafka.Pager{Log: cluster.Open(p), FirstPageBytes: firstPageBytes, PageBytes: laterPageBytes}
				for _, q := range neighbours {
					if failure := q.answer(ctx, t); failure != nil {
						mu.Lock()
						defer mu.Unlock()
						failures[p] = failure
						break
					}
				}
				return nil
			})
		}
	}
	_ = asking.Wait() // Each partition has its own failure.
}

// locate finds each log's first record from each of some marks' times on. It leaves out those that have none.
func locate(ctx context.Context, cluster Cluster, marks map[names.Key][]Mark, failures Failures) (map[names.Key]map[int64]int64, error) {
	probes := map[names.Key][]time.Time{}
	for p, all := range marks {
		for _, mark := range all {
			probes[p] = append(probes[p], time.UnixMilli(mark.Time))
		}
	}
	for p, times := range probes {
		slices.SortFunc(times, time.Time.Compare)
		probes[p] = slices.CompactFunc(times, time.Time.Equal)
	}
	located, err := cluster.LocateEach(ctx, probes)
	offsets := make(map[names.Key]map[int64]int64, len(located))
	for p, all := range located {
		offsets[p] = make(map[int64]int64, len(all))
		for i, found := range all {
			if found.Err != nil {
				failures[p] = found.Err
			} else if found.Offset != place.None {
				offsets[p][probes[p][i].UnixMilli()] = found.Offset
			}
		}
	}
	return offsets, err
}
