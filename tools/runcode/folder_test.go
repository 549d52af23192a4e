package runcode

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/sandbox"
)

type memoryStore map[string][]byte

func (m memoryStore) SaveFile(_ context.Context, _, _ string, data []byte) (werk.File, error) {
	id := fmt.Sprint(len(m))
	m[id] = data
	return werk.File{ID: id}, nil
}

func (m memoryStore) ReadFile(_ context.Context, id string) ([]byte, error) { return m[id], nil }

func (memoryStore) WholeOutcome(_ context.Context, o *werk.Outcome) (*werk.Outcome, error) {
	return o, nil
}

func changed(id string) werk.Event {
	return werk.Event{Family: toolName, Outcome: &werk.Outcome{Result: werk.Result{Value: fmt.Appendf(nil, `{"folder":%q}`, id)}}}
}

// randomFolder returns a tree in which the same few names are files, links and folders by turns.
func randomFolder(random *rand.Rand, parent string) (files []sandbox.File) {
	for _, name := range []string{"a", "a.b", "ä"} {
		file := sandbox.File{Path: parent + "/" + name, Mode: []fs.FileMode{0o644, 0o755, fs.ModeSymlink, fs.ModeDir, 0}[random.IntN(5)]}
		if file.Mode.IsDir() {
			files = append(append(files, file), randomFolder(random, file.Path)...)
		} else if file.Mode != 0 {
			file.Data = []byte("xyz")[random.IntN(4):]
			files = append(files, file)
		}
	}
	return files
}

func TestTheFolderIsTheSumOfItsChanges(t *testing.T) {
	random, store := rand.New(rand.NewPCG(1, 2)), memoryStore{}
	var events []werk.Event
	var loaded []sandbox.File
	for step := range 100 {
		want := randomFolder(random, sandbox.Home)
		id, err := saveFolder(t.Context(), store, 0, loaded, want)
		if events = append(events, changed(id)); err == nil {
			loaded, err = loadFolder(t.Context(), store, events)
		}
		slices.SortFunc(want, func(a, b sandbox.File) int { return strings.Compare(a.Path, b.Path) })
		if err != nil || !slices.EqualFunc(loaded, want, func(a, b sandbox.File) bool {
			return a.Path == b.Path && a.Mode == b.Mode && bytes.Equal(a.Data, b.Data)
		}) {
			t.Fatalf("step %d: got %v, %v; want %v", step, loaded, err, want)
		}
	}
}

func TestStoredVersions(t *testing.T) {
	store := memoryStore{
		"pack":  []byte("..hello"),
		"first": []byte(`{"version":1,"packs":["pack"],"written":[{"path":"note","mode":420,"mtime":1,"offset":2,"size":5},{"path":"note/orphan","mode":420}]}`),
		"newer": []byte(`{"version":2}`),
	}
	if files, err := loadFolder(t.Context(), store, []werk.Event{changed("first")}); err != nil || len(files) != 1 || string(files[0].Data) != "hello" {
		t.Errorf("got %v, %v", files, err)
	}
	if _, err := loadFolder(t.Context(), store, []werk.Event{changed("newer")}); err == nil {
		t.Error("a newer version was read")
	}
}

func TestAFileThatTwoCallsWroteKeepsBothVersions(t *testing.T) {
	stored := memoryStore{}
	var events []werk.Event
	write := func(saw int64, name, text string) {
		file := sandbox.File{Path: sandbox.Home + "/" + name, Mode: 0o644, Data: []byte(text)}
		id, err := saveFolder(t.Context(), stored, saw, nil, []sandbox.File{file})
		if err != nil {
			t.Fatal(err)
		}
		events = append(events, changed(id))
		events[len(events)-1].Seq = int64(len(events)) + 1
	}
	write(1, "log", "a")
	write(1, "log", "b")
	write(1, "log", "c")
	write(4, "log", "d")
	files, err := loadFolder(t.Context(), stored, events)
	var got string
	for _, file := range files {
		got += strings.TrimPrefix(file.Path, sandbox.Home) + "=" + string(file.Data)
	}
	if err != nil || got != "/log=d/log.conflict=a/log.conflict.conflict=b" || len(conflicts(files)) != 2 {
		t.Errorf("got %s, %v", got, err)
	}
}
