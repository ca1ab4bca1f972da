// Package connection turns what a user says about a cluster into franz-go
// options, and a failure to reach that cluster into words the user can act on.
//
// Settings come from the provider's arguments, then a file for Java's client or
// librdkafka, then the environment. Each remembers where it came from, so that a message
// names the argument, property or variable that the user really has to change.
//
// Resolving reads files and never dials. No message holds a secret.
package connection

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Arguments are the provider block's connection arguments. A zero value means
// that the argument is not set.
type Arguments struct {
	BootstrapServers []string `tfsdk:"bootstrap_servers"`
	ConfigFile       string   `tfsdk:"config_file"`
	ProxyURL         string   `tfsdk:"proxy_url"`
	ClientID         string   `tfsdk:"client_id"`

	TLSEnabled          *bool  `tfsdk:"tls_enabled"`
	SkipTLSVerify       *bool  `tfsdk:"skip_tls_verify"`
	CACert              string `tfsdk:"ca_cert"`
	ClientCert          string `tfsdk:"client_cert"`
	ClientKey           string `tfsdk:"client_key"`
	ClientKeyPassphrase string `tfsdk:"client_key_passphrase"`

	SASLMechanism       string            `tfsdk:"sasl_mechanism"`
	SASLUsername        string            `tfsdk:"sasl_username"`
	SASLPassword        string            `tfsdk:"sasl_password"`
	SASLTokenURL        string            `tfsdk:"sasl_token_url"`
	SASLOAuthScopes     []string          `tfsdk:"sasl_oauth_scopes"`
	SASLOAuthExtensions map[string]string `tfsdk:"sasl_oauth_extensions"`

	AWS
	Kerberos
}

// AWS are the sasl_aws_* arguments.
type AWS struct {
	Region                          string   `tfsdk:"sasl_aws_region"`
	RoleARN                         string   `tfsdk:"sasl_aws_role_arn"`
	ExternalID                      string   `tfsdk:"sasl_aws_external_id"`
	Profile                         string   `tfsdk:"sasl_aws_profile"`
	SharedConfigFiles               []string `tfsdk:"sasl_aws_shared_config_files"`
	AccessKey                       string   `tfsdk:"sasl_aws_access_key"`
	SecretKey                       string   `tfsdk:"sasl_aws_secret_key"`
	Token                           string   `tfsdk:"sasl_aws_token"`
	ContainerCredentialsFullURI     string   `tfsdk:"sasl_aws_container_credentials_full_uri"`
	ContainerAuthorizationTokenFile string   `tfsdk:"sasl_aws_container_authorization_token_file"`
}

// Kerberos are the sasl_kerberos_* arguments.
type Kerberos struct {
	Keytab      string `tfsdk:"sasl_kerberos_keytab"`
	TicketCache string `tfsdk:"sasl_kerberos_ticket_cache"`
	ServiceName string `tfsdk:"sasl_kerberos_service_name"`
	Config      string `tfsdk:"sasl_kerberos_config"`
}

// A Connection is everything needed to reach one cluster.
type Connection struct {
	// Seeds are the bootstrap addresses, each as host:port.
	Seeds []string
	// Warnings name settings that were given and have no effect.
	Warnings []*Problem

	bootstrap setting
	clientID  string
	dialer    dialer
	login     *login // nil without SASL
}

// Resolve reads the arguments, the file that they name and the environment.
// An error is always a *Problem.
func Resolve(ctx context.Context, args Arguments, getenv func(string) string) (*Connection, error) {
	file, err := readProperties(argument("config_file", args.ConfigFile), getenv)
	if err != nil {
		return nil, err
	}
	r := resolver{args: args, file: file, getenv: getenv}

	c := &Connection{}
	if c.bootstrap, err = r.bootstrap(); err != nil {
		return nil, err
	}
	if c.Seeds, err = parseSeeds(c.bootstrap); err != nil {
		return nil, err
	}
	if c.clientID, err = parseClientID(cmp.Or(argument("client_id", args.ClientID), file.get("client.id"))); err != nil {
		return nil, err
	}
	if err := r.checkUnseen("security.", "plugin."); err != nil {
		return nil, err
	}
	if c.dialer.proxy, err = r.proxy(); err != nil {
		return nil, err
	}
	if c.dialer.tls, err = r.tls(); err != nil {
		return nil, err
	}
	if c.login, err = r.login(ctx, c); err != nil {
		return nil, err
	}
	c.Warnings = r.warnings
	return c, nil
}

// Validate finds what is wrong with each argument taken alone. It reads no file
// and no variable, since both may differ by the time of the plan.
func Validate(args Arguments) []error {
	problems := slices.Concat(
		check(argument("bootstrap_servers", strings.Join(args.BootstrapServers, ",")), parseSeeds),
		check(argument("sasl_mechanism", args.SASLMechanism), parseMechanism),
		check(argument("sasl_token_url", args.SASLTokenURL), parseTokenURL),
		check(argument("client_id", args.ClientID), parseClientID),
		check(argument("proxy_url", args.ProxyURL), parseProxyURL),
	)
	for _, s := range []setting{argument("ca_cert", args.CACert), argument("client_cert", args.ClientCert)} {
		if isPEM(s.value) {
			problems = append(problems, check(s, readCertificates)...)
		}
	}
	return problems
}

func check[T any](s setting, parse func(setting) (T, error)) []error {
	if _, err := parse(s); err != nil && s.isSet() {
		return []error{err}
	}
	return nil
}

const providerName = "terraform-provider-share"

func parseClientID(s setting) (string, error) {
	const longest = 256 // franz-go's limit
	if len(s.value) > longest {
		return "", s.problem("is longer than 256 bytes", "Set client_id to a shorter name.")
	}
	return cmp.Or(s.value, providerName), nil
}

// Options are the client ID, the dialer and the SASL mechanism, without seed brokers.
// Any number of clients may use them, and will share tokens, tickets and credentials.
func (c *Connection) Options() []kgo.Opt {
	options := []kgo.Opt{kgo.ClientID(c.clientID), kgo.Dialer(c.dialer.dial)}
	if c.login != nil {
		options = append(options, kgo.SASL(c.login.mechanisms()...))
	}
	return options
}

// FetchCredentials gets what may take longer than a broker is given to answer: AWS
// credentials, or a Kerberos ticket. Logins work without it, but in less time.
func (c *Connection) FetchCredentials(ctx context.Context) error {
	if c.login == nil || c.login.prefetch == nil {
		return nil
	}
	return c.login.prefetch(ctx)
}

// Redact hides the login's secrets in text that may quote a broker.
func (c *Connection) Redact(text string) string {
	if c.login == nil {
		return text
	}
	return c.login.secrets.redact(text)
}

// A resolver holds the three sources of settings while Resolve works.
type resolver struct {
	args   Arguments
	file   *propertiesFile
	getenv func(string) string
	// jaas is set once it is known that there is a login.
	jaas     jaasLogin
	warnings []*Problem
}

func (r *resolver) env(name string) setting {
	return newSetting(fromEnvironment, name, r.getenv(name))
}

func (r *resolver) warn(p *Problem) { r.warnings = append(r.warnings, p) }
