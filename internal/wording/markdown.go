package wording

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// These keep the Markdown within the 65,536 characters of a comment on GitHub.
const (
	maxMarkdownRows     = 100
	maxMarkdownProblems = 10
)

// markdownProblems is one block, or none.
func markdownProblems(problems map[string]string) []string {
	if len(problems) == 0 {
		return nil
	}
	list := "**It cannot run:**\n"
	for _, key := range slices.Sorted(maps.Keys(problems))[:min(len(problems), maxMarkdownProblems)] {
		list += "\n- " + markdownItem(problems[key])
	}
	if more := len(problems) - maxMarkdownProblems; more > 0 {
		list += fmt.Sprintf("\n- And %d more.", more)
	}
	return []string{list}
}

// markdownWarnings is one block, or none.
func markdownWarnings(warnings []Note) []string {
	if len(warnings) == 0 {
		return nil
	}
	list := "**Warnings:**\n"
	for _, warning := range Merge(warnings) {
		list += "\n- " + markdownItem(inOneText(warning.Summary, warning.Detail))
	}
	return []string{list}
}

// lineStarts finds where a line could leave its block, for want of the indent.
var lineStarts = regexp.MustCompile(`[\r\n] {0,2}`)

// markdownItem is a text as an item of a list. What [offer] has set apart becomes a block of code, and so can still be pasted.
func markdownItem(text string) string {
	var blocks []string
	for paragraph := range strings.SplitSeq(strings.Trim(text, "\n"), "\n\n") {
		if strings.HasPrefix(paragraph, indent) {
			fence := strings.Repeat("`", max(3, strings.Count(paragraph, "`")+1))
			blocks = append(blocks, fence+"\n"+indent+lineStarts.ReplaceAllString(paragraph[len(indent):], "\n"+indent)+"\n"+indent+fence)
		} else {
			blocks = append(blocks, code(paragraph))
		}
	}
	return strings.Join(blocks, "\n\n"+indent)
}

// code puts a name in a code span, where Markdown has no links, HTML or mentions. Its
// fence is longer than any run of backticks inside, and a line break is spelled out.
func code(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		text = strconv.Quote(text)
	}
	fence := strings.Repeat("`", strings.Count(text, "`")+1)
	if len(fence) > 1 || strings.HasPrefix(text, " ") {
		text = " " + text + " "
	}
	return fence + text + fence
}
