package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/deliveries"
	"github.com/werk/werk/internal/demo"
)

func demoCommand(s *session) *cobra.Command {
	var options demo.Options
	var address string
	var inTerminal bool
	command := &cobra.Command{
		Use:   "demo",
		Short: "Try the office and the invoices example, in a scratch folder",
		Long: "Try two examples in the web app, with SQLite databases and mail servers inside this process.\n" +
			"With ANTHROPIC_API_KEY it uses Claude, with --base-url any Messages server, and otherwise a script.",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if !inTerminal {
				options.OnMail = s.showMail
				return s.withDemo(
					options, func(office *demo.Demo) error { return s.serveDemo(command.Context(), office, address) },
				)
			}
			var inbox demoInbox
			options.OnMail = inbox.add
			return s.withDemo(
				options, func(office *demo.Demo) error { return s.tour(command.Context(), office, &inbox) },
			)
		},
	}
	command.Flags().StringVar(&options.Model, "model", "", "the model's `NAME`")
	command.Flags().StringVar(&options.BaseURL, "base-url", "", "the `URL` of a Messages server, such as llama-server")
	command.Flags().StringVar(&options.Dir, "keep", "", "keep the project in `DIR`, or carry on with the one there")
	command.Flags().StringVar(&address, "addr", "", "listen on `HOST:PORT`")
	command.Flags().BoolVar(&inTerminal, "terminal", false, "take the tour in the terminal, without the web app")
	return command
}

// withDemo makes the demo the session's project while use runs.
func (s *session) withDemo(options demo.Options, use func(*demo.Demo) error) error {
	office, err := demo.Start(options)
	if err != nil {
		return usageError{err}
	}
	s.dir, s.database = office.Dir, ""
	err = use(office)
	if s.app != nil {
		_ = s.app.Close() // before its folder goes
	}
	s.app = nil
	return errors.Join(err, office.Close())
}

// demoInbox holds the mails that have arrived and are yet to be shown.
type demoInbox struct {
	mu    sync.Mutex
	mails []demo.Mail
}

func (in *demoInbox) add(mail demo.Mail) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.mails = append(in.mails, mail)
}

func (in *demoInbox) show(s *session) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, mail := range in.mails {
		s.showMail(mail)
	}
	in.mails = nil
}

func (s *session) showMail(mail demo.Mail) {
	if !s.json {
		s.say(green, "\n✉ In the demo's mailbox, for %s: %s", strings.Join(mail.To, ", "), mail.Subject)
		s.quote("  ", dim, mail.Body)
	}
}

// tour plays the demo in the terminal. A real model gets the first message, and then the person's own.
func (s *session) tour(ctx context.Context, office *demo.Demo, inbox *demoInbox) error {
	d, task, err := new(taskFlags).task(ctx, s, demo.Agent)
	if err != nil {
		return err
	}
	narrate := func(s style, format string, args ...any) {
		if !d.json {
			d.say(s, format, args...)
		}
	}
	stops := demo.Tour()
	if office.Scripted {
		narrate(bold, "A scripted tour: no model is running. The tools, the gate and the journal are real.")
		narrate(dim, "For a real model, set ANTHROPIC_API_KEY or give --base-url.")
	} else {
		stops = stops[:1]
		narrate(bold, "The office agent, on %s.", office.Model)
	}
	narrate(dim, "The project is in %s. No mail leaves this process.", office.Dir)
	d.approveAll = !d.interactive || d.json
	if d.approveAll {
		d.pickLast = true
		narrate(dim, "There is no terminal to ask, so the demo approves and answers by itself.")
	}
	d.afterRun = func() { inbox.show(s) }
	for i, stop := range stops {
		if i > 0 && !d.approveAll {
			_, err := d.ask(ctx, "\nPress Enter to go on. ")
			if errors.Is(err, io.EOF) || errors.Is(err, errInterrupted) {
				return nil
			}
		}
		narrate(dim, "\n%s", stop.Shows)
		narrate(bold, "> %s", stop.Message)
		task.Message = stop.Message
		summary, err := d.start(ctx, task)
		if err != nil && (d.approveAll || summary.Status != werk.Limit) {
			return err
		}
		task.Thread = summary.Thread
	}
	narrate(dim, "\nWork also arrives by itself. A supplier's e-invoice is read with no model, checked and booked.")
	if err := d.takeInvoice(ctx, office, task.User); err != nil {
		narrate(plain, "The invoice was not booked: %v", err)
	}
	if !office.Scripted && !d.approveAll {
		return d.chat(ctx, task)
	}
	narrate(plain, "\nNext: werk demo --keep DIR leaves the project to look at, and werk init starts your own.")
	return nil
}

// takeInvoice does for the first of the suppliers' mails what the trigger does in a server.
func (d *driver) takeInvoice(ctx context.Context, office *demo.Demo, user werk.User) error {
	office.DeliverInvoices()
	workflow, err := d.app.Project().Workflows.Get(demo.Workflow, user)
	if err != nil {
		return err
	}
	task, err := deliveries.MailTask(ctx, d.runner, workflow, user, rand.Text(), office.Invoices[0], false)
	if err == nil {
		_, err = d.start(ctx, task)
	}
	return err
}
