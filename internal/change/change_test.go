package change_test

import (
	"errors"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/werk/werk/internal/change"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/testenv"
	"github.com/werk/werk/internal/yamledit"
)

type files = map[string]string

const agent = "model: local\n"

var settings = "models:\n  local: {provider: openai, base_url: 'http://127.0.0.1:1'}\n"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, given files) *project.Folder {
	dir, all := t.TempDir(), files{"werk.yaml": settings}
	maps.Copy(all, given)
	for name, text := range all {
		must(t, os.MkdirAll(filepath.Join(dir, filepath.Dir(name)), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	folder, err := project.OpenFolder(dir, project.Options{AllowUnset: true}, slog.New(slog.DiscardHandler))
	must(t, err)
	t.Cleanup(func() { must(t, folder.Close()) })
	return folder
}

func onDisk(t *testing.T, folder *project.Folder) files {
	all, disk := files{}, os.DirFS(folder.Project().Dir)
	must(t, fs.WalkDir(disk, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var data []byte
			data, err = fs.ReadFile(disk, name)
			all[name] = string(data)
		}
		return err
	}))
	return all
}

func describe(file, text string) func(*change.Set) error {
	return func(set *change.Set) error {
		return set.Edit(file, yamledit.Change{Path: []string{"description"}, Value: text})
	}
}

func codeOf(err error) string {
	if refusal, ok := errors.AsType[*change.Refusal](err); ok {
		return refusal.Reason.Code
	}
	if err != nil {
		return err.Error()
	}
	return ""
}

func TestGitMakesOfThePatchWhatSavingMakes(t *testing.T) {
	git := testenv.Need(t, "git", "apt-get install git")
	before := files{
		"agents/edited.yaml":   "# Ours.\r\nmodel: local\r\n",
		"agents/marked.yaml":   "\ufeff" + agent,
		"agents/unended.yaml":  "model: local",
		"agents/old.yaml":      agent,
		"agents/moved.yaml":    agent + "callable: true\n",
		"agents/deleted.yaml":  agent + "description: Gone.\n",
		"evals/two words.yaml": "cases: []\n",
		"integrations/a.yaml":  crm + "auth: {bearer: hunter2}\n# One.\n# Two.\ndescription: Old.\n",
	}
	build := func(set *change.Set) error {
		return errors.Join(
			describe("agents/edited.yaml", "Grüße")(set), describe("agents/marked.yaml", "A")(set),
			describe("agents/unended.yaml", "B")(set), describe("integrations/a.yaml", "New.")(set),
			set.Rename("agents/old.yaml", "agents/new.yaml"), describe("agents/new.yaml", "C")(set),
			set.Rename("agents/moved.yaml", "agents/there.yaml"), set.Delete("agents/deleted.yaml"),
			set.Write("evals/two words.yaml", "cases: [1]\n"), set.Create("evals/files/ä.txt", "One\n"),
		)
	}
	patched, saved := open(t, before), open(t, before)
	untouched := onDisk(t, patched)
	patch, err := change.Apply(t.Context(), patched, change.Request{Build: build, SeveralNodes: true})
	must(t, err)
	if patch.Saved || patch.Unsavable != change.SeveralNodes || !maps.Equal(onDisk(t, patched), untouched) {
		t.Fatalf("with several nodes: %+v", patch)
	}
	if patch.Redacted || strings.Contains(patch.Diff, "hunter2") {
		t.Errorf("the secret near the change was not left out:\n%s", patch.Diff)
	}
	apply := exec.CommandContext(t.Context(), git, "apply")
	apply.Dir, apply.Stdin = patched.Project().Dir, strings.NewReader(patch.Diff)
	if output, err := apply.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s\n%s", err, output, patch.Diff)
	}
	_, err = change.Apply(t.Context(), saved, change.Request{Build: build, Base: patch.Base})
	must(t, err)
	if got, want := onDisk(t, patched), onDisk(t, saved); !maps.Equal(got, want) {
		t.Errorf("git made\n%q\nand saving made\n%q", got, want)
	}
	if _, err := saved.Project().AgentFile("there"); err != nil {
		t.Errorf("the change is not in use at once: %v", err)
	}
}

func TestAnEditLeavesTheRestOfAFileAsItIs(t *testing.T) {
	for before, want := range map[string]string{
		"\ufeffmodel: local\r\ndescription: Old\r\n":            "\ufeffmodel: local\r\ndescription: New\r\n",
		agent + "description: &text Old\ninstructions: *text\n": "instructions: Old\n",
		agent + "instructions: &text Old\ndescription: *text\n": "instructions: &text Old\ndescription: New\n",
	} {
		folder := open(t, files{"agents/a.yaml": before})
		build := func(set *change.Set) error {
			return errors.Join(set.Rename("agents/a.yaml", "agents/b.yaml"), describe("agents/b.yaml", "New")(set))
		}
		_, err := change.Apply(t.Context(), folder, change.Request{Build: build})
		must(t, err)
		got := onDisk(t, folder)["agents/b.yaml"]
		if !strings.HasSuffix(got, want) || folder.Project().Agents[0].Description != "New" {
			t.Errorf("%q has become %q", before, got)
		}
	}
}

func TestAChangeThatFailsHalfWayIsUndone(t *testing.T) {
	folder := open(t, files{"agents/a.yaml": agent, "agents/b.yaml": agent})
	before := onDisk(t, folder)
	build := func(set *change.Set) error {
		return errors.Join(describe("agents/a.yaml", "New")(set), set.Rename("agents/b.yaml", "agents/c.yaml"),
			set.Attach("evals/"+strings.Repeat("long", 100), []byte("No disk takes this name.")))
	}
	outcome, err := change.Apply(t.Context(), folder, change.Request{Build: build})
	if codeOf(err) != "change_not_written" || outcome.Saved || !maps.Equal(onDisk(t, folder), before) {
		t.Errorf("got %v, and the files %q", err, onDisk(t, folder))
	}
}

func TestOnlyWhatWasPreviewedIsSaved(t *testing.T) {
	folder := open(t, files{"agents/a.yaml": agent})
	file := filepath.Join(folder.Project().Dir, "agents/a.yaml")
	request := change.Request{Build: describe("agents/a.yaml", "Mine."), Preview: true}
	preview, err := change.Apply(t.Context(), folder, request)
	must(t, err)
	must(t, os.WriteFile(file, []byte(agent+"description: Theirs.\n"), 0o644))
	request.Preview, request.Base = false, preview.Base
	if _, err := change.Apply(t.Context(), folder, request); !errors.Is(err, yamledit.ErrConflict) {
		t.Errorf("after another's edit: %v", err)
	}
	request.Base = ""
	request.Inspect = func(*project.Project) error { return os.WriteFile(file, []byte(agent), 0o644) }
	if _, err := change.Apply(t.Context(), folder, request); !errors.Is(err, yamledit.ErrConflict) {
		t.Errorf("after an edit during the check: %v", err)
	}
}

func TestAChangeStaysInsideTheProject(t *testing.T) {
	folder := open(t, files{"agents/real.yaml": agent})
	dir, outside := folder.Project().Dir, filepath.Join(t.TempDir(), "outside.yaml")
	must(t, os.WriteFile(outside, []byte(agent), 0o644))
	must(t, os.Symlink(outside, filepath.Join(dir, "agents/out.yaml")))
	must(t, os.Symlink("real.yaml", filepath.Join(dir, "agents/in.yaml")))
	must(t, os.Symlink(filepath.Dir(outside), filepath.Join(dir, "evals")))
	for name, want := range (files{
		".env": "change_bad_file", "../a.yaml": "change_bad_file", "agents/../../a.yaml": "change_bad_file",
		outside: "change_bad_file", "evals/../.env": "change_bad_file", `evals/a\..\b`: "change_bad_file",
		".werk/werk.db": "change_bad_file", "agents/out.yaml": "change_link", "evals/outside.yaml": "change_link",
	}) {
		if _, err := change.New(folder).Read(name); codeOf(err) != want {
			t.Errorf("%s: %v, want %s", name, err, want)
		}
	}
	outcome, err := change.Apply(t.Context(), folder, change.Request{Build: describe("agents/in.yaml", "New.")})
	if err != nil || outcome.Unsavable != change.ReadOnly || onDisk(t, folder)["agents/real.yaml"] != agent {
		t.Errorf("through a link: %+v, %v", outcome, err)
	}
}

func TestNoDiffShowsASecret(t *testing.T) {
	secrets := []string{"hunter2", "in-a-comment", "shop", "k-12345-abcde", "new-value-123"}
	folder := open(t, files{
		"integrations/a.yaml": crm + "auth: {bearer: hunter2}\n# password: in-a-comment\n",
		"integrations/b.yaml": crm + "auth:\n  header: {X-Own: k-12345-abcde}\n",
		"integrations/c.yaml": database("postgres://me:shop@127.0.0.1:1/db"),
	})
	outcome, err := change.Apply(t.Context(), folder, change.Request{Build: func(set *change.Set) error {
		return errors.Join(
			set.Delete("integrations/a.yaml"), set.Delete("integrations/b.yaml"), set.Delete("integrations/c.yaml"),
			set.Create("integrations/d.yaml", crm+"auth:\n  bearer: ${D_TOKEN}\n"), set.SetVariable("D_TOKEN", secrets[4]),
		)
	}})
	must(t, err)
	for _, secret := range secrets {
		if strings.Contains(outcome.Diff, secret) || !outcome.Redacted {
			t.Errorf("%s is in\n%s", secret, outcome.Diff)
		}
	}
	info, err := os.Stat(filepath.Join(folder.Project().Dir, ".env"))
	if err != nil || info.Mode().Perm() != 0o600 || folder.Project().Env("D_TOKEN") != secrets[4] {
		t.Errorf(".env: %v, %v", info, err)
	}
}

func TestAMisspeltModelIsRefusedWithAKeyAndWithout(t *testing.T) {
	t.Setenv("ANTHROPIC_BASE_URL", "")
	for _, key := range []string{"", "a-key"} {
		t.Setenv("ANTHROPIC_API_KEY", key)
		folder := open(t, files{"agents/a.yaml": "model: " + project.DefaultModel})
		for _, file := range []string{"agents/a.yaml", "agents/new.yaml"} {
			for model, want := range (files{"claude-sonet-5-6": "change_stops_agent", "claude-haiku-4-5": ""}) {
				build := func(set *change.Set) error { return set.Write(file, "model: "+model) }
				_, err := change.Apply(t.Context(), folder, change.Request{Build: build, Preview: true})
				if codeOf(err) != want {
					t.Errorf("%s in %s with the key %q: %v, want %q", model, file, key, err, want)
				}
			}
		}
	}
}
