package extract

import "strings"

// raised writes digits that stand above the line so that they do not join
// those before them: 10⁶ is not 106, nor is 950 with footnote 1 9501.
func raised(text string) string {
	const plain = "0123456789+-()−"
	if strings.Trim(text, plain+", ") != "" {
		return text
	}
	return strings.Map(func(r rune) rune {
		if i := strings.IndexRune(plain, r); i >= 0 {
			return []rune("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾⁻")[i]
		}
		return r
	}, text)
}

func struck(text string) string {
	if words := strings.TrimSpace(text); words != "" {
		return strings.Replace(text, words, "~~"+words+"~~", 1)
	}
	return text
}

func checkBox(ticked bool) string {
	if ticked {
		return "☒"
	}
	return "☐"
}

func comment(author, text string) string {
	if author == "" {
		return "Comment: " + text
	}
	return "Comment by " + author + ": " + text
}

// styled applies those properties of a run of Word, Excel or PowerPoint that change what it says.
func styled(text string, properties *element) string {
	if properties == nil {
		return text
	}
	if properties.at("vanish").isOn() {
		return ""
	}
	if properties.at("vertAlign").attr("val") == "superscript" || properties.number("baseline") > 0 {
		text = raised(text)
	}
	strike := properties.attr("strike")
	if strike != "" && strike != "noStrike" || properties.at("strike").isOn() || properties.at("dstrike").isOn() {
		text = struck(text)
	}
	return text
}
