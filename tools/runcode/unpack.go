package runcode

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/filenames"
	"github.com/werk/werk/internal/nested"
	"github.com/werk/werk/internal/sandbox"
)

const unpackedDir = "/in/unpacked"

const unpackProperty = `,"unpack":{"type":"array","items":{"type":"string"},"maxItems":50,` +
	`"description":"Files inside attachments, such as post.eml/a.csv, which is then /in/unpacked/a.csv."}`

// addUnpacked adds files that lie inside the thread's files. Unlike those, they were asked for, so none is left out.
func (in *inputs) addUnpacked(ctx context.Context, call *werk.Call, paths []string, unpack nested.Unpack) error {
	if len(paths) == 0 {
		return nil
	}
	in.files = append(in.files, sandbox.File{Path: unpackedDir, Mode: fs.ModeDir | 0o555})
	load, taken := nested.InThread(ctx, call.Files(), call.ReadFile), filenames.Taken{}
	for _, name := range paths {
		data, err := nested.Open(ctx, strings.TrimPrefix(name, inDir+"/"), load, unpack)
		if err == nil && int64(len(data)) > in.room {
			err = errors.New("there is no room left for it")
		}
		if err != nil {
			return fmt.Errorf("%s cannot be unpacked: %w", name, err)
		}
		in.add(unpackedDir+"/"+taken.Take(path.Base(name)), data)
	}
	return nil
}
