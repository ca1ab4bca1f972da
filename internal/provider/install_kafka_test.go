//go:build kafka

package provider_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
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
			s.reset(`topics = { "ORDERS" = { to_offset = 7 } }`)

			require.Contains(t, s.Run("init", "-no-color").Exits(0).Output, provider.Address+" v"+version)
			s.Apply().Exits(0)

			s.expectWrites(counts{"ORDERS:0": 1})
			s.expectStarts(offsets{"ORDERS:0": 7})
		})
	}
}
