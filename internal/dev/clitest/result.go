package clitest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// Result is what a command did. Its checks end the test if they fail, and can be chained.
type Result struct {
	// CPU includes that of the providers.
	CPU         time.Duration
	Code        int
	Output      string
	Diagnostics []Diagnostic
	// Messages has the other lines of the machine-readable output.
	Messages []string

	t testing.TB
}

// Diagnostic is a warning or an error.
type Diagnostic struct {
	Severity string `json:"severity"`
	Summary  string `json:"summary"`
	Detail   string `json:"detail"`
	Snippet  struct {
		// Code is the configuration that the diagnostic points at.
		Code string `json:"code"`
	} `json:"snippet"`
}

func (d Diagnostic) String() string {
	return fmt.Sprintf("%s: %s\n%s", d.Severity, d.Summary, d.Detail)
}

func newResult(t testing.TB, code int, output string) Result {
	result := Result{Code: code, Output: output, t: t}
	for decoder := json.NewDecoder(strings.NewReader(output)); ; {
		var event struct {
			Message     string       `json:"@message"`
			Diagnostic  *Diagnostic  `json:"diagnostic"`
			Diagnostics []Diagnostic `json:"diagnostics"`
		}
		if decoder.Decode(&event) != nil {
			return result
		}
		if event.Diagnostic != nil {
			event.Diagnostics = append(event.Diagnostics, *event.Diagnostic)
		} else {
			result.Messages = append(result.Messages, event.Message)
		}
		for _, d := range event.Diagnostics {
			if !strings.HasPrefix(d.Summary, "Provider development overrides") {
				result.Diagnostics = append(result.Diagnostics, d)
			}
		}
	}
}

func (r Result) String() string {
	if len(r.Messages) == 0 {
		return r.Output
	}
	text := strings.Join(r.Messages, "\n")
	for _, d := range r.Diagnostics {
		text += "\n\n" + d.String()
	}
	return text
}

// Exits checks the exit code.
func (r Result) Exits(code int) Result {
	r.t.Helper()
	if r.Code != code {
		r.t.Fatalf("exit code %d, want %d:\n%s", r.Code, code, r)
	}
	return r
}

// Find returns the first diagnostic of a severity that has all the texts, or nil.
func (r Result) Find(severity string, texts ...string) *Diagnostic {
	for _, d := range r.Diagnostics {
		matches := d.Severity == severity
		for _, text := range texts {
			matches = matches && strings.Contains(d.String(), text)
		}
		if matches {
			return &d
		}
	}
	return nil
}

func (r Result) has(severity string, texts []string) Result {
	r.t.Helper()
	if r.Find(severity, texts...) == nil {
		r.t.Fatalf("no %s has %q:\n%s", severity, texts, r)
	}
	return r
}

// Warns checks that one warning has all the texts.
func (r Result) Warns(texts ...string) Result {
	r.t.Helper()
	return r.has("warning", texts)
}

// Fails checks for exit code 1, and that one error has all the texts.
func (r Result) Fails(texts ...string) Result {
	r.t.Helper()
	return r.Exits(1).has("error", texts)
}

// Says checks that the diagnostics have just these summaries. An apply prints its preview twice, which counts once.
func (r Result) Says(summaries ...string) Result {
	r.t.Helper()
	var got []string
	for _, d := range r.Diagnostics {
		got = append(got, d.Summary)
	}
	if !slices.Equal(slices.Compact(got), summaries) {
		r.t.Fatalf("the diagnostics are not just %q:\n%s", summaries, r)
	}
	return r
}

// Succeeds checks for exit code 0, and that there is a result and no other diagnostic but previews.
func (r Result) Succeeds() Result {
	r.t.Helper()
	for _, d := range r.Diagnostics {
		if !strings.HasPrefix(d.Summary, "Preview of ") && !strings.Contains(d.Summary, " is done: ") {
			r.t.Fatalf("unexpected diagnostics:\n%s", r)
		}
	}
	return r.Exits(0).Warns(" is done: ")
}

// Quiet checks for exit code 0 and no diagnostics.
func (r Result) Quiet() Result {
	r.t.Helper()
	if len(r.Diagnostics) > 0 {
		r.t.Fatalf("unexpected diagnostics:\n%s", r)
	}
	return r.Exits(0)
}
