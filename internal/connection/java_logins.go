package connection

import (
	"fmt"
	"slices"
	"strings"
)

// A javaLogin is what a properties file may say of one mechanism.
type javaLogin struct {
	modules []string
	// handlers are the callback classes whose work the provider does itself.
	handlers []string
	// options are honoured, or change nothing about who logs in. One that ends in _ is a prefix.
	options []string
}

const (
	kafkaSecurity   = "org.apache.kafka.common.security."
	oauthModule     = kafkaSecurity + "oauthbearer.OAuthBearerLoginModule"
	mskTokenHandler = "software.amazon.msk.auth.iam.IAMOAuthBearerLoginCallbackHandler"
)

var (
	javaPassword = javaLogin{
		modules: []string{kafkaSecurity + "plain.PlainLoginModule", kafkaSecurity + "scram.ScramLoginModule"},
		options: []string{"username", "password", "tokenauth", "user_"}, // user_ is a broker's list of users, often pasted along.
	}
	javaLogins = map[mechanism]javaLogin{
		mechanismPlain: javaPassword, mechanismScram256: javaPassword, mechanismScram512: javaPassword,
		mechanismOAuth: {
			modules: []string{oauthModule},
			handlers: []string{
				kafkaSecurity + "oauthbearer.OAuthBearerLoginCallbackHandler", kafkaSecurity + "oauthbearer.secured.OAuthBearerLoginCallbackHandler",
				"io.strimzi.kafka.oauth.client.JaasClientOauthLoginCallbackHandler",
			},
			options: []string{
				"clientId", "clientSecret", "scope", "extension_", "ssl.truststore.location", "ssl.truststore.password", "ssl.truststore.type",
				"oauth.client.id", "oauth.client.secret", "oauth.token.endpoint.uri", "oauth.scope", "oauth.audience",
				"oauth.ssl.truststore.location", "oauth.ssl.truststore.password", "oauth.ssl.truststore.type",
				"oauth.connect.timeout.seconds", "oauth.read.timeout.seconds", "oauth.http.retries", "oauth.username.claim",
				"oauth.access.token.is.jwt", "oauth.max.token.expiry.seconds", "ssl.protocol",
			},
		},
		mechanismAWS: {
			modules:  []string{"software.amazon.msk.auth.iam.IAMLoginModule", oauthModule},
			handlers: []string{"software.amazon.msk.auth.iam.IAMClientCallbackHandler", mskTokenHandler},
			options: []string{
				"awsProfileName", "awsRoleArn", "awsRoleExternalId", "awsRoleSessionName", "awsStsRegion", "awsDebugCreds", "awsMaxRetries", "awsMaxBackOffTimeMs",
			},
		},
		mechanismKerberos: {
			modules: []string{"com.sun.security.auth.module.Krb5LoginModule"},
			options: []string{
				"principal", "useKeyTab", "keyTab", "useTicketCache", "ticketCache",
				"storeKey", "doNotPrompt", "renewTGT", "renewTicket", "refreshKrb5Config", "isInitiator", "client", "clearPass", "storePass",
			},
		},
	}
	// defaultClasses are what Kafka uses when a file names none.
	defaultClasses = []string{
		kafkaSecurity + "authenticator.DefaultLogin", kafkaSecurity + "authenticator.SaslClientCallbackHandler",
		kafkaSecurity + "kerberos.KerberosLogin", kafkaSecurity + "kerberos.KerberosClientCallbackHandler",
		kafkaSecurity + "oauthbearer.internals.OAuthBearerSaslClientCallbackHandler",
	}
)

// jaasOptions are the options of the file's login module, if it suits the mechanism.
func (r *resolver) jaasOptions(kind mechanism, chosenBy setting) (*propertyMap, error) {
	java := javaLogins[kind]
	config, module, options := r.jaas.from, r.jaas.module, r.jaas.options
	switch {
	case !config.isSet() || isClass(module, java.modules...):
	case chosenBy.origin == fromArgument:
		// The argument has replaced the file's way of logging in, and all that goes with it.
		r.file.skip("sasl.")
		return newPropertyMap(nil, ""), nil
	default:
		return nil, config.problem(fmt.Sprintf("uses %s, which the provider can't honour with the mechanism %s", module, kind),
			"Check sasl.mechanism. For this one, the provider reads "+strings.Join(java.modules, " or ")+".")
	}

	const instead = "Give the provider a copy of the file without it, and the credentials in its own arguments, for " + mechanismChoices + "."
	for _, key := range []string{"sasl.login.class", "sasl.login.callback.handler.class", "sasl.client.callback.handler.class"} {
		if class := r.file.get(key); class.isSet() && !isClass(class.value, slices.Concat(java.handlers, defaultClasses)...) {
			return nil, class.problem("is "+class.value+", a Java class that the provider can't run", instead)
		}
	}
	for _, key := range options.keys("") {
		isKnown := func(known string) bool {
			return key == known || strings.HasSuffix(known, "_") && strings.HasPrefix(key, known)
		}
		if key != "serviceName" && key != "debug" && !slices.ContainsFunc(java.options, isKnown) {
			return nil, options.get(key).problem("is a way to log in that the provider can't honour", "Check its spelling. "+instead)
		}
	}
	return options, nil
}
