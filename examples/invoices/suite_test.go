package invoices_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/app"
	"github.com/werk/werk/eval"
	"github.com/werk/werk/examples/invoices"
	"github.com/werk/werk/internal/ops"
	"github.com/werk/werk/werktest"
)

// reader stands in for a model. It opens the files that its task names, and takes each value from their text.
func reader(totalLabel string) werk.Model {
	return &werktest.Model{Respond: func(_ context.Context, prompt *werk.Prompt) (werk.Reply, error) {
		_, list, _ := strings.Cut(fmt.Sprint(prompt.Messages[0].Blocks), "Read the invoices in ")
		var names []string
		if err := json.NewDecoder(strings.NewReader(list)).Decode(&names); err != nil {
			return werk.Reply{}, err
		}
		if opened := len(prompt.Messages) / 2; opened < len(names) {
			return werktest.Call("file_read", fmt.Sprintf(`{"path":%q}`, names[opened])), nil
		}
		found := []map[string]any{}
		for i, name := range names {
			if invoice := valuesIn(prompt.Messages[2*i+2].Blocks[0].Text, totalLabel); invoice != nil {
				invoice["document"] = name
				found = append(found, invoice)
			}
		}
		answer, err := json.Marshal(found)
		return werktest.Say(string(answer)), err
	}}
}

func valuesIn(text, totalLabel string) map[string]any {
	after := func(label, value string) string {
		return append(regexp.MustCompile(`(?:`+label+`):? +(`+value+`)`).FindStringSubmatch(text), "", "")[1]
	}
	total, date, kind := after(totalLabel, `[\d.,]+`), after("Date|Datum", `[\d.-]+`), "invoice"
	if total == "" {
		return nil
	}
	if day := strings.Split(date, "."); len(day) == 3 {
		date = day[2] + "-" + day[1] + "-" + day[0]
		total = strings.NewReplacer(".", "", ",", ".").Replace(total)
	}
	if strings.Contains(text, "Credit note") {
		kind = "credit_note"
	}
	return map[string]any{
		"kind": kind, "date": date, "total": json.Number(total), "currency": "EUR", "problems": []string{},
		"number": after("Invoice|Rechnung|Credit note", `\w+-\d+`),
		"tax_id": after(`VAT ID|USt-IdNr\.`, `\w+`),
		"order":  after("Your order|Ihre Bestellung", `[\w-]+`),
		"iban":   after("IBAN", `[A-Z]{2}[\d ]+\d`),
	}
}

// untouched returns the address of a server that fails the test if it is called.
func untouched(t *testing.T) string {
	server := httptest.NewUnstartedServer(nil)
	server.Config.ConnState = func(conn net.Conn, state http.ConnState) {
		if state == http.StateNew {
			t.Error("the eval has connected to a mail server")
			conn.Close()
		}
	}
	server.Start()
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

// runSuite scores the example on its own suite, or on the one given, and fails if anything was booked or sent.
func runSuite(t *testing.T, model werk.Model, otherSuite string) *eval.Result {
	o, dir := &office{t: t}, t.TempDir()
	o.must(os.CopyFS(dir, invoices.Files))
	if otherSuite != "" {
		o.must(os.WriteFile(filepath.Join(dir, "evals/invoice_intake.yaml"), []byte(otherSuite), 0o600))
	}
	agent := strings.Replace(string(o.file("agents/extractor.yaml")), "claude-sonnet-5-6", "scripted", 1)
	o.must(os.WriteFile(filepath.Join(dir, "agents/extractor.yaml"), []byte(agent), 0o600))
	settings := append(o.file("werk.yaml"), "models: {scripted: {provider: scripted}}\n"...)
	o.must(os.WriteFile(filepath.Join(dir, "werk.yaml"), settings, 0o600))
	variables := fmt.Appendf(nil, "IMAP_URL=imap://books:password@%s\nSMTP_URL=smtp://%[1]s\n", untouched(t))
	o.must(os.WriteFile(filepath.Join(dir, ".env"), variables, 0o600))
	var err error
	o.erp, err = sql.Open("sqlite", filepath.Join(dir, "data/erp.db"))
	o.must(err)
	defer o.erp.Close()
	o.exec(string(o.file("data/erp.sql")))

	a, err := app.Open(dir, app.WithProvider("scripted", model), app.WithLogger(slog.New(slog.DiscardHandler)))
	o.must(err)
	defer a.Close()
	suite, err := a.Evals().ReadSuite(filepath.Join(dir, "evals/invoice_intake.yaml"))
	o.must(err)
	prepared, err := a.Evals().Prepare(t.Context(), suite, ops.EvalRequest{})
	o.must(err)
	result, err := prepared.Run(t.Context())
	o.must(err)
	var booked int
	o.must(o.erp.QueryRow(`SELECT count(*) FROM bookings`).Scan(&booked))
	if booked > 0 {
		t.Errorf("the eval has booked %d invoices", booked)
	}
	return result
}

func TestTheSuitePassesWithAModelThatReadsRight(t *testing.T) {
	t.Parallel()
	if result := runSuite(t, reader("Total|Gesamtbetrag"), ""); result.Passed != 9 || result.Score != 1 {
		t.Error(result)
	}
}

func TestTheSuiteNamesTheFieldThatIsMisread(t *testing.T) {
	t.Parallel()
	result := runSuite(t, reader("VAT 19%|Umsatzsteuer 19 %"), "")
	var wrong []string
	for _, score := range result.Fields {
		if score.Failed > 0 {
			wrong = append(wrong, score.Field+" "+score.String())
		}
	}
	if got := strings.Join(wrong, ", "); got != "erp.book_invoice.total 2/7" || result.Failed != 5 {
		t.Errorf("wrong are %s in\n%s", got, result)
	}
}

func TestTheWorkflowSuiteInTheManualPasses(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/evals.md")
	if err != nil {
		t.Fatal(err)
	}
	block := regexp.MustCompile("(?m)^workflow: [^`]+").Find(page)
	if result := runSuite(t, reader("Total|Gesamtbetrag"), string(block)); result.Passed != 2 {
		t.Error(result)
	}
}
