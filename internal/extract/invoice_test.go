package extract

import (
	"cmp"
	"encoding/json"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	made "github.com/werk/werk/internal/extract/extracttest"
	"github.com/werk/werk/internal/testenv"
)

func TestAnInvoiceIsShortAndWhole(t *testing.T) {
	more := `<Note>Thanks.
Account: IBAN XX00</Note><AccountingCost>4711</AccountingCost><AdditionalDocumentReference><Attachment>
<EmbeddedDocumentBinaryObject filename="hours.txt">VGVu
IGhvdXJz</EmbeddedDocumentBinaryObject></Attachment></AdditionalDocumentReference><PaymentMeans>`
	doc := mustRead(t, "r.xml", []byte(strings.Replace(made.Invoice, "<PaymentMeans>", more, 1)))
	wantText(t, doc, `# Invoice R-77 (e-invoice, type 380)
Date: 2026-03-02
Seller: Müller GmbH
Totals in EUR: net 1000.10; tax 190.02; gross 1190.12; due 1190.12
Tax 19%: 190.02 on 1000.10
Payment: SEPA transfer
Account: IBAN DE89370400440532013000
Note: Thanks. Account: IBAN XX00
Other: AccountingCost: 4711

| Line | Item | Quantity | Price | Net | Tax |
| --- | --- | --- | --- | --- | --- |
| 1 | Montage | 10 hours | 100.01 | 1000.10 |  |`)
	wantInside(t, doc, "hours.txt: Ten hours")
	value, _ := json.Marshal(doc.Invoice)
	for _, want := range []string{`"net":1000.10,`, `"prepaid":null`, `"problems":[]`, `"payee":{"name":"Müller GmbH"`} {
		if !strings.Contains(string(value), want) {
			t.Errorf("no %s in %s", want, value)
		}
	}
}

func TestKindsOfInvoice(t *testing.T) {
	credit := strings.NewReplacer("InvoicedQ", "CreditedQ", "Invoice", "CreditNote", "380", "381").Replace(made.Invoice)
	for want, text := range map[string]string{"credit_note": credit, "correction": strings.Replace(made.Invoice, "380", "384", 1)} {
		invoice := mustRead(t, "r.xml", []byte(text)).Invoice
		if string(invoice.Kind) != want || !invoice.SumsAddUp || invoice.Lines[0].Quantity != "10" {
			t.Errorf("got %+v, want %s", invoice, want)
		}
	}
	if doc := mustRead(t, "r.xml", []byte("<Invoice><ID>1</ID></Invoice>")); doc.Invoice != nil {
		t.Error("XML of no standard is an invoice")
	}
	wantRefusal(t, "r.xml", []byte(strings.Replace(made.Invoice, "<ID>", strings.Repeat("<InvoiceLine/>", 20_000)+"<ID>", 1)), errTooLarge)
	wantRefusal(t, "r.xml", []byte(made.Invoice[:400]), errDamaged)
	wantRefusal(t, "r.xml", []byte(strings.Replace(made.Invoice, "<ID>", strings.Repeat("<a>", 99), 1)), errTooLarge)
}

func TestEachWrongSumIsNamed(t *testing.T) {
	amounts := regexp.MustCompile(`(?:1000\.10|190\.02|1190\.12|19)</`).FindAllStringIndex(made.Invoice, -1)
	for _, at := range amounts {
		for _, change := range []string{"1", "x"} {
			doc := mustRead(t, "r.xml", []byte(made.Invoice[:at[0]]+change+made.Invoice[at[0]:]))
			if doc.Invoice.SumsAddUp || !strings.Contains(doc.Text(), "\nWarning: ") {
				t.Errorf("%s before byte %d goes unnoticed", change, at[0])
			}
		}
	}
}

func TestTheXMLOfAPDFIsComparedWithItsPages(t *testing.T) {
	for page, want := range map[string]string{
		"Summe 1.190,12 EUR, IBAN DE89 3704 0044 0532 0130 00": "",
		"Total 1,190.12":                 "",
		"Summe 11.190,12":                "total of 1190.12 is not in the text",
		"1190,12 DE02120300000000202051": "but not the XML's",
	} {
		invoice := mustRead(t, "r.pdf", made.PDFWith(made.Page(page), "factur-x.xml", made.Invoice)).Invoice
		got := strings.Join(invoice.Problems, "")
		if !strings.Contains(got, want) || (got == "") != (want == "") || *invoice.TotalOnPages == strings.Contains(want, "total") {
			t.Errorf("%s: got %q", page, got)
		}
	}
}

// values reads XML by patterns alone, and shares nothing with the reader under
// test. It returns the content of each element at a path of names.
func values(xml string, path ...string) (found []string) {
	if len(path) == 0 {
		return []string{strings.Join(strings.Fields(html.UnescapeString(xml)), " ")}
	}
	element := regexp.MustCompile(`(?s)<\w+:(?:` + path[0] + `)(?:\s[^>]*)?>(.*?)</\w+:(?:` + path[0] + `)>`)
	for _, match := range element.FindAllStringSubmatch(xml, -1) {
		if len(path) == 1 && strings.Contains(match[1], "</") {
			found = append(found, match[1])
		} else {
			found = append(found, values(match[1], path[1:]...)...)
		}
	}
	return found
}

func first(xml string, path ...string) string { return append(values(xml, path...), "")[0] }

func TestPublishedInvoicesEqualTheirXML(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(testenv.Data(t, "e-invoices"), "*", "*.[xp][md][lf]"))
	largest := 0.0
	for _, path := range paths {
		data, err := os.ReadFile(path)
		xml := data
		if filepath.Ext(path) == ".pdf" {
			detach := testenv.Need(t, "pdfdetach", "apt-get install poppler-utils")
			xml, err = exec.Command(detach, "-save", "1", "-o", "/dev/stdout", path).Output()
		}
		if err != nil {
			t.Fatal(err)
		}
		invoice := mustRead(t, path, data).Invoice
		if invoice == nil {
			t.Fatalf("%s is no invoice", path)
		}
		got := []string{invoice.Number, string(invoice.Totals.Gross), string(invoice.Totals.Due), string(invoice.Totals.Tax), invoice.IBAN}
		for _, l := range invoice.Lines {
			got = append(got, l.ID, l.Name, string(l.Quantity), string(l.Price), string(l.Net), string(l.TaxRate))
		}
		if want := expectedValues(string(xml)); !slices.Equal(got, want) {
			t.Errorf("%s:\ngot  %q\nwant %q", path, got, want)
		}
		text := invoice.Text()
		for _, value := range got {
			if !strings.Contains(text, value) {
				t.Errorf("%s: the text lacks %q", path, value)
			}
		}
		share := float64(len(text)) / float64(len(xml))
		largest = max(largest, share)
		if share > 0.5 || len(invoice.Problems) > 0 {
			t.Errorf("%s: %.0f%% of the XML's bytes; problems: %q", path, 100*share, invoice.Problems)
		}
	}
	t.Logf("%d invoices; the text takes at most %.0f%% of the XML's bytes", len(paths), 100*largest)
}

func expectedValues(xml string) []string {
	xml = regexp.MustCompile(`(?s)<!--.*?-->`).ReplaceAllString(xml, "")
	want := []string{
		cmp.Or(first(xml, "ExchangedDocument", "ID"), first(xml, "ID")),
		first(xml, "GrandTotalAmount|TaxInclusiveAmount"),
		first(xml, "DuePayableAmount|PayableAmount"),
		first(xml, "TaxTotalAmount|TaxAmount"),
		strings.ReplaceAll(first(xml, "IBANID")+first(xml, "PayeeFinancialAccount", "ID"), " ", ""),
	}
	for _, line := range values(xml, "IncludedSupplyChainTradeLineItem|InvoiceLine") {
		want = append(want, first(line, "LineID|ID"), first(line, "Name"), first(line, "BilledQuantity|InvoicedQuantity"),
			first(line, "NetPriceProductTradePrice|Price", "ChargeAmount|PriceAmount"),
			first(line, "LineTotalAmount|LineExtensionAmount"), first(line, "RateApplicablePercent|Percent"))
	}
	return want
}
