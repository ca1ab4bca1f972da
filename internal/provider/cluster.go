package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-log/tflog"

	"terraform.local/kafka/terraform-provider-share/internal/journal"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

// cluster is what all of a provider's types share: one client, and one engine so
// that resets of the same group take turns.
type cluster struct {
	// These three are nil while the provider block has unknown values.
	client    *kafka.Client
	positions *position.Reader
	engine    *reset.Engine
	// journal is also nil without a journalTopic.
	journal      *journal.Journal
	journalTopic types.String
	timeout      time.Duration
}

// connect takes a provider block whose values are all known. It does not dial.
func (c *cluster) connect(ctx context.Context, model providerModel, diags *diag.Diagnostics) {
	topic := parsed(newReader(diags), path.Root("journal_topic"), model.JournalTopic, valid(names.ValidateTopic))
	config := model.clientConfig(ctx, diags)
	if diags.HasError() {
		return
	}
	config.Progress = func(ctx context.Context, message string) { tflog.Info(ctx, message) }
	var err error
	if c.client, err = kafka.New(config); err != nil {
		diags.AddError("The provider cannot be configured", err.Error())
		return
	}
	if topic != "" {
		c.journal = journal.New(c.client, topic, cmp.Or(model.JournalActor.ValueString(), journal.DefaultActor(os.Getenv)))
	}
	offsets := shareoffsets.New(c.client)
	c.positions, c.engine = position.NewReader(c.client, offsets), reset.NewEngine(c.client, offsets, c.journal, time.Now)
	c.timeout = cmp.Or(time.Duration(model.Timeout.ValueInt64())*time.Second, defaultTimeout)
}

func (c *cluster) voice(spec request.Spec, stage wording.Stage) wording.Voice {
	return wording.Voice{Spec: spec, Stage: stage, HasJournal: !c.journalTopic.IsNull()}
}

// clusterOf unwraps the provider's data, which is nil during validation.
func clusterOf(providerData any) *cluster {
	if shared, ok := providerData.(*cluster); ok {
		return shared
	}
	return &cluster{timeout: defaultTimeout}
}

func (c *cluster) isKnown() bool { return c.client != nil }

var errClusterUnknown = errors.New("the provider block has values that are not known until apply")

// explainFailure words the error of a whole call that had this budget.
func explainFailure(err error, budget time.Duration) string {
	if kafkaErr, ok := errors.AsType[*kafka.Error](err); ok {
		return wording.Explain(kafkaErr)
	}
	switch {
	case errors.Is(err, context.Canceled):
		return "Terraform was interrupted."
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Sprintf("Kafka did not answer within %s. If the cluster is healthy, raise timeout in the provider block, or set a timeouts block.", budget)
	}
	return sentence(err)
}
