package scaffold

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/werk/werk/internal/reason"
	"github.com/werk/werk/tools/integrations"
	"github.com/werk/werk/tools/integrations/sql"
)

// fewTables is the largest number of tables for which each table's tool is chosen by default.
// With more, only the free query is chosen, since it covers them all.
const fewTables = 5

var (
	// A table's tool selects no column that may be a credential.
	maybeCredential = regexp.MustCompile(`(?i)passw|pwd|secret|token|hash|salt|api_?key|private_?key`)
	// A free query is not chosen by default if it could read a column that plainly is one.
	plainCredential = regexp.MustCompile(`(?i)passw|pwd|secret$|token$|api_?key$|private_?key$`)
	// bookkeeping matches the tables of the usual migration tools, and werk's own.
	bookkeeping = regexp.MustCompile(`(?i)^(.*\.)?(werk_.*|(schema|django|_prisma|knex|_sqlx)_migrations(_lock)?|` +
		`alembic_version|flyway_schema_history|goose_db_version|ar_internal_metadata|databasechangelog(lock)?|` +
		`__efmigrationshistory)$`)
)

// DatabaseTools connects to a database, and drafts a free query and a read for each table.
func DatabaseTools(ctx context.Context, env integrations.Env, dsn string) ([]Tool, error) {
	tables, err := sql.Tables(ctx, env, dsn)
	if err != nil {
		return nil, err
	}
	var reads []Tool
	taken := map[string]bool{}
	for _, table := range tables {
		table.Columns = slices.DeleteFunc(slices.Clone(table.Columns), func(c sql.Column) bool {
			return maybeCredential.MatchString(c.Name) || binaryType.MatchString(c.Type) || !isUsableName(c.Name)
		})
		if len(table.Columns) == 0 || bookkeeping.MatchString(table.Name) || !isUsableName(table.Name) {
			continue
		}
		base := fmt.Sprintf("find_%.55s", LegalName(table.Name))
		name := base
		for n := 2; taken[name]; n++ {
			name = fmt.Sprintf("%s_%d", base, n)
		}
		taken[name] = true
		reads = append(reads, tableTool(name, table, dialectOf(dsn)))
	}
	if len(reads) == 0 {
		return nil, reason.With(errors.New("the database has no tables that this account can see"), "system_no_tables")
	}
	free, err := freeQuery(ctx, env, dsn, tables)
	if err != nil {
		return nil, err
	}
	free.addCase(fmt.Sprintf("How many rows does %s have?", reads[0].Subject), free.Key, "")
	for i := range reads {
		reads[i].Chosen = !free.Chosen || len(reads) <= fewTables
	}
	return append([]Tool{free}, reads...), nil
}

// freeQuery drafts the tool with which the model writes its own SELECT, knowing the keys and comments.
func freeQuery(ctx context.Context, env integrations.Env, dsn string, tables []sql.Table) (Tool, error) {
	tool := Tool{Key: "query_" + LegalName(env.Name), Kind: "query", Entry: "free_query: true"}
	reaches, err := sql.ReachesFiles(ctx, env, dsn)
	isJournal := func(table sql.Table) bool { return strings.HasSuffix("."+table.Name, ".werk_events") }
	credentials := credentialColumns(tables)
	switch {
	case reaches:
		tool.Blocked = reason.New("system_account_reaches_files")
	case slices.ContainsFunc(tables, isJournal):
		tool.Blocked = reason.New("system_account_reads_journal")
	case len(credentials) > 0:
		const shown = 3
		columns := strings.Join(credentials[:min(len(credentials), shown)], ", ")
		tool.Caution = reason.New("system_account_reads_credentials", "columns", Summarize(columns))
	default:
		tool.Chosen = true
	}
	return tool, err
}

func credentialColumns(tables []sql.Table) (names []string) {
	for _, table := range tables {
		for _, column := range table.Columns {
			canHoldOne := column.Type == "" || textType.MatchString(column.Type) || binaryType.MatchString(column.Type)
			if canHoldOne && plainCredential.MatchString(column.Name) {
				names = append(names, table.Name+"."+column.Name)
			}
		}
	}
	return names
}
