package clitest

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/stretchr/testify/require"
)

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
