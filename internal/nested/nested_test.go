package nested

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/werk/werk"
)

func describe(_ context.Context, name string, data []byte, inner string) ([]byte, error) {
	return []byte(inner + " in " + name + " of " + string(data)), nil
}

func TestOpenFindsWhereTheStoredFileEnds(t *testing.T) {
	folder := InFolder(fstest.MapFS{"in/post.eml": {Data: []byte("mail")}})
	files := []werk.File{{ID: "old", Name: "a.zip"}, {ID: "new", Name: "a.zip"}}
	thread := InThread(t.Context(), files, func(_ context.Context, id string) ([]byte, error) { return []byte(id), nil })
	for _, c := range []struct {
		load       Load
		path, want string
	}{
		{folder, "in/post.eml", "mail"},
		{folder, "in/post.eml/a.zip/b.pdf", "a.zip/b.pdf in in/post.eml of mail"},
		{thread, "a.zip", "new"},
		{thread, "a (2).zip/b.pdf", "b.pdf in a (2).zip of old"},
		{thread, "old/b.pdf", "b.pdf in old of old"},
	} {
		got, err := Open(t.Context(), c.path, c.load, describe)
		if string(got) != c.want || err != nil {
			t.Errorf("%s: got %q, %v", c.path, got, err)
		}
	}
	for _, path := range []string{"", "in", "in/other.eml/b.pdf", "../in/post.eml"} {
		if _, err := Open(t.Context(), path, folder, describe); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%q: got %v", path, err)
		}
	}
	_, err := Open(t.Context(), "in/post.eml/b.pdf", folder, nil)
	if err == nil || !strings.Contains(err.Error(), "files.Unpack") {
		t.Errorf("without a reader: got %v", err)
	}
}
