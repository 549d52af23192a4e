package integrations

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/nested"
)

// MaxFileBytes bounds the files of one mail or request together.
const MaxFileBytes = 25 << 20

// ReadFile reads from the project's files/, and nowhere else on disk, or from
// the thread. The name may lead into a file, as post.eml/scan.pdf does.
func (d *Declaration) ReadFile(ctx context.Context, call *werk.Call, name string) ([]byte, error) {
	env := d.in.env
	inside, inProject := strings.CutPrefix(name, "files/")
	if !inProject {
		data, err := nested.Open(ctx, name, nested.InThread(ctx, call.Files(), call.ReadFile), env.Unpack)
		if errors.Is(err, fs.ErrNotExist) {
			err = errors.New("it is neither a file in this thread nor a path that begins with files/")
		}
		return data, err
	}
	var data []byte
	root, err := os.OpenRoot(filepath.Join(env.Dir, "files"))
	if err == nil {
		defer root.Close()
		data, err = nested.Open(ctx, path.Clean(inside), nested.InFolder(root.FS()), env.Unpack)
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.New("there is no such file under files/")
	}
	return data, err
}
