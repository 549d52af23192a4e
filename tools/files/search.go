package files

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sort"
	"strings"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/extract"
	"github.com/werk/werk/internal/shape"
	"github.com/werk/werk/internal/terms"
)

const (
	maxMatches   = 20 // shown to a model
	maxNotes     = 10
	searchTime   = 30 * time.Second // after which no further file is begun
	excerptBytes = 600
)

type searchInput struct {
	Query string `json:"query" jsonschema:"A word, number or exact phrase, such as notice period."`
	Path  string `json:"path,omitempty" jsonschema:"Searches only this file or folder. Omit it for all files."`
}

func (f folder) searchTool() werk.Tool {
	tool := werk.NewTool("file_search",
		"Finds a word or phrase in the names and the text of the attachments and the project's files, "+
			"ignoring letter case, accents and how an amount, date or IBAN is spelled. "+
			"Use it when you need to know which file, page or row mentions something. "+
			"Do not use it with a whole question, since it matches the exact wording. "+
			"It does not return whole pages; file_read does.",
		werk.Read, f.search)
	tool.OutputSchema = shape.Rows("path", "location", "text")
	return tool
}

// A search gathers the matches of one call.
type search struct {
	phrase  string
	value   valueQuery
	limit   int
	total   int
	matches []werk.Source
	notes   []string

	until    time.Time
	cutShort bool // time ran out inside a file
}

func (f folder) search(ctx context.Context, in searchInput) (werk.Result, error) {
	s, err := f.open(ctx)
	if err != nil {
		return werk.Result{}, err
	}
	defer s.close()
	q := &search{phrase: fold(strings.Trim(in.Query, `" `)), limit: maxMatches}
	q.value = newValueQuery(strings.Trim(in.Query, `" `))
	if q.phrase == "" {
		return werk.Result{}, errors.New("the query is empty")
	}
	if s.call.Whole {
		q.limit = 10_000
	}
	files, err := s.below(ctx, in.Path)
	if err != nil {
		return werk.Result{}, err
	}
	if in.Path == "" {
		q.notes = s.closed
	}
	searched := 0
	q.until = time.Now().Add(searchTime)
	for ; searched < len(files) && time.Now().Before(q.until); searched++ {
		if err := q.scan(ctx, s, files[searched]); ctx.Err() != nil {
			return werk.Result{}, ctx.Err()
		} else if err != nil {
			q.notes = append(q.notes, fmt.Sprintf("%s was not searched: %v.", files[searched].Path, err))
		}
	}
	lines := []string{fmt.Sprintf("%d match(es) in %d file(s) searched.", q.total, searched)}
	if q.total > len(q.matches) {
		lines = append(lines, fmt.Sprintf("These are the first %d. Narrow the query or the path for others.",
			len(q.matches)))
	}
	if searched < len(files) {
		lines = append(lines, fmt.Sprintf("Time ran out before %s and %d more files. Search again, or narrow the path.",
			files[searched].Path, len(files)-searched-1))
	}
	if extra := len(q.notes) - maxNotes; extra > 0 {
		q.notes = append(q.notes[:maxNotes], fmt.Sprintf("%d more files were not searched in full.", extra))
	}
	result := werk.Result{
		Text: strings.Join(append(lines, q.notes...), "\n"), Sources: q.matches,
		Partial: q.total > len(q.matches) || searched < len(files),
	}
	result.Partial = result.Partial || q.cutShort
	if s.call.Whole {
		rows := []map[string]string{}
		for _, m := range q.matches {
			rows = append(rows, map[string]string{"path": m.Title, "location": m.Location, "text": m.Text})
		}
		result.Value, err = json.Marshal(map[string]any{"rows": rows})
	}
	return result, err
}

func fold(text string) string { return terms.Fold(strings.Join(strings.Fields(text), " ")) }

func (q *search) add(match func() werk.Source) {
	if q.total++; len(q.matches) < q.limit {
		q.matches = append(q.matches, match())
	}
}

func (q *search) scanDocument(f file, doc *extract.Document) {
	for _, part := range doc.Parts {
		if !strings.Contains(fold(part.Text), q.phrase) && q.value.end(part.Text) < 0 {
			continue
		}
		lines := part.Lines()
		for i := 0; i < len(lines); i++ {
			end := i + q.linesMatched(lines[i:])
			if end == i {
				continue
			}
			from, to := i, end
			if lines[i].Header == "" { // a row needs its header, a line its neighbours
				from, to = max(i-1, 0), min(end+1, len(lines))
			}
			q.add(func() werk.Source {
				match := f.source(doc, part, lines[from:to])
				if lines[i].Header == "" {
					match.Text = q.excerpt(match.Text)
				}
				return match
			})
			i = end - 1
		}
	}
}

// linesMatched returns how many lines a match that begins in the first one covers, or 0.
func (q *search) linesMatched(lines []extract.Line) int {
	first := fold(lines[0].Text)
	if strings.Contains(first, q.phrase) || q.value.end(lines[0].Text) >= 0 {
		return 1
	}
	if !strings.Contains(q.phrase, " ") || first == "" {
		return 0
	}
	text := first
	for n := 1; n < len(lines) && len(text) < len(first)+len(q.phrase); n++ {
		text = strings.TrimSpace(text + " " + fold(lines[n].Text))
		if at := strings.Index(text, q.phrase); at >= 0 && at < len(first) {
			return n + 1
		}
	}
	return 0
}

// excerpt shortens long lines to the words around the match.
func (q *search) excerpt(text string) string {
	if len(text) <= excerptBytes {
		return text
	}
	end := q.value.end(text)
	if end < 0 {
		// Folding changes lengths, so the match is found by the shortest beginning that holds it.
		end = sort.Search(len(text), func(n int) bool { return strings.Contains(fold(text[:n]), q.phrase) })
	}
	from, to := max(0, end-len(q.phrase)-excerptBytes/2), min(len(text), end+excerptBytes/2)
	return "…" + strings.ToValidUTF8(text[from:to], "") + "…"
}
