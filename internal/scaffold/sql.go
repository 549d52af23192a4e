package scaffold

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/werk/werk/tools/integrations"
	"github.com/werk/werk/tools/integrations/sql"
)

// searchRows is the most that a drafted search returns.
const searchRows = 50

var (
	// A draft selects no column that looks like a credential.
	credential = regexp.MustCompile(`(?i)passw|pwd|secret|token|hash|salt|api_?key|private_?key`)
	// bookkeeping matches the tables of the usual migration tools, and werk's own.
	bookkeeping = regexp.MustCompile(`(?i)^(werk_.*|(schema|django|_prisma|knex|_sqlx)_migrations(_lock)?|alembic_version|flyway_schema_history|goose_db_version|ar_internal_metadata|databasechangelog(lock)?|__efmigrationshistory)$`)
	textType    = regexp.MustCompile(`(?i)char|text|clob`)
	wholeType   = regexp.MustCompile(`(?i)^(tiny|small|medium|big)?int`)
	binaryType  = regexp.MustCompile(`(?i)blob|bytea|binary`)
)

func (p *Plan) draftSQLite(ctx context.Context, file string) (string, error) {
	file, fileErr := filepath.Abs(file)
	dir, dirErr := filepath.Abs(p.dir)
	if err := errors.Join(fileErr, dirErr); err != nil {
		return "", err
	}
	written := file
	if inside, err := filepath.Rel(dir, file); err == nil && filepath.IsLocal(inside) {
		written = inside
	}
	return p.draftSQL(ctx, "sqlite:"+file, "sqlite:"+filepath.ToSlash(written))
}

func (p *Plan) draftServer(ctx context.Context, dsn string) (string, error) {
	reference, err := p.keepSecret("DSN", dsn)
	if err != nil {
		return "", err
	}
	return p.draftSQL(ctx, dsn, reference)
}

// draftSQL gives each table one tool, which finds rows by key or by text.
func (p *Plan) draftSQL(ctx context.Context, dsn, written string) (string, error) {
	tables, err := sql.Tables(ctx, integrations.Env{}, dsn)
	if err != nil {
		return "", err
	}
	var tools strings.Builder
	var names []string
	for _, table := range tables {
		table.Columns = slices.DeleteFunc(table.Columns, func(c sql.Column) bool {
			return credential.MatchString(c.Name) || binaryType.MatchString(c.Type)
		})
		if len(table.Columns) == 0 || bookkeeping.MatchString(table.Name) {
			continue
		}
		name := "find_" + legalName(table.Name)
		for slices.Contains(names, name) {
			name += "_"
		}
		names = append(names, name)
		tools.WriteString(p.draftTable(name, table, strings.HasPrefix(dsn, "m"), strings.HasPrefix(dsn, "postgres")))
	}
	if len(names) == 0 {
		return "", errors.New("the database has no tables that this account can see")
	}
	p.created["integrations/"+p.Agent+".yaml"] = linked("integrations", fmt.Sprintf(
		"# A draft. Delete the tables and columns that the agent must not see, and say in each\n"+
			"# description what the rows mean to the people who ask.\ntype: sql\ndsn: %s\ntools:%s", quoted(written), &tools))
	return "  integrations: [" + p.Agent + "]", nil
}

func (p *Plan) draftTable(tool string, table sql.Table, mysql, postgres bool) string {
	mark, contains := `"`, "lower(%s) LIKE '%%' || lower(:search) || '%%'"
	if mysql {
		mark, contains = "`", "lower(%s) LIKE concat('%%', lower(:search), '%%')"
	}
	quote := func(name string) string { return mark + strings.ReplaceAll(name, mark, mark+mark) + mark }
	var selected, order, conditions, properties, searched, matches, filters []string
	for _, column := range table.Columns {
		selected = append(selected, quote(column.Name))
		if textType.MatchString(column.Type) && !strings.HasPrefix(column.Type, "_") {
			searched, matches = append(searched, column.Name), append(matches, fmt.Sprintf(contains, quote(column.Name)))
		}
		if column.Key {
			order = append(order, quote(column.Name))
		}
		argument := legalName(column.Name)
		reference := strings.HasSuffix(argument, "_id") || strings.HasSuffix(column.Name, "Id")
		if !column.Key && !reference || argument == "" || argument[0] <= '9' || argument == "search" || slices.Contains(filters, argument) {
			continue
		}
		kind := "string"
		if wholeType.MatchString(column.Type) && !strings.HasPrefix(column.Type, "interval") {
			kind = "integer"
		} else if strings.EqualFold(column.Type, "uuid") && postgres {
			kind = "string, format: uuid"
		}
		if len(filters) == 0 && kind == "integer" {
			p.addCase(fmt.Sprintf("What is in %s for %s 1?", table.Name, column.Name), tool, "{"+argument+": 1}")
		}
		filters = append(filters, argument)
		conditions = append(conditions, fmt.Sprintf("(:%[1]s IS NULL OR %[2]s = :%[1]s)", argument, quote(column.Name)))
		properties = append(properties, fmt.Sprintf("%s: {type: %s, description: %s}", argument, kind, quoted("Only rows with this "+column.Name)))
	}
	if len(matches) > 0 {
		p.addCase(fmt.Sprintf("Is there anything about Meyer in %s?", table.Name), tool, "{search: Meyer}")
		filters = append(filters, "text")
		conditions = append(conditions, "(:search IS NULL OR "+strings.Join(matches, "\n          OR ")+")")
		properties = append(properties, "search: {type: string, description: "+quoted("Text to look for in "+strings.Join(searched, ", "))+"}")
	}

	query := "SELECT " + strings.Join(selected, ", ") + "\n      FROM " + quote(table.Name)
	if schema, name, qualified := strings.Cut(table.Name, "."); qualified && postgres {
		query = strings.TrimSuffix(query, quote(table.Name)) + quote(schema) + "." + quote(name)
	}
	by, schema := "", "{type: object, properties: {}}"
	if len(conditions) > 0 {
		by = " by " + strings.Join(filters, " or ")
		schema = "\n      type: object\n      properties:\n        " + strings.Join(properties, "\n        ")
		query += "\n      WHERE " + strings.Join(conditions, "\n        AND ")
	}
	if len(order) > 0 {
		query += "\n      ORDER BY " + strings.Join(order, ", ")
	}
	description := fmt.Sprintf("Finds rows of %[1]s%[2]s. Use it when a question is about %[1]s. "+
		"Do not use it for totals. It does not return more than %[3]d rows.", table.Name, by, searchRows)
	return strings.ReplaceAll(fmt.Sprintf(`
  %s:
    effect: read
    description: %s
    input_schema: %s
    max_rows: %d
    query: |
      %s
      LIMIT %d
`, tool, quoted(description), schema, searchRows, query, searchRows+1), ": \n", ":\n")
}
