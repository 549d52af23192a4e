package caldav

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"strings"

	"github.com/werk/werk/tools/integrations/internal/rest"
)

// A few lines of a calendar can stand for a million events, so each step has a limit.
const (
	maxXMLDepth    = 32
	maxXMLElements = 1_000_000
	maxEntryLines  = 200_000
	maxEntryParts  = 10_000
	maxEvents      = 50_000
)

var errTooManyEvents = errors.New("the period has too many events to list; ask for a shorter one")

// boundedXML passes on the tokens of a document that is not too deep or too long.
type boundedXML struct {
	decoder         *xml.Decoder
	depth, elements int
}

func (b *boundedXML) Token() (xml.Token, error) {
	token, err := b.decoder.RawToken()
	switch token.(type) {
	case xml.StartElement:
		b.depth++
		b.elements++
	case xml.EndElement:
		b.depth--
	}
	if b.depth > maxXMLDepth || b.elements > maxXMLElements {
		return nil, errors.New("it is nested too deeply, or has too many elements")
	}
	return token, err
}

func decodeXML(body []byte, into any) error {
	return xml.NewTokenDecoder(&boundedXML{decoder: xml.NewDecoder(bytes.NewReader(body))}).Decode(into)
}

// checkEntrySize runs before the parser, which goes one call deeper for each BEGIN.
func checkEntrySize(text string) error {
	unfolded := strings.NewReplacer("\r\n ", "", "\r\n\t", "", "\n ", "", "\n\t", "").Replace(text)
	parts := strings.Count(strings.ToUpper(unfolded), "\nBEGIN")
	if parts > maxEntryParts || strings.Count(unfolded, "\n") > maxEntryLines {
		return fmt.Errorf("it has more than %d parts or %d lines", maxEntryParts, maxEntryLines)
	}
	return nil
}

// checkListSize refuses events whose texts, repeated for each occurrence, are more than a response may be.
func checkListSize(events []event) error {
	size := 0
	for _, e := range events {
		size += len(e.title) + len(e.location) + len(e.description)
	}
	if size > rest.MaxResponseBytes {
		return errTooManyEvents
	}
	return nil
}
