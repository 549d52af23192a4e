package extract

import (
	"slices"
	"strings"
)

// formatCode writes a style of numbers as the code that XLSX has for it.
func (f *odfFile) formatCode(name string) string {
	style := f.styles[odfStyleKey{"number", name}]
	if style == nil {
		return ""
	}
	var sections []string
	for branch := range style.all("map") {
		condition := strings.NewReplacer("value()", "", "!=", "<>", " ", "").Replace(branch.attr("condition"))
		applied := f.styles[odfStyleKey{"number", branch.attr("apply-style-name")}]
		sections = append(sections, "["+condition+"]"+sectionCode(applied))
	}
	const mostBranches = 3
	if style.name == "text-style" || len(sections) > mostBranches { // A text comes as it is shown.
		return strings.Join(sections[:min(len(sections), mostBranches)], ";")
	}
	return strings.Join(append(sections, sectionCode(style)), ";")
}

func sectionCode(style *element) string {
	var b strings.Builder
	for part := range style.all("text", "currency-symbol", "number", "scientific-number", "fraction") {
		switch {
		case part.name == "number":
			b.WriteString(digitsCode(part))
		case part.name != "text" && part.name != "currency-symbol":
			b.WriteString("General")
		case style.name == "percentage-style" && strings.Contains(part.text(), "%"):
			b.WriteByte('%')
		default:
			b.WriteString(literalCode(part.text()))
		}
	}
	return b.String()
}

func literalCode(text string) string { return `"` + strings.ReplaceAll(text, `"`, `"\""`) + `"` }

func digitsCode(number *element) string {
	const mostDigits = 40
	switch {
	case number.number("display-factor") > 1:
		return "0,"
	case number.flag("grouping") || number.number("decimal-places") > 0:
		return "0.0"
	}
	// The digits and the texts between them are counted from the right.
	zeros := min(number.number("min-integer-digits"), mostDigits)
	texts, length := map[int]string{}, max(zeros, 1)
	for embedded := range number.all("embedded-text") {
		position := min(embedded.number("position"), mostDigits)
		texts[position], length = literalCode(embedded.text()), max(length, position+1)
	}
	var pieces []string
	for position := range length {
		digit := "#"
		if position < zeros {
			digit = "0"
		}
		pieces = append(pieces, digit+texts[position])
	}
	slices.Reverse(pieces)
	return strings.Join(pieces, "")
}
