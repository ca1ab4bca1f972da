package provider

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

// keyed is a diagnostic about one of possibly thousands of things. Its summary
// has the key, because Terraform folds warnings with equal summaries.
type keyed struct {
	key             string
	path            path.Path
	summary, detail string
	// cause is the same for diagnostics that may be summed up together. One without
	// a cause is always shown.
	cause string
	// isFailedWrite keeps a warning from being merged with others.
	isFailedWrite bool
}

const maxKeyed = 20

// addKeyed merges the warnings of each cause. Of errors and failed writes it adds the first as they are, and sums the rest up by cause.
func addKeyed(diags *diag.Diagnostics, severity diag.Severity, items []keyed) {
	if severity == diag.SeverityWarning {
		items = mergedWarnings(items)
	}
	var causes []string
	rest, shown := map[string][]keyed{}, 0
	for _, item := range items {
		switch {
		case item.cause == "":
			diags.Append(item.diagnostic(severity))
		case shown < maxKeyed:
			diags.Append(item.diagnostic(severity))
			shown++
		default:
			if rest[item.cause] == nil {
				causes = append(causes, item.cause)
			}
			rest[item.cause] = append(rest[item.cause], item)
		}
	}
	for _, cause := range causes {
		keys := make([]string, len(rest[cause]))
		for i, item := range rest[cause] {
			keys[i] = item.key
		}
		sum := rest[cause][0]
		sum.summary, sum.detail = fmt.Sprintf("%d more: %s", len(keys), cause), fmt.Sprintf("%s.\n\nThe first of them: %s. %s", wording.List(keys), sum.summary, sum.detail)
		diags.Append(sum.diagnostic(severity))
	}
}

// mergedWarnings have no path. Terraform sorts diagnostics by where they point, and would put them out of order.
func mergedWarnings(items []keyed) (merged []keyed) {
	notes := make([]wording.Note, len(items))
	for i, k := range items {
		notes[i] = wording.Note{Subject: k.key, Kind: wording.Kind(k.cause), IsOneOfMany: k.cause != "", IsFailedWrite: k.isFailedWrite, Summary: k.summary, Detail: k.detail}
	}
	for _, note := range wording.Merge(notes) {
		note.IsOneOfMany = note.IsOneOfMany && note.IsFailedWrite // Any other is the only one of its cause by now.
		merged = append(merged, keyedNote(note.Subject, note))
	}
	return merged
}

func keyedNote(key string, note wording.Note) keyed {
	return keyed{key: key, cause: note.SummedUpAs(), isFailedWrite: note.IsFailedWrite, summary: note.Summary, detail: note.Detail}
}

// addUnplacedNotes reports notes on the block as a whole.
func addUnplacedNotes(diags *diag.Diagnostics, severity diag.Severity, notes []wording.Note) {
	items := make([]keyed, len(notes))
	for i, note := range notes {
		items[i] = keyedNote(note.About(), note)
	}
	addKeyed(diags, severity, items)
}

func (k keyed) diagnostic(severity diag.Severity) diag.Diagnostic {
	detail := strings.TrimRight(k.detail, "\n")
	var d diag.Diagnostic = diag.NewWarningDiagnostic(k.summary, detail)
	if severity == diag.SeverityError {
		d = diag.NewErrorDiagnostic(k.summary, detail)
	}
	if len(k.path.Steps()) == 0 {
		return d
	}
	return diag.WithPath(k.path, d)
}

// canPointInto is false for a map that may be written with a number for a key, as in
// { 0 = 42 }. Terraform 1.15 crashes on a diagnostic whose path goes into one, and a
// crash during an apply loses the record of what was written.
func canPointInto[V any](elements map[string]V) bool {
	for key := range elements {
		if _, err := strconv.ParseFloat(key, 64); !errors.Is(err, strconv.ErrSyntax) {
			return false
		}
	}
	return true
}

// elementPaths returns a function that points at a map's element, if that is safe.
func elementPaths[V any](at path.Path, elements map[string]V) func(key string) path.Path {
	if canPointInto(elements) {
		return at.AtMapKey
	}
	return func(string) path.Path { return at }
}

// addNotes reports a reset's notes on the arguments that they concern.
func addNotes(diags *diag.Diagnostics, severity diag.Severity, spec request.Spec, notes []wording.Note) {
	items, topicPath := make([]keyed, len(notes)), elementPaths(path.Root("topics"), spec.Topics)
	for i, note := range notes {
		items[i] = keyedNote(note.Key.String(), note)
		// Several resets can warn of one key, and must not be folded into one.
		if severity == diag.SeverityWarning && !note.NamesGroup {
			items[i].summary += fmt.Sprintf(" (group %q)", spec.Group)
		}
		_, named := spec.Topics[note.Key.Topic]
		switch {
		case spec.Pinned && (note.Argument == "" || slices.Contains([]string{"group_id", "topics", "all_topics"}, note.Argument)):
			items[i].path = path.Root("plan")
		case note.Argument != "":
			items[i].path, items[i].cause = path.Root(note.Argument), ""
		case named:
			items[i].path = topicPath(note.Key.Topic)
		case note.Key.Topic != "" && spec.AllTopics != nil:
			items[i].path = path.Root("all_topics")
		}
	}
	addKeyed(diags, severity, items)
}
