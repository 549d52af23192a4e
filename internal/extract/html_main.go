package extract

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"
)

// mainContent drops what a page marks or names as standing around its content.
// It does not judge by the text, as article finders do, since they also drop
// footnotes, tables of links and short notes.
func mainContent(root *html.Node) *html.Node {
	dropAll(root, func(n *html.Node) bool {
		return slices.Contains([]string{"script", "style", "nav", "dialog"}, n.Data) ||
			slices.Contains([]string{"navigation", "search", "dialog"}, role(n))
	})
	sizes := map[*html.Node]int{}
	main := cmp.Or(dom.FindFirstNode(root, func(n *html.Node) bool {
		return n.Data == "main" && n.Type == html.ElementNode || role(n) == "main"
	}), root)
	if measureText(root, sizes); sizes[main] == 0 {
		main = root
	}
	var prune func(n *html.Node, inContent bool)
	prune = func(n *html.Node, inContent bool) {
		for _, child := range dom.AllChildElements(n) {
			// A wrapper of everything may have a name such as "with-sidebar".
			if isAround(child, inContent) && 2*sizes[child] < sizes[main] && firstNamed(child, "h1") == nil {
				dom.RemoveNode(child)
			} else {
				prune(child, inContent || child.Data == "article")
			}
		}
	}
	prune(main, main != root)
	return main
}

func role(n *html.Node) string { return dom.GetAttributeOr(n, "role", "") }

// isAround reports whether an element is a menu or the like. Inside the content,
// a header, an aside or a "menu" may be part of it.
func isAround(n *html.Node, inContent bool) bool {
	if !slices.Contains([]string{"div", "ul", "table", "form", "header", "footer", "aside"}, n.Data) {
		return false
	}
	names := n.Data + " " + role(n) + " " + dom.GetAttributeOr(n, "class", "")
	if !inContent { // there, an id may be made of a heading
		names += " " + dom.GetAttributeOr(n, "id", "")
	}
	words := strings.FieldsFunc(strings.ToLower(names), func(r rune) bool { return !unicode.IsLetter(r) })
	has := func(some ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(some, word) })
	}
	if has("navbar", "navbox", "navigation", "breadcrumb", "breadcrumbs") ||
		has("advert", "advertisement", "dropdown", "pagination") {
		return true
	}
	if inContent || has("footnote", "footnotes") {
		return false
	}
	idOrClass := dom.GetAttributeOr(n, "id", dom.GetAttributeOr(n, "class", ""))
	return has("nav", "mainmenu", "submenu", "navheader", "navfooter", "sidebar") ||
		has("banner", "contentinfo", "complementary", "cookie", "consent") ||
		slices.Contains([]string{"header", "footer", "aside"}, n.Data) ||
		slices.Contains([]string{"header", "footer", "menu"}, idOrClass)
}

// measureText notes how much text is below each element.
func measureText(n *html.Node, sizes map[*html.Node]int) (size int) {
	if n.Type == html.TextNode {
		return len(strings.TrimSpace(n.Data))
	}
	for child := range n.ChildNodes() {
		size += measureText(child, sizes)
	}
	sizes[n] = size
	return size
}
