package change

import (
	"regexp"
	"strings"
	"sync"
)

const gitIgnore = ".gitignore"

var ignoresDotEnv = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^/?\*?\.env\*?\s*$`) })

// IgnoreDotEnv adds .env to .gitignore, unless it is there. The app cannot change that file in any other way.
func (s *Set) IgnoreDotEnv() error {
	before, err := readInside(s.project.Dir, gitIgnore)
	if err != nil || ignoresDotEnv().Match(before) {
		return err
	}
	text := string(before)
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	s.files[gitIgnore] = &file{name: gitIgnore, before: before, after: []byte(text + ".env\n")}
	return nil
}
