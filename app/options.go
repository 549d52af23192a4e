package app

import (
	"log/slog"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/project"
)

// An Option changes how a project is opened.
type Option func(*App)

// WithDatabase keeps the journal in the PostgreSQL database at url. It wins
// over WERK_DATABASE; with neither, the journal is a SQLite file under .werk.
func WithDatabase(url string) Option { return func(a *App) { a.options.Database = url } }

// WithJournal uses a journal that the caller opens and closes.
func WithJournal(journal werk.Journal) Option { return func(a *App) { a.journal = journal } }

// WithTools adds a program's own tools as an integration, which agents, lookups
// and workflows name like one from a file.
func WithTools(integration string, tools ...werk.Tool) Option {
	return func(a *App) { a.options.Tools[integration] = append(a.options.Tools[integration], tools...) }
}

// AllowUnsetVariables opens a project although a ${NAME} in it is not set, as
// in a CI job without secrets. A call that needs that connection fails, and
// names the variable. It does not suit [App.Handler].
func AllowUnsetVariables() Option { return func(a *App) { a.options.AllowUnset = true } }

// AllowUnsetSecrets opens a project that lacks only passwords, tokens and keys,
// which an admin can then put in through the web app.
func AllowUnsetSecrets() Option { return func(a *App) { a.options.AllowUnsetSecrets = true } }

// WithLogger sets where the server logs. The default is slog's.
func WithLogger(log *slog.Logger) Option { return func(a *App) { a.log = log } }

// WithHints gives the web app questions to suggest in an empty chat.
func WithHints(questions ...string) Option { return func(a *App) { a.hints = questions } }

// WithTranslatedHints gives the questions that take their place in another language of the web app, by its code: "de".
func WithTranslatedHints(byLanguage map[string][]string) Option {
	return func(a *App) { a.hintsIn = byLanguage }
}

// WithProvider adds a value for the provider of a model in werk.yaml. Each such entry is this model.
func WithProvider(name string, model werk.Model) Option {
	provider := func(*project.Project, project.ModelEntry) (werk.Model, error) { return model, nil }
	return func(a *App) { a.options.Providers[name] = provider }
}
