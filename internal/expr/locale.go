package expr

import (
	"cmp"
	"strings"
	"time"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"github.com/cockroachdb/apd/v3"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// Locale decides how money(), date() and clock() write their values.
type Locale struct {
	Language string         // a tag such as de or en-GB; empty means English
	Zone     *time.Location // nil means UTC
}

func (l Locale) zone() *time.Location { return cmp.Or(l.Zone, time.UTC) }

func (l Locale) tag() language.Tag { return language.Make(cmp.Or(l.Language, "en")) }

func (l Locale) functions() []cel.EnvOption {
	one := []*cel.Type{cel.DynType}
	return []cel.EnvOption{
		cel.Function("money", cel.Overload("money", one, cel.StringType, cel.UnaryBinding(l.money))),
		cel.Function("clock", cel.Overload("clock", one, cel.StringType,
			cel.UnaryBinding(func(value ref.Val) ref.Val { return l.formatTime(value, "15:04") }))),
		cel.Function("date",
			cel.Overload("date_locale", one, cel.StringType,
				cel.UnaryBinding(func(value ref.Val) ref.Val { return l.formatTime(value, l.dateLayout()) })),
			cel.Overload(
				"date_layout",
				[]*cel.Type{cel.DynType, cel.StringType},
				cel.StringType,
				cel.BinaryBinding(
					func(value, layout ref.Val) ref.Val { return l.formatTime(value, string(layout.(types.String))) },
				),
			)),
	}
}

// money writes an amount with two places, rounded half up, and with thousands grouped.
func (l Locale) money(value ref.Val) ref.Val {
	if text, ok := value.(types.String); ok {
		value = decimal{string(text)}
	}
	amount, ok := toDecimal(value)
	if !ok {
		return types.NewErr("money() needs a number, not %v", value.Value())
	}
	if _, err := arithmetic().Quantize(amount, amount, -2); err != nil {
		return types.NewErr("money() cannot write %v", value.Value())
	}
	// x/text formats only float64, so it is asked for the separators alone.
	sample := []rune(message.NewPrinter(l.tag()).Sprintf("%.1f", 12345.5))
	group, point := string(sample[2:len(sample)-5]), string(sample[len(sample)-2])
	whole, cents, _ := strings.Cut(new(apd.Decimal).Abs(amount).Text('f'), ".")
	for i := len(whole) - 3; i > 0; i -= 3 {
		whole = whole[:i] + group + whole[i:]
	}
	if amount.Sign() < 0 {
		whole = "-" + whole
	}
	return types.String(whole + point + cents)
}

func (l Locale) dateLayout() string {
	base, _ := l.tag().Base()
	switch base.String() {
	case "en":
		region, certainty := l.tag().Region()
		if region.String() == "US" && certainty == language.Exact {
			return "January 2, 2006"
		}
		return "2 January 2006"
	case "de", "cs", "da", "fi", "nb", "no", "pl", "ro", "ru", "tr", "uk":
		return "02.01.2006"
	case "es", "fr", "it", "pt":
		return "02/01/2006"
	case "nl":
		return "02-01-2006"
	}
	return time.DateOnly
}

func (l Locale) formatTime(value ref.Val, layout string) ref.Val {
	switch value := value.(type) {
	case types.Timestamp:
		return types.String(value.In(l.zone()).Format(layout))
	case types.String:
		text := strings.Replace(string(value), " ", "T", 1)
		const minutes = "2006-01-02T15:04"
		for _, form := range []string{time.DateOnly, time.RFC3339, minutes + ":05", minutes, minutes + "Z07:00"} {
			if moment, err := time.ParseInLocation(form, text, l.zone()); err == nil {
				return types.String(moment.In(l.zone()).Format(layout))
			}
		}
	}
	return types.NewErr("%v is not a date such as 2026-03-01 or 2026-03-01T09:30:00Z", value.Value())
}
