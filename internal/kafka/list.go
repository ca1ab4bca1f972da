package kafka

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"

	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// Listing is the share groups of a cluster that the caller may describe.
type Listing struct {
	// States maps a group's ID to its state, such as "Empty" or "Stable".
	States map[string]string
	// Gaps says where groups may be missing from States, keyed by a name such as
	// "broker 2". The listing is complete if it is empty.
	Gaps map[string]*status.Error
	// OtherTypes has the IDs of the consumer and streams groups, if those were asked for.
	OtherTypes []string
}

// OffsetsTopic holds all groups, and their commits. Whoever leads a partition coordinates its groups.
const OffsetsTopic = "__consumer_offsets"

// ListShareGroups asks every broker for the share groups that it coordinates.
// kadm's listing would wait on a frozen broker, and not notice a dead one.
func (c *Client) ListShareGroups(ctx context.Context) (Listing, error) {
	return c.list(ctx, []string{string(ShareGroup)})
}

// ListGroups is [Client.ListShareGroups] with the groups of every other type.
func (c *Client) ListGroups(ctx context.Context) (Listing, error) { return c.list(ctx, nil) }

func (c *Client) list(ctx context.Context, types []string) (Listing, error) {
	var listing Listing
	for try := range c.throughFailover(ctx) {
		if try.IsRetry {
			c.Progress(ctx, "Listing groups again: no answer from %s", strings.Join(slices.Sorted(maps.Keys(listing.Gaps)), ", "))
		}
		// Each try starts afresh, because a failover moves groups between brokers.
		metadata, err := c.Metadata(ctx, []string{OffsetsTopic})
		if err != nil {
			return Listing{}, err
		}
		listing = c.listEverywhere(ctx, metadata, types)
		if !slices.ContainsFunc(slices.Collect(maps.Values(listing.Gaps)), func(err *status.Error) bool { return err.Code.IsRetriable() }) {
			break
		}
	}
	if err := ctx.Err(); err != nil {
		return Listing{}, err
	}
	return listing, nil
}

func (c *Client) listEverywhere(ctx context.Context, metadata Metadata, types []string) Listing {
	listing := Listing{States: map[string]string{}, Gaps: map[string]*status.Error{}}
	// A broker that has been down for a while is no longer in the metadata. If
	// nobody took over its groups, only this topic shows it.
	for _, p := range metadata.PartitionsOf(OffsetsTopic) {
		if _, err := metadata.leader(p); err != nil {
			listing.Gaps[OffsetsTopic] = &status.Error{Code: status.CoordinatorNotAvailable, Message: err.Message + " The broker that holds its groups is down."}
			break
		}
	}

	var mu sync.Mutex
	var asking sync.WaitGroup
	for _, at := range metadata.nodes {
		asking.Go(func() {
			groups, err := c.listAt(ctx, at, types)
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				listing.Gaps[fmt.Sprintf("broker %d", at.id)] = err
			}
			for _, group := range groups {
				// Old brokers ignore the request's filter.
				if strings.EqualFold(group.GroupType, string(ShareGroup)) {
					listing.States[group.Group] = group.GroupState
				} else if types == nil {
					listing.OtherTypes = append(listing.OtherTypes, group.Group)
				}
			}
		})
	}
	asking.Wait()
	return listing
}

func (c *Client) listAt(ctx context.Context, at node, types []string) ([]kmsg.ListGroupsResponseGroup, *status.Error) {
	to, failure := c.reach(ctx, at, kmsg.ShareGroupDescribe)
	if failure != nil {
		return nil, failure
	}
	request := kmsg.NewPtrListGroupsRequest()
	request.TypesFilter = types
	response, err := request.RequestWith(ctx, to)
	if err != nil {
		return nil, c.transportError(at.address, err)
	}
	return response.Groups, status.BrokerError(response.ErrorCode, nil)
}
