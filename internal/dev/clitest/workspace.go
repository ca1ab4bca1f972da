package clitest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// Workspace is a folder with a configuration and its state.
type Workspace struct {
	Dir string
	// Env is added to the environment of each run.
	Env []string

	t   testing.TB
	cli *CLI
}

// NewWorkspace returns a folder that has only the given provider block.
func (c *CLI) NewWorkspace(t testing.TB, providerBlock string) *Workspace {
	w := &Workspace{Dir: t.TempDir(), t: t, cli: c}
	w.WriteFile("versions.tf", RequiredProviders)
	w.WriteFile("provider.tf", providerBlock)
	return w
}

// WriteFile replaces one of the workspace's files.
func (w *Workspace) WriteFile(name, content string) {
	w.t.Helper()
	require.NoError(w.t, os.WriteFile(filepath.Join(w.Dir, name), []byte(content), 0o644))
}

// Configure replaces main.tf.
func (w *Workspace) Configure(format string, args ...any) *Workspace {
	w.t.Helper()
	w.WriteFile("main.tf", fmt.Sprintf(format, args...))
	return w
}

// Validate runs terraform validate.
func (w *Workspace) Validate() Result {
	w.t.Helper()
	return w.Run("validate", "-json")
}

// Plan runs terraform plan, which exits 0 for an empty plan and 2 for changes.
func (w *Workspace) Plan(args ...string) Result {
	w.t.Helper()
	return w.Run(append([]string{"plan", "-json", "-detailed-exitcode"}, args...)...)
}

// Apply runs terraform apply.
func (w *Workspace) Apply(args ...string) Result {
	w.t.Helper()
	return w.StartApply(args...).Wait()
}

// StartApply starts terraform apply.
func (w *Workspace) StartApply(args ...string) *Running {
	w.t.Helper()
	return w.Start(append([]string{"apply", "-json", "-auto-approve"}, args...)...)
}

// Run runs any command. Diagnostics are parsed if it has -json.
func (w *Workspace) Run(args ...string) Result {
	w.t.Helper()
	return w.Start(args...).Wait()
}

// Running is a command under way.
type Running struct {
	t      testing.TB
	cmd    *exec.Cmd
	output bytes.Buffer
}

// Start starts any command. It is killed if the test ends first.
func (w *Workspace) Start(args ...string) *Running {
	w.t.Helper()
	r := &Running{t: w.t, cmd: w.cli.Command(w.Dir, args...)}
	r.cmd.Env = append(r.cmd.Env, w.Env...)
	r.cmd.Stdout, r.cmd.Stderr = &r.output, &r.output
	require.NoError(w.t, r.cmd.Start())
	w.t.Cleanup(func() { _ = r.cmd.Process.Kill() }) // It has usually exited.
	return r
}

// Interrupt presses Ctrl-C once.
func (r *Running) Interrupt() {
	r.t.Helper()
	require.NoError(r.t, r.cmd.Process.Signal(os.Interrupt))
}

// Wait returns the result once the command has exited.
func (r *Running) Wait() Result {
	r.t.Helper()
	if _, exited := errors.AsType[*exec.ExitError](r.cmd.Wait()); !exited {
		require.True(r.t, r.cmd.ProcessState.Success())
	}
	return newResult(r.t, r.cmd.ProcessState.ExitCode(), r.output.String())
}

// Instance is a resource or data source in the state file.
type Instance struct {
	Status     string          `json:"status"`
	Attributes json.RawMessage `json:"attributes"`
}

type stateFile struct {
	Outputs map[string]struct {
		Value json.RawMessage `json:"value"`
	} `json:"outputs"`
	Resources []stateResource `json:"resources"`
}

type stateResource struct {
	Type      string     `json:"type"`
	Name      string     `json:"name"`
	Instances []Instance `json:"instances"`
}

// StateText returns the state file, or "" if there is none.
func (w *Workspace) StateText() string { return w.ReadFile("terraform.tfstate") }

// ReadFile returns one of the workspace's files, or "" if there is none.
func (w *Workspace) ReadFile(name string) string {
	w.t.Helper()
	data, err := os.ReadFile(filepath.Join(w.Dir, name))
	if !errors.Is(err, os.ErrNotExist) {
		require.NoError(w.t, err)
	}
	return string(data)
}

func (w *Workspace) state() (state stateFile) {
	w.t.Helper()
	if text := w.StateText(); text != "" {
		require.NoError(w.t, json.Unmarshal([]byte(text), &state))
	}
	return state
}

// Instance finds "type.name" in the state. It returns nil if it is not there.
func (w *Workspace) Instance(address string) *Instance {
	w.t.Helper()
	resources := w.state().Resources
	i := slices.IndexFunc(resources, func(r stateResource) bool { return r.Type+"."+r.Name == address && len(r.Instances) > 0 })
	if i < 0 {
		return nil
	}
	return &resources[i].Instances[0]
}

// Attributes decodes the attributes of "type.name" in the state.
func Attributes[T any](w *Workspace, address string) (attributes T) {
	w.t.Helper()
	instance := w.Instance(address)
	require.NotNil(w.t, instance, "%s is not in the state", address)
	require.NoError(w.t, json.Unmarshal(instance.Attributes, &attributes))
	return attributes
}

// Output decodes an output in the state.
func Output[T any](w *Workspace, name string) (value T) {
	w.t.Helper()
	output, ok := w.state().Outputs[name]
	require.True(w.t, ok, "there is no output %q", name)
	require.NoError(w.t, json.Unmarshal(output.Value, &value))
	return value
}
