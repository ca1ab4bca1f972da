package main

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheBinaryLinksKadmAndNothingOfDev(t *testing.T) {
	linked, err := exec.Command("go", "list", "-deps", ".").Output()
	require.NoError(t, err)
	require.Contains(t, string(linked), "/pkg/kadm\n")
	require.NotContains(t, string(linked), "/internal/dev/")
	require.NotContains(t, string(linked), "/pkg/kfake")
}
