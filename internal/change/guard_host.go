package change

import (
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/tools/integrations/openapi"
)

// guardAddress refuses a new or moved connection that could reach the host's programs, files or credentials.
func (s *Set) guardAddress(c connection) error {
	switch c.kind {
	case fixed:
		return onlyInFiles(c.name)
	case mcpServer:
		for at := range c.address {
			if strings.HasPrefix(at, "command") || strings.HasPrefix(at, "env") {
				return onlyInFiles("the command of " + c.String())
			}
		}
	case model:
		// These take the host's own cloud credentials.
		if provider := c.address["provider"]; provider == "bedrock" || provider == "vertex" {
			return onlyInFiles("a model on " + provider)
		}
	case integration:
		spec := c.address["spec"]
		if spec != "" && (path.Dir(spec) != "specs" || !s.Exists(path.Clean(spec))) {
			return onlyInFiles("a description that is not in specs/")
		}
		if dsn := c.address["dsn"]; dsn != "" {
			return s.guardDatabase(dsn)
		}
	}
	return nil
}

func onlyInFiles(what string) error {
	return Refuse("change_only_in_files", what+" can be set only in the project's files, not in the app")
}

// databaseOptions lists the options of a DSN that are harmless, since they name no file, socket or other server.
var databaseOptions = []string{
	"application_name", "channel_binding", "charset", "collation", "connect_timeout", "loc", "parsetime",
	"search_path", "ssl-mode", "sslcertmode", "sslmode", "time_zone", "timeout", "timezone", "tls",
}

func (s *Set) guardDatabase(written string) error {
	dsn := project.ReplaceVariables(written, s.variables)
	if slices.ContainsFunc(project.VariablesIn(written), s.lacks) {
		return nil // guardValue refuses it, and names the variable.
	}
	address, err := url.Parse(dsn)
	if err != nil {
		return Refuse("change_database_url", "write the database as postgres://user:password@host/database, "+
			"with %-escapes for special characters in the password")
	}
	postgres := address.Scheme == "postgres" || address.Scheme == "postgresql"
	if !postgres && address.Scheme != "mysql" && address.Scheme != "mariadb" {
		return onlyInFiles("a database that is not a PostgreSQL or MySQL server")
	}
	options, err := url.ParseQuery(address.RawQuery)
	if err != nil || address.Hostname() == "" || strings.ContainsAny(address.Host, "/(,") {
		return onlyInFiles("a database that is not reached by one host's name")
	}
	for option, values := range options {
		// When these two options are empty, they keep the driver from looking for a password on the host.
		switchedOff := (option == "password" || option == "passfile") && strings.Join(values, "") == ""
		if !switchedOff && !slices.Contains(databaseOptions, strings.ToLower(option)) {
			return onlyInFiles(fmt.Sprintf("the database option %.40q", option))
		}
	}
	if password, _ := address.User.Password(); postgres && password == "" {
		config, err := pgconn.ParseConfig(dsn)
		if err == nil && config.Password != "" {
			return onlyInFiles("a database that takes its password from the host")
		}
	}
	return nil
}

func (s *Set) lacks(variable string) bool { return !s.gives(variable) }

func (s *Set) changesSpec(name string) bool {
	return slices.ContainsFunc(s.changed(), func(f *file) bool {
		return strings.EqualFold(path.Base(f.name), path.Base(name)) && path.Dir(f.name) == "specs"
	})
}

// guardSpecs refuses an API's description that refers to other files, which loading would read.
func (s *Set) guardSpecs() error {
	for _, f := range s.changed() {
		if path.Dir(f.name) != "specs" || f.after == nil {
			continue
		}
		outside, err := openapi.OutsideReference(f.after)
		if err != nil {
			return s.mistakes(err)
		}
		if outside != "" {
			return onlyInFiles(fmt.Sprintf("a description with a $ref to another file (%.60s)", outside))
		}
	}
	return nil
}
