package redrive

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"terraform.local/kafka/terraform-provider-share/internal/acknowledge"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// planning is a plan as it is being read.
type planning struct {
	*Engine
	query Query
	group groupState
	// metadata has the topics that the group reads.
	metadata kafka.Metadata
	ledger   *ledger
	// resets has the attempts of the group's resets that may have written.
	resets run.Attempts
	// horizon is the journal's.
	horizon time.Time

	// mu guards the rest, while partitions are read side by side.
	mu   sync.Mutex
	plan *Plan
	view View
}

// Read only reads. Whatever is wrong with the group or its topics is in the plan, and no error.
func (e *Engine) Read(ctx context.Context, query Query) (*Plan, View, error) {
	digest, err := query.digest()
	if err != nil {
		return nil, View{}, err
	}
	selection := Selection{Group: query.Group, Arguments: digest, From: query.From, TopicIDs: map[string]string{}, To: query.To, Offsets: Offsets{}}
	p := &planning{
		Engine: e, query: query, ledger: newLedger(),
		plan: &Plan{Format: planFormat, Selection: selection, LeavesMissing: query.LeavesMissing, LeftOut: map[Reason]int64{}},
		view: View{Causes: map[string]int64{}, LeftOut: map[Reason]Offsets{}},
	}
	if err := p.readGroup(ctx); err != nil {
		return nil, View{}, err
	}
	if p.plan.Problems != nil {
		return p.plan, p.view, nil
	}

	p.readHistory(ctx)
	if query.From == FromLog {
		err = p.selectFromLog(ctx)
	} else {
		err = p.selectFromLetters(ctx)
	}
	if err != nil {
		return nil, View{}, err
	}
	p.sumUp()
	destinations, err := e.checkDestinations(ctx, p.plan.Selection, p.plan.Offsets, p.group)
	p.plan.AtDestination, p.plan.Undescribed = destinations.problems, destinations.undescribed
	return p.plan, p.view, cmp.Or(err, ctx.Err())
}

func (p *planning) refuse(problem Problem) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.plan.Problems = append(p.plan.Problems, problem)
}

func (p *planning) readGroup(ctx context.Context) (err error) {
	if p.group, err = p.describeGroup(ctx, p.query.Group); err != nil {
		return err
	}
	if p.metadata, err = p.Cluster.Metadata(ctx, p.group.topics); err != nil {
		return err
	}
	p.plan.ClusterID = p.metadata.ClusterID
	if p.group.err != nil {
		p.refuse(Problem{Kind: UnreadableGroup, Err: p.group.err})
		return nil //nolint:nilerr // It is a problem of the plan.
	}
	named := slices.Concat(p.query.Topics, p.query.Offsets.Topics(), slices.Collect(maps.Keys(p.query.To)), slices.Collect(maps.Values(p.query.To)))
	for _, topic := range slices.Compact(slices.Sorted(slices.Values(named))) {
		if !p.group.reads(topic) {
			p.refuse(Problem{Kind: NotItsTopic, Name: topic, Names: p.group.topics})
		}
	}
	return nil
}

// readHistory lets the plan go on without the journal, as it is still worth looking at.
func (p *planning) readHistory(ctx context.Context) {
	if p.Journal == nil {
		return
	}
	h := p.historyOf(p.query.Group)
	attempts, err := h.feed.ReadWithResets(ctx)
	if err != nil {
		p.refuse(Problem{Kind: UnreadableJournal, Name: h.topic, Err: failureOf(err)})
		return
	}
	p.ledger, p.horizon = h.ledger, p.Journal.Horizon()
	p.resets = slices.DeleteFunc(attempts, func(a run.Attempt) bool {
		isOfThisLog := a.Origin.Log == run.Log{Cluster: p.metadata.ClusterID, TopicID: p.metadata.Topics[a.Key.Topic].ID}
		return !isOfThisLog || !a.MayHaveWritten()
	})
}

// skippedIn has the records that a skip has rejected on purpose, and that the query does not name.
func (p *planning) skippedIn(key names.Key) place.Spans {
	var rejected []place.Span
	for _, attempt := range p.resets {
		if attempt.Key == key {
			rejected = append(rejected, attempt.Reject...)
		}
	}
	return place.Union(rejected).Without(p.query.Offsets[key])
}

// eachPartition reads a few at a time. One that cannot be read is a problem, and the only error is that of ctx.
func (p *planning) eachPartition(ctx context.Context, keys []names.Key, read func(names.Key) error) error {
	var reading errgroup.Group
	reading.SetLimit(partitionsAtOnce)
	for _, key := range keys {
		reading.Go(func() error {
			if err := read(key); err != nil {
				p.refuse(unreadable(key.String(), failureOf(err)))
			}
			return nil
		})
	}
	_ = reading.Wait() // It has no errors.
	return ctx.Err()
}

// sieve takes one partition's candidates through the reasons to leave them out, in turn.
type sieve struct {
	left    place.Spans
	leftOut map[Reason]place.Spans
}

func newSieve(candidates place.Spans) *sieve {
	return &sieve{candidates, map[Reason]place.Spans{}}
}

func (s *sieve) leaveOut(reason Reason, spans place.Spans) {
	if caught := s.left.Within(spans); len(caught) > 0 {
		s.left = s.left.Without(caught)
		s.leftOut[reason] = place.Union(s.leftOut[reason], caught)
	}
}

// leaveOutUnfinished keeps only what the group is known to have finished. It would be given anything else twice.
func (s *sieve) leaveOutUnfinished(r position.Reading) {
	s.leaveOut(Unfinished, certainlyUnfinished(r))
	s.leaveOut(MayBeUnfinished, s.left.Without(acknowledge.Finished(r)))
}

func certainlyUnfinished(r position.Reading) place.Spans {
	all, at := place.Between(r.After.Start, r.After.End), r.Position()
	hasFinishedNoneAboveItsStart := r.IsMeasured() && at.High == at.Start
	if r.Exact.State != nil || hasFinishedNoneAboveItsStart || !at.HasOffset() {
		return all.Without(acknowledge.Finished(r))
	}
	return nil
}

// keep adds what a sieve has come to.
func (p *planning) keep(key names.Key, s *sieve) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.plan.Offsets.set(key, s.left)
	for reason, spans := range s.leftOut {
		if p.view.LeftOut[reason] == nil {
			p.view.LeftOut[reason] = Offsets{}
		}
		p.view.LeftOut[reason][key] = spans
	}
}

func (p *planning) sumUp() {
	for _, topic := range p.plan.Offsets.Topics() {
		p.plan.TopicIDs[topic] = p.metadata.Topics[topic].ID
	}
	for reason, offsets := range p.view.LeftOut {
		p.plan.LeftOut[reason] = offsets.Count()
	}
	for _, reason := range []Reason{Gone, OtherRecord, NoLetter} {
		if missing := p.view.LeftOut[reason]; missing != nil && !p.query.LeavesMissing {
			p.refuse(Problem{Kind: MissingRecords, Name: string(reason), Offsets: missing})
		}
	}
	slices.SortStableFunc(p.plan.Problems, func(a, b Problem) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name)) })
	p.plan.Problems = slices.CompactFunc(p.plan.Problems, func(a, b Problem) bool { return a.Kind == TooMany && b.Kind == TooMany })
}
