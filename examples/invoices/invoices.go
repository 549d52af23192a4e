// Package invoices is a project in which a supplier's mail is checked, approved and booked. werk demo includes it.
package invoices

import "embed"

// Files holds the project, the tables of its database, some mails to try it with, and its eval suite.
//
//go:embed *.yaml */*.yaml data/*.sql mails/*.eml evals/files
var Files embed.FS
