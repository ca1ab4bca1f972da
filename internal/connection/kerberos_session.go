package connection

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/kerberos"
)

// kdcTimeout lets the library turn from a silent KDC to another, at 5 s each.
const kdcTimeout = 12 * time.Second

// A kerberosSession is the GSSAPI mechanism. All connections share its tickets.
type kerberosSession struct {
	client  *client.Client
	realms  *kerberosRealms
	secrets *secrets
	// proof is the password, keytab or ticket cache.
	principal, proof, service setting

	// turn admits one exchange with the KDC at a time, and guards refusal.
	turn chan struct{}
	// refusal keeps a wrong password from being tried again, which could lock the account.
	refusal error
}

func (*kerberosSession) Name() string { return "GSSAPI" }

func (k *kerberosSession) name() string {
	return k.client.Credentials.UserName() + "@" + k.client.Credentials.Domain()
}

func (k *kerberosSession) logIn(ctx context.Context) error {
	return k.exchange(ctx, kdcTimeout, func() error { return nil })
}

// Authenticate gets the broker's ticket itself, within a time limit. franz-go then finds it in the cache.
func (k *kerberosSession) Authenticate(ctx context.Context, address string) (sasl.Session, []byte, error) {
	service := cmp.Or(k.service.value, "kafka")
	hosts := serviceHosts(ctx, address)
	var host string
	err := k.exchange(ctx, credentialTimeout, func() error {
		for _, host = range hosts {
			_, key, err := k.client.GetServiceTicket(service + "/" + host)
			if err == nil || !strings.Contains(err.Error(), "S_PRINCIPAL_UNKNOWN") {
				return k.checkTicket(service+"/"+host, key.KeyType, err)
			}
		}
		return credentialError{final: true, text: fmt.Sprintf("The KDC does not know the service %s/%s. Check %s, and that the broker is dialled by the host name in its principal.",
			service, hosts[0], k.service.or("sasl_kerberos_service_name"))}
	})
	if err != nil {
		return nil, nil, err
	}
	return kerberos.Auth{Client: k.client, Service: service}.AsMechanism().Authenticate(ctx, host)
}

// checkTicket looks at the cipher, as a ticket cache can hold a ticket with one that the provider did not offer.
func (k *kerberosSession) checkTicket(service string, cipher int32, err error) error {
	const enable = "Ask the realm's administrators to enable AES for that account (in Active Directory, msDS-SupportedEncryptionTypes)."
	switch {
	case err != nil && strings.Contains(err.Error(), "ETYPE_NOSUPP"):
		return credentialError{final: true, text: fmt.Sprintf(
			"The KDC gives %s no AES session key, and the provider can't log in with RC4 or DES3. %s", service, enable)}
	case oldCiphers[cipher] != "":
		return credentialError{final: true, text: fmt.Sprintf(
			"The ticket for %s has a session key in %s, with which the provider can't log in. Run kinit again. If that does not help: %s", service, oldCiphers[cipher], enable)}
	}
	return k.explain(err)
}

// serviceHosts are the names that a broker's principal may have. Java's comes first:
// an address stands for its host's name, and a short name for the full one.
func serviceHosts(ctx context.Context, address string) []string {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	host, _, _ := net.SplitHostPort(strings.ToLower(address))
	full := host
	if net.ParseIP(host) != nil {
		if names, _ := net.DefaultResolver.LookupAddr(ctx, host); len(names) > 0 {
			full = names[0]
		}
	} else if !strings.Contains(host, ".") {
		if name, _ := net.DefaultResolver.LookupCNAME(ctx, host); strings.HasPrefix(name, host+".") {
			full = name
		}
	}
	return slices.Compact([]string{strings.ToLower(strings.TrimSuffix(full, ".")), host})
}

// exchange logs in if need be, and then asks. The library takes no context, so work
// that outlasts the limit goes on, and leaves its tickets for the next try.
func (k *kerberosSession) exchange(ctx context.Context, limit time.Duration, ask func() error) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	done := make(chan error, 1)
	go func() {
		k.turn <- struct{}{}
		defer func() { <-k.turn }()
		err := cmp.Or(k.refusal, ctx.Err())
		if err == nil {
			err = k.explain(k.client.AffirmLogin())
		}
		if failure, ok := errors.AsType[credentialError](err); ok && failure.final {
			k.refusal = err
		}
		if err == nil {
			err = ask()
		}
		done <- err
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return k.unreachable("it did not answer")
	}
}

func (k *kerberosSession) unreachable(reason string) error {
	return credentialError{text: fmt.Sprintf("The KDC of the realm %s can't be reached (%s). Check the realm's name, its kdc lines in %s, and that port 88 is open from here: "+
		"proxy_url does not carry Kerberos.", k.client.Credentials.Domain(), reason, k.realms.from.or("/etc/krb5.conf"))}
}

// explain goes by the text, which is all that the library's errors keep.
func (k *kerberosSession) explain(err error) error {
	if err == nil {
		return nil
	}
	has := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(err.Error(), phrase) })
	}
	reason := k.secrets.redact(err.Error())
	text := fmt.Sprintf("The Kerberos login of %s failed (%s). Check that kinit works with the same krb5.conf.", k.name(), reason)
	switch {
	case has("C_PRINCIPAL_UNKNOWN"):
		text = fmt.Sprintf("The KDC does not know the principal %s. Check %s: capitals count.", k.name(), k.principal.or("sasl_username"))
	case has("SKEW", "clock skew", "TKT_NYV", "NEVER_VALID"):
		text = "The clock skew between this machine and the KDC is too great for Kerberos. Set this machine's clock, or the KDC's."
	case has("TKT_EXPIRED", "no valid existing session"):
		text = fmt.Sprintf("The Kerberos ticket of %s has expired. %s", k.name(), getTicket)
	case has("CLIENT_REVOKED", "KEY_EXPIRED", "NAME_EXP"):
		text = fmt.Sprintf("The KDC refused %s: the account is locked, or it or its password has expired. Ask the realm's administrators.", k.name())
	case has("ETYPE_NOSUPP"):
		text = fmt.Sprintf("The KDC has no key or session key for %s in a cipher that krb5.conf allows, as when an account has only RC4 or DES3. "+
			"Ask the realm's administrators to enable AES for it.", k.name())
	case has("PREAUTH_FAILED", "password/keytab incorrect", "not found in keytab"):
		text = fmt.Sprintf("The KDC does not accept %s for %s: it is the wrong password, or a keytab whose keys are wrong or out of date.", k.proof, k.name())
	case has("Networking_Error", "KDCs"):
		return k.unreachable(strings.Trim(reason[strings.LastIndex(reason, ":")+1:], " )"))
	}
	return credentialError{text: text, final: true}
}
