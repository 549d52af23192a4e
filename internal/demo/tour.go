package demo

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/rowtable"
)

// Provider is what the demo's werk.yaml calls the Script.
const Provider = "scripted-tour"

// Script returns the model that plays the tour.
func Script() werk.Model { return script{} }

// A Stop is one message of the tour.
type Stop struct {
	Shows   string // what to watch for
	Message string
	German  string // the same message
	// reply gives the script's nth reply to the message, from the results of the one before.
	reply func(n int, results []werk.Block) (text string, calls []werk.Block)
}

// Tour returns the messages that the script understands, in their order.
func Tour() []Stop {
	return []Stop{
		{"A read runs by itself. A write waits for your yes, and shows exactly what it will do.",
			"Does Meyer have open invoices? If so, send a reminder.",
			"Hat Meyer offene Rechnungen? Wenn ja, schick eine Erinnerung.", remind},
		{"The same reminder is not sent twice, and an invented invoice number does nothing.",
			"Remind Meyer of R-2026-0142 again, and of R-2026-0999.",
			"Erinnere Meyer noch einmal an R-2026-0142, und an R-2026-0999.", remindAgain},
		{"A time that is taken is not booked.",
			"Book Schulz next Tuesday at 10:00, or else right after.",
			"Buche Schulz nächsten Dienstag um 10:00, sonst gleich danach.", book},
		{"Where a name fits two customers, the agent asks you.",
			"We won the Meyer deal.",
			"Wir haben den Auftrag von Meyer gewonnen.", win},
	}
}

func remind(n int, results []werk.Block) (text string, calls []werk.Block) {
	switch n {
	case 0:
		find := call("find_open_invoices", `{"customer":"Meyer"}`)
		return "I will look for Meyer's open invoices.", []werk.Block{find}
	case 1:
		for _, row := range gjson.Get(rowtable.Parse(results[0].Text), "rows").Array() {
			calls = append(calls, call("send_reminder", `{"number":%s}`, row.Get("number").Raw))
		}
		return fmt.Sprintf("There are %d open invoices.", len(calls)), calls
	}
	return tally(results, "reminders were sent"), nil
}

func remindAgain(n int, results []werk.Block) (string, []werk.Block) {
	if n == 0 {
		return "", []werk.Block{
			call("send_reminder", `{"number":"R-2026-0142"}`),
			call("send_reminder", `{"number":"R-2026-0999"}`),
		}
	}
	return tally(results, "reminders were sent"), nil
}

func book(n int, results []werk.Block) (string, []werk.Block) {
	day := time.Now().UTC().AddDate(0, 0, 1) // as in the office's appointments.sql
	for day.Weekday() != time.Tuesday {
		day = day.AddDate(0, 0, 1)
	}
	at := func(hour int) []werk.Block {
		const input = `{"customer_id":3,"from":"%[1]sT%[2]d:00","to":"%[1]sT%[3]d:00","topic":"Follow-up"}`
		return []werk.Block{call("book_appointment", input, day.Format(time.DateOnly), hour, hour+1)}
	}
	switch {
	case n == 0:
		return "", at(10)
	case n == 1 && results[0].IsError:
		return "10:00 is taken, so I will try 11:00.", at(11)
	case results[0].IsError:
		return "Nothing was booked.", nil
	}
	return "The appointment is booked.", nil
}

func win(n int, results []werk.Block) (string, []werk.Block) {
	customers := []string{"Meyer Bau GmbH", "Meyer Dental"} // with the ids 1 and 2
	switch n {
	case 0:
		return "", []werk.Block{call("find_customers", `{"name":"Meyer"}`)}
	case 1:
		choices := gjson.Get(rowtable.Parse(results[0].Text), "rows.#.name").Raw
		return "", []werk.Block{call("ask_user", `{"question":"Which Meyer?","choices":%s}`, choices)}
	case 2:
		for i, name := range customers {
			if strings.Contains(results[0].Text, name) {
				return "", []werk.Block{call("update_deal_status", `{"customer_id":%d,"status":"won"}`, i+1)}
			}
		}
		return "I do not know which Meyer is meant, so I changed nothing.", nil
	}
	return tally(results, "deals were updated"), nil
}

func tally(results []werk.Block, what string) string {
	done := 0
	for _, result := range results {
		if !result.IsError && !strings.HasPrefix(result.Text, "Dry run") {
			done++
		}
	}
	return fmt.Sprintf("%d of %d %s.", done, len(results), what)
}

func call(tool, format string, args ...any) werk.Block {
	input := json.RawMessage(fmt.Sprintf(format, args...))
	return werk.Block{Type: werk.BlockCall, ID: "call_" + rand.Text(), Name: tool, Input: input}
}

// script stands in for a model. It answers the tour's messages, from real results.
type script struct{}

func (script) Info() werk.ModelInfo { return werk.ModelInfo{Name: Provider, Local: true} }

// answer gives the script's nth reply to a message.
func answer(asked string, n int, results []werk.Block) (text string, calls []werk.Block) {
	text = "This is a script, not a model. Set ANTHROPIC_API_KEY, or give werk demo --base-url, to talk freely. " +
		"The script reads attachments, and knows these messages:\n"
	for _, stop := range Tour() {
		if begins(asked, stop.Message) || begins(asked, stop.German) {
			return stop.reply(n, results)
		}
		text += "\n- " + stop.Message
	}
	if len(attachedNames(asked)) > 0 {
		return readAttachments(asked, n, results)
	}
	return text, nil
}

func (script) Generate(_ context.Context, prompt *werk.Prompt, onText func(string)) (*werk.Reply, error) {
	var asked string
	var results []werk.Block
	replies := 0
	for _, message := range prompt.Messages {
		if message.Role == werk.RoleAssistant {
			replies, asked, results = replies+1, asked+"\x00", nil
			continue
		}
		for _, block := range message.Blocks {
			if block.Type == werk.BlockResult {
				results = append(results, block)
			} else if strings.HasSuffix(asked, "\x00") {
				asked, replies = block.Text, 0
			} else {
				asked += block.Text
			}
		}
	}
	text, calls := answer(asked, replies, results)
	if asksInGerman(asked) {
		text = inGerman(text)
		for i := range calls { // A question to the user stands in a call.
			calls[i].Input = json.RawMessage(inGerman(string(calls[i].Input)))
		}
	}
	reply := &werk.Reply{Stop: werk.StopEnd}
	if text != "" {
		onText(text)
		reply.Blocks = []werk.Block{{Type: werk.BlockText, Text: text}}
	}
	if len(calls) > 0 {
		reply.Stop, reply.Blocks = werk.StopCalls, append(reply.Blocks, calls...)
	}
	return reply, nil
}
