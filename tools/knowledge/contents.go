package knowledge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/werk/werk/internal/extract"
)

const (
	contentsTime = 30 * time.Minute // for the scans and inner files of one document
	maxNotes     = 50
)

// contents is what a document, with the files inside it, gives the index.
type contents struct {
	title    string
	passages []passage
	notes    []string
	problem  error    // the first thing that kept text from being read
	lacks    []string // what would give more text: the names of programs, and anotherTry
}

const anotherTry = "try"

func readContents(ctx context.Context, file extract.File) (contents, error) {
	var c contents
	until := time.Now().Add(contentsTime)
	doc, err := extract.Read(ctx, file)
	if err != nil {
		c.lack(err)
		return c, err
	}
	c.title = doc.Title
	c.add("", extract.Recognise(ctx, file, doc, nil, until))
	inTime, cancel := context.WithDeadline(ctx, until)
	defer cancel()
	for found := range doc.Inside(inTime, extract.Read) {
		if found.Err != nil {
			c.lack(found.Err)
			c.notes = append(c.notes, fmt.Sprintf("%s was not read: %v.", found.Path, found.Err))
			continue
		}
		c.add(found.Path, extract.Recognise(ctx, found.File, found.Doc, nil, until))
	}
	if more := len(c.notes) - maxNotes; more > 0 {
		c.notes = append(c.notes[:maxNotes], fmt.Sprintf("There are %d more notes.", more))
	}
	return c, nil
}

// add takes the document itself if inner is empty.
func (c *contents) add(inner string, doc *extract.Document) {
	c.lack(doc.Unrecognised)
	for _, note := range doc.Notes {
		c.notes = append(c.notes, strings.TrimPrefix(inner+": "+note, ": "))
	}
	if !doc.HasText() {
		return
	}
	for _, p := range passagesOf(doc) {
		if inner != "" { // a name often says what a file is about, and headings are searched
			p.inner, p.heading = inner, strings.TrimSuffix(inner+headingSeparator+p.heading, headingSeparator)
		}
		c.passages = append(c.passages, p)
	}
}

func (c *contents) lack(problem error) {
	c.problem = cmp.Or(c.problem, problem)
	what := anotherTry
	if missing, ok := errors.AsType[*extract.MissingError](problem); ok {
		what = missing.Program.Name
	} else if problem == nil || extract.IsFileFault(problem) {
		return
	}
	if !slices.Contains(c.lacks, what) {
		c.lacks = append(c.lacks, what)
	}
}

// lackSeparator stands in a digest before each thing that its reading lacked.
// So a fuller reading of the same file is another content, which takes the place of this one.
const lackSeparator = "-without-"

// canImprove reports whether reading the same file again may give more text.
func (r record) canImprove(ctx context.Context, thorough bool) bool {
	_, lacks, _ := strings.Cut(r.digest, lackSeparator)
	if lacks == "" {
		return false
	}
	for _, program := range extract.Programs() {
		if strings.Contains(lacks, program.Name) && program.Check(ctx) == nil {
			return true
		}
	}
	return thorough && strings.Contains(lacks, anotherTry)
}
