package provider_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite testdata/golden and examples/output with what the CLI prints")

// transcript is a story whose output is compared with golden files.
type transcript struct {
	*story
	// toDocs puts the names of the docs back.
	toDocs *strings.Replacer
}

// transcribe gives a story names as long as those of the docs, so that Terraform wraps its lines in the same places.
func transcribe(s *story) transcript {
	n := stories.Add(1)
	s.group, s.orders = fmt.Sprintf("billing-wor%04d", n), fmt.Sprintf("or%04d", n)
	return transcript{s.journaled(), strings.NewReplacer(s.group, "billing-workers", s.orders, "orders")}
}

// planAndApply compares all that a saved plan and its apply print with the golden file of that name. It
// compares the provider's own words with the excerpts that the guides show.
func (s transcript) planAndApply(name string) {
	s.t.Helper()
	plan, apply := s.printed("plan", "-out="+savedPlan), s.printed("apply", savedPlan)
	whole := fmt.Sprintf("$ terraform plan -out=%s\n%s\n$ terraform apply %[1]s\n%[3]s", savedPlan, plan, apply)
	expectFile(s.t, filepath.Join("testdata", "golden", name+".txt"), whole)

	preview, applied := warningsIn(plan), warningsIn(apply)
	result, repeatsPreview := strings.CutPrefix(applied, preview+"\n")
	require.True(s.t, repeatsPreview, "an apply prints its preview again, and then its result:\n%s", applied)
	expectExcerpt(s.t, name+"-preview", preview)
	expectExcerpt(s.t, name+"-result", result)
}

// printed is what a command that succeeds shows to a person.
func (s transcript) printed(command string, args ...string) string {
	s.t.Helper()
	output := s.Run(append([]string{command, "-no-color"}, args...)...).Exits(0).Output
	for _, mask := range masks {
		output = mask.pattern.ReplaceAllString(output, mask.with)
	}
	return strings.TrimSpace(s.toDocs.Replace(output)) + "\n"
}

// masks give fixed values to what differs between runs, and spell alike what differs between CLIs.
var masks = []struct {
	pattern *regexp.Regexp
	with    string
}{
	{regexp.MustCompile(`(?s)Warning: Provider development overrides are in effect.*?published\s+releases\.\n`), ""},
	{regexp.MustCompile(`(?m)^.*: Still [a-z]+\.\.\. .*\n`), ""},
	{regexp.MustCompile(`complete after \w+`), "complete after 0s"},
	{regexp.MustCompile(`(ran\sthis\sat\s)\S+Z`), "${1}2026-12-24T15:30:00Z"},
	{regexp.MustCompile(`OpenTofu`), "Terraform"},
	{regexp.MustCompile(`(?s)used the selected providers to.*?symbols:`), "used the selected providers to generate the following execution\nplan. Resource actions are indicated with the following symbols:"},
	{regexp.MustCompile(`\n{3,}`), "\n\n"},
}

var (
	sourceOfWarning = regexp.MustCompile(`(?m)^  with .*,\n  on .*\n.*\n\n`)
	endOfWarnings   = regexp.MustCompile(`(?m)^Apply complete!`)
)

// warningsIn leaves out where in the configuration each one points.
func warningsIn(output string) string {
	_, warnings, _ := strings.Cut(output, "Warning: ")
	warnings = endOfWarnings.Split(warnings, 2)[0]
	return "Warning: " + strings.TrimSpace(sourceOfWarning.ReplaceAllString(warnings, "")) + "\n"
}

func expectExcerpt(t *testing.T, name, got string) {
	t.Helper()
	expectFile(t, filepath.Join("..", "..", "examples", "output", name+".txt"), got)
}

func expectFile(t *testing.T, path, got string) {
	t.Helper()
	if *update {
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(got), 0o644))
	}
	want, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, string(want), got, "If the change is meant, run: make golden")
}
