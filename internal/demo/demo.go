// Package demo sets the office example up in a folder, with a mailbox in the
// process and, where there is no model, a scripted stand-in.
package demo

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/werk/werk/examples/office"
	"github.com/werk/werk/internal/project"
)

// Agent is the name of the demo's agent.
const Agent = "office"

const claude = "claude-sonnet-5-6"

// Options choose the demo's folder and model.
type Options struct {
	Dir     string // kept afterwards; empty means a scratch folder
	Model   string
	BaseURL string // of any Messages server
	// OnMail is called with each mail that the demo's mailbox gets.
	OnMail func(Mail)
}

// Demo is the office project, ready to open.
type Demo struct {
	Dir      string
	Model    string // in words, for people
	Scripted bool   // there is no model, and only the Tour's messages are understood
	scratch  string // holds Dir, unless that is kept
	mailbox  *mailbox
}

// Start writes the project and starts its mailbox. It changes the process's
// environment, so that no real database or mail server named there is touched.
func Start(options Options) (_ *Demo, err error) {
	d := &Demo{Dir: options.Dir}
	if d.mailbox, err = startMailbox(options.OnMail); err != nil {
		return nil, err
	}
	if d.Dir == "" {
		d.scratch, err = os.MkdirTemp("", "werk-demo-")
		d.Dir = filepath.Join(d.scratch, "office") // the web app shows the folder's name
	} else if entries, _ := os.ReadDir(d.Dir); len(entries) > 0 {
		err = fmt.Errorf("%s is not empty; name a new folder for the demo", d.Dir)
	}
	if err == nil {
		err = office.Create(d.Dir)
	}
	if err == nil {
		err = errors.Join(d.chooseModel(options), os.Setenv("SMTP_URL", d.mailbox.url), os.Unsetenv("OFFICE_DATABASE"), os.Unsetenv("WERK_DATABASE"))
	}
	if err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

func (d *Demo) chooseModel(options Options) error {
	name, entry := cmp.Or(options.Model, claude), ""
	switch {
	case options.BaseURL != "":
		name, entry = "local", fmt.Sprintf("{provider: anthropic, base_url: %q, model: %q}", options.BaseURL, cmp.Or(options.Model, "local"))
		d.Model = cmp.Or(options.Model, "the model") + " at " + options.BaseURL
	case options.Model != "" || os.Getenv("ANTHROPIC_API_KEY") != "":
		d.Model = name
	default:
		name, entry = Provider, "{provider: "+Provider+"}"
		d.Model, d.Scripted = "a script", true
	}
	return errors.Join(
		d.edit("agents/"+Agent+".yaml", func(text []byte) []byte {
			return regexp.MustCompile(`(?m)^model: .*`).ReplaceAllLiteral(text, []byte("model: "+name))
		}),
		d.edit(project.SettingsFile, func(text []byte) []byte {
			if entry == "" {
				return text
			}
			return fmt.Appendf(bytes.Clone(text), "models:\n  %s: %s\n", name, entry)
		}))
}

func (d *Demo) edit(name string, change func([]byte) []byte) error {
	path := filepath.Join(d.Dir, name)
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return os.WriteFile(path, change(text), 0o666)
}

// Close stops the mailbox and removes a scratch folder.
func (d *Demo) Close() error {
	err := d.mailbox.server.Close()
	if d.scratch != "" {
		err = errors.Join(err, os.RemoveAll(d.scratch))
	}
	return err
}
