// Package layers tests that imports run down the list of packages in DEVELOPERS.md.
package layers

import (
	"go/build"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	root   = "../../.."
	module = "terraform.local/kafka/terraform-provider-share/"
)

func TestImportsRunDownTheDocumentedList(t *testing.T) {
	guide, err := os.ReadFile(filepath.Join(root, "DEVELOPERS.md"))
	require.NoError(t, err)
	var listed []string
	for _, match := range regexp.MustCompile(`(?m)^(internal/[a-z/]+)  `).FindAllStringSubmatch(string(guide), -1) {
		if match[1] != "internal/dev" {
			listed = append(listed, match[1])
		}
	}
	require.NotEmpty(t, listed)

	for i, name := range listed {
		found, err := build.ImportDir(filepath.Join(root, name), 0)
		require.NoError(t, err)
		for _, path := range found.Imports {
			if imported, isOurs := strings.CutPrefix(path, module); isOurs {
				assert.Contains(t, listed[i+1:], imported, "%s imports it, so it must be listed further down", name)
			}
		}
	}
}
