package knowledge

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
)

// A change is one transaction on a source. After an error its methods do nothing.
type change struct {
	ctx context.Context
	tx  *sql.Tx
	folderCopy
	prepared map[string]*sql.Stmt
	outdated [shardCount]bool
	err      error
}

const revisionNow = `(SELECT revision FROM werk_knowledge2_sources WHERE source = $1)`

// change applies all that write does, or nothing.
func (s *store) change(ctx context.Context, of folderCopy, write func(*change)) error {
	if err := s.create(ctx); err != nil {
		return err
	}
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return fmt.Errorf("write the knowledge index: %w", err)
	}
	defer func() { _ = tx.Rollback() }()
	c := &change{ctx: ctx, tx: tx, folderCopy: of, prepared: map[string]*sql.Stmt{}}
	// This comes first, since its lock makes other writers of the source wait.
	c.exec(`INSERT INTO werk_knowledge2_sources (source, revision) VALUES ($1, 1)
		ON CONFLICT (source) DO UPDATE SET revision = werk_knowledge2_sources.revision + 1`)
	if write(c); c.err == nil {
		c.err = tx.Commit()
	}
	if c.err != nil {
		return fmt.Errorf("write the knowledge index: %w", c.err)
	}
	return nil
}

// exec runs a statement whose first parameter is the source.
func (c *change) exec(query string, args ...any) {
	if c.err == nil && c.prepared[query] == nil {
		c.prepared[query], c.err = c.tx.PrepareContext(c.ctx, query)
	}
	if c.err == nil {
		// The transaction watches the context; a watch for each statement costs a goroutine.
		_, c.err = c.prepared[query].ExecContext(context.WithoutCancel(c.ctx), append([]any{c.source}, args...)...)
	}
}

// put stores a document. One that counts on stored content is left out if that has just been erased.
func (c *change) put(e entry) {
	if e.content != nil {
		c.exec(`INSERT INTO werk_knowledge2_contents (source, path, digest, terms)
			VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`, e.Path, e.digest, e.terms)
	}
	for i, p := range e.content {
		c.exec(`INSERT INTO werk_knowledge2_passages (source, path, digest, position, location, page, heading, body)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT DO NOTHING`,
			e.Path, e.digest, i, p.place(), p.page, p.heading, p.text)
	}
	notes, _ := json.Marshal(e.Notes)
	c.unlist(e.Path)
	c.exec(`INSERT INTO werk_knowledge2_documents
		(source, path, digest, place, shard, size, modified, recipe, state, reason, notes, passages, model)
		SELECT $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, CAST($12 AS BIGINT),
			COALESCE((SELECT MAX(model) FROM werk_knowledge2_documents
				WHERE source = $1 AND path = $2 AND digest = $3), '')
		WHERE $12 = 0
			OR EXISTS (SELECT 1 FROM werk_knowledge2_contents WHERE source = $1 AND path = $2 AND digest = $3)`,
		e.Path, e.digest, c.place, shardOf(e.Path), e.Size, e.modified, e.recipe, string(e.State), e.Reason, string(notes), e.Passages)
	c.eraseUnlisted(e.Path)
}

func (c *change) remove(path string) {
	c.unlist(path)
	c.eraseUnlisted(path)
}

// removeEverywhere is for an upload, which all copies have.
func (c *change) removeEverywhere(path string) {
	c.exec(`DELETE FROM werk_knowledge2_documents WHERE source = $1 AND path = $2`, path)
	c.exec(`UPDATE werk_knowledge2_shards SET revision = `+revisionNow+`, packed = NULL
		WHERE source = $1 AND shard = $2`, shardOf(path))
	c.eraseUnlisted(path)
}

func (c *change) unlist(path string) {
	c.exec(`DELETE FROM werk_knowledge2_documents WHERE source = $1 AND path = $2 AND place = $3`, path, c.place)
	if shard := shardOf(path); !c.outdated[shard] {
		c.outdated[shard] = true
		c.exec(`INSERT INTO werk_knowledge2_shards (source, place, shard, revision) VALUES ($1, $2, $3, `+revisionNow+`)
			ON CONFLICT (source, place, shard) DO UPDATE SET revision = excluded.revision, packed = NULL`,
			c.place, shard)
	}
}

var contentTables = []string{"werk_knowledge2_contents", "werk_knowledge2_passages"}

// eraseUnlisted erases the versions of a document that no copy has.
func (c *change) eraseUnlisted(path string) {
	for _, table := range contentTables {
		c.exec(`DELETE FROM `+table+` WHERE source = $1 AND path = $2
			AND digest NOT IN (SELECT digest FROM werk_knowledge2_documents WHERE source = $1 AND path = $2)`, path)
	}
}

// touch notes a new time for a document whose content is the same.
func (c *change) touch(r record) {
	c.exec(`UPDATE werk_knowledge2_documents SET modified = $2
		WHERE source = $1 AND path = $3 AND place = $4 AND digest = $5`, r.modified, r.Path, c.place, r.digest)
}

// setPacked does nothing if the shard has changed since its state was read.
func (c *change) setPacked(state shardState, packed []byte) {
	c.exec(`UPDATE werk_knowledge2_shards SET packed = $2 WHERE source = $1 AND place = $3
		AND shard = $4 AND revision = $5`, packed, c.place, state.number, state.revision)
}

// setVectors does nothing if the document has changed since r was read. It leaves
// the shard's row alone, since SQLite would copy its megabytes for each document.
func (c *change) setVectors(r record, model string, vectors []byte) {
	c.exec(`UPDATE werk_knowledge2_contents SET vectors = $2 WHERE source = $1 AND path = $3 AND digest = $4`,
		vectors, r.Path, r.digest)
	c.exec(`UPDATE werk_knowledge2_documents SET model = $2 WHERE source = $1 AND path = $3 AND digest = $4`,
		model, r.Path, r.digest)
}

func (c *change) setModel(model string, probe vector) {
	c.exec(`UPDATE werk_knowledge2_sources SET model = $2, probe = $3 WHERE source = $1`, model, []byte(probe))
}

func (c *change) addCost(usd float64) {
	c.exec(`UPDATE werk_knowledge2_sources SET cost = cost + $2 WHERE source = $1`, usd)
}

// drop removes a copy, unless it was seen after a time. The source's revision goes on counting.
func (c *change) drop(seen int64) {
	for _, table := range []string{"documents", "shards", "copies"} {
		c.exec(`DELETE FROM werk_knowledge2_`+table+` WHERE source = $1 AND place = $2
			AND NOT EXISTS (SELECT 1 FROM werk_knowledge2_copies WHERE source = $1 AND place = $2 AND seen > $3)`,
			c.place, seen)
	}
	for _, table := range contentTables {
		c.exec(`DELETE FROM ` + table + ` AS c WHERE source = $1
			AND NOT EXISTS (SELECT 1 FROM werk_knowledge2_documents d
				WHERE d.source = $1 AND d.path = c.path AND d.digest = c.digest)`)
	}
}
