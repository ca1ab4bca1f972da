// Package clitest runs the real Terraform or OpenTofu CLI against the provider's
// binary. It shows what terraform-plugin-testing cannot: warnings, exit codes, and
// what Ctrl-C does. It is never linked into the provider.
package clitest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/provider"
)

// CLI is Terraform or OpenTofu, set up to use a fresh build of the provider.
type CLI struct {
	Path    string
	Version string
	// ProviderDir holds the provider's binary.
	ProviderDir string
	// Env is added to each run's environment.
	Env []string
}

const binary = "terraform-provider-share"

// Build compiles the provider into dir. The CLI is the one that
// TF_ACC_TERRAFORM_PATH names, or else terraform on PATH.
func Build(dir string) (*CLI, error) { return BuildFrom(".", dir) }

// BuildFrom is [Build] with another of this module's programs as the provider.
func BuildFrom(program, dir string) (*CLI, error) {
	root, err := kafkatest.ProjectRoot()
	if err != nil {
		return nil, err
	}
	return buildIn(root, program, dir)
}

// BuildRelease is [Build] with the provider as it was at a commit. It needs the repository's history.
func BuildRelease(commit, dir string) (*CLI, error) {
	root, err := kafkatest.ProjectRoot()
	if err != nil {
		return nil, err
	}
	source := filepath.Join(dir, "source")
	for _, args := range [][]string{{"clone", "--quiet", "--shared", "--no-checkout", root, source}, {"-C", source, "checkout", "--quiet", commit}} {
		if out, err := exec.Command("git", args...).CombinedOutput(); err != nil {
			return nil, fmt.Errorf("checking out %s: %w\n%s", commit, err, out)
		}
	}
	return buildIn(source, ".", dir)
}

func buildIn(root, program, dir string) (*CLI, error) {
	path, err := exec.LookPath(cmp.Or(os.Getenv("TF_ACC_TERRAFORM_PATH"), "terraform"))
	if err != nil {
		return nil, fmt.Errorf("no Terraform CLI: use the make targets, or put terraform on PATH: %w", err)
	}
	build := exec.Command("go", "build", "-ldflags", "-s -w", "-o", filepath.Join(dir, binary), program)
	build.Dir = root
	if out, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("building the provider: %w\n%s", err, out)
	}

	cli := &CLI{Path: path, ProviderDir: dir}
	config := fmt.Sprintf("provider_installation {\n  dev_overrides {\n    %q = %q\n  }\n}\n", provider.Address, dir)
	if err := os.WriteFile(cli.ConfigFile(), []byte(config), 0o644); err != nil {
		return nil, err
	}
	out, err := cli.Command(dir, "version", "-json").Output()
	if err != nil {
		return nil, fmt.Errorf("%s version: %w", path, err)
	}
	var version struct {
		Number string `json:"terraform_version"`
	}
	err = json.Unmarshal(out, &version)
	cli.Version = version.Number
	return cli, err
}

// IsOpenTofu tells the two CLIs apart.
func (c *CLI) IsOpenTofu() bool { return strings.HasPrefix(filepath.Base(c.Path), "tofu") }

// ConfigFile is a CLI configuration that points at the fresh build.
func (c *CLI) ConfigFile() string { return filepath.Join(c.ProviderDir, "cli.tfrc") }

// Command prepares a run in dir. The caller's settings for Kafka, AWS, proxies and
// Terraform are left out, so that it can reach only what the test started. So is GOGC, which would skew a [Usage].
func (c *CLI) Command(dir string, args ...string) *exec.Cmd {
	cmd := exec.Command(c.Path, args...)
	cmd.Dir = dir
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(strings.ToUpper(variable), "=")
		prefix, _, _ := strings.Cut(name, "_")
		isLeftOut := slices.Contains([]string{"KAFKA", "AWS", "TF", "GOGC"}, prefix) || strings.HasSuffix(name, "_PROXY")
		if !isLeftOut {
			cmd.Env = append(cmd.Env, variable)
		}
	}
	cmd.Env = append(cmd.Env, "TF_CLI_CONFIG_FILE="+c.ConfigFile(), "TF_IN_AUTOMATION=1", "TF_INPUT=0",
		"CHECKPOINT_DISABLE=1", "AWS_EC2_METADATA_DISABLED=true")
	cmd.Env = append(cmd.Env, c.Env...)
	return cmd
}

// RequiredProviders is the block that every configuration needs.
var RequiredProviders = fmt.Sprintf("terraform {\n  required_providers {\n    share = { source = %q }\n  }\n}\n", provider.Address)

// ProviderBlock connects to a cluster in plaintext.
func ProviderBlock(cluster *kafkatest.Cluster) string {
	return fmt.Sprintf("provider \"share\" {\n  bootstrap_servers = [\"%s\"]\n  tls_enabled = false\n}\n", strings.Join(cluster.Addresses(), `", "`))
}
