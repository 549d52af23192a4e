package einvoice

import (
	"cmp"
	"fmt"
	"strings"
)

// Text returns the whole invoice as Markdown. Problems and totals come
// first and the lines last, so that no length hides what is to be paid.
func (inv *Invoice) Text() string {
	rows := []string{"# " + inv.Title()}
	add := func(label string, values ...string) {
		if text := join("; ", values...); text != "" {
			rows = append(rows, label+": "+text)
		}
	}
	for _, problem := range inv.Problems {
		add("Warning", problem)
	}
	add("Refers to invoice", strings.Join(inv.Preceding, ", "))
	add("Date", inv.Date, labelled("due", inv.DueDate), labelled("delivered", inv.DeliveryDate),
		labelled("period", inv.Period.text()))
	add("References", labelled("buyer's", inv.BuyerReference), labelled("order", inv.OrderReference),
		labelled("contract", inv.ContractReference))
	add("Seller", inv.Seller.text())
	add("Buyer", inv.Buyer.text())
	if inv.Payee != inv.Seller {
		add("Payee, who is not the seller", inv.Payee.text())
	}
	add("Deliver to", inv.DeliverTo.text())
	add(join(" in ", "Totals", inv.Currency), inv.Totals.text())
	for _, tax := range inv.Taxes {
		amount := join(" on ", string(tax.Amount), string(tax.Base))
		add(join(" ", "Tax", rateText(tax.Rate, tax.Category)), amount, tax.Exemption)
	}
	add("Allowances", adjustmentsText(inv.Allowances))
	add("Charges", adjustmentsText(inv.Charges))
	add("Payment", inv.meansText(), labelled("reference", inv.PaymentReference), inv.PaymentTerms)
	for _, account := range inv.Accounts {
		add("Account", labelled("IBAN", account.IBAN), labelled("BIC", account.BIC), account.Holder)
	}
	for _, note := range inv.Notes {
		add("Note", note)
	}
	add("Other", strings.Join(inv.Other, "; "))
	if len(inv.Lines) > 0 {
		rows = append(rows, "", "| Line | Item | Quantity | Price | Net | Tax |",
			"| --- | --- | --- | --- | --- | --- |")
	}
	for _, line := range inv.Lines {
		rows = append(rows, line.row())
	}
	return strings.Join(rows, "\n")
}

// Title names the kind and the number.
func (inv *Invoice) Title() string {
	kind := map[Kind]string{
		Ordinary:   "Invoice",
		CreditNote: "Credit note",
		Correction: "Corrected invoice",
		SelfBilled: "Self-billed invoice",
	}[inv.Kind]
	kind = cmp.Or(map[string]string{"326": "Partial invoice", "386": "Prepayment invoice"}[inv.TypeCode], kind)
	return join(" ", kind, inv.Number, "("+join(", type ", "e-invoice", inv.TypeCode)+")")
}

func labelled[T ~string](label string, value T) string {
	if value == "" {
		return ""
	}
	return label + " " + string(value)
}

func (p Period) text() string { return join(" ", labelled("from", p.From), labelled("to", p.To)) }

func (p Party) text() string {
	if p.Endpoint == p.Email {
		p.Endpoint = ""
	}
	return join("; ",
		join(", ", p.Name, p.TradingName, p.Street, join(" ", p.Postcode, p.City), p.Country),
		labelled("ID", p.ID), labelled("VAT ID", p.VATID), labelled("tax number", p.TaxNumber),
		labelled("register", p.Register), p.LegalInfo,
		labelled("contact", join(", ", p.Contact, p.Phone, p.Email)), labelled("e-address", p.Endpoint))
}

func (t Totals) text() string {
	unlessZero := func(label string, amount Decimal) string {
		if amount.isZero() {
			return ""
		}
		return labelled(label, amount)
	}
	if t.Lines == t.Net {
		t.Lines = ""
	}
	return join("; ", labelled("lines", t.Lines),
		unlessZero("allowances", t.Allowances), unlessZero("charges", t.Charges),
		labelled("net", t.Net), labelled("tax", t.Tax), labelled("gross", t.Gross),
		unlessZero("prepaid", t.Prepaid), unlessZero("rounding", t.Rounding), labelled("due", t.Due))
}

var categoryNames = map[string]string{
	"S": "", "Z": "zero-rated", "E": "exempt", "AE": "reverse charge", "K": "intra-community", "G": "export",
	"O": "not subject to VAT",
}

func rateText(rate Decimal, category string) string {
	if name, known := categoryNames[category]; known {
		category = name
	}
	if rate == "" {
		return category
	}
	return join(" ", string(rate)+"%", category)
}

func adjustmentsText(adjustments []Adjustment) string {
	var texts []string
	for _, a := range adjustments {
		share := join(" ", rateText(a.Percent, ""), labelled("of", a.Base))
		details := join(", ", a.Reason, share, labelled("tax", rateText(a.TaxRate, a.TaxCategory)))
		if details != "" {
			details = "(" + details + ")"
		}
		texts = append(texts, join(" ", string(a.Amount), details))
	}
	return strings.Join(texts, ", ")
}

var meansNames = map[string]string{
	"10": "cash", "20": "cheque", "30": "transfer", "42": "transfer", "58": "SEPA transfer",
	"48": "card", "54": "credit card", "55": "debit card", "97": "set off",
	"49": "direct debit, collected by the payee", "59": "SEPA direct debit, collected by the payee",
}

func (inv *Invoice) meansText() string {
	var names []string
	for _, code := range inv.PaymentMeans {
		names = append(names, cmp.Or(meansNames[code], "means "+code))
	}
	return strings.Join(names, ", ")
}

var unitNames = map[string]string{
	"C62": "units", "H87": "pieces", "XPP": "pieces", "HUR": "hours", "MIN": "minutes", "DAY": "days", "MON": "months",
	"ANN": "years", "KGM": "kg", "TNE": "t", "MTR": "m",
	"KMT": "km", "MTK": "m²", "MTQ": "m³", "LTR": "l", "KWH": "kWh",
	"LS": "lump sum",
}

func (l Line) row() string {
	item := join("; ", l.Name, l.Description, l.Note, labelled("article", l.Article), l.Period.text(),
		labelled("order line", l.OrderLine), labelled("allowance", adjustmentsText(l.Allowances)),
		labelled("charge", adjustmentsText(l.Charges)), strings.Join(l.Other, "; "))
	cells := []string{
		l.ID, item, join(" ", string(l.Quantity), cmp.Or(unitNames[l.Unit], l.Unit)),
		join(" ", string(l.Price), labelled("per", l.PricePer)), string(l.Net), rateText(l.TaxRate, l.TaxCategory),
	}
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(cell, "|", `\|`)
	}
	return fmt.Sprintf("| %s |", strings.Join(cells, " | "))
}
