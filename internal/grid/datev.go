package grid

import "strings"

// isDATEV reports whether a file's first row is the head of the DATEV format.
func isDATEV(first Row) bool { return first.Cell(0) == "EXTF" || first.Cell(0) == "DTVF" }

// datevCodes begin the names of the fields that are no quantities, though they may
// look so: the day 1501, the document 1.002, or the cost centre 10.1.
var datevCodes = []string{"Belegdatum", "Belegfeld", "Buchungstext", "BU-Schl", "KOST1", "KOST2", "Postleitzahl"}

func keepDATEVCodes(columns []*column) {
	for _, c := range columns {
		for _, name := range datevCodes {
			if strings.HasPrefix(c.name, name) && !c.asNumbers {
				c.asText = true
			}
		}
	}
}
