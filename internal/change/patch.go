package change

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/aymanbagabas/go-udiff"

	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/secrets"
)

// patch returns the change in the form that git apply takes, with no secret in it.
func (s *Set) patch(draft *project.Project) (files []File, diff string, redacted bool) {
	renamed := map[string]bool{}
	for _, f := range s.changed() {
		renamed[f.renamedFrom] = f.after != nil
	}
	var text strings.Builder
	for _, f := range s.changed() {
		if renamed[f.name] {
			continue
		}
		if f.attached {
			files = append(files, File{Name: f.name, Action: "created"})
			continue
		}
		from := cmp.Or(f.renamedFrom, f.name)
		before := s.files[from].before
		listed := File{Name: f.name, Action: "edited", From: f.renamedFrom}
		oldLabel, newLabel := "a/"+from, "b/"+f.name
		text.WriteString("diff --git " + oldLabel + " " + newLabel + "\n")
		switch {
		case from != f.name:
			listed.Action = "renamed"
			text.WriteString("rename from " + from + "\nrename to " + f.name + "\n")
		case before == nil:
			listed.Action, oldLabel = "created", "/dev/null"
			text.WriteString("new file mode 100644\n")
		case f.after == nil:
			listed.Action, newLabel = "deleted", "/dev/null"
			text.WriteString("deleted file mode 100644\n")
		}
		hide := func(text string) string {
			return draft.Redact(s.project.Redact(hideWrittenSecrets(f.name, text)))
		}
		hunks, hidden := unified(oldLabel, newLabel, string(before), string(f.after), hide)
		text.WriteString(hunks)
		files, redacted = append(files, listed), redacted || hidden
	}
	return files, text.String(), redacted
}

// unified returns a diff with fewer lines of context if that keeps a secret out of it, so that the patch
// still applies. If that does not help, it hides the secret, and reports that it did.
func unified(oldLabel, newLabel, before, after string, hide func(string) string) (diff string, hidden bool) {
	edits := udiff.Lines(before, after)
	for lines := udiff.DefaultContextLines; lines > 0; lines-- {
		diff, _ = udiff.ToUnified(oldLabel, newLabel, before, edits, lines) // The edits are its own.
		if hide(diff) == diff {
			return diff, false
		}
	}
	return hide(diff), true
}

// writtenSecret matches a credential by its place: after a key that names one, or in a URL.
// That also finds those in comments, and those too short or plain to be redacted everywhere.
var writtenSecret = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)((?:bearer|password|secret|token|api[_-]?key|authorization|cookie)["']?:[ \t]+)` +
		`("[^"\n]+"|'[^'\n]+'|[^\s{\[|>#][^\r\n]*)` +
		`|(://[^/:@\s]*:)(\S+)@`)
})

// hideWrittenSecrets leaves alone the files that hold no connection, where such words are prose.
func hideWrittenSecrets(name, text string) string {
	if !holdsConnections(name) {
		return text
	}
	return writtenSecret().ReplaceAllStringFunc(text, func(found string) string {
		match := writtenSecret().FindStringSubmatch(found)
		switch value := match[2] + match[4]; {
		case strings.Contains(value, "{{") || project.VariablesIn(value) != nil && !strings.Contains(value, ":-"):
			return found
		case match[1] != "":
			return match[1] + "[secret]"
		}
		return match[3] + "[secret]@"
	})
}

// hideVariables hides the values that the change sets, unless they are so short that they stand everywhere.
func (s *Set) hideVariables(text string) string {
	values := slices.DeleteFunc(slices.Collect(maps.Values(s.variables)), func(v string) bool { return len(v) < 8 })
	return secrets.Hide(text, secrets.Spellings(values))
}
