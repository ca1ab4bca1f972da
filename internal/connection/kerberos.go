package connection

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/types"
)

// kerberosRequest is an argument that only Kerberos has use for.
func (r *resolver) kerberosRequest() setting {
	args := r.args.Kerberos
	return cmp.Or(argument("sasl_kerberos_keytab", args.Keytab), argument("sasl_kerberos_ticket_cache", args.TicketCache))
}

func (r *resolver) kerberosLogin(chosenBy setting, options *propertyMap) (*login, error) {
	r.file.skip("sasl.kerberos.min.time.before.relogin", "sasl.kerberos.ticket.renew.") // These tune the clients' timing.
	args := r.args.Kerberos
	inJAAS, inFile := options.get("serviceName"), r.file.get("sasl.kerberos.service.name")
	service := cmp.Or(argument("sasl_kerberos_service_name", args.ServiceName), inJAAS, inFile)
	if service == inJAAS && inFile.isSet() && inFile.value != inJAAS.value {
		return nil, inJAAS.problem("differs from sasl.kerberos.service.name", "Remove one of them.")
	}
	principal, librdkafkaKeys := r.file.get("sasl.kerberos.principal"), r.file.get("sasl.kerberos.keytab")
	if err := r.checkUnseen("sasl.kerberos."); err != nil {
		return nil, err
	}
	realms, err := r.kerberosConfig(chosenBy)
	if err != nil {
		return nil, err
	}
	k := &kerberosSession{realms: realms, service: service, turn: make(chan struct{}, 1)}
	var password setting
	k.principal, password = r.credentials(cmp.Or(options.get("principal"), principal), setting{})
	k.secrets = newSecrets(password.value)

	isOn := func(option string) bool { return strings.EqualFold(options.get(option).value, "true") }
	if isOn("useKeyTab") || isOn("useTicketCache") {
		// The file says how to log in, so the environment's credentials are someone else's.
		for _, s := range []*setting{&k.principal, &password} {
			if s.origin == fromEnvironment {
				*s = setting{}
			}
		}
	}
	defaultCache := cmp.Or(r.env("KRB5CCNAME"), byDefault("default_ccache_name in krb5.conf", realms.defaults["default_ccache_name"]),
		byDefault("The default ticket cache", "/tmp/krb5cc_%{uid}"))
	keys, cache := argument("sasl_kerberos_keytab", args.Keytab), argument("sasl_kerberos_ticket_cache", args.TicketCache)
	if !cmp.Or(keys, cache).isSet() && password.origin != fromArgument {
		keys = librdkafkaKeys
		if isOn("useKeyTab") {
			keys = cmp.Or(options.get("keyTab"), setting{fromFile, "useKeyTab of sasl.jaas.config", cmp.Or(realms.defaults["default_keytab_name"], "~/krb5.keytab")})
		}
		if isOn("useTicketCache") || !cmp.Or(keys, password).isSet() {
			cache = cmp.Or(options.get("ticketCache"), defaultCache)
		}
	}

	// As in Java, a good ticket comes first, then a keytab, then a password.
	if cache.isSet() {
		err = k.useTicketCache(cache)
	}
	switch {
	case k.client != nil:
	case keys.isSet():
		err = k.useKeytab(keys)
	case password.isSet():
		err = k.usePassword(password)
	}
	if err != nil {
		return nil, err
	}
	return &login{mechanism: k, prefetch: k.logIn, secrets: k.secrets, advice: fmt.Sprintf(
		"The KDC gave %s a ticket. Check that %s and the broker's host name make the principal in the broker's own keytab, "+
			"that the broker's clock is right, and that its sasl.kerberos.principal.to.local.rules cover this realm.", k.name(), service.or("sasl_kerberos_service_name"))}, nil
}

// Active Directory does not negotiate FAST, and the library would fail on that.
var withoutFAST = client.DisablePAFXFAST(true)

// splitPrincipal gives a principal without a realm the default one.
func (k *kerberosSession) splitPrincipal() (user, realm string, err error) {
	user, realm, _ = strings.Cut(strings.TrimSpace(k.principal.value), "@")
	if realm = cmp.Or(realm, k.realms.LibDefaults.DefaultRealm); realm == "" {
		err = k.principal.problem("has no realm, and krb5.conf has no default_realm", "Write the principal as user@EXAMPLE.COM.")
	}
	return user, realm, err
}

func (k *kerberosSession) usePassword(password setting) error {
	if err := requireCredentials(password, k.principal, password); err != nil {
		return err
	}
	user, realm, err := k.splitPrincipal()
	k.client, k.proof = client.NewWithPassword(user, realm, password.value, k.realms.Config, withoutFAST), password
	return err
}

func (k *kerberosSession) useKeytab(path setting) error {
	table := keytab.New()
	if err := readKerberosFile(path, "keytab", table.Unmarshal); err != nil {
		return err
	}
	ciphers := map[string][]int32{}
	for _, entry := range table.Entries {
		ciphers[entry.Principal.String()] = append(ciphers[entry.Principal.String()], entry.Key.KeyType)
	}
	holders := slices.Sorted(maps.Keys(ciphers))
	if !k.principal.isSet() {
		if len(holders) != 1 {
			return path.problem(fmt.Sprintf("has keys for %d principals, and none is chosen", len(holders)), fmt.Sprintf("Set sasl_username to one of %q.", holders))
		}
		k.principal = setting{path.origin, path.name, holders[0]}
	}
	user, realm, err := k.splitPrincipal()
	if err != nil {
		return err
	}
	held := ciphers[user+"@"+realm]
	if len(held) == 0 {
		return path.problem(fmt.Sprintf("has no key for the principal %s@%s", user, realm), fmt.Sprintf("It has keys for %q. Check it and %s.", holders, k.principal))
	}
	// The KDC answers in the first cipher that it is offered, whether or not the keytab has it.
	offered := &k.realms.LibDefaults.DefaultTktEnctypeIDs
	*offered = append(slices.DeleteFunc(slices.Clone(*offered), func(cipher int32) bool { return !slices.Contains(held, cipher) }), *offered...)
	k.client, k.proof = client.NewWithKeytab(user, realm, table, k.realms.Config, withoutFAST), path
	return nil
}

const getTicket = "Run kinit, or set sasl_kerberos_keytab or sasl_password."

func (k *kerberosSession) useTicketCache(path setting) error {
	var cache credentials.CCache
	if problem, ok := errors.AsType[*Problem](readKerberosFile(path, "ticket cache", cache.Unmarshal)); ok {
		problem.Fix = getTicket + " " + problem.Fix
		return problem
	}
	realm := cache.GetClientRealm()
	holder := cache.GetClientPrincipalName().PrincipalNameString() + "@" + realm
	if user, wanted, _ := k.splitPrincipal(); k.principal.isSet() && holder != user+"@"+cmp.Or(wanted, realm) {
		return path.problem(fmt.Sprintf("holds a ticket for %s, not for the principal in %s", holder, k.principal), getTicket)
	}
	if ticket, ok := cache.GetEntry(types.PrincipalName{NameString: []string{"krbtgt", realm}}); ok && time.Now().After(ticket.EndTime) {
		return path.problem(fmt.Sprintf("holds a ticket for %s that expired at %s", holder, ticket.EndTime.UTC().Format(time.RFC3339)), getTicket)
	}
	loaded, err := client.NewFromCCache(&cache, k.realms.Config, withoutFAST)
	if err != nil {
		return path.problem("holds no ticket-granting ticket for "+holder, getTicket)
	}
	k.client, k.proof = loaded, path
	return nil
}

var (
	fileKind  = regexp.MustCompile(`^(?i:(?:WR)?FILE:(?://)?)`)
	otherKind = regexp.MustCompile(`^(API|DIR|KCM|KEYRING|MEMORY|MSLSA):`)
)

// readKerberosFile keeps the library's errors to itself, as they quote the file's keys.
func readKerberosFile(path setting, what string, parse func([]byte) error) (err error) {
	if kind := otherKind.FindStringSubmatch(path.value); kind != nil {
		return path.problem(fmt.Sprintf("is a %s of the kind %s, and the provider reads only files", what, kind[1]), "Name one as FILE:/path, also for kinit.")
	}
	path.value = strings.ReplaceAll(fileKind.ReplaceAllString(path.value, ""), "%{uid}", strconv.Itoa(os.Getuid()))
	content, err := path.readFile()
	if err != nil {
		return err
	}
	damaged := path.problem("names a file that is not a "+what, "Check it with klist. The file is binary, not base64.")
	defer func() {
		if recover() != nil { // The library reads past the end of a file that is cut short.
			err = damaged
		}
	}()
	if parse(content) != nil {
		return damaged
	}
	return nil
}
