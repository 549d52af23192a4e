// Package integrations holds what all types of integration share: the
// declaration of a tool, its lookups, its approval, and credentials.
//
// Each type is a package below this one, whose New checks a configuration and
// connects to nothing. Strings in a configuration may hold {{ }}
// expressions, which see input, lookup, user and now.
package integrations

import (
	"context"
	"encoding/json"
	"time"

	"github.com/werk/werk/internal/access"
	"github.com/werk/werk/internal/approval"
	"github.com/werk/werk/personal"
)

// Env is what an integration knows of its surroundings.
type Env struct {
	Name     string         // the source in a reference such as billing.get_invoice
	Dir      string         // the folder to which paths are relative
	Locale   string         // for money() and date(), such as de; empty means English
	Location *time.Location // nil means UTC
	// Unpack opens a file inside a file, so that a tool can send it; pass files.Unpack.
	Unpack func(ctx context.Context, name string, data []byte, inner string) ([]byte, error)
	// ReadFile, if set, reads a file below Dir, by its slash-separated path there.
	ReadFile func(name string) ([]byte, error)
	// Login, if set, gives each call its credentials, in place of the configuration's.
	Login Login
	// Vault keeps the accounts of an integration with personal ones, and Description is shown to whoever connects.
	Vault       *personal.Vault
	Description string
	// Unavailable, if set, says why the connection cannot be made, such as a
	// variable that is not set. The tools are then offered, and fail with its error.
	Unavailable func(context.Context) error
}

// ToolConfig is what a tool of any type may say.
type ToolConfig struct {
	Effect        string            `json:"effect,omitempty" enum:"read,write" jsonschema:"Undeclared means write"`
	Approval      ApprovalRules     `json:"approval,omitempty" jsonschema:"required (the default for a write), none, the name of a pool, or rules"`
	Title         string            `json:"title,omitempty" jsonschema:"What its card in the chat is called"`
	Description   string            `json:"description,omitempty" jsonschema:"What it does, when to use it, when not, and what it does not return"`
	InputSchema   json.RawMessage   `json:"input_schema,omitempty" jsonschema:"A JSON Schema; without one the tool takes no arguments"`
	InputExamples []json.RawMessage `json:"input_examples,omitempty"`
	Internal      bool              `json:"internal,omitempty" jsonschema:"Only for lookups and workflows"`
	Timeout       time.Duration     `json:"timeout,omitempty" jsonschema:"For one call; 1m by default"`
	Bind          json.RawMessage   `json:"bind,omitempty" jsonschema:"Arguments that the model neither sees nor sets"`
	Lookup        []LookupConfig    `json:"lookup,omitempty" jsonschema:"Reads that must hold before the call may run"`
	Once          *OnceConfig       `json:"once,omitempty" jsonschema:"Refuses a repeat of the same business action"`
	Lock          string            `json:"lock,omitempty" jsonschema:"One call at a time with this key does its last lookups and its write"`
	Summary       string            `json:"summary,omitempty" jsonschema:"The heading of the approval"`
	Show          []string          `json:"show,omitempty" jsonschema:"Files of the thread that whoever decides may open"`
	Access        *Access           `json:"access,omitempty" jsonschema:"Who has this tool; by default all who have the integration"`
}

type (
	// ApprovalRules say who approves a call, as in {{If: "input.percent <= 10", By: "none"}, {By: "accounting"}}.
	ApprovalRules = approval.Rules
	// Access limits a tool to some Teams and Users; see [Integration.Allows].
	Access = access.Access
)

// LookupConfig is a read whose result later expressions see as lookup.ID.
type LookupConfig struct {
	ID     string          `json:"id" werk:"required"`
	Tool   string          `json:"tool" werk:"required" jsonschema:"Such as billing.get_invoice"`
	Input  json.RawMessage `json:"input,omitempty"`
	Expect string          `json:"expect,omitempty" enum:"one,some,none"`
	Else   string          `json:"else,omitempty" jsonschema:"What the model is told when the expectation fails"`
}

// OnceConfig names a business action that must not be repeated.
type OnceConfig struct {
	Key    string        `json:"key" werk:"required"`
	Within time.Duration `json:"within,omitempty" jsonschema:"Without it, never again"`
}
