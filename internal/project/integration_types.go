package project

import (
	"context"
	"reflect"

	"github.com/werk/werk/internal/yamldoc"
	"github.com/werk/werk/tools/files"
	"github.com/werk/werk/tools/integrations"
	"github.com/werk/werk/tools/integrations/caldav"
	"github.com/werk/werk/tools/integrations/http"
	"github.com/werk/werk/tools/integrations/imap"
	"github.com/werk/werk/tools/integrations/openapi"
	"github.com/werk/werk/tools/integrations/smtp"
	"github.com/werk/werk/tools/integrations/sql"
)

// integrationTypes lists the values for the type of an integration.
func integrationTypes() map[string]integrationType {
	return map[string]integrationType{
		"caldav":  typeOf(caldav.New),
		"http":    typeOf(http.New),
		"imap":    typeOf(imap.New),
		"openapi": typeOf(openapi.New),
		"smtp":    typeOf(smtp.New),
		"sql":     typeOf(sql.New),
	}
}

// integrationHeader is the part of a file that is the same for every type.
type integrationHeader struct {
	Type        string  `json:"type" werk:"required"`
	Description string  `json:"description"`
	Access      *Access `json:"access"`
}

type integrationType struct {
	file reflect.Type
	load func(*Project, File[yamldoc.Node]) (*connection, error)
}

// typeOf makes an integration type of the function that builds one from its settings.
func typeOf[C any](build func(integrations.Env, C) (*integrations.Integration, error)) integrationType {
	type whole struct {
		Header integrationHeader `json:",inline"`
		Config C                 `json:",inline"`
	}
	load := func(p *Project, file File[yamldoc.Node]) (*connection, error) {
		var decoded whole
		unset, decodeErr := p.decode(file.Node, &decoded)
		p.unset = append(p.unset, unset...)
		env := integrations.Env{Name: file.Name, Dir: p.Dir, Locale: p.Locale.Language, Location: p.Locale.Zone}
		env.Unpack, env.ReadFile = files.Unpack, p.ReadFile
		env.Vault, env.Description = p.Vault, decoded.Header.Description
		if len(unset) > 0 {
			env.Unavailable = func(ctx context.Context) error { return needsUnset(ctx, invalid(unset)) }
		}
		if grant := grantOf(decoded.Config); grant != nil {
			grant.Name, grant.TokenFile = file.Name, p.StateDir("logins", file.Name+".json")
		}
		in, err := build(env, decoded.Config)
		loaded := &connection{Integration: in, header: decoded.Header, config: decoded.Config, unset: invalid(unset)}
		return loaded, yamldoc.Merge(decodeErr, file.Node.Locate(err))
	}
	return integrationType{reflect.TypeFor[whole](), load}
}
