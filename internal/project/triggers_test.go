package project

import (
	"strings"
	"testing"
)

func TestMistakesInTriggersAndAlertsAreNamed(t *testing.T) {
	const workflow = "workflows/w.yaml"
	for _, c := range []struct{ file, text, want string }{
		{workflow, "trigger: {as: ada}", "exactly one of mail and webhook"},
		{workflow, "trigger: {mail: {via: pots}}", `unknown imap integration "pots"; did you mean "post"?`},
		{workflow, "trigger: {mail: {via: post, senders: [example.com]}}", `"example.com" is no sender`},
		{workflow, "trigger: {mail: {via: post, senders: []}}", "senders is empty"},
		{workflow, "trigger: {mail: {via: post}, daily_usd: 0}", "daily_usd must be above 0"},
		{workflow, "trigger: {mail: {via: post}}\noutput: '{{ input.subjekt }}'", "subject"},
		{workflow, "trigger: {mail: {via: post}}\ninput_schema: {type: object}", "the mail is the input"},
		{workflow, "trigger: {webhook: {secret: s}}", "signature"},
		{workflow, "trigger: {webhook: {secret: s, signature: strip}}", `did you mean "stripe"?`},
		{workflow, "trigger: {webhook: {secret: s, signature: {heder: X}}}", "has the keys header"},
		{workflow, "trigger: {webhook: {secret: short, signature: token}}", "at least 16 characters"},
		{workflow, "trigger: {webhook: {secret: '${NO_SUCH_SECRET}', signature: github}}", "NO_SUCH_SECRET is not set"},
		{workflow, "trigger: {webhook: {secret: s, signature: github, key: id}}", "the same for every delivery"},
		{SettingsFile, "alerts: {via: post}", "unknown smtp integration"},
		{SettingsFile, "alerts: {format: teams}", "format is that of a webhook"},
	} {
		if c.file == workflow {
			c.text += "\nsteps: [{id: a, program: return 1}]"
		}
		_, err := Load(t.TempDir(), Options{Edits: map[string][]byte{
			"integrations/post.yaml": []byte("type: imap\nurl: imaps://office:secret@mail.example.com"),
			c.file:                   []byte(c.text),
		}})
		if err == nil || !strings.HasPrefix(err.Error(), c.file+":") || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s\ngives %v", c.text, err)
		} else if strings.Contains(err.Error(), "\n") {
			t.Errorf("%s\ngives more than one mistake: %v", c.text, err)
		}
	}
}
