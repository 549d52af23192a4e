package einvoice

import (
	"cmp"
	"encoding/json"
	"math/big"
	"strings"
)

// A Decimal is a number with the digits that the file has. It is empty if the file has none.
type Decimal string

// MarshalJSON writes a number, or null.
func (d Decimal) MarshalJSON() ([]byte, error) { return []byte(cmp.Or(d, "null")), nil }

// parseDecimal reads a decimal of XML Schema, which unlike JSON allows "+1", "007", ".5" and "5.".
func parseDecimal(text string) (Decimal, bool) {
	const longest = 40
	sign := ""
	unsigned, isNegative := strings.CutPrefix(text, "-")
	if isNegative {
		sign = "-"
	} else {
		unsigned = strings.TrimPrefix(text, "+")
	}
	whole, fraction, _ := strings.Cut(unsigned, ".")
	digits := whole + fraction
	if digits == "" || len(digits) > longest || strings.Trim(digits, "0123456789") != "" {
		return "", false
	}
	return Decimal(sign + join(".", cmp.Or(strings.TrimLeft(whole, "0"), "0"), fraction)), true
}

// value takes a missing number for zero.
func (d Decimal) value() *big.Rat {
	value, _ := new(big.Rat).SetString(string(cmp.Or(d, "0")))
	return value
}

func (d Decimal) isZero() bool { return d.value().Sign() == 0 }

func (d Decimal) negated() Decimal {
	if unsigned, isNegative := strings.CutPrefix(string(d), "-"); isNegative || d == "" {
		return Decimal(unsigned)
	}
	return "-" + d
}

func sum(terms ...Decimal) *big.Rat {
	total := new(big.Rat)
	for _, term := range terms {
		total.Add(total, term.value())
	}
	return total
}

// A List is [] in JSON if it is empty.
type List[T any] []T

// MarshalJSON implements [json.Marshaler].
func (l List[T]) MarshalJSON() ([]byte, error) {
	if l == nil {
		return []byte("[]"), nil
	}
	return json.Marshal([]T(l))
}
