package provider

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/twmb/franz-go/pkg/kgo"

	"terraform.local/kafka/terraform-provider-share/internal/connection"
	"terraform.local/kafka/terraform-provider-share/internal/journal"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

const defaultTimeout = 120 * time.Second

type providerModel struct {
	BootstrapServers types.List   `tfsdk:"bootstrap_servers"`
	ConfigFile       types.String `tfsdk:"config_file"`
	ProxyURL         types.String `tfsdk:"proxy_url"`
	ClientID         types.String `tfsdk:"client_id"`
	Timeout          types.Int64  `tfsdk:"timeout"`

	JournalEnabled types.Bool   `tfsdk:"journal_enabled"`
	JournalTopic   types.String `tfsdk:"journal_topic"`
	JournalActor   types.String `tfsdk:"journal_actor"`
	ExactPositions types.Bool   `tfsdk:"exact_positions"`

	TLSEnabled          types.Bool   `tfsdk:"tls_enabled"`
	SkipTLSVerify       types.Bool   `tfsdk:"skip_tls_verify"`
	CACert              types.String `tfsdk:"ca_cert"`
	ClientCert          types.String `tfsdk:"client_cert"`
	ClientKey           types.String `tfsdk:"client_key"`
	ClientKeyPassphrase types.String `tfsdk:"client_key_passphrase"`

	SASLMechanism       types.String `tfsdk:"sasl_mechanism"`
	SASLUsername        types.String `tfsdk:"sasl_username"`
	SASLPassword        types.String `tfsdk:"sasl_password"`
	SASLTokenURL        types.String `tfsdk:"sasl_token_url"`
	SASLOAuthScopes     types.List   `tfsdk:"sasl_oauth_scopes"`
	SASLOAuthExtensions types.Map    `tfsdk:"sasl_oauth_extensions"`

	KerberosKeytab      types.String `tfsdk:"sasl_kerberos_keytab"`
	KerberosTicketCache types.String `tfsdk:"sasl_kerberos_ticket_cache"`
	KerberosServiceName types.String `tfsdk:"sasl_kerberos_service_name"`
	KerberosConfig      types.String `tfsdk:"sasl_kerberos_config"`

	AWSRegion             types.String `tfsdk:"sasl_aws_region"`
	AWSRoleARN            types.String `tfsdk:"sasl_aws_role_arn"`
	AWSExternalID         types.String `tfsdk:"sasl_aws_external_id"`
	AWSProfile            types.String `tfsdk:"sasl_aws_profile"`
	AWSSharedConfigFiles  types.List   `tfsdk:"sasl_aws_shared_config_files"`
	AWSAccessKey          types.String `tfsdk:"sasl_aws_access_key"`
	AWSSecretKey          types.String `tfsdk:"sasl_aws_secret_key"`
	AWSToken              types.String `tfsdk:"sasl_aws_token"`
	AWSContainerURI       types.String `tfsdk:"sasl_aws_container_credentials_full_uri"`
	AWSContainerTokenFile types.String `tfsdk:"sasl_aws_container_authorization_token_file"`

	// These exist so that any Mongey/kafka block can be copied over.
	CACertFile     types.String `tfsdk:"ca_cert_file"`
	ClientCertFile types.String `tfsdk:"client_cert_file"`
	ClientKeyFile  types.String `tfsdk:"client_key_file"`
	KafkaVersion   types.String `tfsdk:"kafka_version"`
	AWSCredsDebug  types.Bool   `tfsdk:"sasl_aws_creds_debug"`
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

// arguments treats what is unknown as not set.
func (m providerModel) arguments() connection.Arguments {
	extensions := map[string]string{}
	for name, element := range m.SASLOAuthExtensions.Elements() {
		if value, ok := element.(types.String); ok && value.ValueString() != "" {
			extensions[name] = value.ValueString()
		}
	}
	return connection.Arguments{
		BootstrapServers: nonEmptyElements(m.BootstrapServers),
		ConfigFile:       m.ConfigFile.ValueString(),
		ProxyURL:         m.ProxyURL.ValueString(),
		ClientID:         m.ClientID.ValueString(),

		TLSEnabled:          m.TLSEnabled.ValueBoolPointer(),
		SkipTLSVerify:       m.SkipTLSVerify.ValueBoolPointer(),
		CACert:              cmp.Or(m.CACert.ValueString(), m.CACertFile.ValueString()),
		ClientCert:          cmp.Or(m.ClientCert.ValueString(), m.ClientCertFile.ValueString()),
		ClientKey:           cmp.Or(m.ClientKey.ValueString(), m.ClientKeyFile.ValueString()),
		ClientKeyPassphrase: m.ClientKeyPassphrase.ValueString(),

		SASLMechanism:       m.SASLMechanism.ValueString(),
		SASLUsername:        m.SASLUsername.ValueString(),
		SASLPassword:        m.SASLPassword.ValueString(),
		SASLTokenURL:        m.SASLTokenURL.ValueString(),
		SASLOAuthScopes:     nonEmptyElements(m.SASLOAuthScopes),
		SASLOAuthExtensions: extensions,

		Kerberos: connection.KerberosArguments{
			Keytab:      m.KerberosKeytab.ValueString(),
			TicketCache: m.KerberosTicketCache.ValueString(),
			ServiceName: m.KerberosServiceName.ValueString(),
			Config:      m.KerberosConfig.ValueString(),
		},
		AWS: connection.AWSArguments{
			Region:                          m.AWSRegion.ValueString(),
			RoleARN:                         m.AWSRoleARN.ValueString(),
			ExternalID:                      m.AWSExternalID.ValueString(),
			Profile:                         m.AWSProfile.ValueString(),
			SharedConfigFiles:               nonEmptyElements(m.AWSSharedConfigFiles),
			AccessKey:                       m.AWSAccessKey.ValueString(),
			SecretKey:                       m.AWSSecretKey.ValueString(),
			Token:                           m.AWSToken.ValueString(),
			ContainerCredentialsFullURI:     m.AWSContainerURI.ValueString(),
			ContainerAuthorizationTokenFile: m.AWSContainerTokenFile.ValueString(),
		},
	}
}

func nonEmptyElements(list types.List) []string {
	var texts []string
	for _, element := range list.Elements() {
		if value, ok := element.(types.String); ok && value.ValueString() != "" {
			texts = append(texts, value.ValueString())
		}
	}
	return texts
}

var _ provider.ProviderWithValidateConfig = (*shareProvider)(nil)

func (p *shareProvider) ValidateConfig(ctx context.Context, req provider.ValidateConfigRequest, resp *provider.ValidateConfigResponse) {
	var model providerModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &model)...)
	parsed(newReader(&resp.Diagnostics), path.Root("journal_topic"), model.JournalTopic, valid(names.ValidateTopic))
	for _, err := range connection.Validate(model.arguments()) {
		resp.Diagnostics.Append(connectionDiagnostic(diag.SeverityError, err))
	}
}

// clientConfig reads a provider block whose values are all known.
func (m providerModel) clientConfig(ctx context.Context, diags *diag.Diagnostics) kafka.Config {
	resolved, err := connection.Resolve(ctx, m.arguments(), os.Getenv)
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
