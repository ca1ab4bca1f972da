package shareoffsets

import (
	"context"
	"maps"
	"time"
)

// slowReply is under the 30 s after which Kafka gives up on a share coordinator
// and answers "no offset" in its place.
const slowReply = 20 * time.Second

// Read is [Client.Query] with two habits of the broker hidden.
//
// A selected partition that does not exist would stall its whole request for
// 30 s. It gets its error from metadata, and is never sent.
//
// A failing share coordinator looks like "no offset", only slower. Such an
// answer is asked for again, and if it is slow again becomes an error.
func (c *Client) Read(ctx context.Context, query Query) (map[string]GroupOffsets, error) {
	if err := query.check(ctx); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, query.Timeout)
	defer cancel()

	existing, missing, err := c.splitMissing(ctx, query.Groups)
	if err != nil {
		return nil, err
	}
	query.Groups = existing
	results, err := c.query(ctx, query)
	if err != nil {
		return nil, err
	}
	if err := c.confirmSlowAbsences(ctx, query, results); err != nil {
		return nil, err
	}
	for group, rows := range missing {
		if results[group].Err == nil {
			maps.Copy(results[group].Partitions, rows)
		}
	}
	return results, nil
}

// ReadGroup is [Client.Read] for one group, in the time that ctx has left.
func (c *Client) ReadGroup(ctx context.Context, group string, selection Selection) (GroupOffsets, error) {
	results, err := c.Read(ctx, Query{Groups: map[string]Selection{group: selection}, Timeout: Remaining(ctx)})
	return results[group], err
}

// splitMissing takes the partitions that metadata does not have out of the
// selections, and returns their rows.
func (c *Client) splitMissing(ctx context.Context, groups map[string]Selection) (map[string]Selection, map[string]map[Partition]Offset, error) {
	var selected []Partition
	for _, selection := range groups {
		selected = append(selected, selection.partitions...)
	}
	if len(selected) == 0 {
		return groups, nil, nil
	}
	metadata, err := c.Metadata(ctx, TopicsOf(selected))
	if err != nil {
		return nil, nil, err
	}

	existing, missing := maps.Clone(groups), map[string]map[Partition]Offset{}
	for group, selection := range groups {
		var kept []Partition
		rows := map[Partition]Offset{}
		for _, p := range selection.partitions {
			if err := metadata.Missing(p); err != nil {
				rows[p] = failedOffset(err)
			} else {
				kept = append(kept, p)
			}
		}
		if len(rows) > 0 {
			existing[group], missing[group] = Only(kept...), rows
		}
	}
	return existing, missing, nil
}

func (c *Client) confirmSlowAbsences(ctx context.Context, query Query, results map[string]GroupOffsets) error {
	query.Groups = map[string]Selection{}
	for group, result := range results {
		if doubtful := result.slowAbsences(); !doubtful.isEmpty() {
			query.Groups[group] = doubtful
		}
	}
	if len(query.Groups) == 0 {
		return nil
	}
	c.progress(ctx, "Asking again about %d groups whose slow replies said \"no offset\"", len(query.Groups))
	second, err := c.query(ctx, query)
	if err != nil {
		return err
	}

	unavailable := failedOffset(&Error{Code: CoordinatorNotAvailable, Message: "Kafka twice took over 20 s to answer \"no offset\", " +
		"as it does when the partition's share coordinator is down."})
	for group, result := range second {
		rows := results[group].Partitions
		maps.Copy(rows, result.Partitions)
		for _, p := range result.slowAbsences().partitions {
			rows[p] = unavailable
		}
		if result.Err != nil {
			for _, p := range query.Groups[group].partitions {
				rows[p] = failedOffset(result.Err)
			}
		}
	}
	return nil
}

func (g GroupOffsets) slowAbsences() Selection {
	if g.replyTime <= slowReply {
		return Only()
	}
	return g.where(func(o Offset) bool { return o.Err == nil && o.Start == None })
}
