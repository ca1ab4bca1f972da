package provider

import (
	"context"
	"os"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/twmb/franz-go/pkg/kgo"

	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

const defaultTimeout = 120 * time.Second

type providerModel struct {
	BootstrapServers []string    `tfsdk:"bootstrap_servers"`
	TLSEnabled       types.Bool  `tfsdk:"tls_enabled"`
	Timeout          types.Int64 `tfsdk:"timeout"`
}

func (p *shareProvider) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Reads and resets the offsets of Kafka share groups.",
		Attributes: map[string]schema.Attribute{
			"bootstrap_servers": schema.ListAttribute{
				MarkdownDescription: "Brokers to contact first, as `host:port`. Defaults to `KAFKA_BOOTSTRAP_SERVERS`.",
				ElementType:         types.StringType,
				Optional:            true,
			},
			"tls_enabled": schema.BoolAttribute{MarkdownDescription: "Connect with TLS. Defaults to `true`.", Optional: true},
			"timeout": schema.Int64Attribute{
				MarkdownDescription: "Seconds that one read or reset may take, unless its `timeouts` block says otherwise. Defaults to 120.",
				Optional:            true,
				Validators:          []validator.Int64{int64validator.Between(1, 86400)},
			},
		},
	}
}

// clientConfig reads a provider block whose values are all known.
func (p *shareProvider) clientConfig(ctx context.Context, block tfsdk.Config, diags *diag.Diagnostics) (shareoffsets.Config, time.Duration) {
	var model providerModel
	diags.Append(block.Get(ctx, &model)...)
	config := shareoffsets.Config{Seeds: model.BootstrapServers}
	if config.Seeds == nil {
		config.Seeds = strings.Fields(strings.ReplaceAll(os.Getenv("KAFKA_BOOTSTRAP_SERVERS"), ",", " "))
	}
	if len(config.Seeds) == 0 {
		diags.AddAttributeError(path.Root("bootstrap_servers"), "No bootstrap servers", "Set bootstrap_servers, or KAFKA_BOOTSTRAP_SERVERS.")
	}
	if model.TLSEnabled.IsNull() || model.TLSEnabled.ValueBool() {
		config.Options = append(config.Options, kgo.DialTLS())
	}
	if model.Timeout.IsNull() {
		return config, defaultTimeout
	}
	return config, time.Duration(model.Timeout.ValueInt64()) * time.Second
}
