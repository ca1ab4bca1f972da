package fleet

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/marks"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// examine reads what the logs here show of the saved places. A log that cannot be read is a problem: to
// take it for one without evidence would pin a replay of all that it has.
func (r *restoring) examine(ctx context.Context) ([]Problem, error) {
	places, savedAs := r.savedPlaces()
	partitions := names.SortedKeys(places)
	logs, err := r.cluster.Logs(ctx, partitions)
	if err != nil {
		return nil, err
	}
	denials, err := r.cluster.ReadDenials(ctx, names.TopicsOf(partitions))
	if err != nil {
		return nil, err
	}

	sought, unread := map[names.Key]marks.Sought{}, map[string]*status.Error{}
	for _, p := range partitions {
		topic := savedAs[p.Topic]
		s := marks.Sought{How: r.matching(topic), Log: logs[p], Places: places[p]}
		denial := denials[p.Topic]
		if denial != nil && s.How == marks.Trusted {
			s.Places, denial = nil, nil // A plan needs no READ there, and the log's end still tells.
		}
		if failure := cmp.Or(logs[p].Err, denial); failure != nil {
			unread[topic] = failure
		}
		sought[p] = s
	}
	if len(unread) > 0 {
		return r.problemsOf(unread), nil
	}

	evidence, failures, err := marks.Examine(ctx, r.cluster, sought)
	r.evidence = make(map[names.Key]marks.Evidence, len(evidence))
	for p, found := range evidence {
		r.evidence[names.Partition(savedAs[p.Topic], p.Partition)] = found
	}
	for p, failure := range failures {
		unread[savedAs[p.Topic]] = failure
	}
	return r.problemsOf(unread), err
}

// savedPlaces are by the partition's name here. savedAs has each topic's name in the backup.
func (r *restoring) savedPlaces() (places map[names.Key][]marks.Saved, savedAs map[string]string) {
	places, savedAs = map[names.Key][]marks.Saved{}, map[string]string{}
	for topic, groups := range r.readers {
		savedAs[r.nameOf(topic)] = topic
		for _, group := range groups {
			for number := range r.Backup.Topics[topic].Partitions {
				key := names.Partition(topic, number)
				if _, isSaved := r.Backup.Groups[group].Partitions[key]; isSaved {
					places[r.here(key)] = append(places[r.here(key)], r.Backup.Saved(group, key))
				}
			}
		}
	}
	return places, savedAs
}

func (r *restoring) problemsOf(unread map[string]*status.Error) (problems []Problem) {
	for _, topic := range slices.Sorted(maps.Keys(unread)) {
		problems = append(problems, r.unreadable(topic, unread[topic]))
	}
	return offerToExclude(problems, r.excluded)
}
