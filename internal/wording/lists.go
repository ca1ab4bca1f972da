package wording

import (
	"fmt"
	"strings"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
)

func count[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// List joins the first few items, and counts the rest.
func List(items []string) string { return listUpTo(10, items) }

func listUpTo(shown int, items []string) string {
	if len(items) <= shown {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
}

func listKeys(keys []names.Key) string {
	texts := make([]string, len(keys))
	for i, key := range keys {
		texts[i] = key.String()
	}
	return List(texts)
}

func listMembers(members []kafka.Member) string {
	texts := make([]string, len(members))
	for i, member := range members {
		texts[i] = fmt.Sprintf("client %q at %s", member.ClientID, strings.TrimPrefix(member.Host, "/"))
	}
	return List(texts)
}

// joinSentences goes on after a text that may end in a paragraph of its own.
func joinSentences(first, second string) string {
	if strings.HasSuffix(first, "\n") {
		return first + second
	}
	return first + " " + second
}

// joinParagraphs leaves one empty line between them, also after one that ends in a line to paste.
func joinParagraphs(paragraphs []string) string {
	var trimmed []string
	for _, paragraph := range paragraphs {
		if paragraph != "" {
			trimmed = append(trimmed, strings.TrimRight(paragraph, "\n"))
		}
	}
	return strings.Join(trimmed, "\n\n")
}

func capitalized(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

func uncapitalized(text string) string { return strings.ToLower(text[:1]) + text[1:] }

// inOneText joins a summary and its detail. An error code that ends the first and starts the second is given once.
func inOneText(summary, detail string) string {
	code, _, _ := strings.Cut(detail, ": ")
	if start, isDoubled := strings.CutSuffix(summary, ": "+code); isDoubled {
		summary = start
	}
	return strings.TrimSpace(summary + ". " + detail)
}
