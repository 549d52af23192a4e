package sql

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

func FuzzParseStatements(f *testing.F) {
	f.Add("SELECT :a::int, $x$;$x$, '\\'' -- :b\n; /* ;")
	f.Add("INSERT INTO t VALUES (:a, 1), (:b.c * 2, E'\\';') ON CONFLICT DO UPDATE SET n = :a RETURNING `n`")
	f.Add("SELECT strftime('%H', date(t.at, 'localtime'), 'utc') FROM t /* /* */ */ WHERE :a IS NOT NULL # x")
	f.Fuzz(func(t *testing.T, text string) {
		for _, d := range []*dialect{&sqliteDialect, &postgresDialect, &mysqlDialect} {
			for _, s := range parseStatements(d, text) {
				checkStatement(t, &database{dialect: d, zone: time.UTC}, text, s)
			}
		}
	})
}

// checkStatement holds a statement to being a piece of its text that reads the same by itself.
func checkStatement(t *testing.T, db *database, text string, s statement) {
	q, err := db.bind(s, map[string]json.RawMessage{"a": json.RawMessage("12.50")})
	if err != nil || !strings.Contains(text, s.source) || len(q.args) != len(s.params) {
		t.Fatalf("%s changed %q into %q and %v: %v", db.name, text, s.source, q, err)
	}
	if len(s.params) == 0 && q.text != s.source && !strings.Contains(q.text, "werk_") {
		t.Errorf("%s changed %q into %q", db.name, s.source, q.text)
	}
	if s.tokens.at(len(s.tokens) - 1).is("-") {
		return // MySQL reads -- as a comment at the end of a text, and not before a semicolon.
	}
	again := parseStatements(db.dialect, s.source)
	if len(again) != 1 || !slices.Equal(again[0].tokens, s.tokens) {
		t.Errorf("%s reads %q in %q otherwise than alone", db.name, s.source, text)
	}
	s.firstConversion([][]string{{"t", "at"}})
}

func TestCommentsAndQuotesHideWhatIsInThem(t *testing.T) {
	for _, test := range []struct {
		dialect *dialect
		text    string
	}{
		{&postgresDialect, "SELECT /* /* :b */ ; :c */ :a"},
		{&postgresDialect, "SELECT $ä1$ :b ; $ä1$, :a"},
		{&mysqlDialect, "SELECT 1--:a"},
		{&sqliteDialect, "SELECT /* /* */ :a" + strings.Repeat(" /*", 100_000)},
		{&sqliteDialect, "SELECT :a " + strings.Repeat("[;", 100_000)},
	} {
		statements := parseStatements(test.dialect, test.text)
		if len(statements) != 1 || fmt.Sprint(statements[0].keys()) != "[a]" {
			t.Errorf("%s: %.40s has %d statements", test.dialect.name, test.text, len(statements))
		}
	}
}
