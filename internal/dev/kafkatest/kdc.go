package kafkatest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// Realm is that of every [KDC].
const Realm = "SHARE.TEST"

// KDC is MIT Kerberos on loopback, with a folder of its own.
type KDC struct {
	dir, programs string
	// Config is the path of a krb5.conf for it.
	Config string
}

// NewKDC creates a realm with no principals, and serves it until the test ends.
func NewKDC(t TB) *KDC {
	t.Helper()
	root, err := ProjectRoot()
	must(t, "finding the project", err)
	server, err := exec.Command(filepath.Join(root, "scripts", "tool"), "krb5", "1.21.3", "krb5kdc").Output()
	must(t, "fetching MIT Kerberos", err)
	dir, err := os.MkdirTemp("", "kdc-")
	must(t, "making the KDC's folder", err)
	t.Cleanup(func() { os.RemoveAll(dir) })

	k := &KDC{dir: dir, programs: filepath.Dir(filepath.Dir(strings.TrimSpace(string(server))))}
	k.Config = k.configure(t, "kdc")
	k.run(t, "", "sbin/kdb5_util", "create", "-s", "-r", Realm, "-P", "master")
	k.serve(t, k.Config, 0)
	return k
}

// Skewed serves the realm once more, with a clock that is ahead, and returns the krb5.conf for that.
func (k *KDC) Skewed(t TB, ahead time.Duration) string {
	t.Helper()
	config := k.configure(t, "skewed")
	k.serve(t, config, ahead)
	return config
}

// KerberosConfig is a client's krb5.conf for a KDC at this address.
func KerberosConfig(address string) string {
	return fmt.Sprintf("[libdefaults]\n default_realm = %s\n dns_lookup_kdc = false\n dns_lookup_realm = false\n[realms]\n %[1]s = {\n  kdc = %s\n }\n", Realm, address)
}

func (k *KDC) configure(t TB, name string) string {
	t.Helper()
	var ports portPicker
	address := ports.pick()
	ports.release()
	path := filepath.Join(k.dir, name+".conf")
	must(t, "picking a port", ports.err)
	must(t, "writing krb5.conf", os.WriteFile(path, []byte(KerberosConfig(address)), 0o600))
	must(t, "writing kdc.conf", os.WriteFile(path+".kdc", fmt.Appendf(nil,
		"[libdefaults]\n allow_rc4 = true\n allow_des3 = true\n[realms]\n %s = {\n  kdc_listen = %s\n  kdc_tcp_listen = %[2]s\n  database_name = %[3]s/db\n  key_stash_file = %[3]s/stash\n }\n[logging]\n default = FILE:%[3]s/log\n",
		Realm, address, k.dir), 0o600))
	return path
}

func (k *KDC) command(config, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(k.programs, program), args...)
	cmd.Env = append(os.Environ(), "KRB5_CONFIG="+config, "KRB5_KDC_PROFILE="+config+".kdc")
	dieWithParent(cmd)
	return cmd
}

func (k *KDC) run(t TB, input, program string, args ...string) {
	t.Helper()
	cmd := k.command(k.Config, program, args...)
	cmd.Stdin = strings.NewReader(input)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", program, err, out)
	}
}

func (k *KDC) serve(t TB, config string, ahead time.Duration) {
	t.Helper()
	cmd := k.command(config, "sbin/krb5kdc", "-n", "-T", strconv.Itoa(int(ahead.Seconds())), "-P", config+".pid")
	must(t, "starting the KDC", cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // It may have exited already.
		_ = cmd.Wait()
	})
	// It writes its process ID once it listens.
	do(t, "waiting for the KDC", func(ctx context.Context) error {
		return poll(ctx, func(context.Context) error {
			_, err := os.Stat(config + ".pid")
			return err
		})
	})
}

// AddUser creates a principal that must prove its password before it gets a reply.
func (k *KDC) AddUser(t TB, name, password string) {
	t.Helper()
	k.run(t, "", "sbin/kadmin.local", "addprinc", "+requires_preauth", "-pw", password, name)
}

// Keytab returns the path of a new keytab with a principal's keys, in these ciphers or the default ones.
// With ciphers the principal gets new keys, which outdates its password and its other keytabs.
func (k *KDC) Keytab(t TB, name string, ciphers ...string) string {
	t.Helper()
	path := filepath.Join(k.dir, fmt.Sprintf("%d.keytab", upstreamIDs.Add(1)))
	keys := []string{"-norandkey"}
	if len(ciphers) > 0 {
		keys = []string{"-e", strings.Join(ciphers, ",")}
	}
	k.run(t, "", "sbin/kadmin.local", append(append([]string{"ktadd", "-k", path}, keys...), name)...)
	return path
}

// TicketCache runs kinit, and returns the path of its cache.
func (k *KDC) TicketCache(t TB, name, password string, lifetime time.Duration) string {
	t.Helper()
	path := filepath.Join(k.dir, fmt.Sprintf("%d.cache", upstreamIDs.Add(1)))
	k.run(t, password+"\n", "bin/kinit", "-c", "FILE:"+path, "-l", fmt.Sprintf("%.0fs", lifetime.Seconds()), name)
	return path
}

// Log is what the KDC has logged, with a line for each request.
func (k *KDC) Log(t TB) string {
	t.Helper()
	log, err := os.ReadFile(filepath.Join(k.dir, "log"))
	must(t, "reading the KDC's log", err)
	return string(log)
}
