package spelling

import "strings"

const shortestIBAN, longestIBAN = 15, 34

// ibanAt reads an IBAN at the start of text, in one word or in groups, and
// returns it in capitals with the number of bytes that it takes. The check
// digits only help to find its end, so that a mistyped one is found too.
func ibanAt(text string) (iban string, length int) {
	if len(text) < shortestIBAN || !isLetter(text[0]) || !isLetter(text[1]) || !allDigits(text[2:4]) {
		return "", 0
	}
	compact := ""
	for start := 0; start < len(text); {
		end := start
		for end < len(text) && (isDigit(text[end]) || isLetter(text[end])) {
			end++
		}
		group := text[start:end]
		isBankCode := len(compact) == 4 && len(group) == 4
		if !isBankCode && !strings.ContainsAny(group, "0123456789") || len(compact)+len(group) > longestIBAN {
			break
		}
		compact += strings.ToUpper(group)
		if len(compact) >= shortestIBAN && (!checksOut(iban) || checksOut(compact)) {
			iban, length = compact, end
		}
		if len(group)%4 != 0 || !strings.HasPrefix(text[end:], " ") {
			break
		}
		start = end + 1
	}
	return iban, length
}

func checksOut(iban string) bool {
	if iban == "" {
		return false
	}
	rest := 0
	for _, c := range []byte(iban[4:] + iban[:4]) {
		if isDigit(c) {
			rest = (rest*10 + int(c-'0')) % 97
		} else {
			rest = (rest*100 + int(c-'A') + 10) % 97
		}
	}
	return rest == 1
}
