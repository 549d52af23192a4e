package eval

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
)

// checkpoint is a file with one line for each finished sample of an eval, so
// that even a killed process loses only the samples that were under way.
type checkpoint struct{ file *os.File }

type checkpointLine struct {
	Version int    `json:"version"`
	Case    int    `json:"case"`
	Sample  Sample `json:"sample"`
}

// openCheckpoint returns the scored samples by case if resume is set, and otherwise starts afresh.
func openCheckpoint(dir, fingerprint string, resume bool) (*checkpoint, map[int][]Sample, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, nil, err
	}
	path := filepath.Join(dir, fingerprint+".samples")
	flags, done := os.O_CREATE|os.O_WRONLY|os.O_APPEND, map[int][]Sample{}
	if !resume {
		flags |= os.O_TRUNC
	} else if data, err := os.ReadFile(path); err == nil {
		for text := range bytes.Lines(data) {
			var line checkpointLine
			if json.Unmarshal(text, &line) == nil && line.Version == resultVersion { // the last line may be cut off
				done[line.Case] = append(done[line.Case], line.Sample)
			}
		}
	}
	file, err := os.OpenFile(path, flags, 0o600)
	return &checkpoint{file}, done, err
}

func (c *checkpoint) add(position int, s Sample) error {
	if c == nil || s.Status == Errored {
		return nil
	}
	// The line break comes first, to set the line apart from one that was cut off.
	_, err := c.file.WriteString("\n" + show(checkpointLine{resultVersion, position, s}))
	return err
}

func (c *checkpoint) close() {
	if c != nil {
		c.file.Close()
	}
}
