// Package sql makes tools from statements on SQLite, PostgreSQL, MySQL and MariaDB.
package sql

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/expr"
	"github.com/werk/werk/internal/nearest"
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
	Query      string          `json:"query,omitempty" jsonschema:"One statement; a write may have several, which share a transaction"`
	Columns    json.RawMessage `json:"columns,omitempty" jsonschema:"The columns to keep; all if it is empty"`
	MaxRows    int             `json:"max_rows,omitempty" jsonschema:"A write that touches more rolls back (default 1); a read is cut there and says so"`
	MaxCascade int             `json:"max_cascade,omitempty" jsonschema:"The rows that triggers and foreign keys may update or delete for each row that a write touches (default 20)"`
	FreeQuery  bool            `json:"free_query,omitempty" jsonschema:"The model writes a read-only query itself"`
}

var writeWords = []string{"INSERT", "UPDATE", "DELETE", "MERGE", "REPLACE"}

// New returns the tools of a database. With mistakes it returns them all, and
// an integration that is good only for checking references.
func New(env integrations.Env, config Config) (*integrations.Integration, error) {
	in := integrations.New(env)
	db, err := openDatabase(config.DSN, env.Dir)
	in.FailConnection(err, "dsn")
	var tools []*sqlTool
	for _, name := range slices.Sorted(maps.Keys(config.Tools)) {
		tool := config.Tools[name]
		if tool.FreeQuery {
			declareFreeQuery(in, db, name, tool, integrations.WithoutPassword(config.DSN))
		} else {
			tools = append(tools, declareSQL(in, db, name, tool, integrations.WithoutPassword(config.DSN)))
		}
	}
	if db != nil {
		in.Use(&connection{db, tools})
	}
	return in.Done()
}

// A connection is a database with the statements that its check tries.
type connection struct {
	db    *database
	tools []*sqlTool
}

func (c *connection) Close() error { return c.db.close() }

func (c *connection) Check(ctx context.Context) (string, error) {
	if err := c.db.reads.PingContext(ctx); err != nil {
		return "", serversReason(err)
	}
	var errs []error
	for _, tool := range c.tools {
		for _, s := range tool.statements {
			if !tool.Writes() && slices.Contains(writeWords, s.first) {
				errs = append(errs, fmt.Errorf("%s: the database will refuse %s in a read; give the tool effect: write", tool.Key, s.first))
			} else if err := c.db.parse(ctx, s, tool.Writes()); err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", tool.Key, err))
			}
		}
	}
	return c.db.name, errors.Join(errs...)
}

type sqlTool struct {
	*integrations.Declaration
	db         *database
	statements []statement
	columns    *expr.Template
	maxRows    int
	maxCascade int
}

func declareSQL(in *integrations.Integration, db *database, name string, config Tool, where string) *sqlTool {
	t := &sqlTool{Declaration: in.Declare(name, name, config.ToolConfig), db: db, maxRows: config.MaxRows, maxCascade: config.MaxCascade}
	t.CheckDefinition()
	if config.MaxCascade < 0 {
		t.Fail(errors.New("it must not be negative"), "max_cascade")
	}
	t.columns = t.Value(config.Columns, "columns")
	if db != nil {
		t.statements = parseStatements(db.dialect, config.Query)
		t.Fail(t.checkStatements(), "query")
	}
	if t.Writes() {
		t.Implement(t.describe, t.write, config, where)
	} else if t.Tool.Approval.Always {
		t.Implement(t.describe, t.read, config, where)
	} else {
		t.Implement(nil, t.read, config, where)
	}
	return t
}

func (t *sqlTool) checkStatements() error {
	var errs []error
	if len(t.statements) == 0 {
		errs = append(errs, errors.New("it is missing"))
	} else if len(t.statements) > 1 && !t.Writes() {
		errs = append(errs, errors.New("a read is one statement"))
	}
	for _, s := range t.statements {
		switch {
		case s.template:
			errs = append(errs, errors.New("SQL takes no {{ }}; write :name for an argument, and add other values with bind"))
		case s.positional:
			errs = append(errs, errors.New("write :name for an argument, in place of ? or $1"))
		case t.Writes() && s.nestedWrite:
			errs = append(errs, errors.New("max_rows cannot count a write inside WITH; make it a statement of its own"))
		case t.Writes() && s.first == "SELECT":
			errs = append(errs, errors.New("a SELECT changes no rows; give the tool effect: read"))
		case t.Writes() && s.first != "WITH" && !slices.Contains(writeWords, s.first):
			errs = append(errs, fmt.Errorf("a write is an INSERT, UPDATE, DELETE, MERGE or REPLACE; %s cannot be held to max_rows", s.first))
		}
		for _, name := range s.quoted {
			if slices.Contains(t.Inputs, name) && !slices.Contains(s.params, name) {
				errs = append(errs, fmt.Errorf(":%s is only text inside quotes; take it out of them, and join it to a pattern with || (in MySQL, CONCAT)", name))
			}
		}
		for _, name := range slices.Compact(slices.Sorted(slices.Values(s.params))) {
			if _, looked := t.lookupParameter(name); !looked && !slices.Contains(t.Inputs, name) {
				errs = append(errs, fmt.Errorf(":%s is not in input_schema or bind%s", name, nearest.Hint(name, t.Inputs)))
			}
		}
	}
	return errors.Join(errs...)
}

// lookupParameter splits a parameter such as :lookup.invoice.id.
func (t *sqlTool) lookupParameter(name string) (path []string, ok bool) {
	path = strings.Split(name, ".")
	ok = len(path) > 1 && path[0] == "lookup" && slices.ContainsFunc(t.Config.Lookup, func(l integrations.LookupConfig) bool { return l.ID == path[1] })
	return path, ok
}

// parameters returns the value of each :name that has one.
func (t *sqlTool) parameters(call *werk.Call) (map[string]json.RawMessage, error) {
	var values map[string]json.RawMessage
	if err := json.Unmarshal(call.Input, &values); err != nil {
		return nil, err
	}
	for _, s := range t.statements {
		for _, name := range s.params {
			if path, ok := t.lookupParameter(name); ok {
				value := gjson.GetBytes(call.Lookups[path[1]], cmp.Or(strings.Join(path[2:], "."), "@this"))
				if !value.Exists() {
					return nil, fmt.Errorf("there is no value for :%s", name)
				}
				values[name] = json.RawMessage(value.Raw)
			}
		}
	}
	return values, nil
}

// describe shows the value of each parameter, and the statements.
func (t *sqlTool) describe(_ context.Context, call *werk.Call) (werk.Action, error) {
	values, err := t.parameters(call)
	action := werk.Action{Code: true}
	var names, texts []string
	for _, s := range t.statements {
		texts = append(texts, s.source)
		for _, name := range s.params {
			if !slices.Contains(names, name) {
				names = append(names, name)
				value := cmp.Or(gjson.ParseBytes(values[name]).Str, string(values[name]), "null")
				action.Fields = append(action.Fields, werk.Field{Name: name, Value: value})
			}
		}
	}
	action.Body = strings.Join(texts, ";\n")
	return action, err
}

func (t *sqlTool) rowSet(call *werk.Call) (rows *rowSet, err error) {
	rows = &rowSet{}
	if t.columns != nil {
		rows.keep, err = t.columns.Strings(integrations.Vars(call))
		if errors.Is(err, expr.ErrMissing) { // the model did not choose, so it gets all
			err = nil
		}
	}
	return rows, err
}

func (t *sqlTool) read(ctx context.Context, call *werk.Call) (werk.Result, error) {
	values, valuesErr := t.parameters(call)
	args, argsErr := t.statements[0].arguments(t.db.dialect, values)
	rows, rowsErr := t.rowSet(call)
	if err := errors.Join(valuesErr, argsErr, rowsErr); err != nil {
		return werk.Result{}, err
	}
	rows.limit = t.maxRows
	if err := t.db.read(ctx, t.statements[0].text, args, rows.read); err != nil {
		return werk.Result{}, err
	}
	return rows.result(), nil
}

func (t *sqlTool) write(ctx context.Context, call *werk.Call) (werk.Result, error) {
	values, valuesErr := t.parameters(call)
	rows, rowsErr := t.rowSet(call)
	if err := errors.Join(valuesErr, rowsErr); err != nil {
		return werk.Result{}, werk.NotDone(err)
	}
	changed, err := t.db.write(ctx, t.statements, values, rowLimits{int64(cmp.Or(t.maxRows, 1)), int64(cmp.Or(t.maxCascade, defaultCascade))}, rows)
	if err != nil {
		return werk.Result{}, err
	}
	return werk.Result{Value: fmt.Appendf(nil, `{"changed":%d,"rows":[%s]}`, changed, rows.json.Bytes())}, nil
}
