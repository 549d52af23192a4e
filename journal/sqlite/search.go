package sqlite

import "strings"

// SearchTables uses FTS5, whose secure-delete leaves no word of an erased thread in the index.
func (*database) SearchTables() string {
	return `CREATE TABLE werk_search (
			place INTEGER PRIMARY KEY, thread TEXT NOT NULL UNIQUE, words TEXT NOT NULL, text BYTEA NOT NULL);
		CREATE VIRTUAL TABLE werk_search_words USING fts5(words, content = werk_search, content_rowid = place,
			detail = none, columnsize = 0, tokenize = "ascii tokenchars '_'");
		INSERT INTO werk_search_words (werk_search_words, rank) VALUES ('secure-delete', 1);
		CREATE TRIGGER werk_search_added AFTER INSERT ON werk_search BEGIN
			INSERT INTO werk_search_words (rowid, words) VALUES (new.place, new.words);
		END;
		CREATE TRIGGER werk_search_deleted AFTER DELETE ON werk_search BEGIN
			INSERT INTO werk_search_words (werk_search_words, rowid, words) VALUES ('delete', old.place, old.words);
		END;`
}

func (*database) Matching(keys []string) (query, expression string) {
	return `SELECT rowid AS place FROM werk_search_words WHERE werk_search_words MATCH $1 AND rowid < $2
		ORDER BY rowid DESC LIMIT $3`, `"` + strings.Join(keys, `" "`) + `"`
}
