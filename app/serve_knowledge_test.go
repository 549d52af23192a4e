package app

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/apitest"
	made "github.com/werk/werk/internal/extract/extracttest"
	"github.com/werk/werk/internal/testenv"
	"github.com/werk/werk/tools/knowledge"
)

func knowledgeFiles() map[string]string {
	return map[string]string{
		"werk.yaml":                   siteSettings + "knowledge:\n  sources:\n    payroll: {access: {teams: [accounting]}}\n",
		"agents/desk.yaml":            "model: obedient\ntools: {knowledge: [handbook, payroll], files: true}\n",
		"agents/board.yaml":           "model: obedient\naccess: {teams: [board]}\ntools: {knowledge: [minutes]}\n",
		"knowledge/handbook/leave.md": "# Leave\nThirty days, with salary.",
		"knowledge/payroll/list.md":   "Ann's salary is 5000.",
		"knowledge/minutes/may.md":    "We sell the firm.",
		"files/terms.txt":             "Net 30.",
	}
}

func (v *visitor) indexed(source string) (page knowledgeSource) {
	v.eventually("the source was indexed", func() bool {
		page = bodyOf[knowledgeSource](v.expect(200, "GET /knowledge/"+source, nil))
		return page.Progress == nil && page.Counts[knowledge.Waiting] == 0
	})
	return page
}

func TestUploadedDocumentsAreIndexedFoundAndDeleted(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, knowledgeFiles())
	const documents = "/knowledge/handbook/documents"
	s.root.expect(201, "POST "+documents+"?folder=rules", apitest.File("Büro.txt", "Parking is free.")).has(`"rules/Büro.txt"`)
	s.root.expect(409, "POST "+documents+"?folder=rules", apitest.File("Büro.txt", "Other."))
	s.root.expect(201, "POST "+documents, apitest.File("broken.docx", "x"))
	s.root.expect(422, "POST "+documents+"?folder=../../agents", apitest.File("desk.yaml", "x"))
	s.root.expect(422, "POST "+documents, apitest.File(".env", "x"))
	if page := s.root.indexed("handbook"); page.Counts[knowledge.Ready] != 2 || !strings.Contains(page.Documents[0].Reason, "damaged") {
		t.Errorf("got %+v", page)
	}
	s.ada.expect(200, "GET /knowledge/handbook?filter=buero", nil).has("Büro.txt").lacks("leave.md")
	s.ada.expect(200, "GET /knowledge/handbook/search?query=park", nil).has("Parking is free.")
	s.ada.expect(422, "GET /knowledge/handbook/file?path=../payroll/list.md", nil)
	s.check(os.Symlink("../payroll/list.md", filepath.Join(s.dir, "knowledge/handbook/link.md")))
	s.ada.expect(404, "GET /knowledge/handbook/file?path=link.md", nil)

	s.root.expect(201, "POST "+documents+"?folder=rules&replace=true", apitest.File("Büro.txt", "Parking costs money."))
	s.ada.expect(200, "GET /knowledge/handbook/search?query=park", nil).has("costs money").lacks("free")
	s.root.expect(204, "DELETE "+documents+"?path=rules/Büro.txt", nil)
	s.root.expect(404, "DELETE "+documents+"?path=rules/Büro.txt", nil)
	s.ada.expect(200, "GET /knowledge/handbook/search?query=park", nil).has(`"hits":[]`)
}

func TestASourceIsOnlyForThoseWhoMaySeeIt(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, knowledgeFiles())
	s.ada.expect(200, "GET /knowledge", nil).has("handbook").lacks("payroll", "minutes")
	s.bob.expect(200, "GET /knowledge", nil).has("handbook", "payroll").lacks("minutes")
	for _, path := range []string{"payroll", "payroll/search?query=salary", "payroll/file?path=list.md", "minutes/file?path=may.md"} {
		s.ada.expect(404, "GET /knowledge/"+path, nil)
	}
	const question = `call knowledge_search {"query":"salary"}`
	if ada, bob := s.ada.ask(question, werk.Completed), s.bob.ask(question, werk.Completed); strings.Contains(ada.Text, "5000") || !strings.Contains(bob.Text, "5000") {
		t.Errorf("Ada is told %q, and Bob %q", ada.Text, bob.Text)
	}
}

func TestACitationOpensItsDocumentForTheOwnerAlone(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, knowledgeFiles())
	var link string
	for _, c := range [][2]string{
		{`file_read {"path":"note.txt"}`, "Call Ann."},
		{`file_read {"path":"post.eml/a.txt"}`, "Call Bob."},
		{`file_read {"path":"terms.txt"}`, "Net 30."},
		{`knowledge_search {"query":"Ann"}`, "Ann's salary is 5000."},
	} {
		attachment := bodyOf[werk.File](s.bob.expect(201, "POST /uploads", apitest.File("note.txt", "Call Ann.")))
		mail := bodyOf[werk.File](s.bob.expect(201, "POST /uploads", apitest.File("post.eml", made.Mail("Hello", "a.txt", "Call Bob."))))
		run := bodyOf[werk.Summary](s.bob.expect(201, "POST /runs", jsonObject{"agent": "desk", "message": "call " + c[0], "attachments": []string{attachment.ID, mail.ID}}))
		s.bob.await(run, werk.Completed)
		link = fmt.Sprintf("GET /threads/%s/sources/", run.Thread)
		s.bob.expect(200, link+"1", nil).has(c[1])
		s.bob.expect(404, link+"2", nil)
		s.ada.expect(404, link+"1", nil)
		s.root.expect(404, link+"1", nil)
	}
	s.root.expect(200, "PATCH /users/"+bobID, `{"teams":[]}`)
	s.bob.expect(404, link+"1", nil)
}

func TestMachinesShareUploadsAndTheIndex(t *testing.T) {
	t.Parallel()
	database := WithDatabase(testenv.Postgres(t))
	s := newTestSite(t, knowledgeFiles(), database)
	s.root.expect(201, "POST /knowledge/handbook/documents", apitest.File("parking.txt", "Parking is free."))
	s.root.expect(409, "POST /knowledge/handbook/documents", apitest.File("parking.txt", "Other."))
	s.root.expect(422, "DELETE /knowledge/handbook/documents?path=leave.md", nil).has("each machine")
	s.root.indexed("handbook")

	dir := t.TempDir()
	s.check(os.CopyFS(dir, os.DirFS(s.dir)))
	if _, err := os.Stat(filepath.Join(dir, "knowledge/handbook/parking.txt")); err == nil {
		t.Fatal("the upload is in the first machine's folder")
	}
	other, err := Open(dir, withObedient, database)
	s.check(err)
	defer other.Close()
	base := other.Project().Knowledge
	src, err := base.Source("handbook", werk.User{})
	s.check(err)
	report, err := base.Sync(t.Context(), src, knowledge.SyncOptions{})
	s.check(err)
	found, err := base.Search(t.Context(), "parking", 1, src)
	s.check(err)
	data, err := base.Read(t.Context(), src, "parking.txt")
	if report.Indexed != 0 || report.Unchanged != 2 || len(found.Hits) != 1 || string(data) != "Parking is free." {
		t.Errorf("the second machine has %+v, finds %+v and reads %q, %v", report, found, data, err)
	}
	s.check(base.Remove(t.Context(), src, "parking.txt"))
	s.ada.expect(200, "GET /knowledge/handbook/search?query=parking", nil).has(`"hits":[]`)
}
