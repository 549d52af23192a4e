package systems

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/werk/werk/internal/change"
	"github.com/werk/werk/internal/testenv"
)

func TestOnlyACredentialCanBePutIn(t *testing.T) {
	t.Setenv("ANTHROPIC_API_KEY", "")
	t.Setenv("ANTHROPIC_BASE_URL", "")
	t.Setenv("T_FIXED", "from-the-environment")
	marker := filepath.Join(t.TempDir(), "started")
	o := newOffice(t, map[string]string{
		"werk.yaml":           "mcp:\n  local: {command: [touch, " + marker + "], env: {KEY: '${T_PROGRAM}'}}\n",
		"agents/desk.yaml":    "model: claude-sonnet-5-6\n",
		"integrations/a.yaml": "type: http\nbase_url: ${T_ADDRESS}\nauth: {bearer: '${T_FIXED}'}\ntools: {a: {path: /}}",
		"integrations/b.yaml": "type: imap\nurl: ${T_MAILBOX}",
		"integrations/c.yaml": "type: imap\nurl: imap://ann:${T_PASSWORD}@127.0.0.1:1",
		".env":                "T_MAILBOX=imap://ann%40example.com:old@127.0.0.1:1\n",
	})
	for _, name := range []string{"T_PROGRAM", "T_ADDRESS", "ANTHROPIC_BASE_URL", "WERK_DATABASE", "T_UNNAMED", "A\nB"} {
		if err := o.setSecret(name, "http://127.0.0.1:1"); codeOf(err) != "system_not_a_secret" {
			t.Errorf("%s gives %v", name, err)
		}
	}
	if err := o.setSecret("T_FIXED", "new"); codeOf(err) != "change_variable_fixed" {
		t.Errorf("a variable of the environment gives %v", err)
	}
	if failure := Test(t.Context(), o.folder.Project(), o.system("integrations", "c")); failure.Reason.Code != "system_lacks_secret" {
		t.Errorf("got %+v", failure)
	}
	for _, name := range []string{"T_MAILBOX", "T_PASSWORD"} {
		o.must(o.setSecret(name, "x@other/#"))
	}
	o.must(o.setSecret("ANTHROPIC_API_KEY", " x@other/# "))
	const want = "T_MAILBOX=imap://ann%40example.com:x%40other%2F%23@127.0.0.1:1\n" +
		"T_PASSWORD=x%40other%2F%23\nANTHROPIC_API_KEY='x@other/#'\n"
	if got := o.read(".env"); got != want {
		t.Errorf(".env is %q", got)
	}
	_, err := o.folder.Project().Model(t.Context(), "claude-sonnet-5-6")
	o.must(err)

	program := o.system("mcp", "local")
	tested, offer := Test(t.Context(), o.folder.Project(), program), Tools(t.Context(), o.folder.Project(), program)
	if _, err := os.Stat(marker); err == nil || tested == nil || offer.Failure == nil {
		t.Error("the program was started")
	}
}

func TestAMailboxThatAlsoSends(t *testing.T) {
	t.Parallel()
	server := testenv.Dovecot(t, testenv.DovecotOptions{Relay: testenv.Mailpit(t)})
	o := newOffice(t, nil)
	form := Form{Kind: "mailbox", Name: "post", URL: "imap://" + server.IMAP, SendURL: server.SMTP}
	form.Username, form.Secret = testenv.DovecotUser, "not-the-password"
	o.fails(form, loginRefused)
	form.Secret = testenv.DovecotPassword
	offer := o.try(form)

	request := change.Request{SeveralNodes: true, Build: func(set *change.Set) error {
		return offer.Add(set, Choice{Tools: chosenKeys(offer), NewAgent: "clerk"})
	}}
	patch, err := change.Apply(t.Context(), o.folder, request)
	o.must(err)
	o.showsNo(form.Secret, patch)
	o.contains(asJSON(patch), `"variables":["SYSTEM_POST_PASSWORD","SYSTEM_POST_SEND_PASSWORD"]`, "b/agents/clerk.yaml")
	if patch.Saved || o.read(".env") != "" {
		t.Error("one of several nodes saved the change")
	}

	o.add(form)
	o.hasTools("find_mail read_mail")
	o.choose(o.system("integrations", "post"), "find_mail", "read_mail", "move_mail")
	o.choose(o.system("integrations", "post_send"), "send_mail")
	o.apply(func(set *change.Set) error {
		return SetAgents(set, o.system("integrations", "post_send"), []string{"desk"})
	})
	o.hasTools("find_mail move_mail! read_mail send_mail!")
	o.passesStrictLint()
}
