package knowledge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/shape"
)

// DocumentPrefix, the name of a source, a slash and a path make a [werk.Source.Document].
const DocumentPrefix = "knowledge/"

const hitsForModel = 5

type searchInput struct {
	Query string `json:"query" jsonschema:"What to look for: a question or keywords, in the language of the documents."`
}

// Tool returns knowledge_search over the given sources. It indexes what has
// changed before it searches. If allowed is not nil, a call searches only the
// sources for which it reports true.
func (b *Base) Tool(sources []Source, allowed func(werk.User, Source) bool) werk.Tool {
	var names []string
	for _, src := range sources {
		if src.Description == "" {
			names = append(names, src.Name)
		} else {
			names = append(names, fmt.Sprintf("%s (%s)", src.Name, strings.TrimRight(src.Description, ". \n")))
		}
	}
	tool := werk.NewTool("knowledge_search",
		"Searches the organisation's own documents and returns the best passages, each with its document and page. "+
			"Use it when a question may be answered in these sources: "+strings.Join(names, ", ")+". "+
			"Do not use it for live data or for files that the user has attached. "+
			"It does not return whole documents, and a passage may be beside the point; "+
			"if none answers, try other words or say so.",
		werk.Read, func(ctx context.Context, in searchInput) (werk.Result, error) {
			call := werk.CallFrom(ctx)
			visible := slices.DeleteFunc(slices.Clone(sources), func(src Source) bool {
				return allowed != nil && !allowed(call.User, src)
			})
			if len(visible) == 0 {
				return werk.Result{}, werk.Refuse(errors.New("the user may not see any of these sources"))
			}
			return b.answer(ctx, call, in.Query, visible)
		})
	tool.Family, tool.Evidence = "knowledge", true
	tool.OutputSchema = shape.Rows("source", "document", "location", "text")
	return tool
}

func (b *Base) answer(
	ctx context.Context, call *werk.Call, query string, sources []Source,
) (result werk.Result, err error) {
	found, err := b.Find(ctx, query, hitsForModel, sources...)
	if err != nil {
		return result, err
	}
	result.Usage.CostUSD = found.cost
	notes := found.Warnings
	if len(found.Hits) == 0 {
		notes = append(notes, "No passage matches. Try other words, or the other language.")
	}
	result.Text, result.Partial = strings.Join(notes, "\n"), found.indexing
	for _, hit := range found.Hits {
		text := hit.Text
		// The location names only the last heading.
		top, _, nested := strings.Cut(hit.Heading, headingSeparator)
		if nested && !strings.Contains(text, "# "+top+"\n") {
			text = "(" + hit.Heading + ")\n" + text
		}
		result.Sources = append(result.Sources, werk.Source{
			Title: hit.Document, Document: DocumentPrefix + hit.Source + "/" + hit.Document,
			Location: hit.Location, Page: hit.Page, Text: text,
		})
	}
	if call.Whole {
		result.Value, err = json.Marshal(map[string][]Hit{"rows": found.Hits})
	}
	return result, err
}
