package eval

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/textfile"
	"github.com/werk/werk/internal/yamldoc"
	"github.com/werk/werk/internal/yamledit"
)

// ErrNotEditable is for a suite whose cases can be changed only in the file itself. It is a werk.ErrInvalid.
var ErrNotEditable = fmt.Errorf("%w suite: cases can be changed only in a .yaml file that has them "+
	"one below the other, or in a .jsonl file", werk.ErrInvalid)

// A Subject is what a suite scores: an agent or a workflow.
type Subject struct {
	Agent    string `json:"agent,omitempty"`
	Workflow string `json:"workflow,omitempty"`
}

func (s Subject) String() string {
	if s.Workflow != "" {
		return "the workflow " + s.Workflow
	}
	return "the agent " + s.Agent
}

// CaseText is a case as it stands in its file.
type CaseText struct {
	Name string `json:"name"` // as in results
	Line int    `json:"line"`
	// Text is the case as it was typed, with copies for aliases. Value is the same as JSON.
	Text  string          `json:"text"`
	Value json.RawMessage `json:"value"`
}

// suiteText is the text of a suite whose cases can be changed.
type suiteText struct {
	name, text string
	crlf       bool
	list       *yamledit.List // nil for JSON Lines
	root       yamldoc.Node
	cases      []yamldoc.Node
}

func readSuiteText(name string, data []byte) (*suiteText, error) {
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%w suite: %s: %w", werk.ErrInvalid, name, err)
	}
	s := &suiteText{name: name, text: text, crlf: bytes.Contains(data, []byte("\r\n"))}
	switch strings.ToLower(filepath.Ext(name)) {
	case ".yaml", ".yml":
		s.root, err = yamldoc.Parse(name, data)
		if err == nil {
			s.list, err = yamledit.FindList(text, "cases")
		}
	case ".jsonl", ".ndjson":
		var records []record
		records, err = jsonLines(name, text)
		if len(records) > 0 && isBFCL(records[0].value) {
			return nil, ErrNotEditable
		}
		if err == nil {
			s.root, err = yamldoc.Parse(name, asYAMLList(records))
		}
	default:
		return nil, ErrNotEditable
	}
	if errors.Is(err, yamledit.ErrLayout) {
		return nil, ErrNotEditable
	}
	if err != nil {
		return nil, fmt.Errorf("%w suite: %w", werk.ErrInvalid, err)
	}
	s.cases = s.root.At("cases").Items()
	if s.root.IsList() {
		s.cases = s.root.Items()
	}
	return s, nil
}

// CasesIn lists the cases in the bytes of a suite, also those with mistakes. name is the file's.
func CasesIn(name string, data []byte) ([]CaseText, error) {
	s, err := readSuiteText(name, data)
	if err != nil {
		return nil, err
	}
	var suite Suite
	for _, node := range s.cases {
		c, _ := new(suiteFile).readCase(node) // One with a mistake still has its name.
		suite.Cases = append(suite.Cases, c)
	}
	lines := strings.Split(s.text, "\n")
	cases := make([]CaseText, len(s.cases))
	for i, name := range suite.names() {
		cases[i] = CaseText{Name: name, Line: s.cases[i].Line(), Value: s.cases[i].JSON()}
		if s.list != nil {
			cases[i].Text = s.standalone(i)
		} else {
			cases[i].Text = lines[cases[i].Line-1]
		}
	}
	return cases, nil
}

// standalone returns a case of a list as it was typed, or written anew if it has aliases for values outside it.
func (s *suiteText) standalone(index int) string {
	text := s.list.Item(index)
	if _, err := yamldoc.Parse("case", []byte(text)); err != nil {
		return blockYAML(string(s.cases[index].JSON()))
	}
	return text
}

// AppendCase returns a suite's bytes with one more case, which is given as YAML or as
// JSON. All other lines stay as they are. No bytes make a new suite for subject.
func AppendCase(name string, data []byte, subject Subject, text string) ([]byte, error) {
	s, err := readSuiteText(name, data)
	if err == nil && s.list != nil && !s.root.Exists() && subject != (Subject{}) {
		s, err = readSuiteText(name, []byte(endLine(s.text)+blockYAML(show(subject))))
	}
	if err != nil {
		return nil, err
	}
	node, item, err := s.readItem(text)
	if err != nil {
		return nil, err
	}
	edited := endLine(s.text) + item
	if s.list != nil {
		edited = s.list.Append(item)
	}
	return s.checked(edited, append(s.cases, node))
}

// ReplaceCase is AppendCase in place of the case at an index. JSON has no
// comments, so with that the old case's comments are kept above the new one.
func ReplaceCase(name string, data []byte, index int, text string) ([]byte, error) {
	s, err := readSuiteTextWith(name, data, index)
	if err != nil {
		return nil, err
	}
	node, item, err := s.readItem(text)
	if err != nil {
		return nil, err
	}
	var edited string
	if s.list == nil {
		edited = s.withLine(index, item)
	} else {
		edited, err = s.list.Replace(index, item, json.Valid([]byte(text)))
	}
	if err != nil {
		return nil, err
	}
	return s.checked(edited, slices.Replace(s.cases, index, index+1, node))
}

// DeleteCase returns a suite's bytes without the lines of the case at an index.
func DeleteCase(name string, data []byte, index int) ([]byte, error) {
	s, err := readSuiteTextWith(name, data, index)
	if err != nil {
		return nil, err
	}
	var edited string
	if s.list == nil {
		edited = s.withLine(index, "")
	} else {
		edited = s.list.Delete(index)
	}
	return s.checked(edited, slices.Delete(s.cases, index, index+1))
}

// readSuiteTextWith reads a suite, and replaces the aliases that refer into the
// case at an index, so that this case can change alone.
func readSuiteTextWith(name string, data []byte, index int) (*suiteText, error) {
	s, err := readSuiteText(name, data)
	if err != nil {
		return nil, err
	}
	if index < 0 || index >= len(s.cases) {
		return nil, fmt.Errorf("case %d of %s: %w", index+1, name, werk.ErrNotFound)
	}
	if s.list == nil {
		return s, nil
	}
	s.text, err = s.list.Unshare(index)
	if err == nil {
		s.list, err = yamledit.FindList(s.text, "cases")
	}
	if err != nil {
		return nil, fmt.Errorf("%w suite: %s: %w", werk.ErrInvalid, name, err)
	}
	return s, nil
}

// withLine replaces the line of a case in JSON Lines.
func (s *suiteText) withLine(index int, line string) string {
	lines := slices.Collect(strings.Lines(s.text))
	lines[s.cases[index].Line()-1] = line
	return strings.Join(lines, "")
}

// readItem checks one case, and returns it as this suite writes it.
func (s *suiteText) readItem(text string) (node yamldoc.Node, item string, err error) {
	item = strings.ReplaceAll(text, "\r\n", "\n")
	if json.Valid([]byte(text)) {
		item = blockYAML(text)
	}
	node, err = yamldoc.Parse("case", []byte(item))
	var c Case
	if err == nil {
		c, err = new(suiteFile).readCase(node)
		err = errors.Join(node.CheckWhole(), err)
	}
	if err == nil {
		err = s.checkNewFiles(&c)
	}
	if err != nil {
		return node, "", fmt.Errorf("%w %w", werk.ErrInvalid, err)
	}
	if s.list == nil {
		item = string(node.JSON()) + "\n"
	}
	return node, item, nil
}

// checkNewFiles refuses attachments through which someone who may only
// edit cases could read the project's other files.
func (s *suiteText) checkNewFiles(c *Case) error {
	for _, path := range c.paths() {
		namesIt := func(node yamldoc.Node) bool {
			old, _ := new(suiteFile).readCase(node)
			return slices.Contains(old.paths(), path)
		}
		if !filepath.IsLocal(slashed(path)) && !slices.ContainsFunc(s.cases, namesIt) {
			return fmt.Errorf("case: %s is outside the suite's folder; copy it there, or edit the file itself", path)
		}
	}
	return nil
}

// checked returns the bytes of an edited text, after checking that it has
// exactly these cases and that nothing else has changed.
func (s *suiteText) checked(edited string, cases []yamldoc.Node) ([]byte, error) {
	same := func(a, b yamldoc.Node) bool {
		x, _ := decode(a.JSON())
		y, _ := decode(b.JSON())
		return reflect.DeepEqual(x, y)
	}
	after, err := readSuiteText(s.name, []byte(edited))
	intact := err == nil && slices.EqualFunc(after.cases, cases, same)
	if !intact || s.root.IsMap() && !same(s.root.Without("cases"), after.root.Without("cases")) {
		return nil, fmt.Errorf("%w suite: %s: %w", werk.ErrInvalid, s.name, yamledit.ErrLayout)
	}
	if s.crlf {
		edited = strings.ReplaceAll(edited, "\n", "\r\n")
	}
	return []byte(edited), nil
}

func endLine(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}
