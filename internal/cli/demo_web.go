package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/werk/werk"
	"github.com/werk/werk/app"
	"github.com/werk/werk/internal/accounts"
	"github.com/werk/werk/internal/demo"
)

// serveDemo serves the demo's project, and prints a link that logs in as its admin.
func (s *session) serveDemo(ctx context.Context, office *demo.Demo, address string) (err error) {
	var english, german []string
	for _, stop := range demo.Tour() {
		english, german = append(english, stop.Message), append(german, stop.German)
	}
	translated := app.WithTranslatedHints(map[string][]string{"de": german})
	s.app, err = app.Open(s.dir, s.options(app.WithLogger(s.logger()), app.WithHints(english...), translated)...)
	if err != nil {
		return err
	}
	records, err := s.app.Records(ctx)
	if err != nil {
		return err
	}
	const email = "demo@example.com"
	admin, err := records.Accounts.Get(ctx, email)
	if errors.Is(err, werk.ErrNotFound) {
		account := accounts.Account{Email: email, Name: "Demo", Role: accounts.Admin, Teams: []string{demo.Team}}
		admin, err = records.Accounts.Create(ctx, account, "")
	}
	if err != nil {
		return err
	}
	listener, err := listen(cmp.Or(address, app.DefaultAddress))
	if err != nil && address == "" {
		listener, err = listen("0")
	}
	if err != nil {
		return err
	}
	origin := app.OriginOf(listener.Addr())
	link, err := s.app.LoginLink(ctx, origin, admin.ID)
	if err == nil && s.json {
		err = s.printJSON(map[string]string{"url": origin, "login_link": link, "dir": office.Dir})
	}
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	if !s.json {
		s.introduceDemo(office, link)
	}
	go office.DeliverWhenWatched(ctx)
	return s.serve(ctx, listener)
}

func (s *session) introduceDemo(office *demo.Demo, link string) {
	s.say(plain, "The office demo is ready. This link logs you in, once:\n")
	s.say(bold, "  %s\n", link)
	s.say(plain, "Three invoices arrive by mail. Two wait in your inbox; one is refused for its IBAN.")
	if office.Scripted {
		s.say(
			plain,
			"No model is running: a script answers the suggested questions. "+
				"The tools, the gate and the journal are real.",
		)
		s.say(dim, "For a real model, set ANTHROPIC_API_KEY or give --base-url.")
	} else {
		s.say(plain, "The agents run on %s, which also reads one of the invoices.", office.Model)
	}
	s.say(
		dim,
		"The project is in %s. Mails show up here, and none leaves this process. Ctrl-C ends the demo.",
		office.Dir,
	)
}
