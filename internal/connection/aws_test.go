package connection_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"

	"terraform.local/kafka/terraform-provider-share/internal/connection"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest/standin"
)

const (
	region = "eu-west-1"
	role   = "arn:aws:iam::111122223333:role/terraform"
)

// newMSK also replaces the process's AWS variables, which the SDK reads itself.
func newMSK(t *testing.T) (*standin.AWS, arguments) {
	t.Helper()
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	aws := standin.NewAWS(t, region)
	for name, value := range aws.Environment() {
		t.Setenv(name, value)
	}

	cluster := newCluster(t, kfake.TLS(broker.ServerTLS()))
	standin.CheckBearers(cluster, aws.CheckLogin)
	return aws, arguments{
		BootstrapServers: cluster.ListenAddrs(), CACert: ca.CertPEM(), SASLMechanism: "aws-iam", AWS: connection.AWS{Region: region},
	}
}

var keysInEnvironment = env{"AWS_ACCESS_KEY_ID": "AKIAENV", "AWS_SECRET_ACCESS_KEY": standin.SecretOf("AKIAENV")}

func profileFile(t *testing.T) string {
	t.Helper()
	return writeFile(t, fmt.Sprintf("[profile dev]\naws_access_key_id = AKIAPROFILE\naws_secret_access_key = %s\n", standin.SecretOf("AKIAPROFILE")))
}

func signsAs(t *testing.T, aws *standin.AWS, c *connection.Connection, accessKey string, calls ...standin.STSCall) {
	t.Helper()
	connects(t, c)
	connects(t, c)
	require.Equal(t, []string{accessKey}, slices.Compact(aws.Signers()))
	require.Equal(t, calls, aws.Calls())
}

func TestMSKLoginsAreSignedWithTheCredentialsAskedFor(t *testing.T) {
	type awsArguments = connection.AWS
	webIdentity := env{"AWS_ROLE_ARN": role, "AWS_WEB_IDENTITY_TOKEN_FILE": writeFile(t, "service-account-token")}
	assumedByWebIdentity := standin.STSCall{Action: "AssumeRoleWithWebIdentity", Role: role}

	for name, test := range map[string]struct {
		args      awsArguments
		variables env
		signer    string
		calls     []standin.STSCall
	}{
		"keys in the environment": {variables: keysInEnvironment, signer: "AKIAENV"},
		"temporary keys as arguments": {
			args:      awsArguments{AccessKey: "ASIAARG", SecretKey: standin.SecretOf("ASIAARG"), Token: standin.TokenOf("ASIAARG")},
			variables: keysInEnvironment, signer: "ASIAARG",
		},
		"keys as arguments ignore the surrounding role and session": {
			args:      awsArguments{AccessKey: "AKIAARG", SecretKey: standin.SecretOf("AKIAARG")},
			variables: env{"AWS_ROLE_ARN": role, "AWS_SESSION_TOKEN": "another key's"}, signer: "AKIAARG",
		},
		"a profile": {
			args:      awsArguments{Profile: "dev", SharedConfigFiles: []string{profileFile(t)}},
			variables: keysInEnvironment, signer: "AKIAPROFILE",
		},
		"a role": {
			args: awsArguments{RoleARN: role, ExternalID: "ext"}, variables: keysInEnvironment, signer: standin.RoleKey,
			calls: []standin.STSCall{{Action: "AssumeRole", Role: role, ExternalID: "ext", Caller: "AKIAENV"}},
		},
		"a web identity's role is assumed once": {
			variables: webIdentity, signer: standin.RoleKey, calls: []standin.STSCall{assumedByWebIdentity},
		},
		"also when the argument repeats it": {
			args: awsArguments{RoleARN: role}, variables: webIdentity, signer: standin.RoleKey, calls: []standin.STSCall{assumedByWebIdentity},
		},
		"a second role on top of a web identity": {
			args: awsArguments{RoleARN: role + "-2"}, variables: webIdentity, signer: standin.RoleKey,
			calls: []standin.STSCall{assumedByWebIdentity, {Action: "AssumeRole", Role: role + "-2", Caller: standin.RoleKey}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			aws, args := newMSK(t)
			args.AWS = test.args
			args.Region = region
			for name, value := range test.variables {
				t.Setenv(name, value)
			}
			signsAs(t, aws, resolve(t, args, test.variables), test.signer, test.calls...)
		})
	}
}

func TestContainerCredentialsAreFetchedWithTheTokenFile(t *testing.T) {
	aws, args := newMSK(t)
	args.ContainerCredentialsFullURI = aws.URL + "/container"
	args.ContainerAuthorizationTokenFile = writeFile(t, standin.ContainerToken+"\n")
	signsAs(t, aws, resolve(t, args, nil), standin.ContainerKey)
}

func TestMSKPropertiesSignIn(t *testing.T) {
	for mechanism, lines := range map[string]string{
		"AWS_MSK_IAM": "sasl.client.callback.handler.class=software.amazon.msk.auth.iam.IAMClientCallbackHandler\n" +
			"sasl.jaas.config=software.amazon.msk.auth.iam.IAMLoginModule",
		"OAUTHBEARER": "sasl.login.callback.handler.class=software.amazon.msk.auth.iam.IAMOAuthBearerLoginCallbackHandler\n" +
			"sasl.jaas.config=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule",
	} {
		t.Run(mechanism, func(t *testing.T) {
			aws, args := newMSK(t)
			t.Setenv("AWS_CONFIG_FILE", profileFile(t))
			t.Setenv("AWS_REGION", region)
			args.SASLMechanism, args.Region = "", ""
			args.ConfigFile = properties(t, "security.protocol=SASL_SSL", "sasl.mechanism="+mechanism, lines+` required awsProfileName="dev" awsRoleArn="`+role+`";`)
			signsAs(t, aws, resolve(t, args, nil), standin.RoleKey, standin.STSCall{Action: "AssumeRole", Role: role, Caller: "AKIAPROFILE"})
		})
	}
}

func TestTheRegionIsReadFromAnMSKHostName(t *testing.T) {
	aws, args := newMSK(t)
	t.Setenv("AWS_REGION", "us-east-1")
	host := "b-1.demo.abc123.c2.kafka." + region + ".amazonaws.com"
	args.ProxyURL, args.SkipTLSVerify = standin.NewProxy(t, nil, host).URL(), new(true)
	args.BootstrapServers = []string{strings.Replace(args.BootstrapServers[0], "127.0.0.1", host, 1)}
	args.AWS = connection.AWS{AccessKey: "AKIAARG", SecretKey: standin.SecretOf("AKIAARG")}
	signsAs(t, aws, resolve(t, args, nil), "AKIAARG")
}

func TestMSKFailuresNameTheSetting(t *testing.T) {
	_, args := newMSK(t)
	failsWith(t, resolve(t, args, nil), "AWS credentials", "default chain", "sasl_aws_profile")

	args.AWS = connection.AWS{Region: region, AccessKey: "AKIAARG", SecretKey: canary}
	failsWith(t, resolve(t, args, nil), "access denied", "sasl_aws_access_key", "kafka-cluster:Connect")

	args.AWS = connection.AWS{Region: "us-east-1", AccessKey: "AKIAARG", SecretKey: standin.SecretOf("AKIAARG")}
	failsWith(t, resolve(t, args, nil), "region us-east-1", "sasl_aws_region")

	args.AWS = connection.AWS{}
	refused(t, args, nil, "sasl_mechanism", "sasl_aws_region")

	args.AWS = connection.AWS{Region: region, Profile: "typo"}
	refused(t, args, nil, "sasl_aws_profile", "typo")

	args.AWS = connection.AWS{Region: region, SecretKey: canary}
	refused(t, args, nil, "sasl_aws_secret_key", "sasl_aws_access_key")

	args.TLSEnabled = new(false)
	refused(t, args, nil, "sasl_mechanism", "only over TLS")
}
