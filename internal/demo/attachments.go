package demo

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/clip"
)

// invoiceTask begins the task that the workflow gives its agent.
const invoiceTask = "Read the invoices in "

// attachedNames returns the files that a message's context line, or the workflow's task, names.
func attachedNames(asked string) (names []string) {
	if _, list, found := strings.Cut(asked, invoiceTask); found {
		_ = json.NewDecoder(strings.NewReader(list)).Decode(&names) // What is no list names no file.
		return names
	}
	for _, match := range regexp.MustCompile(`Attached: ("(?:[^"\\]|\\.)*")`).FindAllStringSubmatch(asked, -1) {
		name, _ := strconv.Unquote(match[1])
		names = append(names, name)
	}
	return names
}

// readAttachments reads the files. It gives the workflow their values, and a person their beginning.
func readAttachments(asked string, n int, results []werk.Block) (text string, calls []werk.Block) {
	names := attachedNames(asked)
	if n == 0 {
		for _, name := range names {
			path, _ := json.Marshal(name)
			calls = append(calls, call("file_read", `{"path":%s}`, path))
		}
		return "", calls
	}
	if strings.Contains(asked, invoiceTask) {
		return invoiceValues(names, results), nil
	}
	text = "This is a script, not a model, so it can only show the beginning of what a model would read."
	for _, result := range results {
		text += "\n\n    " + strings.ReplaceAll(clip.To(result.Text, 600), "\n", "\n    ")
	}
	return text, nil
}

// invoiceValues knows only the layout of the example's PDF.
func invoiceValues(names []string, results []werk.Block) string {
	invoices := []map[string]any{}
	for i, result := range results[:min(len(results), len(names))] {
		after := func(label, pattern string) string {
			match := regexp.MustCompile(label + `:? +(` + pattern + `)`).FindStringSubmatch(result.Text)
			return append(match, "", "")[1]
		}
		total := after("Total", `\d+\.\d\d`)
		if total == "" {
			continue
		}
		invoices = append(invoices, map[string]any{
			"document": names[i], "kind": "invoice", "currency": "EUR", "total": json.Number(total),
			"number":   after("Invoice", `\w+-\d+`),
			"date":     after("Date", `[\d-]+`),
			"tax_id":   after("VAT ID", `\w+`),
			"order":    after("Your order", `[\w-]+`),
			"iban":     after("IBAN", `[A-Z]{2}[\d ]+\d`),
			"problems": []string{},
		})
	}
	answer, _ := json.Marshal(invoices)
	return string(answer)
}
