package eval

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
)

// maxGrowth is the most characters that one change may add to a description.
const maxGrowth = 600

// review turns a proposal into an edit. If the edit is not worth measuring, it says why. The
// proposer reads that reason, so the reason must not quote a value from a case.
func (t *tuner) review(at target, p proposal) (Edit, error) {
	edit := Edit{Advice: at.Advice, Changes: []Change{}}
	var refusal error
	changed := map[Place]bool{}
	for _, entry := range p.Changes {
		for _, name := range entry.Tools {
			place := Place{name, entry.Parameter}
			if !slices.Contains(at.tools, name) || !t.mayChange(place) {
				refusal = cmp.Or(refusal, fmt.Errorf("%s is not among what may be changed", clip(place.String())))
				continue
			}
			c := entry.at(place, toolOf(&t.agent, name).Definition)
			if c.text() == "" {
				continue
			}
			err := t.reviewChange(c, entry.Returns)
			if changed[place] {
				err = errors.New("it is changed twice")
			}
			if err != nil {
				refusal = cmp.Or(refusal, fmt.Errorf("%s: %w", place, err))
			}
			changed[place], edit.Changes = true, append(edit.Changes, c)
		}
	}
	if refusal == nil && len(edit.Changes) == 0 {
		return edit, errors.New("the proposer changed nothing")
	}
	if refusal == nil {
		_, refusal = t.agentWith(edit)
	}
	return edit, refusal
}

// agentWith returns the agent with an edit made, unless that would make an old or a new example invalid.
func (t *tuner) agentWith(edit Edit) (*werk.Agent, error) {
	edited := t.agent
	edited.Tools = slices.Clone(edited.Tools)
	var names []string
	for _, c := range edit.Changes {
		names = appendNew(names, c.Tool)
	}
	for _, name := range names {
		d := &toolOf(&edited, name).Definition
		err := edit.Apply(d)
		if err == nil && t.Settle != nil {
			*d, err = t.Settle(*d)
		}
		if err != nil {
			return nil, err
		}
		for _, example := range d.InputExamples {
			if err := werk.Validate(d.InputSchema, example); err != nil {
				const text = "%s: the example %s would break the schema: %w"
				return nil, fmt.Errorf(text, name, clip(string(example)), err)
			}
		}
	}
	return &edited, nil
}

// at returns what the entry changes in one place. It leaves out what the definition already says.
func (p proposedChange) at(place Place, d werk.Definition) Change {
	c := Change{Place: place, Before: descriptionOf(d, place.Parameter), Pattern: p.Pattern, Enum: p.Enum}
	c.After = strings.Join(strings.Fields(p.Description), " ")
	if c.After == "" || c.After == strings.Join(strings.Fields(c.Before), " ") {
		c.After = c.Before
	}
	node := gjson.GetBytes(d.InputSchema, valuePath(d, place.Parameter))
	if node.Get("pattern").String() == c.Pattern {
		c.Pattern = ""
	}
	if sameJSON(node.Get("enum").Raw, show(c.Enum)) {
		c.Enum = nil
	}
	isKnown := func(example json.RawMessage) bool { return sameJSON(string(example), string(p.Example)) }
	if !slices.ContainsFunc(d.InputExamples, isKnown) {
		c.Example = p.Example
	}
	return c
}

func (t *tuner) reviewChange(c Change, returns []string) error {
	if len(c.After) > len(c.Before)+maxGrowth {
		return errors.New("the text is too long to be a small edit")
	}
	d := toolOf(&t.agent, c.Tool).Definition
	return cmp.Or(t.checkRestriction(c, d), t.checkDisclosure(c, d), t.checkClaims(c, d, returns))
}

// checkRestriction accepts a pattern or an enum that only narrows the parameter, and leaves every right call valid.
func (t *tuner) checkRestriction(c Change, d werk.Definition) error {
	if c.Pattern == "" && c.Enum == nil {
		return nil
	}
	node := gjson.GetBytes(d.InputSchema, valuePath(d, c.Parameter))
	switch {
	case c.Parameter == "" || !node.Get("type").Exists() || strings.Contains(node.Get("type").Raw, "array"):
		return errors.New("only a parameter that states its type can get a pattern or an enum")
	case c.Pattern != "" && !strings.Contains(node.Get("type").Raw, "string"):
		return errors.New("only a string can get a pattern")
	case c.Pattern != "" && node.Get("pattern").Exists():
		return errors.New("it has a pattern, and another might allow what that one forbids")
	}
	if _, err := regexp.Compile(c.Pattern); err != nil {
		return fmt.Errorf("the pattern is not valid: %w", err)
	}
	property := parseSchema(d.InputSchema).property(c.Parameter)
	for _, raw := range c.Enum {
		value, _ := decode(raw)
		if cmp.Or(property.items(), property).mistakes(value) != "" {
			return fmt.Errorf("the enum has %s, which the schema does not allow now", clip(string(raw)))
		}
	}
	values, all := t.rightValues(c.Place)
	if len(values) == 0 || !all {
		return errors.New("the suite does not spell out its right values, so a pattern or an enum cannot be checked")
	}
	if value := property.keyword("default"); value != nil {
		defaults, _ := literals(value, nil)
		values = append(values, defaults...)
	}
	restriction := parseSchema([]byte(show(struct {
		Pattern string            `json:"pattern,omitempty"`
		Enum    []json.RawMessage `json:"enum,omitempty"`
	}{c.Pattern, c.Enum})))
	if slices.ContainsFunc(values, func(value any) bool { return restriction.mistakes(value) != "" }) {
		return errors.New("the pattern or the enum refuses a value that is right")
	}
	return nil
}

// rightValues returns what any case expects of a parameter, and what the samples that passed gave it.
func (t *tuner) rightValues(place Place) (values []any, all bool) {
	values, all = t.expectedValues(place)
	for _, c := range slices.Concat(t.seen.result.Cases, t.heldOut.result.Cases) {
		for _, s := range c.Samples {
			for _, call := range s.Calls {
				argument := gjson.GetBytes(call.Input, gjson.Escape(place.Parameter))
				if s.Status == Passed && call.Tool == place.Tool && argument.Exists() {
					passed, _ := literals(json.RawMessage(argument.Raw), nil)
					values = append(values, passed...)
				}
			}
		}
	}
	return values, all
}

func (t *tuner) expectedValues(place Place) (values []any, all bool) {
	all = true
	for _, want := range t.wants {
		if value, ok := want.Input[place.Parameter]; ok && want.Tool == place.Tool {
			some, complete := literals(value, want.schema.property(place.Parameter))
			values, all = append(values, some...), all && complete
		}
	}
	return values, all
}

// checkDisclosure refuses a change that gives a case away: with it, the model could copy what it should work out.
func (t *tuner) checkDisclosure(c Change, d werk.Definition) error {
	const shortestCode, shortestQuestion = 4, 12
	known, written := strings.ToLower(show(d)), strings.ToLower(strings.ReplaceAll(c.text(), `\`, ""))
	isNew := func(text string) bool {
		text = strings.ToLower(text)
		return strings.Contains(written, text) && !strings.Contains(known, text)
	}
	for _, question := range slices.Concat(t.seen.suite.Cases, t.heldOut.suite.Cases) {
		if len(question.Ask) >= shortestQuestion && isNew(question.Ask) {
			return errors.New("it quotes a question; state a general rule")
		}
	}
	for _, want := range t.wants {
		for _, f := range want.fields {
			property := want.schema.property(f.name)
			values, _ := literals(f.want, property)
			getsEnum := f.name == c.Parameter && c.Enum != nil
			isChoice := getsEnum || cmp.Or(property.items(), property).keyword("enum") != nil
			inExample := gjson.GetBytes(c.Example, gjson.Escape(f.name)).Raw
			for _, value := range values {
				text, isText := value.(string)
				isCopied := isText && !isChoice && strings.Contains(inExample, show(text))
				if isCopied || isCode(text) && len(text) >= shortestCode && isNew(text) {
					return errors.New("it holds a value that a case expects; invent another")
				}
			}
		}
	}
	return nil
}

// fieldName matches a word that can only be a name from a program: `phase`, hours_used or hoursUsed.
var fieldName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("`[a-z]\\w*`|\\b[a-z][a-z\\d]*[_A-Z]\\w+")
})

// checkClaims refuses a text that names a result field which no sample of its tool has.
func (t *tuner) checkClaims(c Change, d werk.Definition, returns []string) error {
	reads := t.reads.of(c.Tool, t.Seen)
	fields, samples := fieldsOf(reads), ""
	for _, r := range reads {
		samples += r.text + " "
	}
	for _, path := range returns {
		name := path[strings.LastIndexByte(path, '.')+1:]
		isInText := fields == nil && samples != "" && strings.Contains(strings.ToLower(samples), strings.ToLower(name))
		if !slices.Contains(fields, name) && !isInText {
			return fmt.Errorf("no sample of its result has the field %q", clip(path))
		}
	}
	known := strings.Join([]string{show(fields), samples, d.Description, show(d), show(c.Enum), string(c.Example)}, " ")
	for _, match := range fieldName().FindAllString(c.After, -1) {
		name := strings.Trim(match, "`")
		if toolOf(&t.agent, name) == nil && !regexp.MustCompile(`\b`+name+`\b`).MatchString(known) {
			return fmt.Errorf("the text names %q, which is no tool, no parameter and in no sample of its result", name)
		}
	}
	return nil
}
