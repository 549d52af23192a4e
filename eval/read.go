package eval

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/werk/werk/internal/textfile"
)

// ReadSuite reads a suite from YAML, JSON Lines, CSV or a file of the Berkeley
// Function Calling Leaderboard; or from a folder, all such files in it as one.
// It reports all mistakes together, each with its line.
func ReadSuite(path string) (*Suite, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return readFolder(path)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	suite, err := ParseSuite(path, data)
	if err == nil && len(suite.Cases) == 0 {
		return nil, fmt.Errorf("%s: the suite has no cases", path)
	}
	return suite, err
}

// ParseSuite is ReadSuite for the bytes that a file has or would have. The suite may have no cases.
func ParseSuite(path string, data []byte) (*Suite, error) {
	suite, err := parseSuite(path, data)
	if err != nil {
		return nil, err
	}
	suite.Name, suite.Dir = strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), filepath.Dir(path)
	return suite, nil
}

var suiteExtensions = []string{".yaml", ".yml", ".jsonl", ".ndjson", ".json", ".csv", ".tsv"}

// Files lists the suite files in a folder.
func Files(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	var paths []string
	for _, entry := range entries {
		extension := strings.ToLower(filepath.Ext(entry.Name()))
		if !entry.IsDir() && entry.Name()[0] != '.' && slices.Contains(suiteExtensions, extension) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths, err
}

func readFolder(dir string) (*Suite, error) {
	paths, err := Files(dir)
	if err == nil && len(paths) == 0 {
		err = fmt.Errorf("%s: the folder has no suite files", dir)
	}
	if err != nil {
		return nil, err
	}
	var all *Suite
	for _, path := range paths {
		suite, err := ReadSuite(path)
		switch {
		case err != nil:
			return nil, err
		case all == nil:
			all = suite
		case suite.Agent != all.Agent || suite.Workflow != all.Workflow || suite.Steps != all.Steps:
			const text = "%s and %s differ in their agent or their steps; run them one by one"
			return nil, fmt.Errorf(text, paths[0], path)
		default:
			all.Cases = append(all.Cases, suite.Cases...)
		}
	}
	all.Name = filepath.Base(dir)
	return all, nil
}

func parseSuite(path string, data []byte) (*Suite, error) {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".csv", ".tsv":
		return parseCSV(path, data)
	case ".jsonl", ".ndjson", ".json":
		return parseJSON(path, data)
	case ".yaml", ".yml":
		return parseYAML(path, data)
	}
	return nil, fmt.Errorf("%s: a suite is a .yaml, .jsonl, .json or .csv file", path)
}

// record is one line of JSON Lines.
type record struct {
	line  int
	raw   string
	value any
}

func jsonLines(path, text string) ([]record, error) {
	var records []record
	for i, line := range strings.Split(text, "\n") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		value, err := decode([]byte(line))
		if err != nil {
			return nil, fmt.Errorf("%s:%d: each line must be one JSON object: %w", path, i+1, err)
		}
		records = append(records, record{i + 1, line, value})
	}
	return records, nil
}

// parseJSON hands the lines to the YAML reader as a list.
func parseJSON(path string, data []byte) (*Suite, error) {
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if whole, err := decode([]byte(text)); err == nil {
		object, ok := whole.(map[string]any)
		if !ok || object["cases"] != nil { // one document, not lines
			return parseYAML(path, data)
		}
	}
	records, err := jsonLines(path, text)
	if err != nil {
		return nil, err
	}
	if len(records) > 0 && isBFCL(records[0].value) {
		return readBFCL(path, records)
	}
	return parseYAML(path, asYAMLList(records))
}

// asYAMLList writes each record on the line on which it stood.
func asYAMLList(records []record) []byte {
	var list strings.Builder
	line := 1
	for _, r := range records {
		list.WriteString(strings.Repeat("\n", r.line-line) + "- " + show(r.value))
		line = r.line
	}
	return []byte(list.String())
}
