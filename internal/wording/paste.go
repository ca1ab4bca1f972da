package wording

import (
	"fmt"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

// line is HCL or shell that a reader can paste as it is. lines.go has each one that has a value in it.
type line string

// offer sets lines apart as an indented paragraph, which Terraform does not wrap.
func offer(lines ...line) string {
	paragraph := "\n"
	for _, l := range lines {
		paragraph += "\n" + indent + strings.ReplaceAll(string(l), "\n", "\n"+indent)
	}
	return paragraph + "\n\n"
}

const indent = "  "

// because adds a comment, which must be a constant text.
func (l line) because(comment string) line { return l + " # " + line(comment) }

// hcl fills a format of HCL. Each text becomes a quoted string, and each list of texts a tuple.
// Numbers, and lines, go in as they are.
func hcl(format string, values ...any) line {
	spelled := make([]any, len(values))
	for i, value := range values {
		switch v := value.(type) {
		case line, int, int32, int64:
			spelled[i] = v
		case []string:
			spelled[i] = string(hclTuple(v))
		default:
			spelled[i] = string(hclString(fmt.Sprint(v)).Bytes())
		}
	}
	return line(fmt.Sprintf(format, spelled...))
}

func hclTuple(texts []string) []byte {
	quoted := make([]hclwrite.Tokens, len(texts))
	for i, text := range texts {
		quoted[i] = hclString(text)
	}
	return hclwrite.TokensForTuple(quoted).Bytes()
}

func hclString(text string) hclwrite.Tokens { return hclwrite.TokensForValue(cty.StringVal(text)) }

// shell spells a command. Each row of words stands on a line of its own.
func shell(rows ...[]string) line {
	spelled := make([]string, len(rows))
	for i, words := range rows {
		spelled[i] = shellescape.QuoteCommand(words)
	}
	return line(strings.Join(spelled, " \\\n"+indent))
}
