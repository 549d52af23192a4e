package scaffold

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/werk/werk/tools/integrations/sql"
)

// searchRows is the most that a table's tool returns.
const searchRows = 50

var (
	textType   = regexp.MustCompile(`(?i)^[^_(]*(char|text|clob)`) // PostgreSQL's arrays begin with _.
	wholeType  = regexp.MustCompile(`(?i)^(tiny|small|medium|big)?int(eger|\d|\b)`)
	binaryType = regexp.MustCompile(`(?i)blob|bytea|binary`)
)

// A dialect is how a database spells what a table's tool needs.
type dialect struct {
	mark     string // around a name
	contains string // a condition on a column and :search
	postgres bool
}

func dialectOf(dsn string) dialect {
	dsn = strings.ToLower(dsn)
	if strings.HasPrefix(dsn, "mysql") || strings.HasPrefix(dsn, "mariadb") {
		return dialect{mark: "`", contains: "lower(%s) LIKE concat('%%', lower(:search), '%%')"}
	}
	const contains = "lower(%s) LIKE '%%' || lower(:search) || '%%'"
	return dialect{mark: `"`, contains: contains, postgres: strings.HasPrefix(dsn, "postgres")}
}

func (d dialect) quote(name string) string {
	return d.mark + strings.ReplaceAll(name, d.mark, d.mark+d.mark) + d.mark
}

func (d dialect) quoteTable(name string) string {
	if schema, table, qualified := strings.Cut(name, "."); qualified && d.postgres {
		return d.quote(schema) + "." + d.quote(table)
	}
	return d.quote(name)
}

// A filter is an optional argument of a table's tool.
type filter struct{ argument, kind, description, condition string }

// keyFilters returns a filter for each column that is a key, or is named like one.
func keyFilters(table sql.Table, d dialect) (filters []filter) {
	for _, column := range table.Columns {
		f := filter{argument: LegalName(column.Name), kind: "string", description: "Only rows with this " + column.Name}
		namedLikeKey := strings.HasSuffix(f.argument, "_id") || strings.HasSuffix(column.Name, "Id")
		if !column.Key && column.References == "" && !namedLikeKey {
			continue
		}
		isTaken := slices.ContainsFunc(filters, func(other filter) bool { return other.argument == f.argument })
		if f.argument == "" || f.argument[0] <= '9' || f.argument == "search" || isTaken {
			continue
		}
		if wholeType.MatchString(column.Type) {
			f.kind = "integer"
		} else if strings.EqualFold(column.Type, "uuid") && d.postgres {
			f.kind = "string, format: uuid"
		}
		if column.References != "" {
			f.description += ", which refers to " + Summarize(column.References)
		}
		f.condition = fmt.Sprintf("(:%[1]s IS NULL OR %[2]s = :%[1]s)", f.argument, d.quote(column.Name))
		filters = append(filters, f)
	}
	return filters
}

// textFilter returns the filter that searches all columns of text, if there is one.
func textFilter(table sql.Table, d dialect) (filter, bool) {
	var names, matches []string
	for _, column := range table.Columns {
		if textType.MatchString(column.Type) {
			names = append(names, column.Name)
			matches = append(matches, fmt.Sprintf(d.contains, d.quote(column.Name)))
		}
	}
	return filter{
		argument:    "search",
		kind:        "string",
		description: "Text to look for in " + strings.Join(names, ", "),
		condition:   "(:search IS NULL OR " + strings.Join(matches, "\n      OR ") + ")",
	}, len(names) > 0
}

// tableTool drafts a read that finds a table's rows by key or by text.
func tableTool(name string, table sql.Table, d dialect) Tool {
	tool := Tool{Key: name, Kind: "table", Subject: table.Name, Summary: Summarize(table.Comment)}
	filters := keyFilters(table, d)
	if len(filters) > 0 && filters[0].kind == "integer" {
		first := filters[0].argument
		tool.addCase(fmt.Sprintf("What is in %s for %s 1?", table.Name, first), name, "{"+first+": 1}")
	}
	if search, ok := textFilter(table, d); ok {
		tool.addCase(fmt.Sprintf("Is there anything about Meyer in %s?", table.Name), name, "{search: Meyer}")
		filters = append(filters, search)
	}
	lines := []string{"effect: read", "description: " + Quoted(describeTable(tool, filters))}
	if len(filters) > 0 {
		lines = append(lines, "input_schema:", "  type: object", "  properties:")
	}
	for _, f := range filters {
		lines = append(lines, fmt.Sprintf("    %s: {type: %s, description: %s}",
			f.argument, f.kind, Quoted(f.description)))
	}
	lines = append(lines, fmt.Sprint("max_rows: ", searchRows), "query: |")
	tool.Entry = strings.Join(append(lines, selectFrom(table, filters, d)...), "\n")
	return tool
}

func describeTable(tool Tool, filters []filter) string {
	text := "Finds rows of " + tool.Subject
	if tool.Summary != "" {
		text += " (" + strings.TrimSuffix(tool.Summary, ".") + ")"
	}
	var arguments []string
	for _, f := range filters {
		arguments = append(arguments, f.argument)
	}
	if len(arguments) > 0 {
		text += " by " + strings.Join(arguments, " or ")
	}
	return fmt.Sprintf("%s. Use it only when you need particular rows of %s. It does not return more than %d rows.",
		text, tool.Subject, searchRows)
}

// selectFrom returns the lines of the query. It asks for one row too many, so that a result can say that it was cut.
func selectFrom(table sql.Table, filters []filter, d dialect) []string {
	var selected, order []string
	for _, column := range table.Columns {
		selected = append(selected, d.quote(column.Name))
		if column.Key {
			order = append(order, d.quote(column.Name))
		}
	}
	lines := []string{"  SELECT " + strings.Join(selected, ", "), "  FROM " + d.quoteTable(table.Name)}
	opening := "  WHERE "
	for _, f := range filters {
		lines = append(lines, opening+f.condition)
		opening = "    AND "
	}
	if len(order) > 0 {
		lines = append(lines, "  ORDER BY "+strings.Join(order, ", "))
	}
	return append(lines, fmt.Sprint("  LIMIT ", searchRows+1))
}
