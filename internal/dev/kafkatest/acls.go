package kafkatest

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// With ACLs on, the tap logs in for its clients, who themselves speak plaintext.
const (
	superuser = "admin"
	tapUser   = "operator"
	password  = "kafkatest"

	// Principal is who the tap's clients are.
	Principal = "User:" + tapUser
)

func (c *Cluster) allowEverything(ctx context.Context) error {
	if !c.options.ACLs {
		return nil
	}
	return c.createACLs(ctx, kadm.NewACLs().Allow(Principal).AllowHosts("*").Topics("*").Groups("*").Clusters().TransactionalIDs("*").Operations(kadm.OpAll))
}

// DenyTopic takes an operation on a topic away from [Principal], until grant.
func (c *Cluster) DenyTopic(t TB, operation kadm.ACLOperation, topic string) (grant func()) {
	t.Helper()
	return c.deny(t, kadm.NewACLs().Topics(topic).Operations(operation))
}

// DenyGroup takes an operation on a group away from [Principal], until grant.
func (c *Cluster) DenyGroup(t TB, operation kadm.ACLOperation, group string) (grant func()) {
	t.Helper()
	return c.deny(t, kadm.NewACLs().Groups(group).Operations(operation))
}

func (c *Cluster) deny(t TB, acl *kadm.ACLBuilder) (grant func()) {
	t.Helper()
	acl.Deny(Principal).DenyHosts("*")
	do(t, "creating an ACL", func(ctx context.Context) error { return c.createACLs(ctx, acl) })
	return func() {
		t.Helper()
		do(t, "deleting an ACL", func(ctx context.Context) error {
			if _, err := c.admin.DeleteACLs(ctx, acl); err != nil {
				return err
			}
			return c.awaitMetadata(ctx)
		})
	}
}

func (c *Cluster) createACLs(ctx context.Context, acls *kadm.ACLBuilder) error {
	results, err := c.admin.CreateACLs(ctx, acls.ResourcePatternType(kadm.ACLPatternLiteral))
	for _, result := range results {
		err = errors.Join(err, result.Err)
	}
	if err != nil {
		return err
	}
	return c.awaitMetadata(ctx)
}

// AwaitMetadata returns once every broker knows of all changes made so far, such
// as topics, ACLs and configs made through [Cluster.Admin].
func (c *Cluster) AwaitMetadata(t TB) {
	t.Helper()
	do(t, "waiting for the brokers to catch up", c.awaitMetadata)
}

// awaitMetadata makes one more change and waits for it to show: brokers apply
// the controller's changes in order.
func (c *Cluster) awaitMetadata(ctx context.Context) error {
	if c.real == nil {
		return nil
	}
	marker := fmt.Sprintf("kafkatest-marker-%d", upstreamIDs.Add(1))
	entity := []kadm.ClientQuotaEntityComponent{{Type: "client-id", Name: &marker}}
	_, err := c.admin.AlterClientQuotas(ctx, []kadm.AlterClientQuotaEntry{{
		Entity: entity, Ops: []kadm.AlterClientQuotaOp{{Key: "producer_byte_rate", Value: 1}},
	}})
	if err != nil {
		return err
	}
	return poll(ctx, func(ctx context.Context) error {
		live, err := c.admin.ListBrokers(ctx)
		if err != nil {
			return err
		}
		for _, broker := range live {
			request := &kmsg.DescribeClientQuotasRequest{Components: []kmsg.DescribeClientQuotasRequestComponent{{EntityType: "client-id", Match: &marker}}}
			response, err := request.RequestWith(ctx, c.client.Broker(int(broker.NodeID)))
			if err != nil {
				return err
			}
			if len(response.Entries) == 0 {
				return errors.Join(fmt.Errorf("broker %d is behind", broker.NodeID), kerr.ErrorForCode(response.ErrorCode))
			}
		}
		return nil
	})
}
