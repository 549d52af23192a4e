// Package sql makes tools from statements on SQLite, PostgreSQL, MySQL and MariaDB.
package sql

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/werk/werk/tools/integrations"
)

// Config declares tools on a SQLite, PostgreSQL, MySQL or MariaDB database.
type Config struct {
	DSN   string          `json:"dsn" werk:"required,connection" jsonschema:"sqlite:FILE, postgres://… or mysql://…"`
	Tools map[string]Tool `json:"tools" werk:"required"`
}

// Tool is a statement whose :names are the call's arguments.
type Tool struct {
	integrations.ToolConfig
	Query        string          `json:"query,omitempty" jsonschema:"One statement; a write may have several, which share a transaction"`
	Columns      json.RawMessage `json:"columns,omitempty" jsonschema:"The columns to keep; all if it is empty"`
	MaxRows      int             `json:"max_rows,omitempty" jsonschema:"A write that touches more rolls back (default 1); a read is cut there and says so"`
	MaxCascade   int             `json:"max_cascade,omitempty" jsonschema:"The rows that triggers and foreign keys may update or delete for each row that a write touches (default 20)"`
	AllowCascade bool            `json:"allow_cascade,omitempty" jsonschema:"Allows a write whose cascades the database cannot count, such as a DELETE under MySQL's foreign keys"`
	FreeQuery    bool            `json:"free_query,omitempty" jsonschema:"The model writes a read-only query itself"`
}

// New returns the tools of a database. With mistakes it returns them all, and
// an integration that is good only for checking references.
func New(env integrations.Env, config Config) (*integrations.Integration, error) {
	in := integrations.New(env)
	db, err := openDatabase(config.DSN, env)
	in.FailConnection(err, "dsn")
	where := integrations.WithoutPassword(config.DSN)
	var tools []*declaredQuery
	for _, name := range slices.Sorted(maps.Keys(config.Tools)) {
		tool := config.Tools[name]
		if tool.FreeQuery {
			declareFreeQuery(in, db, name, tool, where)
		} else {
			tools = append(tools, declareQuery(in, db, name, tool, where))
		}
	}
	if db != nil {
		in.Use(&connection{db, tools})
	}
	in.RefuseTemplates(config)
	return in.Done()
}

// A connection is a database with the statements that its check tries.
type connection struct {
	db    *database
	tools []*declaredQuery
}

func (c *connection) Close() error { return c.db.close() }

func (c *connection) Check(ctx context.Context) (string, error) {
	if err := c.db.reads.PingContext(ctx); err != nil {
		return "", c.db.explain(err)
	}
	var errs []error
	for _, tool := range c.tools {
		for _, s := range tool.statements {
			if err := tool.try(ctx, s); err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", tool.Key, err))
			}
		}
	}
	return c.db.name, errors.Join(errs...)
}
