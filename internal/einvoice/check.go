package einvoice

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/werk/werk/internal/spelling"
)

// checkSums applies the rules BR-CO-10 to BR-CO-17 of EN 16931. It skips a
// rule whose terms the file lacks, as the smallest profiles of ZUGFeRD do.
func (inv *Invoice) checkSums(problems []string) {
	t := inv.Totals
	expect := func(what string, stated Decimal, terms string, want *big.Rat) {
		if stated.value().Cmp(want) != 0 {
			const wording = "The sums do not add up: %s is %s, but %s give %s."
			problems = append(problems, fmt.Sprintf(wording, what, cmp.Or(stated, "missing"), terms, exactly(want)))
		}
	}
	if len(inv.Lines) > 0 {
		expect("the sum of the lines", t.Lines, "the lines", sumOf(inv.Lines, Line.share))
	}
	if t.Lines != "" {
		amount := func(a Adjustment) Decimal { return a.Amount }
		expect("the sum of the allowances", t.Allowances, "the allowances", sumOf(inv.Allowances, amount))
		expect("the sum of the charges", t.Charges, "the charges", sumOf(inv.Charges, amount))
		expect("the net total", t.Net, "lines, allowances and charges", sum(t.Lines, t.Allowances.negated(), t.Charges))
	}
	if len(inv.Taxes) > 0 {
		expect("the tax", t.Tax, "the rates", sumOf(inv.Taxes, func(tax Tax) Decimal { return tax.Amount }))
		expect("the net total", t.Net, "the taxed amounts", sumOf(inv.Taxes, func(tax Tax) Decimal { return tax.Base }))
	}
	for _, tax := range inv.Taxes {
		if want, ok := tax.check(len(inv.Lines)); !ok {
			expect(fmt.Sprintf("the tax at %s%%", tax.Rate), tax.Amount, "its base and rate", want)
		}
	}
	expect("the gross total", t.Gross, "net total and tax", sum(t.Net, t.Tax))
	if t.Gross == "" && t.Due == "" {
		problems = append(problems, "The invoice states no total.")
	}
	if t.Due != "" {
		expect("the amount due", t.Due, "gross total and prepayment", sum(t.Gross, t.Prepaid.negated(), t.Rounding))
	}
	inv.SumsAddUp, inv.Problems = len(problems) == 0, problems
}

func (l Line) share() Decimal {
	if l.isSubtotal {
		return ""
	}
	return l.Net
}

// check allows for a seller who rounds the tax of each line by itself.
func (t Tax) check(lines int) (want *big.Rat, ok bool) {
	exact := new(big.Rat).Mul(t.Base.value(), t.Rate.value())
	exact.Quo(exact, big.NewRat(100, 1))
	difference := new(big.Rat).Sub(exact, t.Amount.value())
	tolerance := big.NewRat(int64(lines)+2, 200)
	if !strings.Contains(string(t.Amount), ".") { // some currencies have no cents
		tolerance.Add(tolerance, big.NewRat(1, 2))
	}
	return Decimal(exact.FloatString(2)).value(), difference.Abs(difference).Cmp(tolerance) <= 0
}

func sumOf[T any](items List[T], amount func(T) Decimal) *big.Rat {
	amounts := make([]Decimal, len(items))
	for i, item := range items {
		amounts[i] = amount(item)
	}
	return sum(amounts...)
}

func exactly(amount *big.Rat) string {
	digits, _ := amount.FloatPrec()
	return amount.FloatString(max(digits, 2))
}

// CompareWithPages checks that the text of the PDF's pages, which is what
// people see, shows the total and the account that a program would pay.
func (inv *Invoice) CompareWithPages(text string) {
	onPages := true
	for _, total := range slices.Compact([]Decimal{inv.Totals.Gross, inv.Totals.Due}) {
		unsigned := strings.TrimPrefix(exactly(total.value()), "-")
		if !total.isZero() && !spelling.Contains(text, unsigned) {
			onPages = false
			const wording = "The XML's total of %s is not in the text of the PDF's pages."
			inv.Problems = append(inv.Problems, fmt.Sprintf(wording, total))
		}
	}
	inv.TotalOnPages = &onPages
	if inv.IBAN != "" && showsIBAN(text) && !strings.Contains(strings.Join(strings.Fields(text), ""), inv.IBAN) {
		inv.Problems = append(inv.Problems,
			fmt.Sprintf("The PDF's pages show an IBAN, but not the XML's, %s.", inv.IBAN))
	}
}

func showsIBAN(text string) bool {
	for value := range spelling.Find(text) {
		if value.Kind == spelling.IBAN {
			return true
		}
	}
	return false
}
