package eval

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/yamledit"
)

// AddCase appends a case to a YAML or JSON Lines suite, and leaves the rest of the file as
// it is. A missing file becomes a suite for agent. It returns the text that it added.
func AddCase(path, agent string, c Case) (string, error) {
	file, err := yamledit.Read(filepath.Dir(path), filepath.Base(path))
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	data, err = WithCase(path, data, Subject{Agent: agent}, &c)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o755)
	}
	if err != nil {
		return "", err
	}
	return c.YAML(), file.Save(string(data))
}

// WithCase is AddCase on the bytes of a suite. It refuses a suite
// for another subject, and one that has the same question already.
func WithCase(name string, data []byte, subject Subject, c *Case) ([]byte, error) {
	suite, err := parseSuite(name, data)
	if err != nil {
		return nil, err
	}
	own := Subject{Agent: suite.Agent, Workflow: suite.Workflow}
	if cmp.Or(own, subject) != subject {
		return nil, fmt.Errorf("%s is a suite for %s, and this run is of %s", name, own, subject)
	}
	if at := slices.IndexFunc(suite.Cases, c.repeats); at >= 0 {
		return nil, fmt.Errorf("%s: the suite has this question already", suite.Cases[at].Source)
	}
	data, err = AppendCase(name, data, subject, c.YAML())
	if errors.Is(err, werk.ErrInvalid) {
		return nil, fmt.Errorf("%w; add it yourself:\n%s", err, c.YAML())
	}
	return data, err
}

// repeats reports whether two cases ask the same question. Cases that forbid different calls are not repeats.
func (c *Case) repeats(other Case) bool {
	if c.question() != other.question() || show(c.Never) != show(other.Never) {
		return false
	}
	samePaths := slices.Equal(slices.Sorted(slices.Values(c.paths())), slices.Sorted(slices.Values(other.paths())))
	return samePaths && slices.Equal(c.Before, other.Before)
}
