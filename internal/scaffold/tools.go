package scaffold

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/werk/werk/internal/clip"
	"github.com/werk/werk/internal/reason"
)

const (
	maxNameBytes    = 200
	maxSummaryBytes = 200
)

// A Tool is a drafted tool of a system, which a person may choose or leave out.
type Tool struct {
	Key     string         `json:"key" doc:"What it is called in the file"`
	Kind    string         `json:"kind,omitempty" enum:"query,table,search,read,move,send" doc:"For a standard tool"`
	Subject string         `json:"subject,omitempty" doc:"Its table, or its method and path"`
	Summary string         `json:"summary,omitempty" doc:"In the system's own words"`
	Writes  bool           `json:"writes" doc:"Each call needs approval"`
	Chosen  bool           `json:"chosen"`
	Blocked *reason.Reason `json:"blocked,omitempty" doc:"Why it cannot be chosen"`
	Caution *reason.Reason `json:"caution,omitempty" doc:"Why a read is not chosen by default"`
	// Entry is the YAML of its value under tools. An MCP server's tool has none.
	Entry string `json:"-"`
	cases []string
}

// Chosen returns the tools that are taken.
func Chosen(tools []Tool) []Tool {
	return slices.DeleteFunc(slices.Clone(tools), func(tool Tool) bool { return !tool.Chosen })
}

// IntegrationFile returns the text of an integration that begins with head and has the chosen tools.
func IntegrationFile(head string, tools []Tool) string {
	var text strings.Builder
	text.WriteString(head + "tools:\n")
	for _, tool := range Chosen(tools) {
		text.WriteString("  " + key(tool.Key) + ":")
		if strings.HasPrefix(tool.Entry, "{") {
			text.WriteString(" " + tool.Entry + "\n")
		} else {
			text.WriteString(strings.ReplaceAll("\n"+tool.Entry, "\n", "\n    ") + "\n")
		}
	}
	return linked("integrations", text.String())
}

// addCase adds a question that the tool should answer. Its input is YAML, or empty.
func (t *Tool) addCase(ask, name, input string) {
	if input != "" {
		input = ", input: " + input
	}
	t.cases = append(t.cases, fmt.Sprintf("  - ask: %s\n    calls: [{tool: %s%s}]\n", Quoted(ask), name, input))
}

var sentenceEnd = regexp.MustCompile(`\.\s|\n`)

// addCaseFrom words a question from the start of a description.
func (t *Tool) addCaseFrom(description, name string) {
	if first := sentenceEnd.Split(strings.TrimSpace(description), 2)[0]; first != "" {
		t.addCase(strings.TrimSuffix(first, ".")+".", name, "")
	}
}

// IsInert reports whether a text can be written into a file as plain text:
// it has no variable, template or line break.
func IsInert(text string) bool {
	breaks := func(c rune) bool { return c != ' ' && !unicode.IsPrint(c) }
	return !strings.Contains(text, "${") && !strings.Contains(text, "{{") && !strings.ContainsFunc(text, breaks)
}

// isUsableName reports whether another system's name for something can stand in a file.
func isUsableName(name string) bool { return name != "" && len(name) <= maxNameBytes && IsInert(name) }

// Summarize returns the start of another system's text, on one line and with no variable or template in it.
func Summarize(text string) string {
	text = clip.To(strings.Join(strings.Fields(text), " "), maxSummaryBytes)
	return strings.NewReplacer("{", "(", "}", ")").Replace(text)
}

var (
	illegal  = regexp.MustCompile(`[^a-z0-9]+`)
	plainKey = regexp.MustCompile(`^[A-Za-z_][\w-]{5,}$`) // Shorter words, such as null, may have a meaning.
)

// LegalName makes a name for a file, a tool or an argument.
func LegalName(text string) string {
	text = strings.NewReplacer("ä", "ae", "ö", "oe", "ü", "ue", "ß", "ss").Replace(strings.ToLower(text))
	return strings.Trim(illegal.ReplaceAllString(text, "_"), "_")
}

// Quoted returns text as a YAML string.
func Quoted(text string) string { return strconv.Quote(text) }

func key(name string) string {
	if plainKey.MatchString(name) {
		return name
	}
	return Quoted(name)
}
