package clitest

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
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
	r.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	require.NoError(w.t, r.cmd.Start())
	w.t.Cleanup(func() {
		if r.cmd.ProcessState == nil {
			_ = syscall.Kill(-r.cmd.Process.Pid, syscall.SIGKILL) // It may have exited all the same.
		}
	})
	return r
}

// Interrupt presses Ctrl-C once.
func (r *Running) Interrupt() {
	r.t.Helper()
	require.NoError(r.t, r.cmd.Process.Signal(os.Interrupt))
}

// SignalAll signals Terraform and its providers, as timeout(1) and CI runners do.
func (r *Running) SignalAll(signal syscall.Signal) {
	r.t.Helper()
	require.NoError(r.t, syscall.Kill(-r.cmd.Process.Pid, signal))
}

// Wait returns the result once the command has exited.
func (r *Running) Wait() Result {
	r.t.Helper()
	if _, exited := errors.AsType[*exec.ExitError](r.cmd.Wait()); !exited {
		require.True(r.t, r.cmd.ProcessState.Success())
	}
	result := newResult(r.t, r.cmd.ProcessState.ExitCode(), r.output.String())
	result.CPU = r.cmd.ProcessState.UserTime() + r.cmd.ProcessState.SystemTime()
	return result
}

// Shell runs a script in the workspace, in which terraform is the CLI under test.
func (w *Workspace) Shell(script string) Result {
	w.t.Helper()
	cmd := w.cli.Command(w.Dir)
	shell := exec.Command("bash", "-euo", "pipefail", "-c", fmt.Sprintf("terraform() { %q \"$@\"; }\n%s", cmd.Path, script))
	shell.Dir, shell.Env = cmd.Dir, append(cmd.Env, w.Env...)
	output, err := shell.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		require.NoError(w.t, err)
	}
	return newResult(w.t, shell.ProcessState.ExitCode(), string(output))
}
