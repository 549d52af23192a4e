package demo

import (
	"strings"
	"testing"

	"github.com/werk/werk"
)

func TestTheScriptAnswersInTheLanguageOfTheMessage(t *testing.T) {
	for asked, want := range map[string]string{
		"[Now: today.]\n" + Tour()[0].German:                     "Ich suche die offenen Rechnungen",
		"[Now: today. User: language de.]\n" + Tour()[0].Message: "I will look",
		"[Now: today. User: language de.]\nHallo":                "kennt diese Nachrichten:\n\n- " + Tour()[0].German,
		"[Now: today.]\nHello":                                   "This is a script",
	} {
		message := werk.Message{Role: werk.RoleUser, Blocks: []werk.Block{{Type: werk.BlockText, Text: asked}}}
		reply, err := Script().Generate(t.Context(), &werk.Prompt{Messages: []werk.Message{message}}, func(string) {})
		if err != nil || !strings.Contains(reply.Blocks[0].Text, want) {
			t.Errorf("%q: %+v, %v", asked, reply, err)
		}
	}
}
