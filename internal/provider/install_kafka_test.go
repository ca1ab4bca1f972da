//go:build kafka

package provider_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/provider"
)

// Each way to install runs in a new home folder, without the development
// override that the other tests use. They take turns, to share one compilation.
func TestAResetRunsAfterInstalling(t *testing.T) {
	t.Parallel()
	const version = "9.8.7"
	root, err := kafkatest.ProjectRoot()
	require.NoError(t, err)
	cluster, err := sharedCluster()
	require.NoError(t, err)

	for name, install := range map[string]func(s *story, plugins string){
		"from a zip of make dist": func(s *story, plugins string) {
			dist, platform := s.t.TempDir(), runtime.GOOS+"_"+runtime.GOARCH
			s.runs(exec.Command("make", "-C", root, "dist", "VERSION="+version, "DIST="+dist, "PLATFORMS="+platform))

			release := "terraform-provider-share_" + version
			archive := release + "_" + platform + ".zip"
			content, err := os.ReadFile(filepath.Join(dist, archive))
			require.NoError(s.t, err)
			sums, err := os.ReadFile(filepath.Join(dist, release+"_SHA256SUMS"))
			require.NoError(s.t, err)
			require.Contains(s.t, string(sums), fmt.Sprintf("%x  %s\n", sha256.Sum256(content), archive))

			require.NoError(s.t, os.MkdirAll(filepath.Join(plugins, provider.Address), 0o755))
			require.NoError(s.t, os.WriteFile(filepath.Join(plugins, provider.Address, archive), content, 0o644))
		},
		"by git clone and make install": func(s *story, plugins string) {
			clone := s.t.TempDir()
			s.runs(exec.Command("git", "clone", "--quiet", root, clone))
			s.runs(exec.Command("make", "-C", clone, "install", "VERSION="+version, "PLUGIN_DIR="+plugins))
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, home := storyOn(t, cluster), t.TempDir()
			install(s, filepath.Join(home, ".terraform.d", "plugins"))
			s.Env = []string{"HOME=" + home, "TF_CLI_CONFIG_FILE=" + os.DevNull}
			s.seed(s.orders, 50)
			s.reset("topics = { ORDERS = { to_offset = 7 } }\ntrigger = \"moved\"")

			require.Contains(t, s.Run("init", "-no-color").Exits(0).Output, provider.Address+" v"+version)
			s.Apply().Exits(0)

			s.expectWrites(counts{"ORDERS:0": 1})
			s.expectStarts(offsets{"ORDERS:0": 7})
		})
	}
}

// newMirror serves a release's zip by the network mirror protocol, and returns the
// environment in which a CLI installs from it and from nowhere else.
func newMirror(t *testing.T, address, archive string) []string {
	t.Helper()
	name, platform := filepath.Base(archive), runtime.GOOS+"_"+runtime.GOARCH
	version := strings.Split(name, "_")[1]
	routes := http.NewServeMux()
	for file, content := range map[string]string{
		"index.json":      fmt.Sprintf(`{"versions":{%q:{}}}`, version),
		version + ".json": fmt.Sprintf(`{"archives":{%q:{"url":%q}}}`, platform, name),
	} {
		routes.HandleFunc("/"+address+"/"+file, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, content)
		})
	}
	routes.HandleFunc("/"+address+"/"+name, func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, archive) })
	mirror := httptest.NewUnstartedServer(routes)
	mirror.TLS = brokerIdentity.ServerTLS()
	mirror.StartTLS()
	t.Cleanup(mirror.Close)

	home := t.TempDir()
	config, ca := filepath.Join(home, "mirror.tfrc"), filepath.Join(home, "ca.pem")
	require.NoError(t, os.WriteFile(config, fmt.Appendf(nil, "provider_installation {\n  network_mirror { url = %q }\n}\n", mirror.URL+"/"), 0o644))
	require.NoError(t, os.WriteFile(ca, []byte(testCA.CertPEM()), 0o644))
	return []string{"HOME=" + home, "TF_CLI_CONFIG_FILE=" + config, "SSL_CERT_FILE=" + ca}
}

// The zip is that of make testrelease's snapshot, or else of make dist.
func TestAReleasedStateMovesToANewAddressOnANetworkMirror(t *testing.T) {
	const address = "providers.example.com/platform/share"
	s, platform := newStory(t), runtime.GOOS+"_"+runtime.GOARCH
	dist := os.Getenv("SHARE_TEST_DIST")
	if dist == "" {
		root, err := kafkatest.ProjectRoot()
		require.NoError(t, err)
		dist = t.TempDir()
		s.runs(exec.Command("make", "-C", root, "dist", "ADDRESS="+address, "DIST="+dist, "PLATFORMS="+platform))
	}
	archives, err := filepath.Glob(filepath.Join(dist, "*_"+platform+".zip"))
	require.NoError(t, err)
	require.Len(t, archives, 1)
	s.Env = newMirror(t, address, archives[0])
	s.openReleased("record-format-1/finished")
	s.WriteFile("versions.tf", fmt.Sprintf(`terraform {
	  required_providers {
	    share = { source = %q, version = %q }
	  }
	}`, address, strings.Split(filepath.Base(archives[0]), "_")[1]))

	s.Run("state", "replace-provider", "-auto-approve", provider.Address, address).Exits(0)
	require.Contains(t, s.Run("init", "-no-color").Exits(0).Output, "Installed "+address)

	s.Apply().Exits(0).Warns("copied to the journal")
	s.Plan().Exits(0)
	s.expectWrites(counts{})
	s.reset("topics = { ORDERS = { to_offset = 7 } }\ntrigger = \"moved\"").Apply().Exits(0)
	s.expectWrites(counts{"ORDERS:0": 1, "ORDERS:1": 1})
}
