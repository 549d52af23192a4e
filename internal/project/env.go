package project

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/werk/werk/internal/secrets"
)

var (
	reference = regexp.MustCompile(`\$\{([A-Za-z_]\w*)(:-[^}]*)?\}`)
	unbraced  = regexp.MustCompile(`^(\w+ )?\$[A-Z][A-Z0-9]*(_[A-Z0-9]+)+$`)

	secretName = regexp.MustCompile(
		`(?i)(key|token|secret|passw|pwd|pass$|(^|[_-])(auth|pat|sig)$|authorization|bearer|credential|cookie|signature)`,
	)
	publicName = regexp.MustCompile(
		`(?i)(^|[_-])(id|url|uri|file|path|dir|user|username|name|host|email|region|version|accept|type)$`,
	)
	// ordinary matches a path, a mail address, or a host name, media type or phrase of short words.
	ordinary = regexp.MustCompile(
		`^([.~]{0,2}(/[\w. -]+){2,}/?|[\w.+-]+@[\w-]+\.[\w.-]+|[a-z]{1,15}([ ./_-][a-z]{1,15})+)$`,
	)
	urlPassword = regexp.MustCompile(`://[^/:@\s]*:(\S+)@`)
	longRun     = regexp.MustCompile(`[A-Za-z0-9]{20,}`)
	plainWords  = regexp.MustCompile(`^(\pL\p{Ll}{0,19}([ ._-]\pL\p{Ll}{0,19})?|\p{Lu}{1,15}|\d{1,15})$`)
)

// Env returns a variable of the real environment or, failing that, of .env.
// A value that is a credential is from then on kept out of results.
func (p *Project) Env(name string) string {
	value := os.Getenv(name)
	if value == "" {
		value = p.dotEnv[name]
	}
	p.noteSecrets(value, isSecret(name, value, false))
	return value
}

// expand replaces ${NAME} and ${NAME:-default} in a connection field. Its error
// names the variables that are not set, which stay as they were written.
func (p *Project) expand(key, value string, secret bool) (string, error) {
	var errs []error
	expanded := reference.ReplaceAllStringFunc(value, func(text string) string {
		match := reference.FindStringSubmatch(text)
		found := p.Env(match[1])
		if found != "" {
			p.noteSecrets(found, isSecret(key, found, secret))
			return found
		}
		if match[2] == "" {
			errs = append(errs, p.notSet(match[1]))
			return text
		}
		return strings.TrimPrefix(match[2], ":-")
	})
	if errs == nil {
		p.noteSecrets(expanded, isSecret(key, expanded, secret))
	}
	return expanded, errors.Join(errs...)
}

// Expand fills in the variables of a connection field. One that is not set stays as it is written.
func (p *Project) Expand(value string) string {
	expanded, _ := p.expand("url", value, false)
	return expanded
}

func (p *Project) notSet(name string) error {
	for _, other := range slices.Sorted(maps.Keys(p.dotEnv)) {
		if other != name &&
			levenshtein.ComputeDistance(strings.ToUpper(name), strings.ToUpper(other)) <= min(2, len(name)/4) {
			return fmt.Errorf("%s is not set; set it in the environment or in .env, which has %s", name, other)
		}
	}
	return fmt.Errorf("%s is not set; set it in the environment or in .env", name)
}

// isSecret judges a value by its name. Where the name is silent, a value in a
// place for credentials, such as a server's environment, is one unless it is
// plainly something else.
func isSecret(name, value string, inPlaceForCredentials bool) bool {
	return !publicName.MatchString(name) &&
		(secretName.MatchString(name) || inPlaceForCredentials && !ordinary.MatchString(value))
}

// noteSecrets records the credentials in a connection value.
func (p *Project) noteSecrets(value string, secret bool) {
	found := SecretsIn(value, secret)
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, one := range found {
		if !slices.Contains(p.secrets, one) {
			p.secrets = append(p.secrets, one)
		}
	}
}

// Secrets returns the strings that must never appear in a result or a log,
// longest first.
func (p *Project) Secrets() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.SortedStableFunc(slices.Values(p.secrets), func(a, b string) int { return len(b) - len(a) })
}

// Redact replaces the project's secrets in a text.
func (p *Project) Redact(text string) string { return p.Redactor()(text) }

// Redactor is Redact for many texts, with the secrets that are known now.
func (p *Project) Redactor() func(string) string {
	spellings := secrets.Spellings(p.Secrets())
	return func(text string) string { return secrets.Hide(text, spellings) }
}

// SecretsIn returns what to redact for a value: all of it if it is a
// credential, else the password and keys of a URL, and anything shaped like a
// token. A password that is an ordinary word or number, such as "billing", is
// redacted only where it stands in its URL, or it would vanish from the data.
func SecretsIn(value string, secret bool) []string {
	var found []string
	add := func(candidate string) {
		if len(candidate) >= 8 && !plainWords.MatchString(candidate) {
			found = append(found, candidate)
		}
	}
	if match := urlPassword.FindStringSubmatch(value); match != nil {
		found = append(found, strings.TrimPrefix(match[0], "://"))
		add(match[1])
		if decoded, err := url.PathUnescape(match[1]); err == nil {
			add(decoded)
		}
	}
	address, err := url.Parse(value)
	if err == nil && address.Host != "" {
		for name, values := range address.Query() {
			if secretName.MatchString(name) {
				add(values[0])
			}
		}
	} else if secret {
		add(value)
		add(strings.TrimPrefix(value, "Bearer "))
	}
	for _, run := range longRun.FindAllString(value, -1) {
		if strings.ContainsAny(run, "0123456789") && strings.ToLower(run) != run && strings.ToUpper(run) != run {
			add(run)
		}
	}
	return found
}
