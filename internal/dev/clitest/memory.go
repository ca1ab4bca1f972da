package clitest

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/stretchr/testify/require"
)

// MiB is a unit for [Workspace.PeakMemory].
const MiB = 1 << 20

// Metered returns the same CLI and provider, for workspaces that call
// [Workspace.PeakMemory]. It builds the meter into dir.
func (c *CLI) Metered(dir string) (*CLI, error) {
	metered, err := BuildFrom("./internal/dev/clitest/meter", dir)
	if err == nil {
		metered.env = []string{"SHARE_METER_PROVIDER=" + filepath.Join(c.ProviderDir, binary)}
	}
	return metered, err
}

// PeakMemory returns the most resident memory, in bytes, that any provider process
// had during commands. One command starts several.
func (w *Workspace) PeakMemory(commands func()) (peak int64) {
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
		bytes, err := strconv.ParseInt(string(reading), 10, 64)
		require.NoError(w.t, err, "a provider did not exit cleanly")
		peak = max(peak, bytes)
	}
	return peak
}
