package integrations

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/werk/werk"
)

// MaxFileBytes bounds the files of one mail, and one file of a request.
const MaxFileBytes = 25 << 20

// ReadFile reads from the project's files/, and nowhere else on disk, or from the thread.
func (d *Declaration) ReadFile(ctx context.Context, call *werk.Call, name string) ([]byte, error) {
	if inside, ok := strings.CutPrefix(name, "files/"); ok {
		file, err := os.OpenInRoot(filepath.Join(d.in.env.Dir, "files"), inside)
		if err != nil {
			return nil, errors.New("there is no such file under files/")
		}
		defer file.Close()
		return io.ReadAll(io.LimitReader(file, MaxFileBytes+1))
	}
	for _, file := range slices.Backward(call.Files()) {
		if file.Name == name || file.ID == name {
			return call.ReadFile(ctx, file.ID)
		}
	}
	return nil, errors.New("it is neither a file in this thread nor a path that begins with files/")
}
