package position

import (
	"context"
	"maps"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// slowReply is under the 30 s after which Kafka gives up on a share coordinator
// and answers "no offset" in its place.
const slowReply = 20 * time.Second

// OffsetsOf is a query with three habits of the broker hidden.
//
// A selected partition that does not exist would stall its whole request for
// 30 s. It gets its error from metadata, and is never sent.
//
// A failing share coordinator looks like "no offset", only slower. Such an
// answer is asked for again, and if it is slow again becomes an error.
//
// A broker that looks up many groups' lag at once stalls, and gives up on some
// rows. Those are asked for again, one group a request.
func (r *Reader) OffsetsOf(ctx context.Context, query shareoffsets.Query) (map[string]shareoffsets.GroupOffsets, error) {
	if err := query.Validate(ctx); err != nil {
		return nil, err
	}

	existing, missing, err := r.splitMissing(ctx, query.Groups)
	if err != nil {
		return nil, err
	}
	query.Groups = existing
	results, err := r.query(ctx, query)
	if err != nil {
		return nil, err
	}
	if err := r.askAgainAfterStall(ctx, query, results); err != nil {
		return nil, err
	}
	if err := r.confirmSlowAbsences(ctx, query, results); err != nil {
		return nil, err
	}
	for group, rows := range missing {
		if results[group].Err == nil {
			maps.Copy(results[group].Partitions, rows)
		}
	}
	return results, nil
}

// GroupOffsets reads one group's start offsets and lag, without the logs.
func (r *Reader) GroupOffsets(ctx context.Context, group string, selection shareoffsets.Selection) (shareoffsets.GroupOffsets, error) {
	results, err := r.OffsetsOf(ctx, shareoffsets.Query{Groups: map[string]shareoffsets.Selection{group: selection}})
	return results[group], err
}

// splitMissing takes the partitions that metadata does not have out of the
// selections, and returns their rows.
func (r *Reader) splitMissing(ctx context.Context, groups map[string]shareoffsets.Selection) (map[string]shareoffsets.Selection, map[string]map[names.Key]shareoffsets.Offset, error) {
	var selected []names.Key
	for _, selection := range groups {
		selected = append(selected, selection.Partitions()...)
	}
	if len(selected) == 0 {
		return groups, nil, nil
	}
	metadata, err := r.cluster.RecentMetadata(ctx, selected)
	if err != nil {
		return nil, nil, err
	}

	existing, missing := maps.Clone(groups), map[string]map[names.Key]shareoffsets.Offset{}
	for group, selection := range groups {
		var kept []names.Key
		rows := map[names.Key]shareoffsets.Offset{}
		for _, p := range selection.Partitions() {
			if err := metadata.Missing(p); err != nil {
				rows[p] = shareoffsets.FailedOffset(err)
			} else {
				kept = append(kept, p)
			}
		}
		if len(rows) > 0 {
			existing[group], missing[group] = shareoffsets.Only(kept...), rows
		}
	}
	return existing, missing, nil
}

func (r *Reader) askAgainAfterStall(ctx context.Context, query shareoffsets.Query, results map[string]shareoffsets.GroupOffsets) error {
	query.Groups, query.GroupsPerRequest = map[string]shareoffsets.Selection{}, 1
	for group, result := range results {
		if dropped := result.Where(func(o shareoffsets.Offset) bool { return o.Err.HasCode(status.NetworkException) }); !dropped.IsEmpty() {
			query.Groups[group] = dropped
		}
	}
	if len(query.Groups) == 0 {
		return nil
	}
	r.cluster.Progress(ctx, "Asking again about %d groups whose lag the broker gave up on", len(query.Groups))
	second, err := r.query(ctx, query)
	for group, result := range second {
		maps.Copy(results[group].Partitions, result.Partitions)
	}
	return err
}

func (r *Reader) confirmSlowAbsences(ctx context.Context, query shareoffsets.Query, results map[string]shareoffsets.GroupOffsets) error {
	query.Groups, query.AvoidsStall = map[string]shareoffsets.Selection{}, true
	for group, result := range results {
		if doubtful := slowAbsences(result); !doubtful.IsEmpty() {
			query.Groups[group] = doubtful
		}
	}
	if len(query.Groups) == 0 {
		return nil
	}
	r.cluster.Progress(ctx, "Asking again about %d groups whose slow replies said \"no offset\"", len(query.Groups))
	second, err := r.query(ctx, query)
	if err != nil {
		return err
	}

	unavailable := shareoffsets.FailedOffset(&status.Error{Code: status.CoordinatorNotAvailable, Message: "Kafka twice took over 20 s to answer \"no offset\", " +
		"as it does when the partition's share coordinator is down."})
	for group, result := range second {
		rows := results[group].Partitions
		maps.Copy(rows, result.Partitions)
		for _, p := range slowAbsences(result).Partitions() {
			rows[p] = unavailable
		}
		if result.Err != nil {
			for _, p := range query.Groups[group].Partitions() {
				rows[p] = shareoffsets.FailedOffset(result.Err)
			}
		}
	}
	return nil
}

func slowAbsences(g shareoffsets.GroupOffsets) shareoffsets.Selection {
	if g.ReplyTime <= slowReply {
		return shareoffsets.Only()
	}
	return g.Where(func(o shareoffsets.Offset) bool { return o.Err == nil && o.Start == none })
}

func (r *Reader) query(ctx context.Context, query shareoffsets.Query) (map[string]shareoffsets.GroupOffsets, error) {
	query.Timeout = kafka.Remaining(ctx)
	return r.offsets.Query(ctx, query)
}
