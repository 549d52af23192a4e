package demo

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/werk/werk/examples/invoices"
	"github.com/werk/werk/examples/office"
	"github.com/werk/werk/internal/project"
)

const (
	claude = "claude-sonnet-5-6"
	// markFile shows that a folder is a demo's, and holds the model that was last written into it.
	markFile = ".werk/demo.json"
)

// A model is how the project's files name the demo's model.
type model struct {
	Name     string `json:"name"`
	Settings string `json:"settings"` // the lines of werk.yaml that declare it
}

func (d *Demo) chooseModel(options Options) model {
	switch {
	case options.BaseURL != "":
		d.Model = cmp.Or(options.Model, "the model") + " at " + options.BaseURL
		const settings = "models:\n  local: {provider: anthropic, base_url: %q, model: %q}\n"
		return model{"local", fmt.Sprintf(settings, options.BaseURL, cmp.Or(options.Model, "local"))}
	case options.Model != "" || os.Getenv("ANTHROPIC_API_KEY") != "":
		d.Model = cmp.Or(options.Model, claude)
		return model{Name: d.Model}
	}
	d.Model, d.Scripted = "a script", true
	return model{Provider, fmt.Sprintf("models:\n  %s: {provider: %[1]s}\n", Provider)}
}

// setUp leaves the files of an earlier demo as they are, unless it had another model.
func (d *Demo) setUp(chosen model) error {
	var earlier model
	mark, err := os.ReadFile(filepath.Join(d.Dir, markFile))
	if errors.Is(err, fs.ErrNotExist) {
		err = d.create()
	} else if err == nil {
		err = json.Unmarshal(mark, &earlier)
	}
	if err != nil || earlier == chosen {
		return err
	}
	nameModel := func(text string) string {
		return regexp.MustCompile(`(?m)^model: .*`).ReplaceAllLiteralString(text, "model: "+chosen.Name)
	}
	declareModel := func(text string) string {
		return strings.Replace(text, earlier.Settings, "", 1) + chosen.Settings
	}
	mark, err = json.Marshal(chosen)
	return errors.Join(
		err,
		d.edit("agents/"+Agent+".yaml", nameModel),
		d.edit("agents/extractor.yaml", nameModel),
		d.edit(project.SettingsFile, declareModel),
		d.edit(markFile, func(string) string { return string(mark) }),
	)
}

func (d *Demo) create() error {
	if entries, _ := os.ReadDir(d.Dir); len(entries) > 0 {
		return fmt.Errorf("%s is neither empty nor a demo's; name a new folder", d.Dir)
	}
	if err := office.Create(d.Dir); err != nil {
		return err
	}
	// Only werk.yaml is in both examples, and its keys differ.
	err := fs.WalkDir(invoices.Files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		added, err := invoices.Files.ReadFile(name)
		return errors.Join(err, d.edit(name, func(text string) string { return text + string(added) }))
	})
	readFiles := func(text string) string { return strings.Replace(text, "\ntools:\n", "\ntools:\n  files: true\n", 1) }
	return errors.Join(err, d.edit("agents/"+Agent+".yaml", readFiles), d.createERP())
}

func (d *Demo) createERP() error {
	tables, err := invoices.Files.ReadFile("data/erp.sql")
	if err != nil {
		return err
	}
	db, err := sql.Open("sqlite", filepath.Join(d.Dir, "data", "erp.db"))
	if err != nil {
		return err
	}
	_, err = db.Exec("BEGIN;" + string(tables) + "COMMIT")
	return errors.Join(err, db.Close())
}

// edit changes a file of the project. One that is missing counts as empty.
func (d *Demo) edit(name string, change func(string) string) error {
	path := filepath.Join(d.Dir, name)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err != nil {
		return err
	}
	return os.WriteFile(path, []byte(change(string(text))), 0o666)
}
