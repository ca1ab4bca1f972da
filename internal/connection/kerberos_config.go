package connection

import (
	"cmp"
	"fmt"
	"net"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"golang.org/x/text/encoding/unicode"
)

// kerberosRealms is a krb5.conf.
type kerberosRealms struct {
	*config.Config
	from setting
	// defaults are the relations of [libdefaults].
	defaults map[string]string
	// kdcs are by realm, and domains the lines of [domain_realm].
	kdcs    map[string][]string
	domains strings.Builder
}

// kerberosConfig gives the library only the lines that a login needs. It would fail on
// others that distributions ship, and it does not follow includes.
func (r *resolver) kerberosConfig(chosenBy setting) (*kerberosRealms, error) {
	args := r.args.Kerberos
	from := cmp.Or(argument("sasl_kerberos_config", args.Config), r.env("KRB5_CONFIG"), r.javaOption("java.security.krb5.conf"))
	// To Java this comes before any krb5.conf.
	if realm := r.javaOption("java.security.krb5.realm"); realm.isSet() && from.origin != fromArgument && r.file.isJavas() {
		return nil, realm.problem("chooses a realm in a way that the provider can't honour", "Give the realm and its KDCs in sasl_kerberos_config.")
	}
	k := &kerberosRealms{from: from, defaults: map[string]string{}, kdcs: map[string][]string{}}
	var err error
	switch {
	case strings.Contains(from.value, "\n"):
		err = k.collect(from.value, 0)
	case from.isSet():
		err = k.include(filepath.SplitList(from.value), 0)
	case k.include([]string{"/etc/krb5.conf"}, 0) != nil:
		err = chosenBy.problem("asks for Kerberos, and /etc/krb5.conf can't be read", "Set sasl_kerberos_config or $KRB5_CONFIG.")
	}
	if err != nil {
		return nil, err
	}

	k.Config, err = config.NewFromString(fmt.Sprintf("[libdefaults]\ndefault_realm = %s\ndns_lookup_kdc = %s\nclockskew = %s\n[domain_realm]\n%s",
		k.defaults["default_realm"], cmp.Or(k.defaults["dns_lookup_kdc"], "true"), cmp.Or(k.defaults["clockskew"], "300"), &k.domains))
	if err != nil {
		return nil, cmp.Or(from, chosenBy).problem("needs a krb5.conf that can be read: "+err.Error(), "Correct that line.")
	}
	for realm, addresses := range k.kdcs {
		k.Realms = append(k.Realms, config.Realm{Realm: realm, KDC: addresses})
	}
	if limit, err := strconv.Atoi(k.defaults["udp_preference_limit"]); err == nil {
		k.LibDefaults.UDPPreferenceLimit = max(limit, 1)
	}
	k.LibDefaults.DefaultTktEnctypeIDs = k.ciphers("default_tkt_enctypes")
	k.LibDefaults.DefaultTGSEnctypeIDs = slices.DeleteFunc(k.ciphers("default_tgs_enctypes"), func(cipher int32) bool { return oldCiphers[cipher] != "" })
	if len(k.LibDefaults.DefaultTktEnctypeIDs) == 0 || len(k.LibDefaults.DefaultTGSEnctypeIDs) == 0 {
		return nil, cmp.Or(from, chosenBy).problem("needs a krb5.conf whose enctypes allow AES",
			"The provider can't log in to a broker with RC4, DES3 or Camellia. Add aes256-cts-hmac-sha1-96.")
	}
	return k, nil
}

// oldCiphers will do for the KDC, but not for a broker's session key: its GSSAPI tokens
// would then be in an older format than RFC 4121's, the only one that the library reads.
var oldCiphers = map[int32]string{etypeID.RC4_HMAC: "RC4 (arcfour-hmac)", etypeID.DES3_CBC_SHA1_KD: "DES3 (des3-cbc-sha1)"}

// cipherFamilies are by Kerberos's numbers: 17 and 18 are AES with SHA-1, 19 and 20 with SHA-2, 16 is triple DES and 23 RC4.
var cipherFamilies = map[string][]int32{
	"default": {18, 17, 20, 19, 23}, "aes": {18, 17, 20, 19}, "aes-sha1": {18, 17}, "aes-sha2": {20, 19}, "des3": {16}, "rc4": {23},
}

// ciphers reads a list such as "DEFAULT -rc4".
func (k *kerberosRealms) ciphers(relation string) (list []int32) {
	for _, word := range splitList(strings.ToLower(cmp.Or(k.defaults[relation], k.defaults["permitted_enctypes"], "default"))) {
		name := strings.TrimLeft(word, "+-")
		named := cipherFamilies[name]
		if cipher := etypeID.EtypeSupported(name); named == nil && cipher != 0 {
			named = []int32{cipher}
		}
		if list = slices.DeleteFunc(list, func(cipher int32) bool { return slices.Contains(named, cipher) }); word[0] != '-' {
			list = append(list, named...)
		}
	}
	return list
}

func (k *kerberosRealms) addKDCs(realm, value string) {
	value, _, _ = strings.Cut(value, "#")
	for _, address := range splitList(value) {
		address = strings.TrimPrefix(strings.TrimPrefix(address, "tcp/"), "udp/")
		if _, _, err := net.SplitHostPort(address); err != nil {
			address = net.JoinHostPort(strings.Trim(address, "[]"), "88")
		}
		k.kdcs[realm] = append(k.kdcs[realm], address)
	}
}

var includedName = regexp.MustCompile(`^[\w-]+$|^[^.].*\.conf$`)

// include reads those of the files that exist, and fails if none does.
func (k *kerberosRealms) include(paths []string, depth int) (err error) {
	const deepest = 8
	if depth > deepest {
		return k.from.problem("names a krb5.conf that includes itself", "Remove that include.")
	}
	found := false
	for _, path := range paths {
		text, unreadable := setting{k.from.origin, k.from.name, path}.readText(unicode.UTF8)
		if err, found = cmp.Or(err, unreadable), found || unreadable == nil; unreadable == nil {
			if err := k.collect(text, depth); err != nil {
				return err
			}
		}
	}
	if found {
		return nil
	}
	return err
}

// collect keeps the first value of each default, as MIT Kerberos does.
func (k *kerberosRealms) collect(text string, depth int) (err error) {
	var section string
	var within []string
	for line := range strings.Lines(lineEnds.Replace(text)) {
		line = strings.TrimSpace(line)
		name, value, isRelation := strings.Cut(line, "=")
		name, value = strings.TrimSpace(name), strings.Trim(value, " \t\"")
		switch directive, path, _ := strings.Cut(strings.ReplaceAll(line, "\t", " "), " "); {
		case line == "" || line[0] == '#' || line[0] == ';':
		case directive == "include":
			err = cmp.Or(err, k.include([]string{path}, depth+1))
		case directive == "includedir":
			paths, _ := filepath.Glob(filepath.Join(strings.TrimSpace(path), "*")) // A directory that is not there holds nothing.
			err = cmp.Or(err, k.include(slices.DeleteFunc(paths, func(path string) bool { return !includedName.MatchString(filepath.Base(path)) }), depth+1))
		case line[0] == '[':
			section, _, _ = strings.Cut(line[1:], "]")
		case line[0] == '}' && len(within) > 0:
			within = within[:len(within)-1]
		case isRelation && (strings.HasPrefix(value, "{") || value == "" && section == "realms"):
			within = append(within, name)
		case section == "realms" && len(within) == 1 && name == "kdc":
			k.addKDCs(within[0], value)
		case section == "domain_realm" && isRelation:
			fmt.Fprintln(&k.domains, line)
		case section == "libdefaults" && len(within) == 0:
			k.defaults[name] = cmp.Or(k.defaults[name], value)
		}
	}
	return err
}
