package project

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	_ "github.com/jackc/pgx/v5/stdlib" // for an index beside a journal in PostgreSQL
	"modernc.org/sqlite"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/extract"
	"github.com/werk/werk/internal/httpclient"
	"github.com/werk/werk/internal/nearest"
	"github.com/werk/werk/tools/knowledge"
)

const knowledgeConnections = 4

// KnowledgeSettings is the key knowledge of werk.yaml.
type KnowledgeSettings struct {
	Embeddings *struct {
		BaseURL       string   `json:"base_url" werk:"required,connection" jsonschema:"An OpenAI-compatible API"`
		Model         string   `json:"model"`
		APIKey        string   `json:"api_key" werk:"secret"`
		QueryPrefix   string   `json:"query_prefix" jsonschema:"For models that are trained with one"`
		PassagePrefix string   `json:"passage_prefix" jsonschema:"For models that are trained with one"`
		Price         *float64 `json:"price" jsonschema:"US dollars for a million tokens; a hosted endpoint needs it"`
	} `json:"embeddings" jsonschema:"Adds search by meaning, for documents and for find_tools"`
	Sources map[string]struct {
		Description string  `json:"description" jsonschema:"What it holds, for the model"`
		Access      *Access `json:"access"`
	} `json:"sources" jsonschema:"Settings of the folders in knowledge/"`
}

// Knowledge is a project's knowledge sources and their index.
type Knowledge struct {
	*knowledge.Base
	Sources  []knowledge.Source // by name
	project  *Project
	embedder knowledge.Embedder
	unset    error // of a variable that the embedder needs
}

// Source returns a source, or werk.ErrNotFound if there is none that user may see.
func (k *Knowledge) Source(name string, user werk.User) (knowledge.Source, error) {
	var names []string
	for _, src := range k.Visible(user) {
		names = append(names, src.Name)
		if src.Name == name {
			return src, nil
		}
	}
	hint := cmp.Or(nearest.Hint(name, names), "; a source is a folder in knowledge/")
	return knowledge.Source{}, fmt.Errorf("knowledge source %q: %w%s", name, werk.ErrNotFound, hint)
}

// Visible returns the sources whose access admits a user.
func (k *Knowledge) Visible(user werk.User) []knowledge.Source {
	return slices.DeleteFunc(slices.Clone(k.Sources), func(src knowledge.Source) bool {
		return !k.project.Settings.Knowledge.Sources[src.Name].Access.Allows(user)
	})
}

func loadKnowledge(p *Project) (*LoadedFamily, error) {
	config, node := p.Settings.Knowledge, p.Node.At("knowledge")
	k, unset := p.Knowledge, unsetIn[KnowledgeSettings](p, "knowledge")
	k.project, k.unset = p, unset
	var errs []error
	var price float64
	if e := config.Embeddings; e != nil {
		price = *cmp.Or(e.Price, new(0.0))
		address, err := url.Parse(e.BaseURL)
		isHosted := unset == nil && err == nil && !httpclient.IsPrivate(address)
		if isHosted && e.Price == nil {
			errs = append(errs, node.At("embeddings").Errorf(
				"give the endpoint's price in US dollars for a million tokens, such as price: "+
					"0.02, or 0 if it is free"),
			)
		}
		k.embedder = knowledge.Endpoint{
			BaseURL: e.BaseURL, Model: e.Model, APIKey: e.APIKey,
			QueryPrefix: e.QueryPrefix, PassagePrefix: e.PassagePrefix, Price: price,
		}
	}
	db, err := knowledgeDatabase(p)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(knowledgeConnections)
	k.Base = knowledge.New(db, k.embedder)
	if price > 0 && p.Spend != nil { // free vectors are made past the budget too
		k.Spend = k.chargeProject
	}
	loaded := &LoadedFamily{Unset: unset, Tools: k.tools, Checks: k.checks, Close: func() error {
		k.Close()
		return db.Close()
	}}

	names, err := knowledgeFolders(p.Dir)
	errs = append(errs, err)
	for _, name := range names {
		settings := config.Sources[name]
		k.Sources = append(
			k.Sources,
			knowledge.Source{
				Name:        name,
				Dir:         filepath.Join(p.Dir, "knowledge", name),
				Description: settings.Description,
				Shared:      p.Database != "",
			},
		)
		loaded.Options = append(
			loaded.Options, Option{Name: name, Description: settings.Description, Access: settings.Access},
		)
	}
	// A folder that was renamed must not quietly lose its access rule.
	for _, name := range slices.Sorted(maps.Keys(config.Sources)) {
		if !slices.Contains(names, name) {
			errs = append(
				errs,
				node.At("sources", name).Errorf("there is no folder knowledge/%s%s", name, nearest.Hint(name, names)),
			)
		}
	}
	return loaded, errors.Join(errs...)
}

// chargeProject counts the vectors of documents toward the project's daily budget.
func (k *Knowledge) chargeProject(ctx context.Context, source string, usd float64) error {
	spent := werk.Spend{Agent: "knowledge:" + source, Owner: Operator.ID, Usage: werk.Usage{CostUSD: usd}}
	return k.project.Spend(ctx, spent, werk.Budget{Project: k.project.Settings.DailyBudget.ProjectUSD})
}

// IsHybrid reports whether the sources are also searched by meaning.
func (k *Knowledge) IsHybrid() bool { return k.embedder != nil }

// toolLikeness returns what lets find_tools search by meaning, or nil if the project has no embeddings.
func (k *Knowledge) toolLikeness() werk.Likeness {
	switch {
	case k.embedder == nil:
		return nil
	case k.unset != nil:
		return func(context.Context, string, []string) ([]float32, werk.Usage, error) {
			return nil, werk.Usage{}, k.unset
		}
	}
	return k.Likeness
}

func knowledgeFolders(dir string) (names []string, err error) {
	entries, err := os.ReadDir(filepath.Join(dir, "knowledge"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		// A source may itself be a link, such as to a mounted drive.
		if (entry.IsDir() || entry.Type()&fs.ModeSymlink != 0) && !extract.Hidden(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// knowledgeDatabase connects to nothing until it is used.
func knowledgeDatabase(p *Project) (*sql.DB, error) {
	if p.Database != "" {
		return sql.Open("pgx", p.Database)
	}
	return sql.OpenDB(indexFile(p.StateDir("knowledge.db"))), nil
}

// An indexFile is a SQLite file that is made when it is first used. It is
// apart from the journal, whose writes must not wait for indexing.
type indexFile string

func (indexFile) Driver() driver.Driver { return &sqlite.Driver{} }

func (f indexFile) Connect(context.Context) (driver.Conn, error) {
	if err := os.MkdirAll(filepath.Dir(string(f)), 0o700); err != nil {
		return nil, err
	}
	if file, err := os.OpenFile(string(f), os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = file.Close()
	}
	options := url.Values{
		"_txlock": {"immediate"},
		"_pragma": {"busy_timeout(60000)", "journal_mode(WAL)", "synchronous(NORMAL)", "secure_delete(ON)"},
	}
	return f.Driver().
		Open("file:" + (&url.URL{Path: filepath.ToSlash(string(f))}).EscapedPath() + "?" + options.Encode())
}

func (k *Knowledge) tools(_ context.Context, grant Grant) ([]werk.Tool, error) {
	granted := slices.DeleteFunc(
		slices.Clone(k.Sources), func(src knowledge.Source) bool { return !slices.Contains(grant.Options, src.Name) },
	)
	return []werk.Tool{k.Tool(granted, nil)}, nil
}

func (k *Knowledge) checks(ctx context.Context) []Check {
	if k.embedder == nil {
		return nil
	}
	check := Check{Name: "embeddings"}
	if vectors, err := k.embedder.Embed(ctx, nil, []string{"check"}); err != nil {
		check.Err = err
	} else {
		check.Detail = fmt.Sprintf("%d dimensions", len(vectors[0]))
	}
	return []Check{check}
}
