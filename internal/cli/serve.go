package cli

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"os"

	"github.com/spf13/cobra"

	"github.com/werk/werk/app"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/records"
	"github.com/werk/werk/internal/yamledit"
)

func serveCommand(s *session) *cobra.Command {
	var address string
	command := &cobra.Command{
		Use:   "serve",
		Short: "Serve the web app and the HTTP API",
		Long: "Serve the web app and the HTTP API, and advance the project's runs.\n" +
			"While there is no admin, it prints a link that makes the first one.",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) (err error) {
			s.app, err = app.Open(s.dir, s.options(s.serverOptions()...)...)
			if err != nil {
				return err
			}
			listener, err := listen(cmp.Or(address, os.Getenv("WERK_ADDR"), app.DefaultAddress))
			if err != nil {
				return err
			}
			if err := s.announce(command.Context(), app.OriginOf(listener.Addr())); err != nil {
				return errors.Join(err, listener.Close())
			}
			return s.serve(command.Context(), listener)
		},
	}
	command.Flags().
		StringVar(&address, "addr", "", "listen on `HOST:PORT` (or set WERK_ADDR; default "+app.DefaultAddress+")")
	return command
}

// serverOptions lets a server start without a credential only where its admin could put that in.
func (s *session) serverOptions() []app.Option {
	options := []app.Option{app.WithLogger(s.logger())}
	settings, err := project.Load(s.dir, project.Options{Database: s.database, SettingsOnly: true, AllowUnset: true})
	if err == nil && settings.Database == "" && yamledit.Writable(settings.Dir) {
		options = append(options, app.AllowUnsetSecrets())
	}
	return options
}

// logger writes to the standard error, as JSON with --json.
func (s *session) logger() *slog.Logger {
	options := &slog.HandlerOptions{ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
		if err, ok := attr.Value.Any().(error); ok {
			attr.Value = slog.StringValue(s.redact(err.Error()))
		}
		return attr
	}}
	if s.json {
		return slog.New(slog.NewJSONHandler(s.stderr, options))
	}
	return slog.New(slog.NewTextHandler(s.stderr, options))
}

// listen takes a port alone to mean loopback.
func listen(address string) (net.Listener, error) {
	if _, _, err := net.SplitHostPort(address); err != nil {
		address = "127.0.0.1:" + address
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, usagef("%w; choose another address with --addr", err)
	}
	return listener, nil
}

func (s *session) announce(ctx context.Context, origin string) error {
	link, err := s.app.SetupLink(ctx, origin)
	if err != nil {
		return err
	}
	if s.json {
		return s.printJSON(struct {
			URL       string `json:"url"`
			SetupLink string `json:"setup_link,omitempty"`
		}{origin, link})
	}
	s.say(bold, "Serving %s at %s", s.app.Project().Dir, s.app.URL(origin))
	for _, variable := range s.app.Project().Variables() {
		if variable.Missing {
			s.say(yellow, "Warning: %s is not set. An admin can put it in under Systems.", variable.Name)
		}
	}
	if link != "" {
		s.say(plain, "Open this link to make the first admin:\n\n  %s\n", link)
		return nil
	}
	data, err := s.app.Records(ctx)
	if err != nil {
		return err
	}
	empty, err := data.EmptyPools(ctx, s.app.Project())
	for _, warning := range records.PoolWarnings(empty) {
		s.say(yellow, "Warning: %s.", warning)
	}
	return err
}

// serve serves the session's app until Ctrl-C.
func (s *session) serve(ctx context.Context, listener net.Listener) error {
	defer context.AfterFunc(ctx, func() { s.logger().Info("shutting down; unfinished runs go on at the next start") })()
	return s.app.Serve(ctx, listener)
}
