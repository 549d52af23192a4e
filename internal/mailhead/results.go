package mailhead

import (
	"cmp"
	"strings"
)

// Microsoft is the [Verifier.Server] for Microsoft 365, which leaves its name out of its results.
const Microsoft = "microsoft"

// vouches reports whether an Authentication-Results field (RFC 8601) is the named
// server's, and says that the mail comes from the domain. A verdict of DMARC
// decides. Where the domain has no policy, DKIM or SPF must have passed for it.
func vouches(server, field, domain string) bool {
	clauses := splitResults(strings.ToLower(field))
	if server == "" || len(clauses) == 0 {
		return false
	}
	name := clauses[0][0]
	if strings.Contains(name, "=") {
		name = Microsoft
	}
	if !strings.EqualFold(name, server) {
		return false
	}
	passed, verdicts := false, 0
	for _, clause := range clauses {
		method, result, _ := strings.Cut(clause[0], "=")
		var proven string
		switch method {
		case "dmarc":
			verdicts++
			if result != "pass" && result != "none" && result != "bestguesspass" {
				return false
			}
			proven = property(clause, "header.from")
		case "dkim":
			proven = cmp.Or(property(clause, "header.d"), property(clause, "header.i"))
		case "spf":
			proven = property(clause, "smtp.mailfrom")
		}
		passed = passed || result == "pass" && speaksFor(domainOf(proven), domain)
	}
	return passed && verdicts <= 1
}

func property(clause []string, name string) string {
	for _, word := range clause[1:] {
		if value, found := strings.CutPrefix(word, name+"="); found {
			return value
		}
	}
	return ""
}

// splitResults returns the words of each clause, or nothing if the field is not well formed.
// Servers repeat the sender's words in comments and quotes, so nothing in those divides
// a clause or a word. The parser in go-msgauth heeds neither.
func splitResults(field string) (clauses [][]string) {
	var plain strings.Builder
	depth, quoted, escaped := 0, false, false
	for _, r := range field {
		switch {
		case escaped:
			escaped = false
		case r == '\\' && (quoted || depth > 0):
			escaped = true
		case r == '"' && depth == 0:
			quoted = !quoted
		case quoted && strings.ContainsRune("; \t=", r):
			plain.WriteByte('_')
		case quoted:
			plain.WriteRune(r)
		case r == '(':
			depth++
			plain.WriteByte(' ')
		case r == ')' && depth == 0:
			return nil
		case r == ')':
			depth--
		case depth == 0:
			plain.WriteRune(r)
		}
	}
	if quoted || depth > 0 {
		return nil
	}
	for clause := range strings.SplitSeq(plain.String(), ";") {
		if words := strings.Fields(clause); len(words) > 0 {
			clauses = append(clauses, words)
		}
	}
	return clauses
}
