package connection

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/aws/aws-msk-iam-sasl-signer-go/signer"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/endpointcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
)

// awsTimeout is what the SDK allows a credential_process, which may wait for a person.
const awsTimeout = time.Minute

var mskHost = regexp.MustCompile(`\.kafka(?:-serverless)?\.([a-z0-9-]+)\.(?:amazonaws\.com|amazonaws\.com\.cn|api\.aws)\.?:\d+$`)

// awsLogin signs in to MSK with AWS's own signer, over OAUTHBEARER. An IAM
// listener takes that as well as the Java client's AWS_MSK_IAM.
func (r *resolver) awsLogin(ctx context.Context, chosenBy setting, options *propertyMap, c *Connection) (*login, error) {
	if c.dialer.tls.config == nil {
		return nil, chosenBy.problem("asks for MSK IAM, but "+c.dialer.tls.enabledBy.String()+" turns TLS off",
			"MSK offers IAM only over TLS, and a token sent in the clear could be replayed. Set tls_enabled = true.")
	}

	source, load, err := r.awsCredentialSource(options)
	if err != nil {
		return nil, err
	}
	args := r.args.AWS
	region := cmp.Or(args.Region, r.getenv("KAFKA_SASL_IAM_AWS_REGION"))
	if match := mskHost.FindStringSubmatch(strings.ToLower(c.Seeds[0])); region == "" && match != nil {
		region = match[1]
	}
	// In its "auto" mode the SDK would dial the instance metadata service now.
	cfg, err := config.LoadDefaultConfig(ctx, append(load, config.WithRegion(region), config.WithDefaultsMode(aws.DefaultsModeStandard))...)
	if err != nil {
		return nil, cmp.Or(source, chosenBy).problem("needs AWS settings that can't be loaded: "+err.Error(),
			"Check sasl_aws_profile, sasl_aws_shared_config_files and the AWS_ variables.")
	}
	if cfg.Region == "" {
		return nil, chosenBy.problem("asks for MSK IAM, and the cluster's region is not known", "Set sasl_aws_region or $AWS_REGION.")
	}

	identity := "credentials from " + source.or("the AWS SDK's default chain")
	if role, provider := r.awsRole(cfg, source, options); role.isSet() {
		cfg.Credentials = aws.NewCredentialsCache(provider)
		identity = fmt.Sprintf("the role in %s, assumed with %s", role, identity)
	}

	hidden := newSecrets(args.SecretKey, args.Token, args.ExternalID)
	sign := func(ctx context.Context) (oauth.Auth, error) {
		ctx, cancel := context.WithTimeout(ctx, awsTimeout)
		defer cancel()
		token, _, err := signer.GenerateAuthTokenFromCredentialsProvider(ctx, cfg.Region, cfg.Credentials)
		if err != nil {
			// The SDK has retried already. It quotes all that a process printed, keys included.
			reason, _, _ := strings.Cut(hidden.redact(err.Error()), " output: ")
			return oauth.Auth{}, credentialError{final: true, text: fmt.Sprintf(
				"No AWS credentials were found for MSK IAM (%s). The provider tried %s. Check that, or set sasl_aws_profile or sasl_aws_access_key.", reason, identity)}
		}
		hidden.add(token)
		return oauth.Auth{Token: token}, nil
	}
	return &login{
		mechanism: oauth.Oauth(sign),
		prefetch: func(ctx context.Context) error {
			_, err := sign(ctx)
			return err
		},
		advice: fmt.Sprintf("The provider signed for the region %s with %s. Check sasl_aws_region, and that IAM allows kafka-cluster:Connect on the cluster.",
			cfg.Region, identity),
		secrets: hidden,
	}, nil
}

type awsOption = func(*config.LoadOptions) error

// awsCredentialSource picks the credentials that the user named, in Mongey/kafka's
// order. With none, the setting is unset and the SDK's chain reads the environment.
func (r *resolver) awsCredentialSource(options *propertyMap) (setting, []awsOption, error) {
	args := r.args.AWS
	var load []awsOption
	files := args.SharedConfigFiles
	if len(files) == 0 {
		files = strings.FieldsFunc(r.getenv("AWS_SHARED_CONFIG_FILES"), func(r rune) bool { return r == ',' })
	}
	if len(files) > 0 {
		paths := make([]string, len(files))
		for i, file := range files {
			paths[i] = expandHome(file)
		}
		load = append(load, config.WithSharedConfigFiles(paths))
	}

	uri := argument("sasl_aws_container_credentials_full_uri", args.ContainerCredentialsFullURI)
	tokenFile := argument("sasl_aws_container_authorization_token_file", args.ContainerAuthorizationTokenFile)
	container := cmp.Or(uri, tokenFile)
	profile := argument("sasl_aws_profile", args.Profile)
	accessKey, secretKey := argument("sasl_aws_access_key", args.AccessKey), argument("sasl_aws_secret_key", args.SecretKey)
	keys := cmp.Or(accessKey, secretKey)
	source := cmp.Or(container, profile, keys, options.get("awsProfileName"))
	for _, other := range []setting{profile, keys} {
		if other.isSet() && other != source {
			r.warn(other.problem("has no effect, because "+source.String()+" comes first", "Remove one of them."))
		}
	}

	switch {
	case !source.isSet():
	case source == container:
		uri = cmp.Or(uri, r.env("AWS_CONTAINER_CREDENTIALS_FULL_URI"))
		if !uri.isSet() {
			return source, nil, tokenFile.problem("is set without an endpoint", "Set sasl_aws_container_credentials_full_uri too.")
		}
		load = append(load, config.WithCredentialsProvider(containerCredentials(uri, cmp.Or(tokenFile, r.env("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE")))))
	case source == keys:
		accessKey, secretKey = cmp.Or(accessKey, r.env("AWS_ACCESS_KEY_ID")), cmp.Or(secretKey, r.env("AWS_SECRET_ACCESS_KEY"))
		if !accessKey.isSet() || !secretKey.isSet() {
			return source, nil, keys.problem("is only half of a key pair", "Set both sasl_aws_access_key and sasl_aws_secret_key.")
		}
		token := args.Token
		if accessKey.value == r.getenv("AWS_ACCESS_KEY_ID") { // a session token belongs to one key
			token = cmp.Or(token, r.getenv("AWS_SESSION_TOKEN"))
		}
		load = append(load, config.WithCredentialsProvider(credentials.NewStaticCredentialsProvider(accessKey.value, secretKey.value, token)))
	default:
		load = append(load, config.WithSharedConfigProfile(source.value))
	}
	return source, load, nil
}

func containerCredentials(uri, tokenFile setting) aws.CredentialsProvider {
	return endpointcreds.New(uri.value, func(o *endpointcreds.Options) {
		if !tokenFile.isSet() {
			return
		}
		// The token is rotated, so it is read for each request.
		o.AuthorizationTokenProvider = endpointcreds.TokenProviderFunc(func() (string, error) {
			token, err := tokenFile.readFile()
			return strings.TrimSpace(string(token)), err
		})
	})
}

// awsRole is the role to assume on top of cfg's credentials, if there is one.
func (r *resolver) awsRole(cfg aws.Config, source setting, options *propertyMap) (setting, aws.CredentialsProvider) {
	args := r.args.AWS
	externalID := cmp.Or(args.ExternalID, options.get("awsRoleExternalId").value)
	session := cmp.Or(options.get("awsRoleSessionName").value, r.getenv("AWS_ROLE_SESSION_NAME"), providerName)
	cfg.Region = cmp.Or(options.get("awsStsRegion").value, cfg.Region)

	role := cmp.Or(argument("sasl_aws_role_arn", args.RoleARN), options.get("awsRoleArn"))
	ambient := r.env("AWS_ROLE_ARN")
	if !source.isSet() {
		role = cmp.Or(role, ambient)
	}
	// With a web identity token the SDK has assumed $AWS_ROLE_ARN already, and few roles may assume themselves.
	if !role.isSet() || role.value == ambient.value && aws.IsCredentialsProvider(cfg.Credentials, (*stscreds.WebIdentityRoleProvider)(nil)) {
		return setting{}, nil
	}
	return role, stscreds.NewAssumeRoleProvider(sts.NewFromConfig(cfg), role.value, func(o *stscreds.AssumeRoleOptions) {
		o.RoleSessionName = session
		if externalID != "" {
			o.ExternalID = &externalID
		}
	})
}
