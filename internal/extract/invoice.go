package extract

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/werk/werk/internal/einvoice"
	"github.com/werk/werk/internal/textfile"
)

func invoiceDocument(text string) (*Document, error) {
	invoice, err := einvoice.Parse(text)
	if errors.Is(err, einvoice.ErrTooLarge) {
		return nil, fmt.Errorf("%w: %w", errTooLarge, err)
	}
	if err != nil {
		return nil, damaged(err)
	}
	doc := textDocument(invoice.Text())
	doc.Title, doc.Invoice = invoice.Title(), invoice
	for _, attachment := range invoice.Attachments {
		if attachment.Err != nil {
			doc.attachUnreadable(attachment.Name, damaged(attachment.Err))
		} else {
			doc.attach(attachment.Name, "", attachment.Data)
		}
	}
	return doc, nil
}

// withInvoice returns a copy of an invoice's document that also says what the PDF around it has shown.
func (d *Document) withInvoice(compared *einvoice.Invoice) *Document {
	doc := *d
	doc.Invoice, doc.Parts = compared, []Part{{Text: tidy(compared.Text())}}
	return &doc
}

// findInvoice makes a PDF the e-invoice that it carries, as ZUGFeRD and
// Factur-X do. One that carries several is none of them.
func findInvoice(doc *Document) {
	nameApart(doc.Files)
	var invoices []*einvoice.Invoice
	var file string
	for _, inner := range doc.Files {
		if invoice := invoiceIn(inner); invoice != nil {
			invoices, file = append(invoices, invoice), inner.Path
		}
	}
	if len(invoices) > 1 {
		doc.Notes = append(doc.Notes,
			fmt.Sprintf("The PDF carries %d e-invoices; read each by its path.", len(invoices)))
	}
	if len(invoices) == 1 {
		doc.Invoice, doc.InvoiceFile = invoices[0], file
		doc.Invoice.CompareWithPages(tidy(doc.Text()))
	}
}

// invoiceIn returns nil for a damaged invoice too. Reading that file names the cause.
func invoiceIn(inner Inner) *einvoice.Invoice {
	file, err := inner.Open()
	if err != nil || !strings.EqualFold(path.Ext(inner.Path), ".xml") || len(file.Data) > maxText {
		return nil
	}
	text, err := textfile.Decode(file.Data)
	if err != nil || !einvoice.Is(text) {
		return nil
	}
	invoice, _ := einvoice.Parse(text)
	return invoice
}
