package kafka

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"

	"github.com/twmb/franz-go/pkg/kmsg"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// The epochs that open and close a share session.
const (
	openingEpoch = 0
	closingEpoch = -1
)

// EndSessions makes the leaders of some partitions forget what they have cached of a group.
//
// A former member that is still connected keeps that cache alive, and new consumers are then
// served from it, whatever a reset has written. A leader drops it when a connection with a
// session closes and the group has no other session there. So the former members' sessions
// are closed, and one of our own is opened and cut off. It takes no record.
func (c *Client) EndSessions(ctx context.Context, group string, memberIDs []string, partitions []names.Key) error {
	metadata, err := c.Metadata(ctx, names.TopicsOf(partitions))
	if err != nil {
		return err
	}
	leaders := map[string]bool{}
	for _, p := range partitions {
		// A partition without a leader has no cache.
		if leader, missing := metadata.leader(p); missing == nil {
			leaders[leader.address] = true
		}
	}
	for address := range leaders {
		err = errors.Join(err, c.endSessionsAt(ctx, address, group, memberIDs))
	}
	return err
}

func (c *Client) endSessionsAt(ctx context.Context, address, group string, memberIDs []string) error {
	b, err := newBroker(address, c.config.Options)
	if err != nil {
		return c.transportError(address, err)
	}
	defer b.client.Close()
	fetch := func(member string, epoch int32) *status.Error {
		request := kmsg.NewPtrShareFetchRequest()
		request.GroupID, request.MemberID, request.ShareSessionEpoch = &group, &member, epoch
		response, err := request.RequestWith(ctx, b)
		if err != nil {
			return c.transportError(address, err)
		}
		return status.BrokerError(response.ErrorCode, response.ErrorMessage).OnGroup("READ", group)
	}

	for _, member := range memberIDs {
		// A member that closed properly has no session left.
		if refusal := fetch(member, closingEpoch); refusal != nil && refusal.Code != status.ShareSessionNotFound {
			return refusal
		}
	}
	if refusal := fetch(newMemberID(), openingEpoch); refusal != nil {
		return refusal
	}
	return nil
}

// newMemberID is a UUID as Kafka spells it.
func newMemberID() string {
	id := make([]byte, 16)
	rand.Read(id)
	return base64.RawURLEncoding.EncodeToString(id)
}
