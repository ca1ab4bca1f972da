package wording

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"

	hcl2 "github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"golang.org/x/text/unicode/norm"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// awkwardTexts are every short run of what HCL's templates are made of, and seeded draws of all that is special anywhere.
// They are in normal form C, as Terraform has no others.
func awkwardTexts() []string {
	texts := []string{""}
	for i := 0; len(texts[i]) < 4; i++ {
		for _, part := range []string{"$", "%", "{", "~", `\`} {
			texts = append(texts, texts[i]+part)
		}
	}
	parts := []string{
		"${", "%{", "$", "%", "{", "}", `"`, "'", "`", `\`, `\n`, `\u0041`, "$(x)", "*", "?", "#", "//", "/*", "|", "^", ".", "[", "(", ";", "!", "~", "-", ",", "=",
		" ", "  ", "\n", "\r", "\t", "\a", "\x00", "\x1b[0m", "\x7f", "\u0085", "\u00a0", "\u2028", "\u202e", "\ufeff", "\U000e0001", "é", "\u0301", "語", "😀", "for", "INC 4312",
	}
	draws := rand.New(rand.NewPCG(38, 1))
	for range 500 {
		text := ""
		for range 1 + draws.IntN(8) {
			text += parts[draws.IntN(len(parts))]
		}
		texts = append(texts, norm.NFC.String(text))
	}
	return texts
}

type (
	object = map[string]any
	list   = []any
)

// hclLines has each line for a text, and what Terraform must read there.
func hclLines(text string) map[string]struct {
	line line
	want object
} {
	return map[string]struct {
		line line
		want object
	}{
		"resolveLine":       {resolveLine(names.Topic(text), request.Retry), object{"resolve": object{text: "retry"}}},
		"fleetResolveLine":  {fleetResolveLine(text, orders3, request.Accept), object{"resolve": object{text: object{"orders:3": "accept"}}}},
		"textLine":          {textLine("trigger", text).because("why"), object{"trigger": text}},
		"numberLine":        {numberLine("max_skip", int64(len(text))), object{"max_skip": float64(len(text))}},
		"listLine":          {listLine("also_delivers_to", []string{text, "b"}), object{"also_delivers_to": list{text, "b"}}},
		"mapLine":           {mapLine("to_topics", text, text), object{"to_topics": object{text: text}}},
		"renameLine":        {renameLine(map[string]string{text: text, "b": "c"}), object{"rename_topics": object{text: text, "b": "c"}}},
		"undoLine":          {undoLine(text), object{"all_topics": object{"undo": text}}},
		"toEarliestLine":    {toEarliestLine(names.Partition(text, 3)), object{"topics": object{text: object{"to": "earliest", "partitions": list{3.0}}}}},
		"excludeGroupsLine": {excludeGroupsLine([]string{text}, nil), object{"exclude_pattern": "^(" + regexp.QuoteMeta(text) + ")$"}},
	}
}

// commands has each command for a text, which must reach the program as one word.
func commands(text string) map[string]line {
	return map[string]line{
		"grantJournalCommand":   grantJournalCommand(text),
		"createTopicCommand":    createTopicCommand(text, []string{"a=b", "c=d"}),
		"alterTopicCommand":     alterTopicCommand("orders", []string{text}),
		"upgradeFeatureCommand": upgradeFeatureCommand(text),
	}
}

func readHCL(t *testing.T, source string) object {
	t.Helper()
	file, diags := hclsyntax.ParseConfig([]byte(source), "pasted.tf", hcl2.InitialPos)
	require.Empty(t, diags, source)
	attributes, diags := file.Body.JustAttributes()
	require.Empty(t, diags, source)
	read := object{}
	for name, attribute := range attributes {
		value, diags := attribute.Expr.Value(nil)
		require.Empty(t, diags, source)
		encoded, err := ctyjson.SimpleJSONValue{Value: value}.MarshalJSON()
		require.NoError(t, err)
		var plain any
		require.NoError(t, json.Unmarshal(encoded, &plain))
		read[name] = plain
	}
	return read
}

func TestTerraformReadsBackTheTextOfEachLine(t *testing.T) {
	for _, text := range awkwardTexts() {
		for name, c := range hclLines(text) {
			offered := offer(c.line)
			require.Equal(t, c.want, readHCL(t, offered), "%s gave %s", name, offered)
			require.Regexp(t, "^\n\n  .*\n\n$", offered, "Terraform wraps what is not indented")
			require.False(t, strings.ContainsFunc(string(c.line), func(r rune) bool { return !unicode.IsPrint(r) }), "%q cannot be copied from a screen", offered)
		}
	}
}

func TestALineToPasteSurvivesMarkdown(t *testing.T) {
	for _, text := range awkwardTexts() {
		markdown := markdownProblems(map[string]string{"*": "Set this:" + offer(undoLine(text)) + "Then apply."})[0]
		lines := strings.Split(markdown, "\n")
		require.Len(t, lines, 9, markdown)
		fence, pasted := strings.TrimSpace(lines[4]), lines[5]
		require.Regexp(t, "^```+$", fence)
		require.Equal(t, lines[4], lines[6])
		require.NotContains(t, pasted, fence)
		require.Equal(t, object{"all_topics": object{"undo": text}}, readHCL(t, pasted))
	}
}

func TestBashReadsBackTheTextOfEachCommand(t *testing.T) {
	// Commands name only topics and settings, which have no control characters.
	texts := slices.DeleteFunc(awkwardTexts(), func(text string) bool { return strings.ContainsFunc(text, unicode.IsControl) })
	const placeholder = "TEXT"

	script := "set -e\nPATH=/nonexistent\n"
	for _, program := range []string{"acls", "topics", "configs", "features"} {
		script += fmt.Sprintf("kafka-%s.sh() { printf '%%s\\t' \"$@\"; echo; }\n", program)
	}
	var want strings.Builder
	var pasted strings.Builder
	for name, plain := range commands(placeholder) {
		words := strings.Fields(strings.ReplaceAll(string(plain), `\`, ""))[1:]
		require.Contains(t, words, placeholder, name)
		for _, text := range texts {
			pasted.WriteString(offer(commands(text)[name]))
			want.WriteString(strings.Replace(strings.Join(words, "\t"), placeholder, text, 1) + "\t\n")
		}
	}
	bash := exec.CommandContext(t.Context(), "bash")
	bash.Dir, bash.Stdin = t.TempDir(), strings.NewReader(script+pasted.String())
	got, err := bash.CombinedOutput()
	require.NoError(t, err, string(got))
	assert.Equal(t, strings.Split(want.String(), "\n"), strings.Split(string(got), "\n"))
}

func TestEachLineIsReadBack(t *testing.T) {
	file, err := parser.ParseFile(token.NewFileSet(), "lines.go", nil, 0)
	require.NoError(t, err)
	var declared []string
	for _, declaration := range file.Decls {
		if function, isFunction := declaration.(*ast.FuncDecl); isFunction {
			declared = append(declared, function.Name.Name)
		}
	}
	assert.ElementsMatch(t, declared, slices.Concat(slices.Collect(maps.Keys(hclLines(""))), slices.Collect(maps.Keys(commands("")))))
}

// handMade finds an argument that is given a text, an indented argument, and a command with options.
var handMade = regexp.MustCompile(`\b[a-z]+(_[a-z]+)* = [\[{" ]*(%[+#]?[qsv]|$)|\n +[a-z_]+ += |\.sh( [a-z]+)? --[a-z-]+ |terraform [a-z ]+ %`)

func TestNoLineToPasteIsPutTogetherElsewhere(t *testing.T) {
	files, err := filepath.Glob("../*/*.go")
	require.NoError(t, err)
	require.Contains(t, files, "../wording/problems.go")
	for _, name := range files {
		// The package connection also reads and writes other programs' settings.
		if strings.HasSuffix(name, "_test.go") || name == "../wording/lines.go" || strings.HasPrefix(name, "../connection/") || name == "../backup/decode.go" {
			continue
		}
		positions := token.NewFileSet()
		file, err := parser.ParseFile(positions, name, nil, 0)
		require.NoError(t, err)
		ast.Inspect(file, func(node ast.Node) bool {
			if literal, isLiteral := node.(*ast.BasicLit); isLiteral && literal.Kind == token.STRING {
				text, _ := strconv.Unquote(literal.Value)
				assert.Empty(t, handMade.FindString(text), "%s: take the line from lines.go, and show it with offer", positions.Position(node.Pos()))
			}
			return true
		})
	}
}
