package provider

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"
	"github.com/twmb/franz-go/pkg/kgo"

	"terraform.local/kafka/terraform-provider-share/internal/connection"
	"terraform.local/kafka/terraform-provider-share/internal/journal"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

const defaultTimeout = 120 * time.Second

type providerModel struct {
	connection.Arguments
	Timeout types.Int64 `tfsdk:"timeout"`

	JournalEnabled   types.Bool   `tfsdk:"journal_enabled"`
	JournalTopic     types.String `tfsdk:"journal_topic"`
	JournalRetention types.String `tfsdk:"journal_retention"`
	JournalActor     types.String `tfsdk:"journal_actor"`
	ExactPositions   types.Bool   `tfsdk:"exact_positions"`

	// These exist so that any Mongey/kafka block can be copied over.
	CACertFile     string `tfsdk:"ca_cert_file"`
	ClientCertFile string `tfsdk:"client_cert_file"`
	ClientKeyFile  string `tfsdk:"client_key_file"`
	KafkaVersion   string `tfsdk:"kafka_version"`
	AWSCredsDebug  bool   `tfsdk:"sasl_aws_creds_debug"`
}

// readProviderModel treats a connection argument that is unknown, and an element that is empty, as not set.
func readProviderModel(ctx context.Context, config tfsdk.Config, diags *diag.Diagnostics) (m providerModel) {
	var block types.Object
	diags.Append(config.Get(ctx, &block)...)
	diags.Append(block.As(ctx, &m, basetypes.ObjectAsOptions{UnhandledNullAsEmpty: true, UnhandledUnknownAsEmpty: true})...)

	m.CACert = cmp.Or(m.CACert, m.CACertFile)
	m.ClientCert = cmp.Or(m.ClientCert, m.ClientCertFile)
	m.ClientKey = cmp.Or(m.ClientKey, m.ClientKeyFile)
	for _, list := range []*[]string{&m.BootstrapServers, &m.SASLOAuthScopes, &m.SharedConfigFiles} {
		*list = slices.DeleteFunc(*list, func(element string) bool { return element == "" })
	}
	maps.DeleteFunc(m.SASLOAuthExtensions, func(_, value string) bool { return value == "" })
	return m
}

// journalTopic is null if the journal is off, and unknown while that cannot be told.
func (m providerModel) journalTopic() types.String {
	switch {
	case m.JournalEnabled.IsUnknown():
		return types.StringUnknown()
	case m.JournalEnabled.Equal(types.BoolValue(false)):
		return types.StringNull()
	case m.JournalTopic.IsNull():
		return types.StringValue(journal.DefaultTopic)
	}
	return m.JournalTopic
}

// journalRetention is [journal.Forever] unless it is set.
func (m providerModel) journalRetention(diags *diag.Diagnostics) time.Duration {
	return parsed(newReader(diags), path.Root("journal_retention"), m.JournalRetention, func(text string) (time.Duration, error) {
		retention, err := request.ParseDuration(text)
		return retention, cmp.Or(err, mustBe(retention >= journal.LeastRetention, `at least one day, such as "30d"`))
	})
}

var _ provider.ProviderWithValidateConfig = (*shareProvider)(nil)

func (p *shareProvider) ValidateConfig(ctx context.Context, req provider.ValidateConfigRequest, resp *provider.ValidateConfigResponse) {
	model := readProviderModel(ctx, req.Config, &resp.Diagnostics)
	parsed(newReader(&resp.Diagnostics), path.Root("journal_topic"), model.JournalTopic, valid(names.ValidateTopic))
	model.journalRetention(&resp.Diagnostics)
	for _, err := range connection.Validate(model.Arguments) {
		resp.Diagnostics.Append(connectionDiagnostic(diag.SeverityError, err))
	}
}

// clientConfig reads a provider block whose values are all known.
func (m providerModel) clientConfig(ctx context.Context, diags *diag.Diagnostics) kafka.Config {
	resolved, err := connection.Resolve(ctx, m.Arguments, os.Getenv)
	if err != nil {
		diags.Append(connectionDiagnostic(diag.SeverityError, err))
		return kafka.Config{}
	}
	for _, warning := range resolved.Warnings {
		diags.Append(connectionDiagnostic(diag.SeverityWarning, warning))
	}
	options := append(resolved.Options(), kgo.WithLogger(newKafkaLogger(ctx, resolved.Redact)))
	return kafka.Config{Seeds: resolved.Seeds, Options: options, Explain: resolved.Explain, FetchCredentials: resolved.FetchCredentials}
}

// connectionDiagnostic points at the argument unless it may be a secret:
// Terraform prints the lines that a diagnostic points at, literals and all.
func connectionDiagnostic(severity diag.Severity, err error) diag.Diagnostic {
	problem, ok := errors.AsType[*connection.Problem](err)
	if !ok {
		return diag.NewErrorDiagnostic("The provider cannot be configured", wording.Sentence(err))
	}
	item := keyed{summary: problem.Cause, detail: problem.Fix}
	if argument, ok := providerArguments[problem.Argument]; ok && !argument.IsSensitive() && !problem.Confidential {
		item.path = path.Root(problem.Argument)
	}
	return item.diagnostic(severity)
}
