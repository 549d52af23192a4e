package files

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/werk/werk"
	made "github.com/werk/werk/internal/extract/extracttest"
	"github.com/werk/werk/lint"
	"github.com/werk/werk/werktest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newFolder makes a folder of files, given as name and content in turn.
func newFolder(t *testing.T, files ...string) string {
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		name := filepath.Join(dir, files[i])
		must(t, os.MkdirAll(filepath.Dir(name), 0o755))
		must(t, os.WriteFile(name, []byte(files[i+1]), 0o644))
	}
	return dir
}

// call has a model that can see make one call and cite its first source.
// Attachments are given as name and content in turn.
func call(t *testing.T, dir, tool, input string, attachments ...string) (werk.Block, werk.Summary) {
	t.Helper()
	model := werktest.Script(werktest.Call(tool, input), werktest.Say("So it says [1], not [99]."))
	model.ModelInfo.Vision = true
	runner := werk.NewRunner(werk.Config{Agents: werk.Agents(&werk.Agent{Model: model, Tools: Tools(dir)})})
	task := werk.Task{Agent: "agent", Message: "Look."}
	for i := 0; i < len(attachments); i += 2 {
		file, err := runner.Upload(t.Context(), werk.User{}, attachments[i], "", []byte(attachments[i+1]))
		must(t, err)
		task.Attachments = append(task.Attachments, file.ID)
	}
	summary, err := runner.Start(t.Context(), task)
	must(t, err)
	summary, err = runner.Advance(t.Context(), summary.ID)
	must(t, err)
	return model.Results()[0], summary
}

func want(t *testing.T, result werk.Block, isError bool, parts ...string) {
	t.Helper()
	for _, part := range parts {
		absent, negated := strings.CutPrefix(part, "not ")
		if result.IsError != isError || strings.Contains(result.Text, absent) == negated {
			t.Errorf("want %q and error %t in:\n%.1500s", part, isError, result.Text)
		}
	}
}

func TestDefinitions(t *testing.T) { lint.Test(t, Tools("")...) }

func TestListShowsAttachmentsAndTheFolder(t *testing.T) {
	dir := newFolder(t, "a.txt", "folder", "sub/b.md", "b", ".env", "KEY=1", "~$lock.docx", "x")
	result, _ := call(t, dir, "file_list", `{}`, "a.txt", "old", "a.txt", "newer")
	if result.Text != "a.txt (attached, 5 bytes)\na (2).txt (attached, 3 bytes)\nfiles/a.txt (6 bytes)\nsub/b.md (1 bytes)" {
		t.Errorf("got %s", result.Text)
	}
	for path, content := range map[string]string{"a.txt": "newer", "a (2).txt": "old", "files/a.txt": "folder"} {
		result, _ = call(t, dir, "file_read", fmt.Sprintf(`{"path":%q}`, path), "a.txt", "old", "a.txt", "newer")
		want(t, result, false, "\n"+content)
	}
	result, _ = call(t, dir, "file_list", `{"folder":"sub/"}`)
	want(t, result, false, "sub/b.md", "not a.txt")
	result, _ = call(t, filepath.Join(dir, "missing"), "file_list", `{}`)
	want(t, result, false, "There are no files.")
}

func TestNothingOutsideTheFolderIsRead(t *testing.T) {
	project := newFolder(t, "outside.txt", "PRIVATE", "files/.env", "PRIVATE", "files/ok.txt", "fine")
	dir := filepath.Join(project, "files")
	must(t, os.Symlink("../outside.txt", filepath.Join(dir, "link.txt")))
	must(t, os.Symlink(project, filepath.Join(dir, "up")))
	must(t, os.Symlink("ok.txt", filepath.Join(dir, "alias.txt")))
	for _, path := range []string{"../outside.txt", `..\outside.txt`, filepath.Join(project, "outside.txt"), "link.txt", "up/outside.txt", ".env", "files/../../outside.txt"} {
		result, _ := call(t, dir, "file_read", fmt.Sprintf(`{"path":%q}`, path))
		want(t, result, true, "no file", "not PRIVATE")
	}
	result, _ := call(t, dir, "file_search", `{"query":"private"}`)
	want(t, result, false, "0 match(es) in 2 file(s)")
	result, _ = call(t, dir, "file_read", `{"path":"alias.txt"}`)
	want(t, result, false, "fine")
}

func TestNamesAsPeopleTypeThem(t *testing.T) {
	dir := newFolder(t, "Vertra\u0308ge/Miete.txt", "900")
	for _, path := range []string{"Verträge/Miete.txt", "miete.TXT", `.\Verträge\Miete.txt`} {
		result, _ := call(t, dir, "file_read", fmt.Sprintf(`{"path":%q}`, path))
		want(t, result, false, "900")
	}
	result, _ := call(t, dir, "file_read", `{"path":"Verträge/Mite.txt"}`)
	want(t, result, true, "did you mean")
}

func TestPagesAreCitedAndScansAreShown(t *testing.T) {
	pdf := string(made.PDF(made.Page("First."), made.Page("The rent is 900."), made.Scan))
	result, summary := call(t, "", "file_read", `{"path":"lease.pdf","pages":"2-"}`, "lease.pdf", pdf)
	want(t, result, false, "3 page(s)", "[1] lease.pdf, page 2\nThe rent is 900.", "[2] lease.pdf, page 3\n(image 1)", "scans or pictures on page(s) 3", "not First.")
	if len(result.Media) != 1 || len(summary.Sources) != 1 || summary.Sources[0].Page != 2 || !strings.HasPrefix(summary.Sources[0].Document, AttachmentPrefix) {
		t.Errorf("%d images; cited %+v", len(result.Media), summary.Sources)
	}
	result, _ = call(t, "", "file_read", `{"path":"lease.pdf","pages":"4"}`, "lease.pdf", pdf)
	want(t, result, true, "only 1-3")
	result, _ = call(t, "", "file_read", `{"path":"lease.pdf"}`, "lease.pdf", pdf[:40])
	want(t, result, true, "lease.pdf: the file is damaged")
}

func longTable() string {
	table := "Stock\n\nitem;count\n"
	for i := range 3000 {
		table += fmt.Sprintf("part-%d;%d\n", i, i)
	}
	return table
}

func TestALongTableIsReadWholeInPieces(t *testing.T) {
	dir := newFolder(t, "stock.csv", longTable())
	rows := 0
	for lines := "1-"; lines != ""; {
		result, _ := call(t, dir, "file_read", fmt.Sprintf(`{"path":"stock.csv","lines":%q}`, lines))
		want(t, result, false, fmt.Sprintf("item;count\npart-%d;", rows))
		rows += strings.Count(result.Text, "part-")
		lines = ""
		if next := regexp.MustCompile(`Read on with lines "(.*)"`).FindStringSubmatch(result.Text); next != nil {
			lines = next[1]
		}
	}
	if rows != 3000 {
		t.Errorf("read %d rows", rows)
	}
}

func TestAPlanGetsTheWholeText(t *testing.T) {
	agent := &werk.Agent{Tools: Tools(newFolder(t, "stock.csv", longTable())), Plan: func(_ context.Context, p werk.Progress) (werk.Move, error) {
		if outcome := p.Outcome("read"); outcome != nil {
			return werk.Move{Output: outcome.Value}, nil
		}
		return werk.Move{Calls: []werk.Block{{ID: "read", Name: "file_read", Input: json.RawMessage(`{"path":"stock.csv"}`)}}}, nil
	}}
	summary, err := agent.Run(t.Context(), "go")
	if rows := strings.Count(string(summary.Output), `\npart-`); err != nil || rows != 3000 {
		t.Errorf("%d rows, %v", rows, err)
	}
}

func TestSearch(t *testing.T) {
	dir := newFolder(t, "stock.csv", longTable(), "broken.docx", "x", "Müller.txt", strings.Repeat("Filler. ", 500)+"Die Kündigungs\u00adfrist gilt.",
		"lease.pdf", string(made.PDF(made.Page("Cover"), made.Page("The period of", "notice is a month."))))
	for query, parts := range map[string][]string{
		"PERIOD OF NOTICE": {"1 match(es) in 4 file(s)", "[1] lease.pdf, page 2", "is a month", "broken.docx was not searched: the file is damaged"},
		"kuendigungsfrist": {"Müller.txt, line 1\n…", "Kündigungsfrist gilt"},
		"mueller":          {"(the name matches)"},
		"part-2999":        {"stock.csv, line 3003\nitem;count\npart-2999;2999"},
		"part-":            {"3000 match(es)", "the first 20"},
	} {
		result, _ := call(t, dir, "file_search", fmt.Sprintf(`{"query":%q}`, query))
		want(t, result, false, parts...)
	}
}
