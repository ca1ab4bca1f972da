package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

func (p *shareProvider) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	resp.Schema = schema.Schema{MarkdownDescription: "Reads and resets the offsets of Kafka share groups.", Attributes: providerArguments}
}

var providerArguments = map[string]schema.Attribute{
	"bootstrap_servers": listArgument("Brokers to contact first, as `host:port`. An entry may be a comma-separated list, " +
		"or start with a listener's name such as `SASL_SSL://`. Variable: `KAFKA_BOOTSTRAP_SERVERS`."),
	"config_file": textArgument("Path of a Kafka `client.properties`, or of a file for librdkafka or kcat. Arguments override the file, and the file overrides environment variables."),
	"proxy_url": secretArgument("SOCKS5 proxy for brokers and the OAuth token endpoint, as `socks5://[user:password@]host:port`. " +
		"Without it, brokers are reached through `ALL_PROXY`, except for hosts in `NO_PROXY`."),
	"client_id": textArgument("Name by which quotas and the brokers' request logs know the provider. Defaults to `client.id` in `config_file`, then to `terraform-provider-share`."),
	"timeout": schema.Int64Attribute{
		MarkdownDescription: "Seconds that one read or reset may take, unless its `timeouts` block says otherwise. Defaults to 120.",
		Optional:            true,
		Validators:          []validator.Int64{int64validator.Between(1, 86400)},
	},

	"journal_enabled": switchArgument("Record each reset in a Kafka topic, the journal, so that it is not written again if the state is lost. " +
		"Defaults to `true`. See the [guide](guides/journal.md)."),
	"journal_topic": textArgument("The name of the journal's topic. The first reset that writes creates it. Defaults to `terraform-share-journal`."),
	"journal_retention": textArgument("For a cluster that limits `retention.ms`: how long the journal's topic keeps its records, such as `30d`. At least one day. " +
		"After that time only the state remembers a run. By default the topic must keep its records for ever."),
	"journal_actor": textArgument("Who is running, for the journal. Defaults to the actor and run URL of GitHub Actions, GitLab CI, Buildkite, " +
		"CircleCI, Jenkins or Atlantis, to the run ID and workspace in HCP Terraform, and otherwise to `user@host`."),
	"exact_positions": switchArgument("Whether to read `__share_group_state`, which shows exactly which records a group has finished. By default it is read wherever the principal may READ it. " +
		"With `true`, a missing ACL is an error. With `false`, the topic is never read. See [where a group stands](guides/positions.md)."),

	"tls_enabled":           switchArgument("Connect with TLS. Defaults to `true`. Variable: `KAFKA_ENABLE_TLS`."),
	"skip_tls_verify":       switchArgument("Accept any certificate from a broker. Only for test clusters. Variable: `KAFKA_SKIP_VERIFY`."),
	"ca_cert":               textArgument("CA certificates to trust beside the system's, as PEM text or a path. Variable: `KAFKA_CA_CERT`."),
	"client_cert":           textArgument("Certificate and chain for mutual TLS, as PEM text or a path. Variable: `KAFKA_CLIENT_CERT`."),
	"client_key":            secretArgument("Key of `client_cert`, as PEM text or a path: PKCS#1, EC or PKCS#8. Variable: `KAFKA_CLIENT_KEY`."),
	"client_key_passphrase": secretArgument("Passphrase of an encrypted `client_key`. Variable: `KAFKA_CLIENT_KEY_PASSPHRASE`."),

	"sasl_mechanism": textArgument("`plain` (the default when there are credentials), `scram-sha256`, `scram-sha512`, `oauthbearer`, `gssapi` (Kerberos) " +
		"or `aws-iam`. Variable: `KAFKA_SASL_MECHANISM`."),
	"sasl_username":     textArgument("User name, Kerberos principal or OAuth client ID. Variable: `KAFKA_SASL_USERNAME`."),
	"sasl_password":     secretArgument("Password, or the OAuth client secret. Variable: `KAFKA_SASL_PASSWORD`."),
	"sasl_token_url":    textArgument("OAuth token endpoint, for the client credentials grant. Variable: `KAFKA_SASL_TOKEN_URL`, then `TOKEN_URL`."),
	"sasl_oauth_scopes": listArgument("OAuth scopes to ask for. Variable: `KAFKA_SASL_OAUTH_SCOPES`, comma-separated."),
	"sasl_oauth_extensions": schema.MapAttribute{
		MarkdownDescription: "SASL extensions to send with the token, such as Confluent Cloud's `logicalCluster` and `identityPoolId`.",
		ElementType:         types.StringType,
		Optional:            true,
	},

	"sasl_kerberos_keytab":       secretArgument("Path of a keytab. If it holds several principals, `sasl_username` chooses one."),
	"sasl_kerberos_ticket_cache": textArgument("Path of a ticket cache, as `kinit` writes. Without this, a keytab or a password, the provider uses `KRB5CCNAME` or the default cache."),
	"sasl_kerberos_service_name": textArgument("First part of the brokers' principals. Defaults to `kafka`."),
	"sasl_kerberos_config":       textArgument("A `krb5.conf`, as text or a path. Variable: `KRB5_CONFIG`. Defaults to `/etc/krb5.conf`."),

	"sasl_aws_region": textArgument("Region of the MSK cluster. Variable: `KAFKA_SASL_IAM_AWS_REGION`. " +
		"Defaults to the region in the first broker's host name, then to the AWS SDK's."),
	"sasl_aws_role_arn":            textArgument("IAM role to assume. Variable: `AWS_ROLE_ARN`, unless other arguments name the credentials."),
	"sasl_aws_external_id":         secretArgument("External ID for assuming the role."),
	"sasl_aws_profile":             textArgument("AWS profile. Variable: `AWS_PROFILE`."),
	"sasl_aws_shared_config_files": listArgument("AWS config files in which to find the profile. Variable: `AWS_SHARED_CONFIG_FILES`, comma-separated."),
	"sasl_aws_access_key":          secretArgument("AWS access key ID. Variable: `AWS_ACCESS_KEY_ID`."),
	"sasl_aws_secret_key":          secretArgument("AWS secret access key. Variable: `AWS_SECRET_ACCESS_KEY`."),
	"sasl_aws_token":               secretArgument("Session token of temporary AWS keys. Variable: `AWS_SESSION_TOKEN`."),

	"sasl_aws_container_credentials_full_uri": textArgument("Endpoint that gives a container its AWS credentials. " +
		"Variable: `AWS_CONTAINER_CREDENTIALS_FULL_URI`."),
	"sasl_aws_container_authorization_token_file": textArgument("File with the token for the container credentials endpoint. " +
		"Variable: `AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE`."),

	"ca_cert_file":         textArgument("`Mongey/kafka`'s older name for `ca_cert`."),
	"client_cert_file":     textArgument("`Mongey/kafka`'s older name for `client_cert`."),
	"client_key_file":      secretArgument("`Mongey/kafka`'s older name for `client_key`."),
	"kafka_version":        textArgument("Accepted from `Mongey/kafka` blocks, with no effect: versions are agreed with each broker."),
	"sasl_aws_creds_debug": switchArgument("Accepted from `Mongey/kafka` blocks, with no effect: a failed login always says where its credentials came from."),
}

func textArgument(description string) schema.Attribute {
	return schema.StringAttribute{MarkdownDescription: description, Optional: true}
}

func secretArgument(description string) schema.Attribute {
	return schema.StringAttribute{MarkdownDescription: description, Optional: true, Sensitive: true}
}

func switchArgument(description string) schema.Attribute {
	return schema.BoolAttribute{MarkdownDescription: description, Optional: true}
}

func listArgument(description string) schema.Attribute {
	return schema.ListAttribute{MarkdownDescription: description, ElementType: types.StringType, Optional: true}
}
