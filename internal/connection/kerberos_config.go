package connection

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/jcmturner/gokrb5/v8/config"
	"golang.org/x/text/encoding/unicode"
)

// kerberosRealms is a krb5.conf.
type kerberosRealms struct {
	*config.Config
	from setting
	// defaults are the relations of [libdefaults].
	defaults map[string]string
	// kdcs and domains are lines of [realms] and [domain_realm].
	kdcs, domains strings.Builder
}

// kerberosConfig gives the library only the lines that a login needs. It would fail on
// others that distributions ship, and it does not follow includes.
func (r *resolver) kerberosConfig(chosenBy setting) (*kerberosRealms, error) {
	from := cmp.Or(argument("sasl_kerberos_config", r.args.Kerberos.Config), r.env("KRB5_CONFIG"))
	k := &kerberosRealms{from: from, defaults: map[string]string{}}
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

	ciphers := cmp.Or(k.defaults["permitted_enctypes"], "DEFAULT")
	text := "[libdefaults]\n"
	for name, otherwise := range map[string]string{
		"default_realm": "", "dns_lookup_kdc": "true", "clockskew": "300", "udp_preference_limit": "1465", "default_tkt_enctypes": ciphers, "default_tgs_enctypes": ciphers,
	} {
		text += name + " = " + cipherLists.Replace(cmp.Or(k.defaults[name], otherwise)+" ") + "\n"
	}
	if k.Config, err = config.NewFromString(text + "[realms]\n" + k.kdcs.String() + "[domain_realm]\n" + k.domains.String()); err != nil {
		return nil, cmp.Or(from, chosenBy).problem("needs a krb5.conf that can be read: "+err.Error(), "Correct that line.")
	}
	return k, nil
}

var (
	cipherLists = strings.NewReplacer(",", " ",
		"DEFAULT ", "aes256-cts-hmac-sha1-96 aes128-cts-hmac-sha1-96 aes256-cts-hmac-sha384-192 aes128-cts-hmac-sha256-128 arcfour-hmac-md5 ")
	includedName = regexp.MustCompile(`^[\w-]+$|^[^.].*\.conf$`)
)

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
		switch directive, path, _ := strings.Cut(line, " "); {
		case line == "" || line[0] == '#' || line[0] == ';':
		case directive == "include":
			err = cmp.Or(err, k.include([]string{path}, depth+1))
		case directive == "includedir":
			paths, _ := filepath.Glob(filepath.Join(strings.TrimSpace(path), "*")) // A directory that is not there holds nothing.
			err = cmp.Or(err, k.include(slices.DeleteFunc(paths, func(path string) bool { return !includedName.MatchString(filepath.Base(path)) }), depth+1))
		case line[0] == '[':
			section, _, _ = strings.Cut(line[1:], "]")
		case line[0] == '}' && len(within) > 0:
			if within = within[:len(within)-1]; section == "realms" && len(within) == 0 {
				k.kdcs.WriteString("}\n")
			}
		case isRelation && (strings.HasPrefix(value, "{") || value == "" && section == "realms"):
			if within = append(within, name); section == "realms" && len(within) == 1 {
				fmt.Fprintf(&k.kdcs, "%s = {\n", name)
			}
		case section == "realms" && len(within) == 1 && name == "kdc":
			fmt.Fprintln(&k.kdcs, line)
		case section == "domain_realm" && isRelation:
			fmt.Fprintln(&k.domains, line)
		case section == "libdefaults" && len(within) == 0:
			k.defaults[name] = cmp.Or(k.defaults[name], value)
		}
	}
	return err
}
