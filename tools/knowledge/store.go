package knowledge

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"sync/atomic"
)

// A store keeps the index in three tables, beside that of the uploads. It only saves and loads: ranking
// happens in memory, so that it is the same on every database. Its SQL is
// understood by SQLite and PostgreSQL alike. A new layout takes new table names.
type store struct {
	db      *sql.DB
	created atomic.Bool
}

var tables = []string{
	UploadsTable,
	`CREATE TABLE IF NOT EXISTS werk_knowledge1_sources (
		source TEXT PRIMARY KEY, revision BIGINT NOT NULL, model TEXT NOT NULL DEFAULT '', probe BYTEA)`,
	`CREATE TABLE IF NOT EXISTS werk_knowledge1_documents (
		source TEXT NOT NULL, path TEXT NOT NULL, size BIGINT NOT NULL, modified BIGINT NOT NULL, digest TEXT NOT NULL,
		recipe BIGINT NOT NULL, state TEXT NOT NULL, reason TEXT NOT NULL, notes TEXT NOT NULL, passages BIGINT NOT NULL,
		model TEXT NOT NULL, terms BYTEA, vectors BYTEA, PRIMARY KEY (source, path))`,
	`CREATE TABLE IF NOT EXISTS werk_knowledge1_passages (
		source TEXT NOT NULL, path TEXT NOT NULL, position BIGINT NOT NULL, digest TEXT NOT NULL,
		location TEXT NOT NULL, page BIGINT NOT NULL, heading TEXT NOT NULL, body TEXT NOT NULL,
		PRIMARY KEY (source, path, position))`,
}

func (s *store) create(ctx context.Context) error {
	if s.created.Load() {
		return nil
	}
	for _, table := range tables {
		_, err := s.db.ExecContext(ctx, table)
		if err != nil { // in PostgreSQL, the second of two at once fails
			_, err = s.db.ExecContext(ctx, table)
		}
		if err != nil {
			return fmt.Errorf("open the knowledge index: %w", err)
		}
	}
	s.created.Store(true)
	return nil
}

// A head is what is stored about a whole source.
type head struct {
	revision int64  // grows with each change
	model    string // the embedding model whose vectors count
	probe    vector // that model's vector of probeText
}

func (s *store) head(ctx context.Context, source string) (h head, err error) {
	err = s.each(ctx, `SELECT revision, model, probe FROM werk_knowledge1_sources WHERE source = $1`, []any{source}, func(rows *sql.Rows) error {
		return rows.Scan(&h.revision, &h.model, (*[]byte)(&h.probe))
	})
	return h, err
}

// A record is what is stored about a document.
type record struct {
	Document
	modified int64  // in nanoseconds; negated if so recent that the file could change again within the same tick
	digest   string // of its content
	recipe   int    // how its passages and terms were made
	model    string // which made its vectors
}

// An entry is a document with its content.
type entry struct {
	record
	content []passage
	terms   []byte
}

func (s *store) records(ctx context.Context, source string) (map[string]record, error) {
	records := map[string]record{}
	err := s.each(ctx, `SELECT path, size, modified, digest, recipe, state, reason, notes, passages, model
		FROM werk_knowledge1_documents WHERE source = $1`, []any{source}, func(rows *sql.Rows) error {
		var r record
		var notes string
		if err := rows.Scan(&r.Path, &r.Size, &r.modified, &r.digest, &r.recipe, (*string)(&r.State), &r.Reason, &notes, &r.Passages, &r.model); err != nil {
			return err
		}
		if notes != "null" {
			if err := json.Unmarshal([]byte(notes), &r.Notes); err != nil {
				return err
			}
		}
		records[r.Path] = r
		return nil
	})
	return records, err
}

// load calls add for each searchable document. The bytes are valid only during the call.
func (s *store) load(ctx context.Context, source, model string, add func(path, digest string, terms, vectors []byte) error) error {
	return s.each(ctx, `SELECT path, digest, terms, CASE WHEN model = $2 THEN vectors END FROM werk_knowledge1_documents
		WHERE source = $1 AND recipe = $3 AND passages > 0 ORDER BY path`, []any{source, model, recipe}, func(rows *sql.Rows) error {
		var path, digest string
		var terms, vectors sql.RawBytes
		if err := rows.Scan(&path, &digest, &terms, &vectors); err != nil {
			return err
		}
		return add(path, digest, terms, vectors)
	})
}

// passages returns the passages from first to last of a document, or none if it has changed.
func (s *store) passages(ctx context.Context, source, path, digest string, first, last int) (found []passage, err error) {
	err = s.each(ctx, `SELECT location, page, heading, body FROM werk_knowledge1_passages
		WHERE source = $1 AND path = $2 AND digest = $3 AND position BETWEEN $4 AND $5 ORDER BY position`,
		[]any{source, path, digest, first, last}, func(rows *sql.Rows) error {
			found = append(found, passage{})
			p := &found[len(found)-1]
			return rows.Scan(&p.location, &p.page, &p.heading, &p.text)
		})
	return found, err
}

func (s *store) each(ctx context.Context, query string, args []any, scan func(*sql.Rows) error) error {
	if err := s.create(ctx); err != nil {
		return err
	}
	rows, err := s.db.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// A change is one transaction on a source. After an error its methods do nothing.
type change struct {
	ctx      context.Context
	tx       *sql.Tx
	source   string
	prepared map[string]*sql.Stmt
	err      error
}

// change applies all that write does, or nothing.
func (s *store) change(ctx context.Context, source string, write func(*change)) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return fmt.Errorf("write the knowledge index: %w", err)
	}
	defer func() { _ = tx.Rollback() }()
	c := &change{ctx: ctx, tx: tx, source: source, prepared: map[string]*sql.Stmt{}}
	// This comes first, since its lock makes other writers of the source wait.
	c.exec(`INSERT INTO werk_knowledge1_sources (source, revision) VALUES ($1, 1)
		ON CONFLICT (source) DO UPDATE SET revision = werk_knowledge1_sources.revision + 1`)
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

func (c *change) remove(path string) {
	c.exec(`DELETE FROM werk_knowledge1_documents WHERE source = $1 AND path = $2`, path)
	c.exec(`DELETE FROM werk_knowledge1_passages WHERE source = $1 AND path = $2`, path)
}

func (c *change) put(e entry) {
	c.remove(e.Path)
	notes, _ := json.Marshal(e.Notes)
	c.exec(`INSERT INTO werk_knowledge1_documents (source, path, size, modified, digest, recipe, state, reason, notes, passages, model, terms)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, '', $11)`,
		e.Path, e.Size, e.modified, e.digest, e.recipe, string(e.State), e.Reason, string(notes), e.Passages, e.terms)
	for i, p := range e.content {
		c.exec(`INSERT INTO werk_knowledge1_passages (source, path, position, digest, location, page, heading, body)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`, e.Path, i, e.digest, p.location, p.page, p.heading, p.text)
	}
}

// touch notes a new time for a document whose content is the same.
func (c *change) touch(r record) {
	c.exec(`UPDATE werk_knowledge1_documents SET modified = $2 WHERE source = $1 AND path = $3 AND digest = $4`, r.modified, r.Path, r.digest)
}

// setVectors does nothing if the document has changed since r was read.
func (c *change) setVectors(r record, model string, vectors []byte) {
	c.exec(`UPDATE werk_knowledge1_documents SET model = $2, vectors = $3 WHERE source = $1 AND path = $4 AND digest = $5 AND recipe = $6`,
		model, vectors, r.Path, r.digest, r.recipe)
}

func (c *change) setModel(model string, probe vector) {
	c.exec(`UPDATE werk_knowledge1_sources SET model = $2, probe = $3 WHERE source = $1`, model, []byte(probe))
}

// sources returns the names of all sources that have documents.
func (s *store) sources(ctx context.Context) (names []string, err error) {
	err = s.each(ctx, `SELECT source FROM werk_knowledge1_sources`, nil, func(rows *sql.Rows) error {
		names = append(names, "")
		return rows.Scan(&names[len(names)-1])
	})
	return names, err
}

// drop removes the content of a source. Its revision goes on counting, should it come back.
func (c *change) drop() {
	c.exec(`DELETE FROM werk_knowledge1_documents WHERE source = $1`)
	c.exec(`DELETE FROM werk_knowledge1_passages WHERE source = $1`)
}
