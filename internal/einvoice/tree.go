package einvoice

import (
	"cmp"
	"encoding/base64"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

const (
	maxElements = 500_000
	maxLines    = 20_000
	maxDepth    = 40
)

// ErrTooLarge is the error for a file past a limit. Any other error says that it is damaged.
var ErrTooLarge = fmt.Errorf("an invoice may have %d lines and %d elements, nested %d deep",
	maxLines, maxElements, maxDepth)

var errNoInvoice = errors.New("it is no invoice")

// A node is an element, without its name space. Reading a value marks it, so
// that rest can name all that no field has taken. Its methods accept nil.
type node struct {
	name      string
	attrs     []xml.Attr
	children  []*node
	chars     []byte
	taken     bool
	malformed bool // it should hold a number, and does not
}

// firstVersionNames maps the elements of ZUGFeRD 1 to those of later versions.
var firstVersionNames = map[string]string{
	"SpecifiedExchangedDocumentContext":         "ExchangedDocumentContext",
	"HeaderExchangedDocument":                   "ExchangedDocument",
	"SpecifiedSupplyChainTradeTransaction":      "SupplyChainTradeTransaction",
	"ApplicableSupplyChainTradeAgreement":       "ApplicableHeaderTradeAgreement",
	"ApplicableSupplyChainTradeDelivery":        "ApplicableHeaderTradeDelivery",
	"ApplicableSupplyChainTradeSettlement":      "ApplicableHeaderTradeSettlement",
	"SpecifiedSupplyChainTradeAgreement":        "SpecifiedLineTradeAgreement",
	"SpecifiedSupplyChainTradeDelivery":         "SpecifiedLineTradeDelivery",
	"SpecifiedSupplyChainTradeSettlement":       "SpecifiedLineTradeSettlement",
	"SpecifiedTradeSettlementMonetarySummation": "SpecifiedTradeSettlementHeaderMonetarySummation",
	"ApplicablePercent":                         "RateApplicablePercent",
}

func newDecoder(text string) *xml.Decoder {
	decoder := xml.NewDecoder(strings.NewReader(text))
	// The text is UTF-8 already, whatever it declares.
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	return decoder
}

// Is reports whether a text begins as an invoice does.
func Is(text string) bool {
	const longestPrologue = 64 << 10
	if !strings.HasPrefix(strings.TrimSpace(text), "<") {
		return false
	}
	decoder := newDecoder(text[:min(len(text), longestPrologue)])
	for {
		token, err := decoder.Token()
		if err != nil {
			return false
		}
		if root, ok := token.(xml.StartElement); ok {
			standards := []string{"urn:oasis:names:specification:ubl:", "urn:un:unece:uncefact:", "urn:ferd:"}
			defines := func(standard string) bool { return strings.HasPrefix(root.Name.Space, standard) }
			return slices.ContainsFunc(standards, defines) && syntaxes[root.Name.Local] != nil
		}
	}
}

func parseTree(text string) (*node, error) {
	elements := strings.Count(text, "<") - strings.Count(text, "</")
	if elements > maxElements || strings.Count(text, "=") > 2*maxElements {
		return nil, ErrTooLarge
	}
	decoder := newDecoder(text)
	var open []*node
	for {
		token, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		switch t := token.(type) {
		case xml.StartElement:
			if len(open) == maxDepth {
				return nil, ErrTooLarge
			}
			n := &node{name: cmp.Or(firstVersionNames[t.Name.Local], t.Name.Local), attrs: t.Attr}
			if len(open) > 0 {
				parent := open[len(open)-1]
				parent.children = append(parent.children, n)
			}
			open = append(open, n)
		case xml.CharData:
			if len(open) > 0 {
				n := open[len(open)-1]
				n.chars = append(n.chars, t...)
			}
		case xml.EndElement:
			if len(open) == 1 {
				return open[0], nil
			}
			open = open[:len(open)-1]
		}
	}
}

// all returns the elements at a path such as "Item/Name".
func (n *node) all(path string) (found []*node) {
	if n == nil {
		return nil
	}
	name, rest, goesOn := strings.Cut(path, "/")
	for _, child := range n.children {
		switch {
		case child.name != name:
		case goesOn:
			found = append(found, child.all(rest)...)
		default:
			found = append(found, child)
		}
	}
	return found
}

// at returns the first element at the first of the paths that has one.
func (n *node) at(paths ...string) *node {
	for _, path := range paths {
		if found := n.all(path); len(found) > 0 {
			return found[0]
		}
	}
	return nil
}

func (n *node) attr(name string) string {
	if n == nil {
		return ""
	}
	for _, a := range n.attrs {
		if a.Name.Local == name {
			return oneLine(a.Value)
		}
	}
	return ""
}

// oneLine also keeps a value from passing itself off as another line of the invoice.
func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func (n *node) peek() string {
	if n == nil {
		return ""
	}
	return oneLine(string(n.chars))
}

func (n *node) take() string {
	if n != nil {
		n.taken = true
	}
	return n.peek()
}

func (n *node) text(paths ...string) string { return n.at(paths...).take() }

// texts takes all values at the paths.
func (n *node) texts(paths ...string) (texts []string) {
	for _, path := range paths {
		for _, found := range n.all(path) {
			if text := found.take(); text != "" {
				texts = append(texts, text)
			}
		}
	}
	return texts
}

// skip takes what only programs need to know.
func (n *node) skip(paths ...string) { n.texts(paths...) }

func (n *node) takeDecimal() Decimal {
	text := n.take()
	number, ok := parseDecimal(text)
	if !ok && text != "" {
		n.malformed = true
	}
	return number
}

func (n *node) decimal(paths ...string) Decimal { return n.at(paths...).takeDecimal() }

// date drops a time zone, and gives any other form as it is written.
func (n *node) date(paths ...string) string {
	text := n.text(paths...)
	for _, layout := range []string{"20060102", "2006-01-02Z07:00"} {
		if day, err := time.Parse(layout, text); err == nil {
			return day.Format(time.DateOnly)
		}
	}
	return text
}

func (n *node) takeAttachment() Attachment {
	data, err := base64.StdEncoding.DecodeString(strings.ReplaceAll(n.take(), " ", ""))
	return Attachment{Name: cmp.Or(n.attr("filename"), "attachment"), Data: data, Err: err}
}

// leaves visits the elements that hold a value, each with the names of its parent and itself.
func (n *node) leaves(prefix string, visit func(name string, leaf *node)) {
	for _, child := range n.children {
		if len(child.children) == 0 {
			visit(prefix+child.name, child)
		} else {
			child.leaves(child.name+"/", visit)
		}
	}
}

// rest takes the values that are not yet taken.
func (n *node) rest() (values []string) {
	n.leaves("", func(name string, leaf *node) {
		if leaf.taken {
			return
		}
		if text := leaf.take(); text != "" {
			values = append(values, name+": "+join(" ", text, leaf.attr("currencyID"), leaf.attr("unitCode")))
		}
	})
	return values
}

func (n *node) malformedNumbers() (problems []string) {
	n.leaves("", func(name string, leaf *node) {
		if leaf.malformed {
			problems = append(problems, fmt.Sprintf("%s holds %.60q, which is not a number.", name, leaf.take()))
		}
	})
	return problems
}
