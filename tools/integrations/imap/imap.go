// Package imap makes tools that search, read and move mail, and reads the mail that arrives in a folder.
package imap

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/werk/werk/internal/expr"
	"github.com/werk/werk/tools/integrations"
)

// Config declares a mail account. Except on loopback it is reached only over TLS.
type Config struct {
	URL  string                `json:"url" werk:"required,connection" jsonschema:"imaps://user:password@host"`
	Auth integrations.MailAuth `json:"auth,omitzero"`
	// VerifiedBy is trusted to write the topmost Authentication-Results of every mail.
	VerifiedBy string          `json:"verified_by,omitempty" jsonschema:"The server that checks senders, such as mx.google.com or microsoft; without it only DKIM counts"`
	Tools      map[string]Tool `json:"tools,omitempty"`
	// LookupTXT finds DKIM keys. Nil means the system's resolver.
	LookupTXT func(ctx context.Context, name string) ([]string, error) `json:"-"`
}

// Grant returns the OAuth client, or nil.
func (c Config) Grant() *integrations.OAuth2 { return c.Auth.OAuth2 }

// Tool has exactly one of Search, Read and Move. Without an input schema it
// gets a standard one, and a description to match.
type Tool struct {
	integrations.ToolConfig
	Search *Place `json:"search,omitempty" jsonschema:"Lists mails, newest first"`
	Read   *Place `json:"read,omitempty" jsonschema:"Gives a mail's text, and makes its attachments files of the thread"`
	Move   *Move  `json:"move,omitempty" jsonschema:"Moves a mail to another folder"`
}

// Place is where a tool looks for mail.
type Place struct {
	Folder string `json:"folder,omitempty" jsonschema:"Keeps the tool to this folder; by default an argument, or else INBOX"`
}

// Move says from where to where a mail is moved.
type Move struct {
	Place
	To string `json:"to,omitempty" jsonschema:"This folder is made if need be; by default an argument names one that exists"`
}

// New returns the tools of a mail account. With mistakes it returns them all,
// and an integration that is good only for checking references.
func New(env integrations.Env, config Config) (*integrations.Integration, error) {
	in := integrations.New(env)
	account, err := newAccount(config)
	in.UseLogin(&account.MailServer, config.Auth, account.Check)
	if err == nil && account.Login == nil {
		err = errors.New("it needs a user, as in imaps://user:password@host")
	}
	in.FailConnection(err, "url")
	in.FailConnection(config.Auth.OAuth2.Check(), "auth")
	in.Use(account)
	for _, name := range slices.Sorted(maps.Keys(config.Tools)) {
		declare(in, name, config.Tools[name], account, integrations.WithoutPassword(config.URL))
	}
	in.RefuseTemplates(config)
	return in.Done()
}

// A mailTool is one declared tool.
type mailTool struct {
	*integrations.Declaration
	account    *account
	folder, to *expr.Template // nil where an argument says it
}

func declare(in *integrations.Integration, name string, tool Tool, account *account, address string) {
	var kinds []string
	var where Move
	if tool.Search != nil {
		kinds, where.Place = append(kinds, "search"), *tool.Search
	}
	if tool.Read != nil {
		kinds, where.Place = append(kinds, "read"), *tool.Read
	}
	if tool.Move != nil {
		kinds, where = append(kinds, "move"), *tool.Move
	}
	if len(kinds) != 1 {
		err := errors.New("it needs exactly one of search, read and move, as in search: {}")
		in.Declare(name, name, tool.ToolConfig).Fail(err)
		return
	}
	kind := kinds[0]
	d := in.Declare(name, name, withStandardDefinition(tool.ToolConfig, kind, where))
	d.CheckDefinition()
	if d.Writes() != (kind == "move") {
		d.Fail(errors.New("move is a write, and search and read are reads"), "effect")
	}
	for _, needed := range standards[kind].needs(where) {
		if !slices.Contains(d.Inputs, needed) {
			d.Fail(errors.New("it needs the argument "+needed), "input_schema")
		}
	}
	t := &mailTool{Declaration: d, account: account}
	t.folder, t.to = d.Text(where.Folder, kind, "folder"), d.Text(where.To, kind, "to")
	switch kind {
	case "search":
		d.Implement(nil, t.search, tool, address)
	case "read":
		d.Implement(nil, t.read, tool, address)
	default:
		d.Implement(t.describeMove, t.move, tool, address)
	}
}
