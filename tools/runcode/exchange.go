package runcode

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"mime"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/filenames"
	"github.com/werk/werk/internal/history"
	"github.com/werk/werk/internal/picture"
	"github.com/werk/werk/internal/sandbox"
)

const (
	maxDownloads = 50
	maxImages    = 4 // that a model is shown
)

// inputs are the files of /in.
type inputs struct {
	files   []sandbox.File
	room    int64    // the bytes that are left
	leftOut []string // for want of room
}

// loadInputs gathers the thread's attachments and downloads, and the results of the
// conversation's earlier replies. It leaves out the oldest files that exceed room.
func loadInputs(ctx context.Context, call *werk.Call, events []werk.Event, room int64) (*inputs, error) {
	const readOnlyDir = fs.ModeDir | 0o555
	in := &inputs{room: room}
	in.files = []sandbox.File{{Path: inDir, Mode: readOnlyDir}, {Path: resultsDir, Mode: readOnlyDir}}
	taken := filenames.Taken{path.Base(resultsDir): true, path.Base(unpackedDir): true}
	for _, file := range slices.Backward(call.Files()) { // the newest of a name has the name
		name := taken.Take(file.Name)
		if !in.fits(name, file.Size) {
			continue
		}
		data, err := call.ReadFile(ctx, file.ID)
		if err != nil {
			return nil, err
		}
		in.add(inDir+"/"+name, data)
	}
	earlier, _ := history.Calls(events, call.Run)
	for _, made := range slices.Backward(earlier) {
		if !made.Done() {
			continue
		}
		stem := resultStem(made.Number, made.Name)
		if rest := made.Ended.Outcome.Rest; rest != nil && !in.fits(stem, rest.Bytes) {
			continue
		}
		outcome, err := call.WholeOutcome(ctx, made.Ended.Outcome)
		if err != nil {
			return nil, err
		}
		if len(outcome.Value) > 0 {
			in.add(stem+".json", outcome.Value)
		}
		if outcome.Text != "" || len(outcome.Sources) > 0 {
			in.add(stem+".txt", []byte(outcome.Content()))
		}
	}
	return in, nil
}

// resultFile names the file in which code finds a result. Code has no use for its
// own output, or for an excerpt.
func resultFile(number int, tool string, outcome *werk.Outcome) string {
	stem := resultStem(number, tool)
	switch {
	case tool == toolName || tool == "read_result":
		return ""
	case len(outcome.Value) > 0:
		return stem + ".json"
	case outcome.Rest != nil: // its beginning does not tell whether it has a value
		return stem + ".*"
	case outcome.Text != "" || len(outcome.Sources) > 0:
		return stem + ".txt"
	}
	return ""
}

// resultStem returns the path of a result's files, without their ending.
func resultStem(number int, tool string) string {
	return fmt.Sprintf("%s/%03d-%s", resultsDir, number, filenames.Clean(tool))
}

func (in *inputs) fits(name string, size int) bool {
	if int64(size) > in.room {
		in.leftOut = append(in.leftOut, name)
		return false
	}
	return true
}

func (in *inputs) add(name string, data []byte) {
	in.room -= int64(len(data))
	in.files = append(in.files, sandbox.File{Path: name, Mode: 0o444, Data: data})
}

// list helps a model that has guessed a name.
func (in *inputs) list() string {
	var attachments, results []string
	for _, file := range in.files {
		switch {
		case file.Mode.IsDir():
		case path.Dir(file.Path) != resultsDir:
			attachments = append(attachments, file.Path)
		default:
			results = append(results, file.Path)
		}
	}
	return fmt.Sprintf("Attachments: %s. Latest results: %s.",
		cmp.Or(someOf(attachments), "none"), cmp.Or(someOf(results), "none"))
}

// downloads stores the regular files of /out.
func downloads(ctx context.Context, call *werk.Call, out []sandbox.File) (result werk.Result, notes []string, _ error) {
	var links, excess []string
	taken := filenames.Taken{}
	for _, file := range out {
		switch {
		case file.Mode.IsDir():
		case !file.Mode.IsRegular():
			links = append(links, file.Path)
		case len(result.Files) == maxDownloads || len(file.Data) > werk.MaxFileBytes:
			excess = append(excess, file.Path)
		default:
			mediaType := mediaTypeOf(file)
			name := strings.ReplaceAll(strings.TrimPrefix(file.Path, outDir+"/"), "/", "-")
			saved, err := call.SaveFile(ctx, taken.Take(name), mediaType, file.Data)
			if err != nil {
				return result, nil, err
			}
			result.Files = append(result.Files, saved)
			if picture.IsType(mediaType) && len(result.Media) < maxImages {
				if image, err := picture.Fit(file.Data); err == nil {
					result.Media = append(result.Media, image)
				}
			}
		}
	}
	if len(links) > 0 {
		notes = append(notes, "Links are not delivered; copy the file to /out instead: "+someOf(links))
	}
	if len(excess) > 0 {
		notes = append(notes, fmt.Sprintf("Not delivered, because a call can deliver %d files of up to %s each: %s",
			maxDownloads, sandbox.FormatSize(werk.MaxFileBytes), someOf(excess)))
	}
	return result, notes, nil
}

func mediaTypeOf(file sandbox.File) string {
	sniffed := http.DetectContentType(file.Data)
	if picture.IsType(sniffed) {
		return sniffed
	}
	return cmp.Or(mime.TypeByExtension(path.Ext(file.Path)), sniffed)
}
