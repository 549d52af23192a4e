package desk_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/desk"
	"github.com/werk/werk/internal/extract"
	"github.com/werk/werk/internal/testenv"
	"github.com/werk/werk/journal/sqlite"
	"github.com/werk/werk/werktest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// evidenceFor returns the evidence of a write that a model asks for after some turns.
func evidenceFor(t *testing.T, input any, file extract.File, before []werk.Reply, tools ...werk.Tool) []desk.Evidence {
	store := must(sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "werk.db")))
	defer store.Close()
	book := werk.NewTool("book", "Books.", werk.Write, func(context.Context, map[string]any) (string, error) { return "", nil })
	script := werktest.Script(append(before, werktest.Call("book", string(must(json.Marshal(input)))))...)
	agent := &werk.Agent{Model: script, Tools: append(tools, book)}
	runner := werk.NewRunner(werk.Config{Agents: werk.Agents(agent), Journal: store})
	upload := must(runner.Upload(t.Context(), werk.User{}, file.Name, "", file.Data))
	run := must(runner.Start(t.Context(), werk.Task{Message: "Book it.", Attachments: []string{upload.ID}}))
	run = must(runner.Resume(t.Context(), run.ID))
	rows, _, err := desk.New(store).Evidence(t.Context(), &run.Pending[0], true)
	return must(rows, err)
}

func TestAModelCannotConfirmItsOwnValue(t *testing.T) {
	type query struct {
		Text string `json:"text"`
	}
	echo := werk.NewTool("search", "Searches.", werk.Read, func(_ context.Context, q query) (string, error) {
		return "Nothing found for " + q.Text + "; did you mean R-2026-0001?", nil
	})
	input := map[string]string{"invented": "R-2026-9999", "offered": "R-2026-0001"}
	search := werktest.Call("search", `{"text":"R-2026-9999"}`)
	hello := extract.File{Name: "a.txt", Data: []byte("Hello")}
	if rows := evidenceFor(t, input, hello, []werk.Reply{search}, echo); len(rows[1].Found) != 0 {
		t.Errorf("a tool that does not say where its results come from counts: %+v", rows)
	}
	echo.Evidence = true
	rows := evidenceFor(t, input, hello, []werk.Reply{search}, echo)
	if len(rows[0].Found) != 0 || len(rows[1].Found) != 1 || rows[1].Found[0].Kind != desk.Result {
		t.Errorf("%+v", rows)
	}
}

// oneDigitChanged returns each value that differs from text in one digit.
func oneDigitChanged(text string) (changed []string) {
	for i, digit := range text {
		for other := '0'; other <= '9' && digit >= '0' && digit <= '9'; other++ {
			if other != digit && (i > 0 || other != '0') {
				changed = append(changed, text[:i]+string(other)+text[i+1:])
			}
		}
	}
	return changed
}

func TestTheValuesOfPublicInvoicesAreFoundAndWrongOnesAreNot(t *testing.T) {
	var right, rightFound, wrong, wrongFound int
	for _, name := range must(filepath.Glob(filepath.Join(testenv.Data(t, "e-invoices"), "*", "*.[xp][md][lf]"))) {
		file := extract.File{Name: filepath.Base(name), Data: must(os.ReadFile(name))}
		invoice := must(extract.Read(t.Context(), file)).Invoice
		var fields struct {
			Totals struct{ Gross json.Number }
		}
		must(0, json.Unmarshal(must(json.Marshal(invoice)), &fields))
		values := map[string][]any{}
		for _, text := range []string{invoice.Number, invoice.Date, invoice.IBAN} {
			if text != "" {
				values["right"] = append(values["right"], text)
			}
			for _, changed := range oneDigitChanged(text) {
				values["wrong"] = append(values["wrong"], changed)
			}
		}
		total := strings.TrimPrefix(fields.Totals.Gross.String(), "-")
		values["right"] = append(values["right"], json.Number(total))
		for _, changed := range oneDigitChanged(total) {
			values["wrong"] = append(values["wrong"], json.Number(changed))
		}
		for _, row := range evidenceFor(t, values, file, nil) {
			found := min(len(row.Found), 1)
			if strings.HasPrefix(row.Path, "wrong") {
				wrong, wrongFound = wrong+1, wrongFound+found
				continue
			}
			right, rightFound = right+1, rightFound+found
			if found == 0 {
				t.Logf("%s: %s is not found", file.Name, row.Value)
			}
		}
	}
	t.Logf("found %d of %d right values, and %d of %d with one digit changed", rightFound, right, wrongFound, wrong)
	if right == 0 || rightFound*100 < right*95 || wrongFound*100 > wrong {
		t.Fail()
	}
}
