package main

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	_ "modernc.org/sqlite"
)

const (
	openInvoices    = 300
	overdueInvoices = 200
	salesRows       = 5000
	bankLines       = 300
)

// The limits are raised so far that each direct call's result is read whole, and nothing is trimmed.
const agent = `model: claude-sonnet-5-6
instructions: |
  You are the office assistant of a small firm. Take every fact from a tool, and never invent a number or a name.
  When you are done, say briefly what was done and what was not.
limits: {cost_usd: 20, result_bytes: 1000000}
tools:
  integrations: [billing]
  files: true
`

const billing = `type: sql
dsn: sqlite:office.db
tools:
  find_invoices:
    effect: read
    description: >-
      Lists unpaid invoices, with number, customer, amount in EUR and due date. Use it to see who owes what.
      Do not use it for sales figures. It does not return paid invoices.
    input_schema:
      type: object
      properties:
        customer: {type: string, description: The customer's name; leave it out for all}
        due_before: {type: string, format: date, description: Only those due before this day}
    query: |
      SELECT number, customer, amount, due FROM invoices
      WHERE NOT paid AND customer = coalesce(:customer, customer) AND due < coalesce(:due_before, '9999')
  send_reminder:
    effect: write
    approval: none
    description: >-
      Queues a payment reminder for one unpaid invoice. Use it when asked to remind a customer.
      Do not use it for any other mail. It does not return the invoice.
    input_schema:
      type: object
      properties: {number: {type: string, description: The invoice number}}
      required: [number]
    query: UPDATE invoices SET reminded = reminded + 1 WHERE number = :number
  mark_paid:
    effect: write
    approval: none
    description: >-
      Marks one invoice as paid. Use it when a payment of its whole amount has come in.
      Do not use it for a part payment. It does not return the invoice.
    input_schema:
      type: object
      properties: {number: {type: string, description: The invoice number}}
      required: [number]
    query: UPDATE invoices SET paid = paid + 1 WHERE number = :number
`

func invoiceNumber(i int) string { return fmt.Sprintf("R-2026-%04d", i+1) }

func customer(i int) string {
	names := strings.Fields("Schulz Becker Hoffmann Wagner Keller Brandt Vogel Richter Neumann Krause")
	trades := strings.Fields("Bau Logistik Elektro Druck Metall Handel Garten Holz Technik Reisen")
	towns := strings.Fields("Nord Süd West")
	return fmt.Sprintf("%s %s %s GmbH", names[i%10], trades[i/10%10], towns[i/100%3])
}

func cents(i int) int { return 5000 + i*7919%400_000 }

func amount(cents int) string { return fmt.Sprintf("%d.%02d", cents/100, cents%100) }

func saleMonth(i int) string { return fmt.Sprintf("2026-%02d", i*12/salesRows+1) }

// isMatch says whether a bank line pays its invoice in full. The others are part payments.
func isMatch(i int) bool { return i%30 != 7 }

// writeProject writes a project with its invoices and files, and returns its database.
func writeProject(dir string, programs bool) *sql.DB {
	var sales, bank strings.Builder
	sales.WriteString("Date,Customer,Amount\n")
	for i := range salesRows {
		fmt.Fprintf(&sales, "%s-%02d,%s,%s\n", saleMonth(i), i%28+1, customer(i), amount(cents(i)))
	}
	bank.WriteString("Date,Payer,Reference,Amount\n")
	for i := range bankLines {
		paid := cents(i)
		if !isMatch(i) {
			paid /= 2
		}
		fmt.Fprintf(&bank, "2026-12-%02d,%s,Invoice %s,%s\n", i%28+1, customer(i), invoiceNumber(i), amount(paid))
	}
	files := map[string]string{
		"werk.yaml": "timezone: Europe/Berlin\n", "agents/office.yaml": agent, "integrations/billing.yaml": billing,
		"files/sales.csv": sales.String(), "files/bank.csv": bank.String(),
	}
	if programs {
		files["agents/office.yaml"] += "  programs: true\n"
	}
	for name, text := range files {
		path := filepath.Join(dir, name)
		must(0, os.MkdirAll(filepath.Dir(path), 0o700))
		must(0, os.WriteFile(path, []byte(text), 0o600))
	}

	db := must(sql.Open("sqlite", filepath.Join(dir, "office.db")))
	must(db.Exec(`CREATE TABLE invoices (number TEXT PRIMARY KEY, customer TEXT, amount REAL, due TEXT,
		paid INTEGER DEFAULT 0, reminded INTEGER DEFAULT 0)`))
	batch := must(db.Begin())
	for i := range openInvoices {
		due := fmt.Sprintf("2026-10-%02d", i%28+1)
		if i >= overdueInvoices {
			due = fmt.Sprintf("2027-02-%02d", i%28+1)
		}
		must(batch.Exec(`INSERT INTO invoices (number, customer, amount, due) VALUES (?, ?, ?, ?)`,
			invoiceNumber(i), customer(i), float64(cents(i))/100, due))
	}
	must(0, batch.Commit())
	return db
}
