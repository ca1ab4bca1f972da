// Package manual tests the links of the manual, and the output in the README. It reads the templates, so it needs no generated docs.
package manual

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	project = os.DirFS("../../..")

	codeBlock   = regexp.MustCompile("(?s)```.*?```")
	link        = regexp.MustCompile(`\]\(([^)\s:]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	punctuation = regexp.MustCompile(`[^a-z0-9_ -]`)
)

// readPages returns the prose of each page, by the path at which a reader finds it.
func readPages(t *testing.T) map[string]string {
	t.Helper()
	pages := map[string]string{}
	for _, pattern := range []string{"*.md", "templates/*.md.tmpl", "templates/*/*.md.tmpl"} {
		files, err := fs.Glob(project, pattern)
		require.NoError(t, err)
		require.NotEmpty(t, files, pattern)
		for _, file := range files {
			text, err := fs.ReadFile(project, file)
			require.NoError(t, err)
			published := strings.TrimSuffix(strings.Replace(file, "templates/", "docs/", 1), ".tmpl")
			pages[published] = codeBlock.ReplaceAllString(string(text), "")
		}
	}
	return pages
}

// anchorsOf spells a page's headings as GitHub does in a link.
func anchorsOf(page string) (anchors []string) {
	for _, match := range heading.FindAllStringSubmatch(page, -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(match[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

func TestEveryLinkLeadsToAPageAndItsHeading(t *testing.T) {
	pages := readPages(t)
	for from, text := range pages {
		for _, match := range link.FindAllStringSubmatch(text, -1) {
			file, anchor, hasAnchor := strings.Cut(match[1], "#")
			to := from
			if file != "" {
				to = path.Join(path.Dir(from), file)
			}
			page, isPage := pages[to]
			switch {
			case path.Ext(to) != ".md":
				_, err := fs.Stat(project, to)
				assert.NoError(t, err, "%s links to %s", from, match[1])
			case !isPage:
				t.Errorf("%s links to %s, which is no page", from, match[1])
			case strings.HasPrefix(anchor, "nestedatt--"):
				assert.Contains(t, page, ".SchemaMarkdown", "%s links into the schema of %s, which has none", from, to)
			case hasAnchor:
				assert.Contains(t, anchorsOf(page), anchor, "%s links to %s", from, match[1])
			}
		}
	}
}

func TestTheReadmeShowsTheRealPreview(t *testing.T) {
	readme, err := fs.ReadFile(project, "README.md")
	require.NoError(t, err)
	preview, err := fs.ReadFile(project, "examples/output/replay-preview.txt")
	require.NoError(t, err)
	require.Contains(t, string(readme), "```\n"+string(preview)+"```", "paste examples/output/replay-preview.txt into README.md")
}
