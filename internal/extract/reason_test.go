package extract

import (
	"fmt"
	"testing"

	"github.com/werk/werk/internal/reason"
)

func TestEachFaultOfAFileHasAReason(t *testing.T) {
	for fault, want := range map[error]string{
		errEncrypted: "file_protected", errDamaged: "file_damaged",
		errTooManyLines: "file_too_long", ErrUnsupported: "file_unsupported",
	} {
		if got := reason.Of(fmt.Errorf("a.pdf: %w", fault)); got == nil || got.Code != want {
			t.Errorf("%v has the reason %v", fault, got)
		}
	}
}
