package kafka

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"terraform.local/kafka/terraform-provider-share/internal/names"
)

// OpenTransaction is what holds back the consumers of a partition that read only what is committed.
type OpenTransaction struct {
	// FirstOffset is that of the first record that they cannot have yet.
	FirstOffset int64
	// Name is a phrase, such as: the open transaction "billing-1" (since 2026-12-24T13:05:00Z).
	Name string
}

// OpenTransactions finds the partitions in which a transaction is open below some offset
// that the log has reached. It passes over those that it cannot read.
func (c *Client) OpenTransactions(ctx context.Context, below map[names.Key]int64) (map[names.Key]OpenTransaction, error) {
	stable, err := firstAnswers(c.listOffsets(ctx, askAll(names.SortedKeys(below), stableEnd)))
	maps.DeleteFunc(stable, func(p names.Key, end Located) bool { return end.Err != nil || end.Offset >= below[p] })
	if len(stable) == 0 {
		return nil, err
	}
	ongoing := c.ongoingTransactions(ctx)
	open := make(map[names.Key]OpenTransaction, len(stable))
	for p, end := range stable {
		open[p] = OpenTransaction{end.Offset, ongoing.nameIn(p)}
	}
	return open, nil
}

// transactions are in the order in which they began.
type transactions []kadm.DescribedTransaction

// ongoingTransactions has those that the principal may DESCRIBE. A name is not worth a retry.
func (c *Client) ongoingTransactions(ctx context.Context) transactions {
	described, _ := withAdmin(ctx, c, c.knownAddresses()[0], func(ctx context.Context, admin *kadm.Client) (kadm.DescribedTransactions, error) {
		listed, err := admin.ListTransactions(ctx, nil, []string{"Ongoing"})
		if len(listed) == 0 {
			return nil, err
		}
		return admin.DescribeTransactions(ctx, listed.TransactionalIDs()...)
	})
	ongoing := described.Sorted()
	slices.SortStableFunc(ongoing, func(a, b kadm.DescribedTransaction) int { return cmp.Compare(a.StartTimestamp, b.StartTimestamp) })
	return ongoing
}

// nameIn names the oldest few of those that have written to a partition.
func (ts transactions) nameIn(p names.Key) string {
	const shown = 3
	var found []string
	for _, t := range ts {
		if t.Topics.Lookup(p.Topic, p.Partition) && len(found) < shown {
			found = append(found, fmt.Sprintf("%q (since %s)", t.TxnID, time.UnixMilli(t.StartTimestamp).UTC().Format(time.RFC3339)))
		}
	}
	if len(found) == 0 {
		return "an open transaction, which is hanging or which this principal may not DESCRIBE"
	}
	return "the open transaction " + strings.Join(found, " or ")
}

// IsolationSetting is the group's setting that says whether aborted records are delivered. By default they are.
const IsolationSetting = "share.isolation.level"

// ReadCommitted is the value with which a group is not given aborted records.
const ReadCommitted = "read_committed"

// ReadsCommitted is false if the settings could not be read.
func (g GroupSettings) ReadsCommitted() bool {
	return g.Settings[IsolationSetting].Value == ReadCommitted
}

// MayReadCommitted is false only for the groups that are known to be given aborted records too. It asks once for all of them.
func (c *Client) MayReadCommitted(ctx context.Context, groups map[string]Group) (map[string]bool, error) {
	var readable []string
	for id, group := range groups {
		if !group.Denies("DESCRIBE_CONFIGS") {
			readable = append(readable, id)
		}
	}
	settings, err := c.Settings(ctx, readable)
	may := make(map[string]bool, len(groups))
	for id := range groups {
		own, isRead := settings[id]
		may[id] = !isRead || own.Err != nil || own.ReadsCommitted()
	}
	return may, err
}
