package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/desk"
)

const momentLayout = "2006-01-02 15:04 MST"

// quote prints text behind a bar, wrapped and never cut, so that no line of it
// can pass for one of ours.
func (t *terminal) quote(indent string, s style, text string) {
	room := max(t.width-len(indent)-3, 20)
	for line := range strings.SplitSeq(strings.TrimRight(safe(text), "\n"), "\n") {
		for rest := []rune(strings.ReplaceAll(line, "\t", "    ")); ; {
			end := min(len(rest), room)
			for space := end; end < len(rest) && space > room/2; space-- {
				if rest[space-1] == ' ' {
					end = space
					break
				}
			}
			fmt.Fprintln(t.out, indent+t.paint(yellow, "│")+strings.TrimRight(" "+t.paint(s, string(rest[:end])), " "))
			rest = rest[end:]
			if len(rest) == 0 {
				break
			}
		}
	}
}

func (t *terminal) showAction(indent string, action *werk.Action) {
	if action.Title != "" {
		t.quote(indent, bold, action.Title)
	}
	width := 0
	for _, field := range action.Fields {
		width = max(width, len(field.Name)+1)
	}
	for _, field := range action.Fields {
		t.quote(
			indent,
			plain,
			fmt.Sprintf(
				"%-*s %s",
				width,
				field.Name+":",
				strings.ReplaceAll(field.Value, "\n", "\n"+strings.Repeat(" ", width+1)),
			),
		)
	}
	if action.Account != nil {
		t.quote(indent, plain, "Account: "+action.Account.String())
	}
	if action.Body != "" {
		t.quote(indent, plain, "\n"+action.Body)
	}
}

// showRequest prints all that a person needs in order to decide.
func (t *terminal) showRequest(request werk.Request, evidence ...desk.Evidence) {
	kind := map[werk.RequestKind]string{
		werk.KindApproval: "Approval", werk.KindQuestion: "Question",
		werk.KindUnknownOutcome: "Unknown outcome", werk.KindConnect: "Connect",
	}[request.Kind]
	about := []string{request.Tool, strings.Join(request.Path, " > "), request.ID}
	if request.Pool != "" {
		about = append(about, "for the pool "+request.Pool)
	}
	if !request.Deadline.IsZero() {
		about = append(about, "until "+request.Deadline.Local().Format(momentLayout))
	}
	fmt.Fprintf(
		t.out,
		"\n%s %s %s\n",
		t.paint(yellow, "┌"),
		t.paint(bold, kind),
		t.paint(dim, oneLine(strings.Join(about, " · "), 400)),
	)
	if question := request.Question; question != nil {
		t.quote("", plain, question.Text)
		for i, choice := range question.Choices {
			t.quote("", plain, fmt.Sprintf("  %d. %s", i+1, choice))
		}
		for name, field := range gjson.GetBytes(question.Form, "properties").ForEach {
			t.quote("", dim, "  "+name.Str+": "+fieldLabel(name.Str, field))
		}
	} else if request.Connect != nil {
		t.quote("", plain, "The call waits, since "+(&werk.NotConnected{Connect: *request.Connect}).Error()+".")
	} else {
		action := cmp.Or(request.Action, &werk.Action{})
		t.showAction("", action)
		if len(action.Fields) == 0 && action.Body == "" {
			t.quote("", plain, gjson.GetBytes(request.Input, "@pretty").Raw)
		}
	}
	if edit := request.Edit; edit != nil {
		t.quote("", yellow, fmt.Sprintf("%s has changed the arguments, which were %s", edit.By, edit.Before))
	}
	if sender := request.Sender; sender != nil && sender.Verified {
		t.quote("", plain, "Sender: "+sender.From+" (verified)")
	} else if sender != nil {
		t.quote("", yellow, "Sender: "+cmp.Or(sender.From, "unknown")+" (not verified)")
	}
	for _, file := range desk.Files(&request) {
		t.quote("", plain, "File: "+file.Name)
	}
	t.showEvidence(evidence)
	if request.Kind == werk.KindUnknownOutcome {
		t.quote(
			"",
			yellow,
			"\nThis may or may not have happened: "+request.Cause+".\nFind out before you answer; "+
				"werk does not repeat it by itself.",
		)
	}
	if request.Kind == werk.KindApproval && request.Cause != "" {
		t.quote("", yellow, "\nWarning: "+request.Cause+".")
	}
	t.say(yellow, "└")
}

// fieldLabel words one field of a form.
func fieldLabel(name string, field gjson.Result) string {
	var choices []string
	for _, choice := range field.Get("enum").Array() {
		choices = append(choices, choice.String())
	}
	wanted := map[string]string{"boolean": "yes or no", "date": "YYYY-MM-DD", "string": "text"}
	kind := cmp.Or(field.Get("format").Str, field.Get("type").Str, "string")
	return fmt.Sprintf(
		"%s (%s)",
		cmp.Or(field.Get("title").Str, field.Get("description").Str, name),
		cmp.Or(strings.Join(choices, ", "), wanted[kind], kind),
	)
}

// showPending prints the commands that decide requests, each in full if wanted.
func (t *terminal) showPending(requests []werk.Request, inFull bool) {
	for _, request := range requests {
		if inFull {
			t.showRequest(request)
		}
		t.say(plain, "%s", howToDecide(request))
	}
	if len(requests) > 1 && requests[0].Kind == werk.KindApproval {
		t.say(plain, "\nAll approvals of this run: werk approve %s", requests[0].Root)
	}
}

func howToDecide(request werk.Request) string {
	switch {
	case request.Kind == werk.KindApproval:
		return fmt.Sprintf("werk approve %[1]s   or   werk deny %[1]s", request.ID)
	case request.Kind == werk.KindUnknownOutcome:
		return fmt.Sprintf(`werk answer %[1]s "it happened"   or   werk answer %[1]s "it did not"`, request.ID)
	case request.Kind == werk.KindConnect:
		const commands = "werk connections add %s --as %s   or   werk deny %s"
		return fmt.Sprintf(commands, request.Connect.Name, request.Owner, request.ID)
	case request.Question.Form != nil:
		return fmt.Sprintf("werk answer %s JSON", request.ID)
	}
	return fmt.Sprintf("werk answer %s TEXT", request.ID)
}
