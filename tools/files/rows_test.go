package files

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/werk/werk"
)

type wholeTable struct {
	Text      string
	Rows      []json.RawMessage
	Columns   []string
	OtherRows []otherRow `json:"other_rows"`
	RowsError string     `json:"rows_error"`
	Failure   string
}

// readTable has a plan read a CSV file with more arguments.
func readTable(t *testing.T, content, arguments string) (table wholeTable) {
	t.Helper()
	plan := func(_ context.Context, p werk.Progress) (werk.Move, error) {
		outcome := p.Outcome("read")
		if outcome == nil {
			input := json.RawMessage(`{"path":"a.csv"` + arguments + `}`)
			return werk.Move{Calls: []werk.Block{{ID: "read", Name: "file_read", Input: input}}}, nil
		}
		if json.Unmarshal(outcome.Value, &table) != nil {
			table.Failure = outcome.Text
		}
		return werk.Move{Output: json.RawMessage("1")}, nil
	}
	_, err := (&werk.Agent{Tools: Tools(newFolder(t, "a.csv", content)), Plan: plan}).Run(t.Context(), "go")
	must(t, err)
	return table
}

func TestAPlanGetsEveryRow(t *testing.T) {
	var file strings.Builder
	file.WriteString("Offene Posten\r\n\r\nNr;Kunde;F\xe4llig;Betrag\r\n")
	for i := range 50_000 {
		fmt.Fprintf(&file, "%d;M\xfcller;02.03.2026;1.234,50\r\n", i)
	}
	table := readTable(t, file.String(), "")
	if len(table.Rows) != 50_000 || string(table.Rows[49_999]) != `{"Nr":49999,"Kunde":"Müller","Fällig":"2026-03-02","Betrag":1234.50}` {
		t.Fatalf("%d rows; %s%s", len(table.Rows), table.RowsError, table.Failure)
	}
	if got := fmt.Sprint(table.Columns, table.OtherRows); got != "[Nr Kunde Fällig Betrag] [{1 [Offene Posten]}]" {
		t.Errorf("got %s", got)
	}
}

func TestAnUnclearTableKeepsItsTextAndNamesTheCause(t *testing.T) {
	const file = "Artikel;Gewicht\nRohr;1.234\nMutter;5"
	if table := readTable(t, file, ""); table.Text != file || table.Rows != nil || !strings.Contains(table.RowsError, "1.234 could be") {
		t.Errorf("got %+v", table)
	}
	if table := readTable(t, file, `,"table":{}`); !strings.Contains(table.Failure, "set table.decimal") {
		t.Errorf("got %+v", table)
	}
	table := readTable(t, file, `,"lines":"2","table":{"decimal":",","separator":";"}`)
	if len(table.Rows) != 1 || string(table.Rows[0]) != `{"Artikel":"Rohr","Gewicht":1234}` {
		t.Errorf("got %+v", table)
	}
}
