package connection

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

const defaultPort = "9092"

var (
	// What comes along when a line is copied from a properties file or a command.
	pastedLabel = regexp.MustCompile(`^\s*(bootstrap\.servers\s*=|--bootstrap-server[\s=])`)
	seedPattern = regexp.MustCompile(`^(?:([\w+-]+)://)?(?:\[([^\]]+)\]|([\w.-]+))(?::(\d+))?/?$`)
)

// parseSeeds takes a bootstrap list as consoles and other providers print it:
// joined by commas or lines, quoted, in brackets, or with a listener's name in
// front, as in SASL_SSL://host:9092.
func parseSeeds(list setting) ([]string, error) {
	if strings.Contains(list.value, "@") {
		return nil, list.problem("holds a user name or password",
			"Give each broker as host:port, and credentials as sasl_username and sasl_password.")
	}
	var seeds []string
	for _, entry := range strings.FieldsFunc(pastedLabel.ReplaceAllString(list.value, ""), separatesSeeds) {
		if !seedPattern.MatchString(entry) {
			entry = strings.Trim(entry, "[]")
		}
		if entry == "" {
			continue
		}
		seed, err := parseSeed(list, entry)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(seeds, seed) {
			seeds = append(seeds, seed)
		}
	}
	if len(seeds) == 0 {
		return nil, &Problem{
			Cause: "No bootstrap server is set",
			Fix:   `Set bootstrap_servers = ["host:9092"], or bootstrap.servers in config_file, or $KAFKA_BOOTSTRAP_SERVERS.`,
		}
	}
	return seeds, nil
}

func separatesSeeds(r rune) bool {
	return strings.ContainsRune(",;\"'`", r) || unicode.In(r, unicode.White_Space, unicode.Cf, unicode.Pi, unicode.Pf)
}

func parseSeed(list setting, entry string) (string, error) {
	refuse := func(why, fix string) (string, error) {
		return "", list.problem(fmt.Sprintf("has %q, which %s", entry, why), fix)
	}
	const form = "Give each broker as host:port, and an IPv6 address as [::1]:9092."

	match := seedPattern.FindStringSubmatch(entry)
	if match == nil {
		return refuse("is not a broker's address", form)
	}
	scheme, bracketed, host, port := strings.ToLower(match[1]), match[2], match[3], cmp.Or(match[4], defaultPort)
	if scheme == "http" || scheme == "https" {
		return refuse("is a web address", "Use the cluster's bootstrap address, not its REST endpoint or console.")
	}
	if bracketed != "" {
		if _, err := netip.ParseAddr(bracketed); err != nil {
			return parseSeed(list, bracketed) // a list of one, as in [host:9092]
		}
		host = bracketed
	}
	if _, err := strconv.Atoi(host); err == nil {
		return refuse("has no host", form)
	}
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil || number == 0 {
		return refuse("has a port outside 1 to 65535", form)
	}
	return net.JoinHostPort(host, strconv.FormatUint(number, 10)), nil
}
