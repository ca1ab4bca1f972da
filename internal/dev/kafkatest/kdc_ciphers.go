package kafkatest

import (
	"os"
	"path/filepath"
)

// LimitSessionKeys makes the KDC give a service's tickets a session key in only this cipher.
func (k *KDC) LimitSessionKeys(t TB, service, cipher string) {
	t.Helper()
	k.run(t, "", "sbin/kadmin.local", "setstr", service, "session_enctypes", cipher)
}

// CacheTicket adds a ticket for a service to a ticket cache, with its session key in this cipher.
func (k *KDC) CacheTicket(t TB, cache, service, cipher string) {
	t.Helper()
	config := filepath.Join(k.dir, filepath.Base(cache)+".conf")
	must(t, "writing krb5.conf", os.WriteFile(config, []byte("include "+k.Config+"\n[libdefaults]\n allow_rc4 = true\n allow_des3 = true\n"), 0o600))
	if out, err := k.command(config, "bin/kvno", "-c", "FILE:"+cache, "-e", cipher, service).CombinedOutput(); err != nil {
		t.Fatalf("kvno: %v\n%s", err, out)
	}
}
