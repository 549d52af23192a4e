package terms

import (
	"strings"
	"sync"
)

type kind uint8

const (
	content kind = iota
	englishStop
	germanStop
	stopInBoth
	stopInGermanText // a word such as "war" or "hat", which has a meaning in English
)

const englishStops = `a about above after again against all and any are aren as at be because been
before being below between both but by can cannot could couldn did didn do does doesn doing don down during each
few for from further had hadn has hasn have haven having he her here hers herself him himself his how i if into
is isn it its itself just ll many me might more most much must my myself no nor of off on once only or other our ours
ourselves out over own please re s same shall she should shouldn some such t than that the their theirs them themselves
then there these they this those through to too under until up us ve very wasn we were weren what when where
which while who whom whose why with would wouldn you your yours yourself`

const germanStops = `aber alle allem allen aller alles als auch auf aus bei beim bis bitte da dabei dadurch dafür damit dann
daran darauf darf darin das dass davon dazu dein deine dem denen denn der deren des dessen dich diese diesem diesen
dieser dieses dir doch dort du durch ein eine einem einen einer eines er es etwas euch euer für gab gibt habe
haben hatte hatten hier ich ihm ihn ihnen ihr ihre ihrem ihren ihrer ihres im ins ist jede jedem jeden jeder jedes
kann kein keine keinen können konnte lautet mein meine meinem meinen meiner mich mir mit muss müssen nach nicht noch nun nur ob oder
sehr sein seine seinem seinen seiner seines sich sie sind soll sollen sollte sondern sowie über um und uns unser unsere
unserem unseren unserer unter viel viele vom von vor wann warum weil welche welchem welchen welcher welches wem wen wenn wer werde
werden weshalb wessen wie wieso wieviel wir wird wo wobei wodurch wofür woher wohin womit woran worauf woraus worden worin wovon wozu
wurde wurden zu zum zur zwischen`

const stopsInBoth = `also am an in so was will`

const stopsInGermanText = `bin den die dies hat man war`

var kinds = sync.OnceValue(func() map[string]kind {
	m := map[string]kind{}
	lists := [...]string{
		englishStop: englishStops, germanStop: germanStops,
		stopInBoth: stopsInBoth, stopInGermanText: stopsInGermanText,
	}
	for k, list := range lists {
		for w := range strings.FieldsSeq(list) {
			m[Fold(w)] = kind(k)
		}
	}
	return m
})

func kindOf(folded string) kind { return kinds()[folded] }
