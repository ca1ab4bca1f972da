package clitest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/stretchr/testify/require"
)

// MiB is a unit for [Usage].
const MiB = 1 << 20

// Metered returns the same CLI and provider, for workspaces that call
// [Workspace.Meter]. It builds the meter into dir.
func (c *CLI) Metered(dir string) (*CLI, error) {
	metered, err := BuildFrom("./internal/dev/clitest/meter", dir)
	if err == nil {
		metered.Env = []string{"SHARE_METER_PROVIDER=" + filepath.Join(c.ProviderDir, binary)}
	}
	return metered, err
}

// Usage is what the provider's processes took. One command starts several.
type Usage struct {
	// PeakBytes is the most resident memory of any, and CPU the sum of all.
	PeakBytes int64
	CPU       time.Duration
}

// Meter returns the provider's usage during commands.
func (w *Workspace) Meter(commands func()) (usage Usage) {
	w.t.Helper()
	readings, env := w.t.TempDir(), w.Env
	w.Env = append(slices.Clone(env), "SHARE_METER_READINGS="+readings)
	commands()
	w.Env = env

	files, err := os.ReadDir(readings)
	require.NoError(w.t, err)
	require.NotEmpty(w.t, files, "no provider was metered: the workspace needs CLI.Metered")
	for _, file := range files {
		reading, err := os.ReadFile(filepath.Join(readings, file.Name()))
		require.NoError(w.t, err)
		var one Usage
		_, err = fmt.Sscan(string(reading), &one.PeakBytes, &one.CPU)
		require.NoError(w.t, err, "a provider did not exit cleanly")
		usage = Usage{max(usage.PeakBytes, one.PeakBytes), usage.CPU + one.CPU}
	}
	return usage
}
