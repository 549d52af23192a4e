package demo

import (
	"regexp"
	"strings"
)

// inGerman returns the German for one of the script's sentences.
func inGerman(text string) string {
	for _, pair := range [][2]string{
		{`I will look for Meyer's open invoices\.`, "Ich suche die offenen Rechnungen von Meyer."},
		{`There are (\d+) open invoices\.`, "Es gibt $1 offene Rechnungen."},
		{`(\d+) of (\d+) reminders were sent\.`, "$1 von $2 Erinnerungen wurden gesendet."},
		{`(\d+) of (\d+) deals were updated\.`, "$1 von $2 Aufträgen wurden geändert."},
		{`10:00 is taken, so I will try 11:00\.`, "10:00 ist belegt, also versuche ich 11:00."},
		{`Nothing was booked\.`, "Es wurde nichts gebucht."},
		{`The appointment is booked\.`, "Der Termin ist gebucht."},
		{`Which Meyer\?`, "Welcher Meyer?"},
		{`I do not know which Meyer .*`, "Ich weiß nicht, welcher Meyer gemeint ist, und habe nichts geändert."},
		{`^This is a script, not a model, so .*`, "Dies ist ein Skript und kein Modell. " +
			"Es zeigt nur den Anfang dessen, was ein Modell lesen würde."},
		{`^This is a script, not a model\. .*`, "Dies ist ein Skript und kein Modell. " +
			"Für ein freies Gespräch setzen Sie ANTHROPIC_API_KEY, oder geben Sie werk demo eine --base-url. " +
			"Das Skript liest Anhänge und kennt diese Nachrichten:"},
	} {
		text = regexp.MustCompile(pair[0]).ReplaceAllString(text, pair[1])
	}
	for _, stop := range Tour() {
		text = strings.ReplaceAll(text, "- "+stop.Message, "- "+stop.German)
	}
	return text
}

// asksInGerman goes by the message if it is one of the tour's, and otherwise by the user's language.
func asksInGerman(asked string) bool {
	for _, stop := range Tour() {
		if begins(asked, stop.Message) || begins(asked, stop.German) {
			return begins(asked, stop.German)
		}
	}
	context, _, _ := strings.Cut(asked, "\n")
	return strings.Contains(context, "language de")
}

// begins reports whether what was asked has the beginning of a message of the tour.
func begins(asked, message string) bool {
	return strings.Contains(strings.ToLower(asked), strings.ToLower(message[:20]))
}
