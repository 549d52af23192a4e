package main

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/werk/werk/werktest"
)

// A job has a script for each way. Both end in the same answer.
type job struct {
	name, message        string
	warm                 bool // the tools and instructions are in the cache already
	direct, withPrograms script
	check                func(*sql.DB, []*werktest.ServerRequest) error
}

type reply = werktest.ServerReply

func jobs() []job { return []job{lookUp(), remind(), total(), match()} }

func inOrder(replies ...reply) script {
	return func(request *werktest.ServerRequest) reply { return replies[request.Step] }
}

func call(tool, input string) reply {
	return reply{Calls: []werktest.ServerCall{{Tool: tool, Input: input}}}
}

func program(code string) reply {
	var input strings.Builder
	encoder := json.NewEncoder(&input)
	encoder.SetEscapeHTML(false)
	must(0, encoder.Encode(map[string]string{"code": code}))
	return call("run_program", strings.TrimSpace(input.String()))
}

// forInvoices calls a tool for each of the first n invoices that is wanted, all in one reply.
func forInvoices(tool string, n int, wanted func(int) bool) reply {
	var all reply
	for i := range n {
		if wanted(i) {
			all.Calls = append(all.Calls, call(tool, fmt.Sprintf(`{"number":%q}`, invoiceNumber(i))).Calls...)
		}
	}
	return all
}

func expectCount(query string, want int) func(*sql.DB, []*werktest.ServerRequest) error {
	return func(db *sql.DB, _ []*werktest.ServerRequest) error {
		var got int
		must(0, db.QueryRow(query).Scan(&got))
		if got != want {
			return fmt.Errorf("%s gave %d, not %d", query, got, want)
		}
		return nil
	}
}

func allResults(requests []*werktest.ServerRequest) string {
	var text strings.Builder
	for _, request := range requests {
		for _, result := range request.Results {
			text.WriteString(result.Text + "\n")
		}
	}
	return text.String()
}

func lookUp() job {
	play := inOrder(
		call("find_invoices", fmt.Sprintf(`{"customer":%q}`, customer(0))),
		reply{Text: customer(0) + " owes 50.00 EUR on invoice R-2026-0001, which was due on 1 October 2026."},
	)
	return job{
		name: "One lookup", message: "What does " + customer(0) + " owe us?", warm: true, direct: play, withPrograms: play,
		check: func(_ *sql.DB, requests []*werktest.ServerRequest) error {
			if results := allResults(requests); !strings.Contains(results, invoiceNumber(0)) {
				return fmt.Errorf("the invoice is not in %s", results)
			}
			return nil
		},
	}
}

func remind() job {
	answer := reply{Text: "I reminded 200 customers, each of one overdue invoice. All reminders were queued."}
	return job{
		name: "Remind 200 customers", message: "Remind everyone whose invoice was due before December 2026.",
		direct: inOrder(
			call("find_invoices", `{"due_before":"2026-12-01"}`),
			forInvoices("send_reminder", overdueInvoices, func(int) bool { return true }),
			answer),
		withPrograms: inOrder(program(`const { rows } = await tools.find_invoices({ due_before: "2026-12-01" });
for (const row of rows) await tools.send_reminder({ number: row.number });
return { reminded: rows.length };`), answer),
		check: expectCount("SELECT count(*) FROM invoices WHERE reminded = 1", overdueInvoices),
	}
}

func total() job {
	totals := map[string]int{}
	for i := range salesRows {
		totals[saleMonth(i)] += cents(i)
	}
	answer := reply{Text: "| Month | Sales in EUR |\n|---|---|"}
	for month := range 12 {
		name := fmt.Sprintf("2026-%02d", month+1)
		answer.Text += fmt.Sprintf("\n| %s | %s |", name, amount(totals[name]))
	}
	readOn := regexp.MustCompile(`Read on with lines "(\d+)-"`)
	return job{
		name: "Total 5,000 rows by month", message: "Total sales.csv by month.",
		// The first part shows how many lines a part holds. The rest is read in one reply, and added up unaided.
		direct: func(request *werktest.ServerRequest) reply {
			switch request.Step {
			case 0:
				return call("file_read", `{"path":"sales.csv"}`)
			case 1:
				next := must(strconv.Atoi(readOn.FindStringSubmatch(request.Results[0].Text)[1]))
				var rest reply
				for size := next * 9 / 10; next <= salesRows+1; next += size {
					input := fmt.Sprintf(`{"path":"sales.csv","lines":"%d-%d"}`, next, min(next+size-1, salesRows+1))
					rest.Calls = append(rest.Calls, call("file_read", input).Calls...)
				}
				return rest
			}
			return answer
		},
		withPrograms: inOrder(
			call("file_read", `{"path":"sales.csv","lines":"1-4"}`),
			program(`const { rows } = await tools.file_read({ path: "sales.csv" });
const months = Object.groupBy(rows, (row) => row.Date.slice(0, 7));
return Object.entries(months).map(([month, sales]) => ({ month, total: sum(sales.map((row) => row.Amount)) }));`),
			answer),
		check: func(_ *sql.DB, requests []*werktest.ServerRequest) error {
			results := allResults(requests)
			if strings.Count(results, " GmbH") == salesRows {
				return nil
			}
			for month, total := range totals {
				if !strings.Contains(results, month+"|"+strconv.FormatFloat(float64(total)/100, 'f', -1, 64)+"\n") {
					return fmt.Errorf("the model got neither every row nor the total of %s", month)
				}
			}
			return nil
		},
	}
}

func match() job {
	matches := forInvoices("mark_paid", bankLines, isMatch)
	answer := reply{Text: fmt.Sprintf("I marked %d invoices as paid. These were paid only in part:", len(matches.Calls))}
	for i := range bankLines {
		if !isMatch(i) {
			answer.Text += fmt.Sprintf("\n- %s: %s of %s EUR", invoiceNumber(i), amount(cents(i)/2), amount(cents(i)))
		}
	}
	return job{
		name:    "Match 300 bank lines",
		message: "Match the 300 lines of bank.csv with the open invoices, mark those as paid, and list the rest.",
		direct: inOrder(
			reply{Calls: []werktest.ServerCall{
				{Tool: "file_read", Input: `{"path":"bank.csv","lines":"1-151"}`},
				{Tool: "file_read", Input: `{"path":"bank.csv","lines":"152-"}`},
				{Tool: "find_invoices", Input: `{}`},
			}},
			matches, answer),
		withPrograms: inOrder(
			call("file_read", `{"path":"bank.csv","lines":"1-4"}`),
			program(`const bank = await tools.file_read({ path: "bank.csv" });
const open = new Map((await tools.find_invoices({})).rows.map((row) => [row.number, row]));
const rest = [];
for (const line of bank.rows) {
  const invoice = open.get(line.Reference.match(/R-\d{4}-\d{4}/)?.[0]);
  if (invoice?.amount === line.Amount) await tools.mark_paid({ number: invoice.number });
  else rest.push({ reference: line.Reference, paid: line.Amount, owed: invoice?.amount });
}
return rest;`),
			answer),
		check: expectCount("SELECT count(*) FROM invoices WHERE paid = 1", len(matches.Calls)),
	}
}
