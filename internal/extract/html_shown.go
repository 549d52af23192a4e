package extract

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// asShown rewrites what the converter would drop or misread, so that the text says what a browser shows.
func asShown(root *html.Node) {
	for _, node := range dom.AllNodes(root) {
		switch {
		case node.Type == html.TextNode && isRaised(node):
			node.Data = raised(node.Data)
		case node.Type != html.ElementNode || node.Parent == nil:
		case isHidden(node) || isAnchorMark(node):
			dom.RemoveNode(node)
		case node.Data == "input" || node.Data == "select" || node.Data == "textarea":
			dom.ReplaceNode(node, &html.Node{Type: html.TextNode, Data: " " + fieldValue(node) + " "})
		case node.Data == "ol":
			spellOutNumbers(node)
		}
		for i, attr := range node.Attr {
			if (attr.Key == "src" || attr.Key == "href") && strings.HasPrefix(attr.Val, "data:") {
				kind, _, _ := strings.Cut(attr.Val, ",")
				node.Attr[i].Val = kind[:min(len(kind), 40)] + "..."
			}
		}
	}
	dropAll(root, func(n *html.Node) bool { // the converter panics on these
		return dom.NameIsHeading(n.Data) && strings.TrimSpace(dom.CollectText(n)) == "#"
	})
}

func isRaised(text *html.Node) bool {
	return text.Parent.DataAtom == atom.Sup || text.Parent.Parent != nil && text.Parent.Parent.DataAtom == atom.Sup
}

// isHidden is false for a whole page, which a script would show.
func isHidden(n *html.Node) bool {
	style := strings.ToLower(strings.ReplaceAll(dom.GetAttributeOr(n, "style", ""), " ", ""))
	return n.Data != "html" && n.Data != "body" &&
		(dom.GetAttributeOr(n, "hidden", "until-found") != "until-found" || strings.Contains(style, "display:none"))
}

// isAnchorMark knows the ¶ or # beside a heading, and the target of a link,
// which the converter counts as an item of a list.
func isAnchorMark(n *html.Node) bool {
	if n.Data != "a" || !dom.NameIsHeading(dom.NodeName(n.Parent)) {
		return n.Data == "a" && n.FirstChild == nil
	}
	text := []rune(strings.TrimSpace(dom.CollectText(n)))
	return len(text) == 0 || len(text) == 1 && !unicode.IsLetter(text[0]) && !unicode.IsDigit(text[0])
}

func hasAttribute(n *html.Node, key string) bool {
	_, found := dom.GetAttribute(n, key)
	return found
}

func fieldValue(field *html.Node) string {
	switch kind := strings.ToLower(dom.GetAttributeOr(field, "type", "")); {
	case field.Data == "textarea":
		return dom.CollectText(field)
	case field.Data == "select":
		var options []string
		for _, option := range dom.FindAllNodes(field, func(n *html.Node) bool { return n.DataAtom == atom.Option }) {
			options = append(options, checkBox(hasAttribute(option, "selected"))+" "+dom.CollectText(option))
		}
		return strings.Join(options, " ")
	case kind == "checkbox" || kind == "radio":
		return checkBox(hasAttribute(field, "checked"))
	case slices.Contains([]string{"hidden", "password", "submit", "button", "reset", "image"}, kind):
		return ""
	}
	return dom.GetAttributeOr(field, "value", "")
}

// spellOutNumbers writes the labels of a list that Markdown would count otherwise, such as a, b, c.
func spellOutNumbers(list *html.Node) {
	format := map[string]string{
		"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman",
	}[dom.GetAttributeOr(list, "type", "")]
	items := slices.DeleteFunc(dom.AllChildElements(list), func(n *html.Node) bool { return n.Data != "li" })
	if format == "" && !slices.ContainsFunc(items, func(item *html.Node) bool { return hasAttribute(item, "value") }) {
		return
	}
	list.Data, list.DataAtom = "ul", atom.Ul
	number := cmp.Or(numberAttribute(list, "start"), 1) - 1
	for _, item := range items {
		number = cmp.Or(numberAttribute(item, "value"), number+1)
		item.InsertBefore(&html.Node{Type: html.TextNode, Data: formatNumber(number, format) + ") "}, item.FirstChild)
	}
}

func numberAttribute(n *html.Node, key string) int {
	number, _ := strconv.Atoi(dom.GetAttributeOr(n, key, ""))
	return number
}

// flatten makes plain blocks of what is nested too deeply.
func flatten(n *html.Node, nesting int) {
	if n.Type == html.ElementNode && slices.Contains([]string{"blockquote", "ul", "ol", "b", "strong", "i", "em", "s", "del", "strike", "a", "code", "pre"}, n.Data) {
		if nesting++; nesting > maxNesting {
			n.Data, n.DataAtom = "div", atom.Div
		}
	}
	for child := range n.ChildNodes() {
		flatten(child, nesting)
	}
}
