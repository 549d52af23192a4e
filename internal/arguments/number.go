package arguments

import (
	"math/big"
	"strconv"
	"strings"
)

// maxDigits is above what a float64 or a database's decimal takes, and keeps arithmetic on a number quick.
const maxDigits = 1000

// shortestForm writes a JSON number with no exponent and no needless zero. It
// reports false for one that is too long.
func shortestForm(number string) (string, bool) {
	digits, exponent, hasExponent := strings.Cut(strings.ToLower(number), "e")
	shift := 0
	if hasExponent {
		parsed, err := strconv.ParseInt(exponent, 10, 16)
		if err != nil {
			return "", false
		}
		shift = int(max(parsed, -parsed-1))
	}
	if len(digits)+shift > maxDigits {
		return "", false
	}
	if !hasExponent && !strings.Contains(digits, ".") && digits != "-0" {
		return number, true
	}
	value, _ := new(big.Rat).SetString(number)
	decimals, _ := value.FloatPrec()
	return value.FloatString(decimals), true
}

// keepsItsDigits reports whether a number's trailing zeros may mean something, as those of 12.50 do.
func keepsItsDigits(number, shortest string, schemas schemaSet) bool {
	if strings.ContainsAny(number, "eE") || shortest == "0" && number[0] == '-' {
		return false
	}
	return strings.Contains(shortest, ".") || !schemas.withBranches().allowsInteger()
}
