package runcode

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/sandbox"
)

// A thread's working folder is the sum of the changes that its calls' results
// name. The changes are files of the thread, so a purge erases them and every
// machine can read them; and a call that never got its result has changed nothing.

const (
	changesVersion = 1
	packBytes      = 16 << 20
	// conflictSuffix names the version of a file that a call beside its writer replaced unseen.
	conflictSuffix = ".conflict"
)

// A store holds a thread's files. [werk.Call] is one.
type store interface {
	SaveFile(ctx context.Context, name, mediaType string, data []byte) (werk.File, error)
	ReadFile(ctx context.Context, id string) ([]byte, error)
	WholeOutcome(ctx context.Context, outcome *werk.Outcome) (*werk.Outcome, error)
}

// changes is what one call did to the folder.
type changes struct {
	Version int      `json:"version"`
	Saw     int64    `json:"saw,omitempty"`   // the last event that the call knew when it loaded the folder
	Packs   []string `json:"packs,omitempty"` // the IDs of the contents, joined and cut into packBytes
	Written []entry  `json:"written,omitempty"`
	Removed []string `json:"removed,omitempty"`
}

type entry struct {
	Path    string      `json:"path"` // within the folder
	Mode    fs.FileMode `json:"mode"`
	ModTime int64       `json:"mtime,omitempty"` // in nanoseconds
	Offset  int         `json:"offset,omitempty"`
	Size    int         `json:"size,omitempty"`

	packs []string
	seq   int64 // of the event that stored it
}

// loadFolder returns the folder's files, parents first.
func loadFolder(ctx context.Context, from store, history []werk.Event) ([]sandbox.File, error) {
	entries, err := currentEntries(ctx, from, history)
	if err != nil {
		return nil, err
	}
	var files []sandbox.File
	packs, folders := map[string][]byte{}, map[string]bool{".": true}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		e := entries[name]
		if !folders[path.Dir(name)] { // a call beside the one that wrote it removed its folder
			continue
		}
		folders[name] = e.Mode.IsDir()
		file := sandbox.File{Path: sandbox.Home + "/" + name, Mode: e.Mode, Data: make([]byte, 0, e.Size)}
		if e.ModTime != 0 {
			file.ModTime = time.Unix(0, e.ModTime)
		}
		for len(file.Data) < e.Size {
			at := e.Offset + len(file.Data)
			id := e.packs[at/packBytes]
			if packs[id] == nil {
				packs[id], err = from.ReadFile(ctx, id)
				if err != nil {
					return nil, err
				}
			}
			rest := packs[id][at%packBytes:]
			if len(rest) == 0 {
				return nil, fmt.Errorf("the content of %s is incomplete", name)
			}
			piece := rest[:min(len(rest), e.Size-len(file.Data))]
			file.Data = append(file.Data, piece...)
			if len(piece) == len(rest) {
				delete(packs, id) // files are loaded in the order in which they were packed
			}
		}
		files = append(files, file)
	}
	return files, nil
}

func currentEntries(ctx context.Context, from store, history []werk.Event) (map[string]entry, error) {
	entries := map[string]entry{}
	for i := range history {
		e := &history[i]
		if e.Outcome == nil || e.Family != toolName {
			continue
		}
		outcome, err := from.WholeOutcome(ctx, e.Outcome)
		if err != nil {
			return nil, err
		}
		var result struct{ Folder string }
		if json.Unmarshal(outcome.Value, &result) != nil || result.Folder == "" {
			continue
		}
		var change changes
		data, err := from.ReadFile(ctx, result.Folder)
		if err == nil {
			err = json.Unmarshal(data, &change)
		}
		if err != nil {
			return nil, err
		}
		if change.Version > changesVersion {
			return nil, fmt.Errorf("a newer werk has stored it, in version %d", change.Version)
		}
		for _, name := range change.Removed {
			delete(entries, name)
		}
		for _, written := range change.Written {
			if old := entries[written.Path]; change.Saw > 0 && old.seq > change.Saw && isWork(old) {
				for taken := true; taken; _, taken = entries[old.Path] {
					old.Path += conflictSuffix
				}
				entries[old.Path] = old
			}
			written.packs, written.seq = change.Packs, e.Seq
			entries[written.Path] = written
		}
	}
	return entries, nil
}

// isWork tells a file that someone may miss from a folder or a program's cache.
func isWork(e entry) bool {
	return e.Mode.IsRegular() && !strings.HasPrefix(e.Path, ".") && !strings.Contains(e.Path, "__pycache__/")
}

// conflicts returns the files that hold a replaced version.
func conflicts(files []sandbox.File) (names []string) {
	for _, file := range files {
		if strings.HasSuffix(file.Path, conflictSuffix) {
			names = append(names, file.Path)
		}
	}
	return names
}

// saveFolder stores the difference between two states, and returns its ID, or
// nothing if there is none.
func saveFolder(ctx context.Context, to store, saw int64, before, after []sandbox.File) (string, error) {
	name := func(file sandbox.File) string { return strings.TrimPrefix(file.Path, sandbox.Home+"/") }
	gone := map[string]sandbox.File{}
	for _, file := range before {
		gone[name(file)] = file
	}
	change := changes{Version: changesVersion, Saw: saw}
	var contents [][]byte
	size := 0
	for _, file := range after {
		old, existed := gone[name(file)]
		delete(gone, name(file))
		if existed && old.Mode == file.Mode && old.ModTime.Equal(file.ModTime) && bytes.Equal(old.Data, file.Data) {
			continue
		}
		written := entry{Path: name(file), Mode: file.Mode, Offset: size, Size: len(file.Data)}
		if !file.ModTime.IsZero() {
			written.ModTime = file.ModTime.UnixNano()
		}
		change.Written = append(change.Written, written)
		contents = append(contents, file.Data)
		size += len(file.Data)
	}
	change.Removed = slices.Sorted(maps.Keys(gone))
	if len(change.Written)+len(change.Removed) == 0 {
		return "", nil
	}
	for pack := range slices.Chunk(slices.Concat(contents...), packBytes) {
		saved, err := to.SaveFile(ctx, "working-folder.bin", "application/octet-stream", pack)
		if err != nil {
			return "", err
		}
		change.Packs = append(change.Packs, saved.ID)
	}
	data, err := json.Marshal(change)
	if err != nil {
		return "", err
	}
	saved, err := to.SaveFile(ctx, "working-folder.json", "application/json", data)
	return saved.ID, err
}
