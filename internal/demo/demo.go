// Package demo sets the office and the invoices example up as one project, with
// mail servers in the process and, where there is no model, a scripted stand-in.
package demo

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/werk/werk/examples/invoices"
	"github.com/werk/werk/internal/memimap"
)

// The names of the demo's parts.
const (
	Agent    = "office"
	Workflow = "invoice_intake"
	Team     = "accounting" // approves the bookings
)

// Options choose the demo's folder and model.
type Options struct {
	Dir     string // kept afterwards, and carried on with; empty means a scratch folder
	Model   string
	BaseURL string // of any Messages server
	// OnMail is called with each mail that the demo sends.
	OnMail func(Mail)
}

// Demo is the project, ready to open.
type Demo struct {
	Dir      string
	Model    string   // in words, for people
	Scripted bool     // there is no model, and only the Tour's messages are understood
	Invoices [][]byte // the suppliers' mails
	scratch  string   // holds Dir, unless that is kept
	mailbox  *mailbox
	inbox    *memimap.Server
}

// Start writes the project, unless an earlier demo has, and starts its mail servers. It changes
// the process's environment, so that no real database or mail server named there is touched.
func Start(options Options) (*Demo, error) {
	d := &Demo{Dir: options.Dir}
	if err := d.start(options); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

func (d *Demo) start(options Options) (err error) {
	d.mailbox, err = startMailbox(options.OnMail)
	if err != nil {
		return err
	}
	d.inbox, err = memimap.Start()
	if err != nil {
		return err
	}
	if d.Dir == "" {
		d.scratch, err = os.MkdirTemp("", "werk-demo-")
		d.Dir = filepath.Join(d.scratch, "office") // the web app shows the folder's name
	}
	if err != nil {
		return err
	}
	return cmp.Or(d.readInvoices(), d.setUp(d.chooseModel(options)), d.setVariables())
}

func (d *Demo) setVariables() error {
	errs := []error{os.Setenv("SMTP_URL", d.mailbox.url), os.Setenv("IMAP_URL", d.inbox.URL)}
	for _, name := range []string{"OFFICE_DATABASE", "ERP_DSN", "WERK_DATABASE"} {
		errs = append(errs, os.Unsetenv(name))
	}
	return errors.Join(errs...)
}

func (d *Demo) readInvoices() error {
	names, err := fs.Glob(invoices.Files, "mails/*.eml")
	for _, name := range names {
		raw, err := invoices.Files.ReadFile(name)
		if err != nil {
			return err
		}
		d.Invoices = append(d.Invoices, raw)
	}
	return err
}

// DeliverInvoices puts the suppliers' mails into the inbox.
func (d *Demo) DeliverInvoices() {
	for _, raw := range d.Invoices {
		d.inbox.Deliver("INBOX", raw)
	}
}

// DeliverWhenWatched delivers the mails once the trigger waits for new ones. A demo that
// is started again delivers them again, and they start no second run.
func (d *Demo) DeliverWhenWatched(ctx context.Context) {
	select {
	case <-d.inbox.Watched():
		d.DeliverInvoices()
	case <-ctx.Done():
	}
}

// Close stops the mail servers and removes a scratch folder.
func (d *Demo) Close() error {
	var errs []error
	if d.mailbox != nil {
		errs = append(errs, d.mailbox.server.Close())
	}
	if d.inbox != nil {
		errs = append(errs, d.inbox.Close())
	}
	if d.scratch != "" {
		errs = append(errs, os.RemoveAll(d.scratch))
	}
	return errors.Join(errs...)
}
