package reset

import (
	"context"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// guessedLogs is a survey's read of the logs that began before it was known which those are. It is
// fresh, and is thrown away if its guess was wrong.
type guessedLogs struct {
	metadata   kafka.Metadata
	partitions []names.Key
	read       func() (map[names.Key]kafka.Log, error)
}

// guessLogs goes by the topics as they were some seconds ago, if all of them are remembered.
func (e *Engine) guessLogs(ctx context.Context, questions []question) guessedLogs {
	var topics []string
	for _, q := range questions {
		if q.work.UnexpandedAllTopics || len(q.work.Undoes()) > 0 {
			return guessedLogs{}
		}
		topics = append(topics, q.work.Topics()...)
	}
	slices.Sort(topics)
	topics = slices.Compact(topics)
	guess := survey{metadata: e.cluster.RememberedMetadata(topics)}
	if len(guess.metadata.Topics) < len(topics) {
		return guessedLogs{}
	}

	var partitions []names.Key
	for _, q := range questions {
		own := guess.partitionsOf(q.work.Keys()...)
		for topic := range q.work.UnexpandedTopics {
			own = append(own, guess.metadata.PartitionsOf(topic)...)
		}
		if len(own) > request.MaxEntries {
			return guessedLogs{}
		}
		partitions = append(partitions, own...)
	}
	slices.SortFunc(partitions, names.Key.Compare)
	partitions = slices.Compact(partitions)
	return guessedLogs{guess.metadata, partitions, e.startLogs(ctx, partitions)}
}

func (g guessedLogs) isOf(metadata kafka.Metadata, partitions []names.Key) bool {
	isOfAnotherLog := func(p names.Key) bool { return g.metadata.Topics[p.Topic].ID != metadata.Topics[p.Topic].ID }
	return g.read != nil && slices.Equal(g.partitions, partitions) && !slices.ContainsFunc(partitions, isOfAnotherLog)
}

func (e *Engine) startLogs(ctx context.Context, partitions []names.Key) func() (map[names.Key]kafka.Log, error) {
	return kafka.Async(func() (map[names.Key]kafka.Log, error) { return e.cluster.Logs(ctx, partitions) })
}
