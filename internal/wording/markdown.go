package wording

import (
	"fmt"
	"maps"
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
		list += "\n- " + code(problems[key])
	}
	if more := len(problems) - maxMarkdownProblems; more > 0 {
		list += fmt.Sprintf("\n- And %d more.", more)
	}
	return []string{list}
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
