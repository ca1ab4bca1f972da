package position

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"regexp"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
	"terraform.local/kafka/terraform-provider-share/internal/sharestate"
)

// FleetQuery says which groups to read, and what to find out about them.
type FleetQuery struct {
	Groups map[string]shareoffsets.Selection
	// Pattern, if set, picks the groups in place of Groups.
	Pattern *regexp.Regexp
	// Screen says which of the listed groups cannot be reported on. It may be nil.
	Screen func(ids []string) kafka.Failures
	// GroupsPerRequest and MaxPartitions are as in [shareoffsets.Query].
	GroupsPerRequest, MaxPartitions int
	// areOurOwn is true if a pattern or a check has picked the groups, and no person has named them.
	areOurOwn bool

	// WithPositions asks for readings and ages, and WithResumeTimes for those too.
	WithPositions, WithResumeTimes bool
	Checks
	// IfAllowed has the subjects that may be left unread for want of an ACL.
	IfAllowed []Subject
}

// Checks are the findings to look for. Each is off at its zero value.
type Checks struct {
	Drift, DeadLetters                  bool
	MaxAge, RetentionMargin, ObserveFor time.Duration
}

func (c Checks) needRecords() bool  { return c.MaxAge+c.RetentionMargin+c.ObserveFor > 0 }
func (c Checks) needReadings() bool { return c.Drift || c.needRecords() }

// Fleet is where many groups stand.
type Fleet struct {
	Groups map[string]shareoffsets.GroupOffsets
	// Gaps is as in [kafka.Listing].
	Gaps map[string]*kafka.Error
	// Logs is nil unless positions or checks needed them.
	Logs map[names.Key]kafka.Log
	// Drift is nil without checks. A group with an error has none.
	Drift map[string]Drift
	// Unread has what else could not be read, so that a result or a finding may be missing.
	Unread []Unread
	// Transactions has those of the finding [OpenTransaction].
	Transactions map[names.Key]kafka.OpenTransaction

	// before has the logs as they were before the offsets were read.
	before          map[names.Key]kafka.Log
	exact           map[string]map[names.Key]sharestate.Result
	oldest, resumed map[place]*seek
}

// Unread is one thing that could not be read. Name is that of the group, topic or partition.
type Unread struct {
	What Subject
	Name string
	// Either Err or Doubt is set.
	Err   *kafka.Error
	Doubt Doubt
}

// Subject is a kind of thing to read.
type Subject int

// The subjects.
const (
	LogBounds Subject = iota
	Timestamps
	Retention
	Members
	SecondLook
	DeadLetterSettings
	GroupSettings
)

func (f *Fleet) noteUnread(what Subject, name string, err *kafka.Error) (isUnread bool) {
	if err != nil {
		f.Unread = append(f.Unread, Unread{What: what, Name: name, Err: err})
	}
	return err != nil
}

// Reading is that of a group's partition. Its logs are zero unless they were read.
func (f Fleet) Reading(group string, p names.Key) Reading {
	g := f.Groups[group]
	return Reading{g.Partitions[p], f.before[p], f.Logs[p], g.ReportsLag, f.exact[group][p]}
}

// Readings yields each of a group's that has no error.
func (f Fleet) Readings(group string) iter.Seq2[names.Key, Reading] {
	return func(yield func(names.Key, Reading) bool) {
		for p := range f.Groups[group].Partitions {
			if r := f.Reading(group, p); r.Err() == nil && !yield(p, r) {
				return
			}
		}
	}
}

// Inexact is nil unless the exact state of some of a group's partitions could not be used.
func (f Fleet) Inexact(group string) *Inexact {
	return InexactAmong(names.SortedKeys(f.exact[group]), func(p names.Key) *kafka.Error { return f.exact[group][p].Err })
}

// Fleet reads groups in one batched query. An exact read that is denied is an error.
func (r *Reader) Fleet(ctx context.Context, query FleetQuery) (fleet Fleet, err error) {
	var gaps map[string]*kafka.Error
	var refused kafka.Failures
	if query.Pattern != nil {
		listing, err := r.cluster.ListShareGroups(ctx)
		if err != nil {
			return Fleet{}, err
		}
		gaps, query.areOurOwn = listing.Gaps, true
		query.Groups, refused = query.pick(listing)
	}
	findHidden := kafka.Async(func() (kafka.Failures, error) { return r.findHiddenTopics(ctx, query.Groups) })
	fleet, err = r.observe(ctx, query)
	hidden, unanswered := findHidden()
	if err = cmp.Or(err, unanswered); err != nil {
		return Fleet{}, err
	}
	for id, err := range hidden {
		fleet.Groups[id] = shareoffsets.GroupOffsets{Err: err}
	}
	observed := time.Now()
	limits, err := r.ageLimits(ctx, &fleet, query.Checks)
	if err == nil && (query.WithPositions || query.needRecords()) {
		err = r.addRecords(ctx, &fleet, query.WithResumeTimes, limits)
	}
	if err == nil && query.Checks != (Checks{}) {
		err = r.check(ctx, &fleet, query, limits, observed)
	}
	if err != nil {
		return Fleet{}, err
	}
	for id, err := range refused {
		fleet.Groups[id] = shareoffsets.GroupOffsets{Err: err}
	}
	fleet.Gaps = gaps
	fleet.Unread = slices.DeleteFunc(fleet.Unread, func(u Unread) bool { return u.Err.IsDenial() && slices.Contains(query.IfAllowed, u.What) })
	slices.SortFunc(fleet.Unread, func(a, b Unread) int { return cmp.Or(cmp.Compare(a.What, b.What), cmp.Compare(a.Name, b.Name)) })
	fleet.Unread = slices.CompactFunc(fleet.Unread, func(a, b Unread) bool { return a.What == b.What && a.Name == b.Name })
	return fleet, nil
}

// findHiddenTopics finds the groups with a topic that "all partitions" leaves out in silence.
// Kafka gives a sign of one only while a member is assigned to it.
func (r *Reader) findHiddenTopics(ctx context.Context, selections map[string]shareoffsets.Selection) (kafka.Failures, error) {
	ids := slices.DeleteFunc(slices.Collect(maps.Keys(selections)), func(id string) bool { return !selections[id].IsAll() })
	groups, err := r.cluster.DescribeShareGroups(ctx, ids)
	hidden := kafka.Failures{}
	for id, group := range groups {
		if group.Err.HasCode(kafka.TopicAuthorizationFailed) {
			hidden[id] = group.Err
		}
	}
	return hidden, err
}

func (q FleetQuery) pick(listing kafka.Listing) (picked map[string]shareoffsets.Selection, refused kafka.Failures) {
	ids := slices.DeleteFunc(slices.Collect(maps.Keys(listing.States)), func(id string) bool { return !q.Pattern.MatchString(id) })
	if picked = map[string]shareoffsets.Selection{}; q.Screen != nil {
		refused = q.Screen(ids)
	}
	for _, id := range ids {
		if refused[id] == nil {
			picked[id] = shareoffsets.All()
		}
	}
	return picked, refused
}
