package connection

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
)

// unsupported are the prefixes of security settings that only Java or OpenSSL can honour.
var unsupported = []string{
	"security.providers", "ssl.provider", "ssl.engine.factory.class", "ssl.engine.location",
	"ssl.crl.location", "ssl.curves.list", "ssl.sigalgs.list", "ssl.ca.certificate.stores",
	"sasl.kerberos.kinit.cmd", "sasl.oauthbearer.assertion.", "sasl.oauthbearer.jwt.validator.class", "sasl.oauthbearer.config",
	"sasl.oauthbearer.method", "sasl.oauthbearer.grant.type", "sasl.oauthbearer.metadata.", "enable.sasl.oauthbearer.unsecure.jwt",
}

// sameAsOurs are the values of those settings that ask for what the provider does anyway.
var sameAsOurs = map[string]*regexp.Regexp{
	"ssl.providers":                                 regexp.MustCompile(`^(default|legacy|base|[, ])+$`),
	"ssl.ca.certificate.stores":                     regexp.MustCompile(`^(?i)root$`),
	"sasl.oauthbearer.method":                       regexp.MustCompile(`^(?i)oidc$`),
	"sasl.oauthbearer.grant.type":                   regexp.MustCompile(`^(?i)client_credentials$`),
	"sasl.oauthbearer.metadata.authentication.type": regexp.MustCompile(`^(?i)none$`),
	"enable.sasl.oauthbearer.unsecure.jwt":          regexp.MustCompile(`^(?i)(false|f|0)$`),
	// Java's is the path of kinit. librdkafka's is a shell command, which could log in as anyone.
	"sasl.kerberos.kinit.cmd": regexp.MustCompile(`kinit(\.exe)?$|%\{sasl\.kerberos\.principal\}`),
}

// checkUnseen judges the settings under the prefixes that nothing has looked at. Java's
// client passes over those that it does not know, but a typo would undo a safeguard.
func (r *resolver) checkUnseen(prefixes ...string) error {
	absent := slices.DeleteFunc(slices.Sorted(maps.Keys(r.file.seen)), func(key string) bool {
		return r.file.values[key] != "" || !hasPrefix(key, prefixes)
	})
	for _, key := range r.file.keys("") {
		if r.file.seen[key] {
			continue
		}
		s := setting{fromFile, key, r.file.values[key]}
		meant := slices.IndexFunc(absent, func(known string) bool { return isNearMiss(key, known) })
		switch {
		case sameAsOurs[key] != nil && sameAsOurs[key].MatchString(s.value):
		case hasPrefix(key, prefixes) && hasPrefix(key, unsupported):
			return s.problem("is a security setting that the provider can't honour", "If the cluster can be reached without it, remove it from a copy of the file.")
		case meant >= 0:
			return s.problem("is not a setting that Kafka knows", "Correct it to "+absent[meant]+", or remove it.")
		case hasPrefix(key, prefixes):
			r.file.seen[key] = true
			r.warn(s.problem("has no effect on the provider", "Check its spelling, or remove it."))
		}
	}
	return nil
}

var notLetters = regexp.MustCompile(`[^a-z]+`)

func isNearMiss(key, known string) bool {
	return levenshtein.Distance(notLetters.ReplaceAllString(strings.ToLower(key), ""), notLetters.ReplaceAllString(known, ""), nil) <= 2
}

var clusterKey = regexp.MustCompile(`(?i)bootstrap.?(server|controller)|broker.?list|zookeeper.connect$|^brokers?$`)

// bootstrap never takes the environment's cluster while the file names one by another key.
func (r *resolver) bootstrap() (setting, error) {
	given := cmp.Or(argument("bootstrap_servers", strings.Join(r.args.BootstrapServers, ",")), r.file.get("bootstrap.servers"), r.file.get("metadata.broker.list"))
	if given.isSet() {
		return given, nil
	}
	for _, key := range r.file.keys("") {
		if clusterKey.MatchString(key) || isNearMiss(key, "bootstrap.servers") {
			return given, r.file.get(key).problem("names a cluster, but not by a key that the provider can use", "Give its brokers as bootstrap.servers, or set bootstrap_servers.")
		}
	}
	if r.file.given && len(r.file.values) == 0 {
		r.warn(argument("config_file", r.args.ConfigFile).problem("has no settings, so the environment chooses the cluster", "Check that the file was written in full."))
	}
	return r.env("KAFKA_BOOTSTRAP_SERVERS"), nil
}
