package smtp

import (
	"os/exec"
	"strings"
	"testing"
)

func TestMailLinksNoDatabaseAndNoDocumentReader(t *testing.T) {
	t.Parallel()
	linked, err := exec.Command("go", "list", "-deps", ".").Output()
	if err != nil || !strings.Contains(string(linked), "go-mail") {
		t.Fatalf("go list gave %s, %v", linked, err)
	}
	for _, name := range []string{"database/sql\n", "sqlite", "pgx", "mysql", "internal/extract"} {
		if strings.Contains(string(linked), name) {
			t.Errorf("a program that only sends mail links %s", name)
		}
	}
}
