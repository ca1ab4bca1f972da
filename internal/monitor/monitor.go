// Package monitor reports on many groups at once: where each stands, how old its work is,
// and what is wrong with it. It only reads.
//
// [Monitor.Read] goes through these steps, each as far as the query asks for it:
//
//	observe     reads the offsets between two looks at the logs, and the exact states.
//	addRecords  dates each group's oldest unfinished record.
//	check       judges that one reading. The dead letters are read beside all this.
//	watch       looks again over time, for rates and stalls.
package monitor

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
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
	"terraform.local/kafka/terraform-provider-share/internal/sharestate"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// Monitor reports on the groups of one cluster.
type Monitor struct {
	Cluster   *kafka.Client
	Positions *position.Reader
}

// Query says which groups to read, and what to find out about them.
type Query struct {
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
	// Timeout is for the whole read without its watch, and again for each look of that.
	Timeout time.Duration
}

// Checks are the findings to look for. Each is off at its zero value.
type Checks struct {
	Drift, DeadLetterSetup              bool
	MaxAge, RetentionMargin, ObserveFor time.Duration
	// More than MaxDeadLetters within DeadLettersWithin are a finding.
	DeadLettersWithin time.Duration
	MaxDeadLetters    int64
}

func (c Checks) needRecords() bool  { return c.MaxAge+c.RetentionMargin+c.ObserveFor > 0 }
func (c Checks) needReadings() bool { return c.Drift || c.needRecords() }

// Report is where many groups stand.
type Report struct {
	Groups map[string]shareoffsets.GroupOffsets
	// Gaps is as in [kafka.Listing].
	Gaps map[string]*status.Error
	// Logs is nil unless positions or checks needed them.
	Logs map[names.Key]kafka.Log
	// Drift is nil without checks. A group with an error has none.
	Drift map[string]position.Drift
	// Unread has what else could not be read, so that a result or a finding may be missing.
	Unread []Unread
	// Transactions has those of the finding [position.OpenTransaction].
	Transactions map[names.Key]kafka.OpenTransaction
	// DeadLetters has the groups whose letters were counted, and Rates those that were watched.
	DeadLetters map[string]DeadLetters
	Rates       map[string]Rates
	// CompactedDeadLetters has the topics that take the groups' dead letters, and will remove some by compaction.
	CompactedDeadLetters []string
	// Watched is the time that the watch took.
	Watched time.Duration

	// before has the logs as they were before the offsets were read.
	before          map[names.Key]kafka.Log
	exact           map[string]map[names.Key]sharestate.Result
	oldest, resumed map[groupPartition]*position.Seek
}

// Unread is one thing that could not be read. Name is that of the group, topic or partition.
type Unread struct {
	What Subject
	Name string
	// Either Err or Doubt is set.
	Err   *status.Error
	Doubt position.Doubt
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
	DeadLetterCount
	GroupSettings
)

func (r *Report) noteUnread(what Subject, name string, err *status.Error) (isUnread bool) {
	if err != nil {
		r.Unread = append(r.Unread, Unread{What: what, Name: name, Err: err})
	}
	return err != nil
}

// Reading is that of a group's partition. Its logs are zero unless they were read.
func (r Report) Reading(group string, p names.Key) position.Reading {
	g := r.Groups[group]
	return position.Reading{Offset: g.Partitions[p], Before: r.before[p], After: r.Logs[p], ReportsLag: g.ReportsLag, Exact: r.exact[group][p]}
}

// Readings yields each of a group's that has no error.
func (r Report) Readings(group string) iter.Seq2[names.Key, position.Reading] {
	return func(yield func(names.Key, position.Reading) bool) {
		for p := range r.Groups[group].Partitions {
			if reading := r.Reading(group, p); reading.Err() == nil && !yield(p, reading) {
				return
			}
		}
	}
}

// Inexact is nil unless the exact state of some of a group's partitions could not be used.
func (r Report) Inexact(group string) *position.Inexact {
	return position.InexactAmong(names.SortedKeys(r.exact[group]), func(p names.Key) *status.Error { return r.exact[group][p].Err })
}

// Read reads groups in one batched query. An exact read that is denied is an error.
func (m Monitor) Read(ctx context.Context, query Query) (Report, error) {
	limited, cancel := context.WithTimeout(ctx, query.Timeout)
	defer cancel()
	var listing kafka.Listing
	var refused kafka.Failures
	if query.Pattern != nil {
		var err error
		if listing, err = m.Cluster.ListShareGroups(limited); err != nil {
			return Report{}, err
		}
		query.Groups, refused = query.pick(listing)
		query.areOurOwn = true
	}

	report, err := m.readOnce(limited, query)
	if err == nil && query.ObserveFor > 0 {
		err = m.watch(ctx, &report, query)
	}
	if err != nil {
		return Report{}, err
	}

	for id, err := range refused {
		report.Groups[id] = shareoffsets.GroupOffsets{Err: err}
	}
	report.Gaps = listing.Gaps
	report.Unread = query.worthTelling(report.Unread)
	return report, nil
}

// readOnce is all of a report that takes no waiting.
func (m Monitor) readOnce(ctx context.Context, query Query) (Report, error) {
	readDeadLetters := kafka.Async(func() (deadLetterReading, error) { return m.readDeadLetters(ctx, query) })
	findHidden := kafka.Async(func() (kafka.Failures, error) { return m.findHiddenTopics(ctx, query.Groups) })
	report, err := m.observe(ctx, query)
	hidden, unanswered := findHidden()
	if err = cmp.Or(err, unanswered); err != nil {
		return Report{}, err
	}
	for id, err := range hidden {
		report.Groups[id] = shareoffsets.GroupOffsets{Err: err}
	}

	limits, err := m.ageLimits(ctx, &report, query.Checks)
	if err == nil && (query.WithPositions || query.needRecords()) {
		err = m.addRecords(ctx, &report, query.WithResumeTimes, limits)
	}
	if err == nil && query.Checks != (Checks{}) {
		err = m.check(ctx, &report, query, limits)
	}
	if err != nil {
		return Report{}, err
	}

	letters, err := readDeadLetters()
	if query.DeadLetterSetup {
		report.checkDeadLetterSetup(letters)
	}
	if query.DeadLettersWithin > 0 {
		report.countDeadLetters(letters, query.MaxDeadLetters)
	}
	return report, err
}

// worthTelling has each thing once and in order, and none that the query lets go unread.
func (q Query) worthTelling(unread []Unread) []Unread {
	unread = slices.DeleteFunc(unread, func(u Unread) bool { return u.Err.IsDenial() && slices.Contains(q.IfAllowed, u.What) })
	slices.SortFunc(unread, func(a, b Unread) int { return cmp.Or(cmp.Compare(a.What, b.What), cmp.Compare(a.Name, b.Name)) })
	return slices.CompactFunc(unread, func(a, b Unread) bool { return a.What == b.What && a.Name == b.Name })
}

// findHiddenTopics finds the groups with a topic that "all partitions" leaves out in silence.
// Kafka gives a sign of one only while a member is assigned to it.
func (m Monitor) findHiddenTopics(ctx context.Context, selections map[string]shareoffsets.Selection) (kafka.Failures, error) {
	ids := slices.DeleteFunc(slices.Collect(maps.Keys(selections)), func(id string) bool { return !selections[id].IsAll() })
	groups, err := m.Cluster.DescribeShareGroups(ctx, ids)
	hidden := kafka.Failures{}
	for id, group := range groups {
		if group.Err.HasCode(status.TopicAuthorizationFailed) {
			hidden[id] = group.Err
		}
	}
	return hidden, err
}

func (q Query) pick(listing kafka.Listing) (picked map[string]shareoffsets.Selection, refused kafka.Failures) {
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
