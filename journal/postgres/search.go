package postgres

import "strings"

// SearchTables needs no extension.
func (*database) SearchTables() string {
	return `CREATE TABLE werk_search (
			place BIGINT PRIMARY KEY, thread TEXT NOT NULL UNIQUE, words TSVECTOR NOT NULL, text BYTEA NOT NULL);
		CREATE INDEX werk_search_words ON werk_search USING gin (words) WITH (gin_pending_list_limit = 512);`
}

// Matching looks through the newest rows first. The index gives its matches in no order, so
// for a common word it would fetch them all; it is asked only if the newest do not fill the page.
// The subquery and the sums keep the planner to that index, where it would read the whole table.
func (*database) Matching(keys []string) (query, expression string) {
	return `WITH newest AS MATERIALIZED (
			SELECT place FROM
				(SELECT place, words FROM werk_search WHERE place < $2 ORDER BY place DESC LIMIT 1000) AS few
			WHERE words @@ CAST($1 AS tsquery) LIMIT $3
		), indexed AS (
			SELECT place FROM werk_search
			WHERE words @@ (SELECT CAST($1 AS tsquery)) AND place + 0 < $2 AND (SELECT count(*) FROM newest) < $3
			ORDER BY place + 0 DESC LIMIT $3
		)
		SELECT place FROM newest UNION SELECT place FROM indexed
		ORDER BY place DESC LIMIT $3`, "'" + strings.Join(keys, "' & '") + "'"
}
