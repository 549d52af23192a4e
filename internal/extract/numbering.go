package extract

import (
	"strconv"
	"strings"
)

const listLevels = 9

// A numbering counts the paragraphs of a Word file's lists. The file does not
// hold their numbers, by which contracts and manuals refer to their clauses.
type numbering struct {
	lists map[string]*list
}

type list struct {
	levels   [listLevels]*element
	counts   *[listLevels]int // shared by the lists that continue each other
	restarts [listLevels]*element
}

func newNumbering(root *element) *numbering {
	definitions := map[string]list{}
	for definition := range root.all("abstractNum") {
		l := list{counts: new([listLevels]int)}
		for level := range definition.all("lvl") {
			l.levels[clampLevel(level.number("ilvl"))] = level
		}
		definitions[definition.attr("abstractNumId")] = l
	}
	n := &numbering{map[string]*list{}}
	for num := range root.all("num") {
		l, ok := definitions[num.at("abstractNumId").attr("val")]
		if !ok {
			continue
		}
		for override := range num.all("lvlOverride") {
			i := clampLevel(override.number("ilvl"))
			if level := override.at("lvl"); level != nil {
				l.levels[i] = level
			}
			l.restarts[i] = override.at("startOverride")
		}
		n.lists[num.attr("numId")] = &l
	}
	return n
}

func clampLevel(level int) int { return min(max(level, 0), listLevels-1) }

// next returns what stands before the next paragraph of a list, such as "2.1 ".
func (n *numbering) next(id string, level int) string {
	l, level := n.lists[id], clampLevel(level)
	if l == nil {
		return ""
	}
	start := func(i int) int { return l.levels[i].at("start").number("val") }
	if restart := l.restarts[level]; restart != nil {
		l.counts[level], l.restarts[level] = restart.number("val")-start(level), nil
	}
	l.counts[level]++
	clear(l.counts[level+1:])

	label := l.levels[level].at("lvlText").attr("val")
	if l.levels[level].at("numFmt").attr("val") == "bullet" || len(label) > 100 {
		label = "-"
	}
	for i := range level + 1 {
		number := formatNumber(start(i)+max(l.counts[i], 1)-1, l.levels[i].at("numFmt").attr("val"))
		label = strings.ReplaceAll(label, "%"+strconv.Itoa(i+1), number)
	}
	return strings.Repeat("  ", level) + label + " "
}

func formatNumber(n int, format string) string {
	text := strconv.Itoa(n)
	switch {
	case n < 1 || n >= 400:
	case strings.HasSuffix(format, "Letter"):
		text = strings.Repeat(string(rune('a'+(n-1)%26)), 1+(n-1)/26)
	case strings.HasSuffix(format, "Roman"):
		text = strings.Repeat("c", n/100) +
			[]string{"", "x", "xx", "xxx", "xl", "l", "lx", "lxx", "lxxx", "xc"}[n/10%10] +
			[]string{"", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"}[n%10]
	}
	if strings.HasPrefix(format, "upper") {
		return strings.ToUpper(text)
	}
	return text
}
