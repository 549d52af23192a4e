package extract

import "encoding/xml"

// An elementPool lets the elements of one row of a sheet serve for the next,
// which spares most of the garbage of a long sheet.
type elementPool []*element

func (p *elementPool) take(tag xml.StartElement) *element {
	if len(*p) == 0 {
		return &element{name: tag.Name.Local, attrs: tag.Attr}
	}
	e := (*p)[len(*p)-1]
	*p = (*p)[:len(*p)-1]
	e.name, e.attrs, e.offset = tag.Name.Local, tag.Attr, 0
	return e
}

// put takes back an element, with all below it, that nothing refers to any more.
func (p *elementPool) put(e *element) {
	const mostKept = 256 // children or bytes, so that one huge row does not hold its memory
	for _, child := range e.children {
		p.put(child)
	}
	if max(cap(e.children), cap(e.chars)) <= mostKept {
		clear(e.children)
		e.attrs, e.children, e.chars = nil, e.children[:0], e.chars[:0]
		*p = append(*p, e)
	}
}
