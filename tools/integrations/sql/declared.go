package sql

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/expr"
	"github.com/werk/werk/internal/nearest"
	"github.com/werk/werk/tools/integrations"
)

var writeWords = []string{"INSERT", "UPDATE", "DELETE", "MERGE", "REPLACE"}

// A declaredQuery is a tool whose statements stand in the configuration.
type declaredQuery struct {
	*integrations.Declaration
	db         *database
	statements []statement
	columns    *expr.Template
	maxRows    int
	limits     rowLimits
	// moments are the arguments that the schema or a template declares to be times with an offset.
	moments []string
}

func declareQuery(in *integrations.Integration, db *database, name string, config Tool, where string) *declaredQuery {
	t := &declaredQuery{Declaration: in.Declare(name, name, config.ToolConfig), db: db, maxRows: config.MaxRows}
	t.Tool.Trusted = true
	t.limits = rowLimits{
		rows:           int64(cmp.Or(config.MaxRows, 1)),
		cascade:        int64(cmp.Or(config.MaxCascade, defaultCascade)),
		allowUncounted: config.AllowCascade,
	}
	t.CheckDefinition()
	if config.MaxCascade < 0 {
		t.Fail(errors.New("it must not be negative"), "max_cascade")
	}
	t.columns = t.Value(config.Columns, "columns")
	t.findMoments()
	if db != nil {
		t.statements = parseStatements(db.dialect, config.Query)
		t.Fail(t.checkStatements(), "query")
	}
	if len(t.statements) > 0 {
		t.Tool.OutputSchema = t.outputSchema()
	}
	switch {
	case t.Writes():
		t.Implement(t.describe, t.write, config, where)
	case t.Tool.Approval.Always:
		t.Implement(t.describe, t.read, config, where)
	default:
		t.Implement(nil, t.read, config, where)
	}
	return t
}

func (t *declaredQuery) findMoments() {
	for name, schema := range gjson.GetBytes(t.Tool.InputSchema, "properties").ForEach {
		if schema.Get("format").Str == "date-time" {
			t.moments = append(t.moments, name.Str)
		}
	}
	for name, template := range gjson.ParseBytes(t.Config.Bind).ForEach {
		if strings.ReplaceAll(template.Str, " ", "") == "{{now}}" {
			t.moments = append(t.moments, name.Str)
		}
	}
}

func (t *declaredQuery) checkStatements() error {
	var errs []error
	if len(t.statements) == 0 {
		errs = append(errs, errors.New("it is missing"))
	} else if len(t.statements) > 1 && !t.Writes() {
		errs = append(errs, errors.New("a read is one statement"))
	}
	for _, s := range t.statements {
		errs = append(errs, t.checkKind(s), t.checkParameters(s))
	}
	return errors.Join(errs...)
}

func (t *declaredQuery) checkKind(s statement) error {
	switch {
	case s.template:
		return errors.New("SQL takes no {{ }}; write :name for an argument, and add other values with bind")
	case s.positional:
		return errors.New("write :name for an argument, in place of ? or $1")
	case !t.Writes():
		return nil
	case s.nestedWrite:
		return errors.New("max_rows cannot count a write inside WITH; make it a statement of its own")
	case s.first == "SELECT":
		return errors.New("a SELECT changes no rows; give the tool effect: read")
	case s.first != "WITH" && !slices.Contains(writeWords, s.first):
		return fmt.Errorf("a write is an INSERT, UPDATE, DELETE, MERGE or REPLACE; %s cannot be held to max_rows",
			s.first)
	}
	return nil
}

func (t *declaredQuery) checkParameters(s statement) error {
	var errs []error
	keys := s.keys()
	for _, name := range s.quoted {
		if slices.Contains(t.Inputs, name) && !slices.Contains(keys, name) {
			errs = append(errs, fmt.Errorf(":%s is only text inside quotes; take it out of them, "+
				"and join it to a pattern with || (in MySQL, CONCAT)", name))
		}
	}
	for _, name := range slices.Sorted(slices.Values(keys)) {
		if t.lookupPath(name) == nil && !slices.Contains(t.Inputs, name) {
			errs = append(errs, fmt.Errorf(":%s is not in input_schema or bind%s", name, nearest.Hint(name, t.Inputs)))
		}
	}
	return errors.Join(errs...)
}

// try has the database check a statement, with a number for each argument that is one.
func (t *declaredQuery) try(ctx context.Context, s statement) error {
	samples := map[string]json.RawMessage{}
	for name, schema := range gjson.GetBytes(t.Tool.InputSchema, "properties").ForEach {
		if kind := schema.Get("type").Str; kind == "integer" || kind == "number" {
			samples[name.Str] = json.RawMessage("1")
		}
	}
	if t.Writes() {
		return t.db.parse(ctx, s, samples, &t.limits)
	}
	if slices.Contains(writeWords, s.first) {
		return fmt.Errorf("the database will refuse %s in a read; give the tool effect: write", s.first)
	}
	return t.db.parse(ctx, s, samples, nil)
}

// lookupPath returns what follows "lookup" in a parameter such as :lookup.invoice.id, or nil for any other.
func (t *declaredQuery) lookupPath(name string) []string {
	rest, ok := strings.CutPrefix(name, "lookup.")
	path := strings.Split(rest, ".")
	isFirst := func(lookup integrations.LookupConfig) bool { return lookup.ID == path[0] }
	if !ok || !slices.ContainsFunc(t.Config.Lookup, isFirst) {
		return nil
	}
	return path
}

// values returns the value of each :name that has one.
func (t *declaredQuery) values(call *werk.Call) (map[string]json.RawMessage, error) {
	var values map[string]json.RawMessage
	if err := json.Unmarshal(call.Input, &values); err != nil {
		return nil, err
	}
	for _, name := range t.moments {
		values[name] = t.db.moment(values[name])
	}
	for _, s := range t.statements {
		for _, name := range s.keys() {
			path := t.lookupPath(name)
			if path == nil {
				continue
			}
			value := gjson.GetBytes(call.Lookups[path[0]], cmp.Or(strings.Join(path[1:], "."), "@this"))
			if !value.Exists() {
				return nil, fmt.Errorf("there is no value for :%s", name)
			}
			values[name] = json.RawMessage(value.Raw)
		}
	}
	return values, nil
}

// describe shows the value of each parameter, and the statements.
func (t *declaredQuery) describe(_ context.Context, call *werk.Call) (werk.Action, error) {
	values, err := t.values(call)
	action := werk.Action{Code: true}
	var texts []string
	shown := map[string]bool{}
	for _, s := range t.statements {
		texts = append(texts, s.source)
		for _, name := range s.keys() {
			if shown[name] {
				continue
			}
			shown[name] = true
			value := cmp.Or(gjson.ParseBytes(values[name]).Str, string(values[name]), "null")
			action.Fields = append(action.Fields, werk.Field{Name: name, Value: value})
		}
	}
	action.Body = strings.Join(texts, ";\n")
	return action, err
}

func (t *declaredQuery) newRowSet(call *werk.Call) (*rowSet, error) {
	if t.columns == nil {
		return &rowSet{}, nil
	}
	keep, err := t.columns.Strings(integrations.Vars(call))
	if errors.Is(err, expr.ErrMissing) { // The model did not choose, so it gets all.
		err = nil
	}
	return &rowSet{keep: keep}, err
}

func (t *declaredQuery) read(ctx context.Context, call *werk.Call) (werk.Result, error) {
	values, valuesErr := t.values(call)
	rows, rowsErr := t.newRowSet(call)
	if err := errors.Join(valuesErr, rowsErr); err != nil {
		return werk.Result{}, err
	}
	rows.limit = t.maxRows
	if err := t.db.read(ctx, t.statements[0], values, rows); err != nil {
		return werk.Result{}, err
	}
	return rows.result(), nil
}

func (t *declaredQuery) write(ctx context.Context, call *werk.Call) (werk.Result, error) {
	values, valuesErr := t.values(call)
	rows, rowsErr := t.newRowSet(call)
	if err := errors.Join(valuesErr, rowsErr); err != nil {
		return werk.Result{}, werk.NotDone(err)
	}
	changed, err := t.db.write(ctx, change{t.statements, values, t.limits, rows})
	if err != nil {
		return werk.Result{}, err
	}
	return werk.Result{Value: fmt.Appendf(nil, `{"changed":%d,"rows":[%s]}`, changed, rows.json.Bytes())}, nil
}
