package extract

import (
	"bytes"
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/JohannesKaufmann/dom"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"golang.org/x/net/html"
)

const (
	maxHTML    = 16 << 20
	maxTags    = 500_000
	maxNesting = 16 // of quotes, lists and emphasis, each of which rewrites all that it holds
)

var metaCharset = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?is)<!--.*?-->|<meta[^>]+charset\s*=\s*["']?\s*([\w-]+)`)
})

// declaredCharset returns the encoding that the head of a page names outside comments.
func declaredCharset(page []byte) string {
	const longestHead = 256 << 10
	if utf8.Valid(page) && bytes.IndexByte(page, '\x1b') < 0 { // No name would change it.
		return ""
	}
	for _, match := range metaCharset().FindAllSubmatch(page[:min(len(page), longestHead)], -1) {
		if len(match[1]) > 0 {
			return string(match[1])
		}
	}
	return ""
}

// html converts a page. With an address, it keeps the main content and makes the links absolute.
func (r *reading) html(text string, address *url.URL) (*Document, error) {
	if len(text) > maxHTML || strings.Count(text, "<") > maxTags {
		return nil, errOver(maxHTML, fmt.Sprintf(" or %d tags of HTML", maxTags))
	}
	root, err := html.Parse(strings.NewReader(text))
	if err != nil {
		return nil, damaged(err)
	}
	flatten(root, 0)
	asShown(root)
	var title string
	if node := firstNamed(root, "title"); node != nil {
		title = dom.CollectText(node)
	}
	options := []converter.ConvertOptionFunc{converter.WithContext(r.ctx)}
	if address != nil {
		if node := firstNamed(root, "base"); node != nil {
			if based, err := address.Parse(dom.GetAttributeOr(node, "href", "")); err == nil {
				address = based
			}
		}
		root = mainContent(root)
		options = append(options, converter.WithDomain(address.String()))
	}

	// Escapes would only stand between a reader and the words.
	conv := converter.NewConverter(converter.WithEscapeMode(converter.EscapeModeDisabled), converter.WithPlugins(
		base.NewBasePlugin(),
		commonmark.NewCommonmarkPlugin(commonmark.WithListEndComment(false)),
		strikethrough.NewStrikethroughPlugin(),
	))
	const lessThan, greaterThan = "\ufdd0", "\ufdd1" // no characters; they pass the converter, which would write &lt;
	brackets := strings.NewReplacer("<", lessThan, ">", greaterThan)
	conv.Register.TextTransformer(func(_ converter.Context, text string) string {
		return brackets.Replace(text)
	}, converter.PriorityEarly)
	for _, tag := range []string{"svg", "template"} {
		conv.Register.TagType(tag, converter.TagTypeRemove, converter.PriorityEarly)
	}
	for _, tag := range []string{"tr", "td", "th", "caption", "summary"} {
		conv.Register.TagType(tag, converter.TagTypeBlock, converter.PriorityEarly)
	}
	conv.Register.Renderer(func(converter.Context, converter.Writer, *html.Node) converter.RenderStatus {
		if r.ctx.Err() != nil {
			return converter.RenderSuccess
		}
		return converter.RenderTryNext
	}, converter.PriorityEarly)
	var tableErr error
	renderTable := func(ctx converter.Context, w converter.Writer, n *html.Node) converter.RenderStatus {
		if isLayout(n) {
			return converter.RenderTryNext
		}
		if tableErr == nil {
			var table string
			table, tableErr = r.htmlTable(ctx, n)
			_, _ = w.WriteString("\n\n" + table + "\n\n")
		}
		return converter.RenderSuccess
	}
	conv.Register.RendererFor("table", converter.TagTypeBlock, renderTable, converter.PriorityEarly)
	markdown, err := conv.ConvertNode(root, options...)
	err = cmp.Or(tableErr, err, r.ctx.Err())
	if err != nil {
		return nil, damaged(err)
	}
	doc := textDocument(strings.NewReplacer(lessThan, "<", greaterThan, ">").Replace(string(markdown)))
	doc.Title = title
	return doc, nil
}

func firstNamed(root *html.Node, name string) *html.Node {
	return dom.FindFirstNode(root, func(n *html.Node) bool { return n.Type == html.ElementNode && n.Data == name })
}

func dropAll(root *html.Node, unwanted func(*html.Node) bool) {
	for _, node := range dom.FindAllNodes(root,
		func(n *html.Node) bool { return n.Type == html.ElementNode && unwanted(n) }) {
		dom.RemoveNode(node)
	}
}
