package project

import (
	"errors"
	"io/fs"
	"regexp"
	"strconv"
	"strings"

	"github.com/werk/werk/internal/textfile"
	"github.com/werk/werk/internal/yamldoc"
)

// DotEnvFile holds a project's secrets.
const DotEnvFile = ".env"

var (
	envLine = regexp.MustCompile(
		`^(?:export\s+)?([A-Za-z_]\w*)\s*=(?:\s+#.*|\s*(?:\$'([^']*)'|"(.*?)"|'(.*?)'|(.*?))(?:\s+#.*)?)$`,
	)
	needsNoQuotes = regexp.MustCompile(`^[\w%+,./:=@-]*$`)
)

// readDotEnv reads NAME=value lines. Values are literal: libraries that expand
// $ in them silently change passwords.
func (p *Project) readDotEnv() (map[string]string, error) {
	data, err := p.ReadFile(DotEnvFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var text string
	if err == nil {
		text, err = textfile.Decode(data)
	}
	if err != nil {
		return nil, &yamldoc.Error{File: DotEnvFile, Line: 1, Message: err.Error()}
	}
	values := map[string]string{}
	var errs []error
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		if name, value, ok := parseEnvLine(line); ok {
			values[name] = value
		} else if line != "" && line[0] != '#' {
			const message = "a line must have the form NAME=value"
			errs = append(errs, &yamldoc.Error{File: DotEnvFile, Line: i + 1, Message: message})
		}
	}
	return values, errors.Join(errs...)
}

// parseEnvLine reads escapes only within $'…', as a shell does.
func parseEnvLine(line string) (name, value string, ok bool) {
	match := envLine.FindStringSubmatch(strings.TrimSpace(line))
	if match == nil {
		return "", "", false
	}
	unescaped, err := strconv.Unquote(`"` + strings.ReplaceAll(match[2], `"`, `\x22`) + `"`)
	return match[1], unescaped + match[3] + match[4] + match[5], err == nil
}

// SetInDotEnv returns the text of a .env file in which a variable has a value,
// whatever its characters. An empty value removes the variable.
func SetInDotEnv(text, name, value string) string {
	ending := "\n"
	if strings.Contains(text, "\r\n") {
		ending = "\r\n"
	}
	pending := ""
	if value != "" {
		pending = name + "=" + quoteEnvValue(value) + ending
	}
	var out strings.Builder
	for line := range strings.Lines(text) {
		if other, _, _ := parseEnvLine(line); other == name {
			line, pending = pending, ""
		} else if !strings.HasSuffix(line, "\n") {
			line += ending
		}
		out.WriteString(line)
	}
	return out.String() + pending
}

func quoteEnvValue(value string) string {
	if needsNoQuotes.MatchString(value) {
		return value
	}
	if !strings.ContainsFunc(value, func(c rune) bool { return c < ' ' || c > '~' || c == '\'' }) {
		return "'" + value + "'"
	}
	escaped := strconv.QuoteToASCII(value)
	escaped = escaped[1 : len(escaped)-1]
	return "$'" + strings.NewReplacer(`\\`, `\\`, `\"`, `"`, `'`, `\x27`).Replace(escaped) + "'"
}
