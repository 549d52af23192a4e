package files

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/extract"
	"github.com/werk/werk/internal/nearest"
	"github.com/werk/werk/internal/shape"
)

type readInput struct {
	Path   string `json:"path" jsonschema:"The file's path from file_list, or the name of an attachment."`
	Pages  string `json:"pages,omitempty" pattern:"^[0-9]+(-[0-9]*)?$" jsonschema:"Pages of a PDF or slides, such as 3, 3-5 or 3-."`
	Sheet  string `json:"sheet,omitempty" jsonschema:"The name of one sheet of a workbook."`
	Lines  string `json:"lines,omitempty" pattern:"^[0-9]+(-[0-9]*)?$" jsonschema:"Lines of a text or rows of a sheet, such as 200-300 or 200-."`
	Images bool   `json:"images,omitempty" jsonschema:"True also shows PDF pages as images, for charts and layout."`

	Table *tableInput `json:"table,omitempty" jsonschema:"Only in programs: how to make rows of a CSV file or sheet, if rows_error asks for it."`
}

func (in readInput) isAll() bool { return in.Pages == "" && in.Sheet == "" && in.Lines == "" }

func (in readInput) beginsAtFirstPage() bool {
	return in.Pages == "" || strings.HasPrefix(in.Pages+"-", "1-")
}

func (f folder) readTool() werk.Tool {
	const description = "Reads one file as text: PDF, Office, e-invoice, CSV, HTML, mail, ZIP or plain text; " +
		"pictures and scanned pages also come as images. " +
		"Use it when you need the content of an attachment, a listed file, " +
		"or a file inside one, such as post.eml/scan.pdf. " +
		"Do not page through a long file to find one fact; use file_search first. " +
		"It does not return all of a long file at once, and says how to read on."
	tool := werk.NewTool("file_read", description, werk.Read, f.read)
	tool.InputExamples = werk.Examples(readInput{Path: "contracts/lease.pdf", Pages: "3-5"})
	tool.OutputSchema = shape.Object([]string{"text", "invoice", "other_rows"}, []string{"HEADER"})
	tool.PlanArguments = []string{"table"}
	return tool
}

func (f folder) read(ctx context.Context, in readInput) (werk.Result, error) {
	s, err := f.open(ctx)
	if err != nil {
		return werk.Result{}, err
	}
	defer s.close()
	file, err := s.find(ctx, in.Path)
	if err != nil {
		return werk.Result{}, err
	}
	result, err := s.read(ctx, file, in)
	if err != nil {
		return werk.Result{}, fmt.Errorf("%s: %w", file.Path, err)
	}
	return result, nil
}

func (s *shelf) read(ctx context.Context, file file, in readInput) (werk.Result, error) {
	o := s.openFile(ctx, file)
	switch {
	case o.err != nil:
		return werk.Result{}, o.err
	case s.call.Whole:
		return readWhole(ctx, o, in)
	}
	return readForModel(ctx, o, in)
}

// outline says how large a document is, and how it is divided.
func outline(file file, doc *extract.Document) string {
	var size string
	switch doc.Kind {
	case extract.PDF:
		size = fmt.Sprintf("%d page(s)", len(doc.Parts))
	case extract.Image:
		return file.Path + " is a picture."
	case extract.Archive:
		size = fmt.Sprintf("%d file(s)", len(doc.Files))
	case extract.Slides:
		size = fmt.Sprintf("%d slide(s)", len(doc.Parts))
	case extract.Sheets:
		var sheets []string
		for _, part := range doc.Parts {
			sheets = append(sheets, fmt.Sprintf("%q (%d rows)", part.Sheet, lastNumber(part)))
		}
		size = "the sheets " + strings.Join(sheets, ", ")
	default:
		size = fmt.Sprintf("%d line(s)", lastNumber(doc.Parts[0]))
	}
	return fmt.Sprintf("%s has %s.", file.Path, size)
}

func lastNumber(part extract.Part) int {
	if len(part.Rows) > 0 {
		return slices.Max(part.Rows)
	}
	return strings.Count(part.Text, "\n") + min(len(part.Text), 1)
}

// A selection is what a call asks for of a document.
type selection struct {
	parts       []extract.Part
	first, last int // lines; 0 for all
}

func newSelection(doc *extract.Document, in readInput) (sel selection, err error) {
	sel.parts = doc.Parts
	paged := doc.Kind == extract.PDF || doc.Kind == extract.Slides
	switch {
	case doc.Kind == extract.Archive || doc.Kind == extract.Image:
		return sel, nil
	case paged && in.Pages != "":
		first, last, err := parseRange(in.Pages, len(doc.Parts), "pages")
		if err != nil {
			return sel, err
		}
		sel.parts = doc.Parts[first-1 : last]
	case paged && in.Lines != "":
		return sel, fmt.Errorf("it is read by pages, not by lines, and has %d", len(doc.Parts))
	case !paged && !in.beginsAtFirstPage():
		return sel, errors.New("it has no pages; read it by lines")
	}
	if doc.Kind == extract.Sheets && in.Sheet != "" {
		var names []string
		for _, part := range doc.Parts {
			names = append(names, part.Sheet)
		}
		i := slices.IndexFunc(names, func(name string) bool {
			return evenOut(strings.TrimSpace(name)) == evenOut(strings.TrimSpace(in.Sheet))
		})
		if i < 0 {
			return sel, fmt.Errorf("it has no sheet %q%s", in.Sheet, nearest.Hint(in.Sheet, names))
		}
		sel.parts = doc.Parts[i : i+1]
	}
	if !paged && in.Lines != "" {
		sel.parts = sel.parts[:1]
		sel.first, sel.last, err = parseRange(in.Lines, lastNumber(sel.parts[0]), "lines")
	}
	return sel, err
}

func parseRange(text string, count int, unit string) (first, last int, err error) {
	from, to, isRange := strings.Cut(text, "-")
	first, _ = strconv.Atoi(from)
	last, _ = strconv.Atoi(to)
	if !isRange {
		last = first
	} else if to == "" {
		last = count
	}
	first = max(first, 1)
	if first > count || last < first {
		return 0, 0, fmt.Errorf("it has no %s %s, only 1-%d", unit, text, count)
	}
	return first, min(last, count), nil
}

func (sel selection) linesOf(part extract.Part) []extract.Line {
	lines := part.Lines()
	if sel.first == 0 {
		return lines
	}
	return extract.Between(lines, sel.first, sel.last)
}
