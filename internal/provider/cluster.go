package provider

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-log/tflog"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/position"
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
	timeout   time.Duration
}

func newCluster(config kafka.Config, timeout time.Duration, diags *diag.Diagnostics) *cluster {
	config.Progress = func(ctx context.Context, message string) { tflog.Info(ctx, message) }
	client, err := kafka.New(config)
	if err != nil {
		diags.AddError("The provider cannot be configured", err.Error())
	}
	offsets := shareoffsets.New(client)
	return &cluster{client: client, positions: position.NewReader(client, offsets), engine: reset.NewEngine(client, offsets, time.Now), timeout: timeout}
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
