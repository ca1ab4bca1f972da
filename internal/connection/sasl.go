package connection

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

// A mechanism is a value of sasl_mechanism.
type mechanism string

const (
	mechanismPlain    mechanism = "plain"
	mechanismScram256 mechanism = "scram-sha256"
	mechanismScram512 mechanism = "scram-sha512"
	mechanismOAuth    mechanism = "oauthbearer"
	mechanismAWS      mechanism = "aws-iam"
	mechanismKerberos mechanism = "gssapi"
)

const mechanismChoices = `"plain", "scram-sha256", "scram-sha512", "oauthbearer", "gssapi" or "aws-iam"`

// parseMechanism takes Mongey/kafka's spellings and Kafka's.
func parseMechanism(s setting) (mechanism, error) {
	switch strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(strings.TrimSpace(s.value))) {
	case "", "plain":
		return mechanismPlain, nil
	case "scramsha256":
		return mechanismScram256, nil
	case "scramsha512":
		return mechanismScram512, nil
	case "oauthbearer":
		return mechanismOAuth, nil
	case "awsiam", "awsmskiam":
		return mechanismAWS, nil
	case "gssapi", "kerberos":
		return mechanismKerberos, nil
	default:
		return "", s.problem(fmt.Sprintf("is %q, which is not a SASL mechanism that the provider knows", s.value), "Use "+mechanismChoices+".")
	}
}

// A login is a way to authenticate, with what to say when it is refused.
type login struct {
	mechanism sasl.Mechanism
	// chosenBy is unset when the mechanism is the default.
	chosenBy setting
	// advice follows the broker's refusal of the credentials.
	advice  string
	secrets *secrets
	// prefetch is optional.
	prefetch func(context.Context) error
}

// saslRequest is the strongest argument or variable that turns SASL on.
func (r *resolver) saslRequest() setting {
	return cmp.Or(
		argument("sasl_username", r.args.SASLUsername), argument("sasl_password", r.args.SASLPassword),
		argument("sasl_mechanism", r.args.SASLMechanism), argument("sasl_token_url", r.args.SASLTokenURL), r.kerberosRequest(),
		r.env("KAFKA_SASL_USERNAME"), r.env("KAFKA_SASL_PASSWORD"), r.env("KAFKA_SASL_MECHANISM"),
	)
}

func (r *resolver) login(ctx context.Context, c *Connection) (*login, error) {
	requested := r.saslRequest()
	if r.file.protocol.isSet() && !r.file.sasl && requested.origin != fromArgument {
		if unused := r.file.first("sasl.jaas.config", "sasl.username"); unused.isSet() {
			r.warn(unused.problem("has no effect, because security.protocol turns SASL off", "Use SASL_SSL or SASL_PLAINTEXT, or remove it."))
		}
		return nil, nil
	}
	if !r.file.sasl && !cmp.Or(requested, r.file.first("sasl.")).isSet() {
		return nil, nil
	}

	var err error
	if r.jaas, err = r.jaasLogin(); err != nil {
		return nil, err
	}
	kind, chosenBy, err := r.mechanism()
	if err != nil {
		return nil, err
	}
	options, err := r.jaasOptions(kind, chosenBy)
	if err != nil {
		return nil, err
	}
	username, password := r.credentials(setting{}, setting{})
	switch unused := r.kerberosRequest(); {
	case unused.isSet() && kind != mechanismKerberos:
		return nil, unused.problem("has no effect, because "+chosenBy.String()+" does not ask for Kerberos", `Set sasl_mechanism = "gssapi", or remove it.`)
	case kind != mechanismAWS && kind != mechanismKerberos && !cmp.Or(username, password, r.file.first("sasl.")).isSet() && !r.file.sasl:
		// As in Mongey/kafka, a mechanism means no SASL until there are credentials.
		if tokenURL := argument("sasl_token_url", r.args.SASLTokenURL); tokenURL.isSet() {
			r.warn(tokenURL.problem("has no effect without a client ID and secret, so SASL is off", "Set sasl_username and sasl_password, or remove it."))
		}
		return nil, nil
	}
	var l *login
	switch kind {
	case mechanismOAuth:
		l, err = r.oauthLogin(chosenBy, options, &c.dialer)
	case mechanismKerberos:
		l, err = r.kerberosLogin(chosenBy, options)
	case mechanismAWS:
		l, err = r.awsLogin(ctx, chosenBy, options, c)
	default:
		l, err = r.passwordLogin(kind, chosenBy, options)
	}
	if err != nil {
		return nil, err
	}
	l.chosenBy = chosenBy

	// These tune Java's timing, or concern Kerberos and OAuth when they are not in use.
	r.file.skip("sasl.login.refresh.", "sasl.login.retry.", "sasl.login.connect.timeout.ms", "sasl.login.read.timeout.ms")
	if kind != mechanismKerberos {
		r.file.skip("sasl.kerberos.")
	}
	if kind != mechanismOAuth {
		r.file.skip("sasl.oauthbearer.")
	}
	return l, r.checkUnseen("sasl.")
}

func (r *resolver) mechanism() (mechanism, setting, error) {
	inFile := cmp.Or(r.file.get("sasl.mechanism"), r.file.get("sasl.mechanisms")) // The plural is librdkafka's.
	by := cmp.Or(argument("sasl_mechanism", r.args.SASLMechanism), inFile, r.env("KAFKA_SASL_MECHANISM"))
	implied := r.kerberosRequest()
	switch {
	case implied.origin > by.origin:
		return mechanismKerberos, implied, nil
	case by.isSet() || !r.file.sasl:
	case r.file.first("sasl.kerberos.").isSet() || strings.HasSuffix(r.jaas.module, "Krb5LoginModule"):
		return mechanismKerberos, r.file.protocol, nil
	default:
		return "", by, r.file.protocol.problem("asks for SASL without a sasl.mechanism, which to Kafka means Kerberos, and no Kerberos login is given",
			"Set sasl.mechanism, or sasl_mechanism to "+mechanismChoices+".")
	}
	kind, err := parseMechanism(by)
	if kind == mechanismOAuth && by.origin == fromFile && isClass(r.file.get("sasl.login.callback.handler.class").value, mskTokenHandler) {
		kind = mechanismAWS
	}
	return kind, by, err
}

// credentials are a user name and password, or an OAuth client's ID and secret.
func (r *resolver) credentials(fileUsername, filePassword setting) (username, password setting) {
	return cmp.Or(argument("sasl_username", r.args.SASLUsername), fileUsername, r.env("KAFKA_SASL_USERNAME")),
		cmp.Or(argument("sasl_password", r.args.SASLPassword), filePassword, r.env("KAFKA_SASL_PASSWORD"))
}

func requireCredentials(chosenBy, username, password setting) error {
	switch {
	case !username.isSet():
		return cmp.Or(password, chosenBy).problem("is set without a user name", "Set sasl_username or $KAFKA_SASL_USERNAME.")
	case !password.isSet():
		return username.problem("is set without a password", "Set sasl_password or $KAFKA_SASL_PASSWORD.")
	default:
		return nil
	}
}

func (r *resolver) passwordLogin(kind mechanism, chosenBy setting, options *propertyMap) (*login, error) {
	if tokenURL := argument("sasl_token_url", r.args.SASLTokenURL); tokenURL.isSet() && !chosenBy.isSet() {
		// Going on would send the client's secret to the broker as a password.
		return nil, tokenURL.problem("is set without a mechanism", `Set sasl_mechanism = "oauthbearer".`)
	}
	// The keys are librdkafka's, which has no use for them with other mechanisms.
	username, password := r.credentials(cmp.Or(options.get("username"), r.file.get("sasl.username")), cmp.Or(options.get("password"), r.file.get("sasl.password")))
	if err := checkSame(options.get("username"), r.file.get("sasl.username")); err != nil && username.origin == fromFile {
		return nil, err
	}
	if err := requireCredentials(chosenBy, username, password); err != nil {
		return nil, err
	}

	l := &login{advice: fmt.Sprintf("Check %s and %s.", username, password), secrets: newSecrets(password.value)}
	if password.value != strings.TrimSpace(password.value) {
		l.advice += " The password starts or ends with white space, as a file's last line does: trimspace() removes it."
	}
	if password.origin == fromFile && !r.file.librdkafka && strings.ContainsFunc(password.value, func(r rune) bool { return r > '~' }) {
		l.advice += ` Like Kafka's tools, the provider reads the file as ISO 8859-1: write other characters as \u escapes.`
	}
	auth := scram.Auth{User: username.value, Pass: password.value, IsToken: strings.EqualFold(options.get("tokenauth").value, "true")}
	switch kind {
	case mechanismScram256:
		l.mechanism = auth.AsSha256Mechanism()
	case mechanismScram512:
		l.mechanism = auth.AsSha512Mechanism()
	default:
		l.mechanism = plain.Auth{User: username.value, Pass: password.value}.AsMechanism()
	}
	return l, nil
}

// offers maps Kafka's name for each mechanism to what a user should then do.
var offers = []offer{
	{"AWS_MSK_IAM", `Set sasl_mechanism = "aws-iam".`},
	{"SCRAM-SHA-512", `Set sasl_mechanism = "scram-sha512".`},
	{"SCRAM-SHA-256", `Set sasl_mechanism = "scram-sha256".`},
	{"OAUTHBEARER", `Set sasl_mechanism = "oauthbearer".`},
	{"PLAIN", `Set sasl_mechanism = "plain".`},
	{"GSSAPI", `That is Kerberos. Set sasl_mechanism = "gssapi".`},
}

// mechanisms are the real one and then the offers. franz-go does not report
// which mechanisms a listener has, but it does fall back to one that is listed.
func (l *login) mechanisms() []sasl.Mechanism {
	all := []sasl.Mechanism{l.mechanism}
	for _, o := range offers {
		if o.name != l.mechanism.Name() {
			all = append(all, o)
		}
	}
	return all
}

// An offer is a mechanism that sends nothing and fails with its own name.
type offer struct{ name, advice string }

func (o offer) Name() string  { return o.name }
func (o offer) Error() string { return "the listener offers " + o.name }

// Unwrap gives the broker's answer to the real mechanism.
func (o offer) Unwrap() error { return kerr.UnsupportedSaslMechanism }

func (o offer) Authenticate(context.Context, string) (sasl.Session, []byte, error) {
	return nil, nil, o
}
