package scaffold

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/werk/werk/tools/integrations"
)

const databaseHead = `# A draft. Say in each description what the rows mean to the people who ask.
# A free query can read all that the account can.
type: sql
dsn: %s
`

func (p *Plan) draftSQLite(ctx context.Context, file string) (string, error) {
	file, fileErr := filepath.Abs(file)
	dir, dirErr := filepath.Abs(p.dir)
	if err := errors.Join(fileErr, dirErr); err != nil {
		return "", err
	}
	written := file
	if inside, err := filepath.Rel(dir, file); err == nil && filepath.IsLocal(inside) {
		written = inside
	}
	return p.draftSQL(ctx, "sqlite:"+file, "sqlite:"+filepath.ToSlash(written))
}

func (p *Plan) draftServer(ctx context.Context, dsn string) (string, error) {
	reference, err := p.keepSecret("DSN", dsn)
	if err != nil {
		return "", err
	}
	return p.draftSQL(ctx, dsn, reference)
}

func (p *Plan) draftSQL(ctx context.Context, dsn, written string) (string, error) {
	tools, err := DatabaseTools(ctx, integrations.Env{Name: p.Agent}, dsn)
	if err != nil {
		return "", err
	}
	if free := tools[0]; !free.Chosen {
		cause := "reach the server's files or werk's own tables"
		if free.Caution != nil {
			cause = "read " + free.Caution.Params["columns"]
		}
		const advice = "for sums and joins, add %s: {%s} to the tools; it was left out, since this account can %s"
		p.Todo = append(p.Todo, fmt.Sprintf(advice, free.Key, free.Entry, cause))
	}
	return p.addIntegration(fmt.Sprintf(databaseHead, Quoted(written)), tools), nil
}
