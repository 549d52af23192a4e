package project

import (
	"strings"
	"testing"
)

func TestCheckSaysWhatToInstallIfDocumentsAreRead(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	p := &Project{Knowledge: &Knowledge{}}
	if checks := p.checkDocumentPrograms(t.Context()); len(checks) != 0 {
		t.Errorf("without documents: %+v", checks)
	}
	p.Agents = []AgentFile{{Switches: map[string][]string{"files": nil}}}
	checks := p.checkDocumentPrograms(t.Context())
	if len(checks) != 2 {
		t.Fatalf("got %+v", checks)
	}
	for _, check := range checks {
		if check.Err != nil || !strings.Contains(check.Detail, "apt-get install") {
			t.Errorf("got %+v", check)
		}
	}
}
