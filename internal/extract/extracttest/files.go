package extracttest

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"fmt"
)

// ZIP packs files, given as name and content in turn.
func ZIP(files ...string) string {
	var out bytes.Buffer
	z := zip.NewWriter(&out)
	for i := 0; i < len(files); i += 2 {
		w, _ := z.Create(files[i])
		_, _ = w.Write([]byte(files[i+1]))
	}
	z.Close()
	return out.String()
}

// Mail makes a mail with attachments, given as name and content in turn.
func Mail(body string, files ...string) string {
	mail := "Subject: Post\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\n" + body + "\n"
	for i := 0; i < len(files); i += 2 {
		mail += fmt.Sprintf("--b\nContent-Type: application/octet-stream; name=%q\n", files[i])
		mail += "Content-Id: <part>\nContent-Transfer-Encoding: base64\n\n"
		mail += base64.StdEncoding.EncodeToString([]byte(files[i+1])) + "\n"
	}
	return mail + "--b--\n"
}

// PDFWith makes a document of one page with attached files, given as name and content in turn.
func PDFWith(page string, files ...string) []byte {
	objects := []string{
		"",
		"<< /Type /Pages /Count 1 /Kids [3 0 R] >>",
		"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] " + Font + " /Contents 4 0 R >>",
		Stream("", page),
	}
	var names string
	for i := 0; i < len(files); i += 2 {
		objects = append(objects, Stream("/Type /EmbeddedFile", files[i+1]))
		names += fmt.Sprintf("(%d) << /Type /Filespec /F (%s) /EF << /F %d 0 R >> >> ", i, files[i], len(objects))
	}
	objects[0] = "<< /Type /Catalog /Pages 2 0 R /Names << /EmbeddedFiles << /Names [" + names + "] >> >> >>"
	return Objects("", objects...)
}

// Invoice is an XRechnung in UBL with the number R-77, of one line for 1,000.10 net and 1,190.12 gross.
const Invoice = `<?xml version="1.0" encoding="UTF-8"?>
<Invoice xmlns="urn:oasis:names:specification:ubl:schema:xsd:Invoice-2">
<ID>R-77</ID><IssueDate>2026-03-02</IssueDate><InvoiceTypeCode>380</InvoiceTypeCode>
<DocumentCurrencyCode>EUR</DocumentCurrencyCode>
<AccountingSupplierParty><Party><PartyName><Name>Müller GmbH</Name></PartyName></Party></AccountingSupplierParty>
<PaymentMeans><PaymentMeansCode>58</PaymentMeansCode>
<PayeeFinancialAccount><ID>DE89 3704 0044 0532 0130 00</ID></PayeeFinancialAccount></PaymentMeans>
<TaxTotal><TaxAmount currencyID="EUR">190.02</TaxAmount><TaxSubtotal>
<TaxableAmount>1000.10</TaxableAmount><TaxAmount>190.02</TaxAmount>
<TaxCategory><ID>S</ID><Percent>19</Percent></TaxCategory></TaxSubtotal></TaxTotal>
<LegalMonetaryTotal><LineExtensionAmount>1000.10</LineExtensionAmount><TaxExclusiveAmount>1000.10</TaxExclusiveAmount>
<TaxInclusiveAmount>1190.12</TaxInclusiveAmount><PayableAmount>1190.12</PayableAmount></LegalMonetaryTotal>
<InvoiceLine><ID>1</ID><InvoicedQuantity unitCode="HUR">10</InvoicedQuantity>
<LineExtensionAmount>1000.10</LineExtensionAmount><Item><Name>Montage</Name></Item>
<Price><PriceAmount>100.01</PriceAmount></Price></InvoiceLine>
</Invoice>`
