package redrive

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// groupState is the group that is to get the copies.
type groupState struct {
	offsets map[names.Key]shareoffsets.Offset
	// topics are those that it lists, in order.
	topics   []string
	settings kafka.GroupSettings
	err      *status.Error
}

func (g groupState) reads(topic string) bool {
	_, isListed := slices.BinarySearch(g.topics, topic)
	return isListed
}

func (e *Engine) describeGroup(ctx context.Context, id string) (groupState, error) {
	readSettings := kafka.Async(func() (map[string]kafka.GroupSettings, error) { return e.Cluster.Settings(ctx, []string{id}) })
	describe := kafka.Async(func() (map[string]kafka.Group, error) { return e.Cluster.DescribeShareGroups(ctx, []string{id}) })
	offsets, err := e.Positions.GroupOffsets(ctx, id, shareoffsets.All())
	settings, unread := readSettings()
	described, undescribed := describe()
	return groupState{
		offsets: offsets.Partitions, topics: names.TopicsOf(names.SortedKeys(offsets.Partitions)),
		settings: settings[id], err: cmp.Or(described[id].Err, offsets.Err),
	}, cmp.Or(err, unread, undescribed)
}

// destinations is what a check has found of the topics that get the copies.
type destinations struct {
	metadata kafka.Metadata
	// maxBytes has the largest batch that each takes.
	maxBytes map[string]int
	problems []Problem
	// undescribed are groups that Kafka lists, and whose topics it does not tell.
	undescribed []string
}

// of keeps a partition's number, and so its records' order. A topic with fewer partitions takes it modulo their count.
func (d destinations) of(s Selection, p names.Key) names.Key {
	topic := s.DestinationOf(p.Topic)
	return names.Partition(topic, p.Partition%d.metadata.Topics[topic].Partitions)
}

// checkDestinations finds what would make copies of some records unsafe.
func (e *Engine) checkDestinations(ctx context.Context, s Selection, left Offsets, group groupState) (d destinations, err error) {
	var topics []string
	for _, topic := range left.Topics() {
		topics = append(topics, s.DestinationOf(topic))
	}
	topics = slices.Compact(slices.Sorted(slices.Values(topics)))
	if len(topics) == 0 {
		return d, nil
	}
	findReaders := kafka.Async(func() (otherReaders, error) { return e.findOtherReaders(ctx, s.Group, topics) })
	readSettings := kafka.Async(func() (map[string]kafka.InForce, error) { return e.Cluster.TopicSettings(ctx, topics...) })
	d.metadata, err = e.Cluster.Metadata(ctx, topics)
	settings, unread := readSettings()
	readers, unlisted := findReaders()
	if err := cmp.Or(err, unread, unlisted); err != nil {
		return d, err
	}

	d.maxBytes = map[string]int{}
	for _, topic := range topics {
		d.maxBytes[topic], _ = strconv.Atoi(settings[topic].Values["max.message.bytes"])
		switch {
		case d.metadata.Topics[topic].Err != nil:
			d.problems = append(d.problems, unreadable(topic, d.metadata.Topics[topic].Err))
		case !group.reads(topic):
			d.problems = append(d.problems, Problem{Kind: NotItsTopic, Name: topic, Names: group.topics})
		case settings[topic].Err != nil:
			d.problems = append(d.problems, Problem{Kind: UnreadableSettings, Name: topic, Err: settings[topic].Err})
		case strings.Contains(settings[topic].Values["cleanup.policy"], "compact"):
			d.problems = append(d.problems, Problem{Kind: Compacted, Name: topic})
		}
	}
	if d.problems == nil {
		d.problems = d.findMissable(s, left, group)
	}
	d.problems, d.undescribed = append(d.problems, readers.problems...), readers.undescribed
	return d, nil
}

// findMissable finds the partitions without an offset. There a group that is started again begins anew at the log's end.
func (d destinations) findMissable(s Selection, left Offsets, group groupState) (problems []Problem) {
	if group.settings.Settings[kafka.StartSetting].Value == "earliest" {
		return nil
	}
	missable := map[names.Key]bool{}
	for p := range left {
		to := d.of(s, p)
		if offset, isListed := group.offsets[to]; offset.Err != nil {
			return []Problem{unreadable(to.String(), offset.Err)}
		} else if !isListed || offset.Start == place.None {
			missable[to] = true
		}
	}
	for topic, numbers := range names.ByTopic(names.SortedKeys(missable)) {
		problem := Problem{Kind: MayMissCopies, Name: topic, Err: group.settings.Err}
		for _, number := range numbers {
			problem.Names = append(problem.Names, names.Partition(topic, number).String())
		}
		problems = append(problems, problem)
	}
	return problems
}

type otherReaders struct {
	problems    []Problem
	undescribed []string
}

// findOtherReaders asks every group that the principal may DESCRIBE, of any type.
func (e *Engine) findOtherReaders(ctx context.Context, own string, topics []string) (found otherReaders, err error) {
	listing, err := e.Cluster.ListGroups(ctx)
	if err != nil {
		return found, err
	}
	query := shareoffsets.Query{Groups: map[string]shareoffsets.Selection{}, AvoidsStall: true, Timeout: kafka.Remaining(ctx)}
	for id := range listing.States {
		query.Groups[id] = shareoffsets.All()
	}
	delete(query.Groups, own)
	describe := kafka.Async(func() (map[string]shareoffsets.GroupOffsets, error) { return e.Offsets.Query(ctx, query) })
	read, failed, err := e.Cluster.CommittedTopics(ctx, listing.OtherTypes)
	described, undescribed := describe()
	if err := cmp.Or(err, undescribed); err != nil {
		return found, err
	}

	failures := map[string]*status.Error{}
	maps.Copy(failures, failed)
	for id, group := range described {
		read[id] = names.TopicsOf(slices.Collect(maps.Keys(group.Partitions)))
		failures[id] = group.Err
	}
	unknown := maps.Clone(listing.Gaps)
	for _, id := range slices.Sorted(maps.Keys(failures)) {
		switch failure := failures[id]; {
		case failure == nil, failure.HasCode(status.GroupIDNotFound): // It has been deleted since it was listed.
		case failure.HasCode(status.GroupAuthorizationFailed):
			// Only DESCRIBE on the cluster lists these, and one right more must not refuse a redrive.
			found.undescribed = append(found.undescribed, id)
		default:
			unknown["group "+strconv.Quote(id)] = failure
		}
	}
	if places := slices.Sorted(maps.Keys(unknown)); len(places) > 0 {
		found.problems = append(found.problems, Problem{Kind: UnknownReaders, Name: places[0], Err: unknown[places[0]]})
	}

	isDestination := func(topic string) bool { return slices.Contains(topics, topic) }
	maps.DeleteFunc(read, func(_ string, its []string) bool { return !slices.ContainsFunc(its, isDestination) })
	if len(read) > 0 {
		found.problems = append(found.problems, Problem{Kind: OtherReaders, Name: strings.Join(topics, ", "), Names: slices.Sorted(maps.Keys(read))})
	}
	return found, nil
}

// withoutAllowedReaders drops the problem of other readers if each is among some groups.
func withoutAllowedReaders(problems []Problem, allowed []string) []Problem {
	// Terraform normalises each name that it is given.
	isRefused := func(group string) bool { return !slices.Contains(allowed, norm.NFC.String(group)) }
	return slices.DeleteFunc(slices.Clone(problems), func(p Problem) bool {
		return p.Kind == OtherReaders && !slices.ContainsFunc(p.Names, isRefused)
	})
}
