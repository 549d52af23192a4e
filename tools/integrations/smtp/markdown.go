package smtp

import (
	"bytes"
	"errors"
	"fmt"
	"html"
	"net/url"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	htmlrenderer "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/werk/werk/internal/expr"
	"github.com/werk/werk/tools/integrations"
)

// maxMarkdown bounds the Markdown of one mail, some forms of which take long to parse.
const maxMarkdown = 100 << 10

// While the Markdown is parsed, each value's place is held by its number between these two.
const openPlace, closePlace = "\ue000", "\ue001"

// A markdownBody is a template in Markdown. Its values are text, unless one is
// the whole body or stands in markdown( ).
type markdownBody struct {
	literals   []string
	values     []*expr.Template
	isMarkdown []bool
}

func compileMarkdown(d *integrations.Declaration, source string) *markdownBody {
	literals, sources, err := expr.Split(source)
	d.Fail(err, "body")
	body := &markdownBody{literals: literals}
	alone := len(sources) == 1 && strings.TrimSpace(literals[0]+literals[1]) == ""
	for _, source := range sources {
		inner, marked := strings.CutPrefix(source, "markdown(")
		if marked {
			source = "(" + inner
		}
		body.values = append(body.values, d.Text("{{ "+source+" }}", "body"))
		body.isMarkdown = append(body.isMarkdown, marked || alone)
	}
	return body
}

// render returns the mail's text, which is the Markdown as it was written, and its HTML.
func (b *markdownBody) render(vars expr.Vars) (plain, markup string, err error) {
	var written, source strings.Builder
	var places []string // pairs of a place and its value
	for i, literal := range b.literals {
		written.WriteString(literal)
		source.WriteString(literal)
		if i == len(b.values) {
			break
		}
		value, err := b.values[i].Text(vars)
		if err != nil {
			return "", "", err
		}
		written.WriteString(value)
		if b.isMarkdown[i] || value == "" {
			source.WriteString(strings.ReplaceAll(value, openPlace, "\ufffd"))
			continue
		}
		place := fmt.Sprint(openPlace, i, closePlace)
		places = append(places, place, value)
		source.WriteString(place)
	}
	if strings.TrimSpace(written.String()) == "" {
		return "", "", errors.New("the body is empty")
	}
	if source.Len() > maxMarkdown {
		return "", "", fmt.Errorf("the body has more than %d KB of Markdown; send it as an attachment", maxMarkdown>>10)
	}
	markup, err = toHTML([]byte(source.String()), places)
	return written.String(), markup, err
}

// toHTML knows no HTML in Markdown, which therefore stays text. A line break stays one, as a letter needs.
func toHTML(source []byte, places []string) (string, error) {
	isHTML := func(p util.PrioritizedValue) bool { return p.Value == parser.NewHTMLBlockParser() }
	converter := goldmark.New(
		goldmark.WithParser(parser.NewParser(
			parser.WithBlockParsers(slices.DeleteFunc(parser.DefaultBlockParsers(), isHTML)...),
			parser.WithInlineParsers(
				util.Prioritized(parser.NewCodeSpanParser(), 100),
				util.Prioritized(parser.NewLinkParser(), 200),
				util.Prioritized(parser.NewEmphasisParser(), 500),
			),
			parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
		)),
		goldmark.WithExtensions(extension.Table),
		goldmark.WithRendererOptions(htmlrenderer.WithHardWraps()),
	)
	document := converter.Parser().Parse(text.NewReader(source))
	rewriteLinks(document, places)
	var out bytes.Buffer
	if err := converter.Renderer().Render(&out, source, document); err != nil {
		return "", err
	}
	escaped := withValues(places, func(value string) string {
		return strings.ReplaceAll(html.EscapeString(value), "\n", "<br>")
	})
	return escaped.Replace(out.String()), nil
}

func withValues(places []string, spell func(value string) string) *strings.Replacer {
	pairs := slices.Clone(places)
	for i := 1; i < len(pairs); i += 2 {
		pairs[i] = spell(pairs[i])
	}
	return strings.NewReplacer(pairs...)
}

// rewriteLinks fills in the addresses of links. An image becomes a link, so that
// opening the mail fetches nothing, and a link of an unknown kind becomes its text.
func rewriteLinks(parent ast.Node, places []string) {
	var next ast.Node
	for node := parent.FirstChild(); node != nil; node = next {
		next = node.NextSibling()
		rewriteLinks(node, places)
		var destination []byte
		switch old := node.(type) {
		case *ast.Link:
			destination = old.Destination
		case *ast.Image:
			destination = old.Destination
		default:
			continue
		}
		link := ast.NewLink()
		link.Destination = []byte(linkAddress(string(destination), places))
		for node.HasChildren() {
			if len(link.Destination) > 0 {
				link.AppendChild(link, node.FirstChild())
			} else {
				parent.InsertBefore(parent, node, node.FirstChild())
			}
		}
		if link.HasChildren() {
			parent.InsertBefore(parent, node, link)
		}
		parent.RemoveChild(parent, node)
	}
}

// linkAddress takes a value at the start as an address, and any other as a part of one.
func linkAddress(destination string, places []string) string {
	start := ""
	if strings.HasPrefix(destination, openPlace) {
		start, destination, _ = strings.Cut(destination, closePlace)
		start = strings.NewReplacer(places...).Replace(start + closePlace)
	}
	parts := withValues(places, func(value string) string {
		return strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
	})
	address := start + parts.Replace(destination)
	scheme, _, _ := strings.Cut(strings.ToLower(address), ":")
	if !slices.Contains([]string{"https", "http", "mailto", "tel"}, scheme) {
		return ""
	}
	return address
}
