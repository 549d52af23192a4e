package knowledge

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"sync"
	"sync/atomic"
)

// A store keeps the index. It only saves and loads: ranking happens in memory,
// so that it is the same on every database. Its SQL is understood by SQLite and
// PostgreSQL alike.
type store struct {
	db       *sql.DB
	created  atomic.Bool
	creating sync.Mutex
}

func (s *store) create(ctx context.Context) error {
	if s.created.Load() {
		return nil
	}
	s.creating.Lock()
	defer s.creating.Unlock()
	if s.created.Load() {
		return nil
	}
	if err := Migrate(ctx, s.db); err != nil {
		return fmt.Errorf("open the knowledge index: %w", err)
	}
	s.created.Store(true)
	return nil
}

// A head is what is stored about a whole source.
type head struct {
	revision int64   // grows with each change
	model    string  // the embedding model whose vectors count
	probe    vector  // that model's vector of probeText
	cost     float64 // of all vectors that were ever made of its documents
}

func (s *store) head(ctx context.Context, source string) (h head, err error) {
	err = s.each(ctx, `SELECT revision, model, probe, cost FROM werk_knowledge2_sources WHERE source = $1`,
		[]any{source}, func(rows *sql.Rows) error {
			return rows.Scan(&h.revision, &h.model, (*[]byte)(&h.probe), &h.cost)
		})
	return h, err
}

// A record is what is stored about a document.
type record struct {
	Document
	modified int64  // in nanoseconds; negated if so recent that the file could change again within the same tick
	digest   string // of its content and the recipe
	recipe   int    // how its passages and terms were made
	model    string // which made its vectors
}

// An entry is a document, with its content unless that is stored already.
type entry struct {
	record
	content []passage
	terms   []byte
}

// records returns the documents of a copy by their path.
func (s *store) records(ctx context.Context, of folderCopy) (map[string]record, error) {
	return s.recordsWhere(ctx, `place = $2`, of.source, of.place)
}

// twin returns what any copy has made of a file with this content.
func (s *store) twin(ctx context.Context, source, path, digest string) (r record, found bool, err error) {
	records, err := s.recordsWhere(ctx, `path = $2 AND digest = $3 AND state <> $4`,
		source, path, digest, string(Failed))
	r, found = records[path]
	return r, found, err
}

func (s *store) recordsWhere(ctx context.Context, condition string, args ...any) (map[string]record, error) {
	records := map[string]record{}
	return records, s.each(ctx, `SELECT path, size, modified, digest, recipe, state, reason, notes, passages, model
		FROM werk_knowledge2_documents WHERE source = $1 AND `+condition, args, func(rows *sql.Rows) error {
		var r record
		var notes string
		err := rows.Scan(&r.Path, &r.Size, &r.modified, &r.digest, &r.recipe,
			(*string)(&r.State), &r.Reason, &notes, &r.Passages, &r.model)
		if err == nil && notes != "null" {
			err = json.Unmarshal([]byte(notes), &r.Notes)
		}
		records[r.Path] = r
		return err
	})
}

// A shardState describes a stored shard.
type shardState struct {
	number            int
	revision          int64 // of the source, when the shard last changed
	packed            bool
	embeddedDocuments int // by the model that was asked for
}

func (s *store) shards(ctx context.Context, of folderCopy, model string) (states []shardState, err error) {
	err = s.each(ctx, `SELECT shard, revision, length(packed) IS NOT NULL, CASE WHEN $3 = '' THEN 0 ELSE
		(SELECT COUNT(*) FROM werk_knowledge2_documents d
			WHERE d.source = $1 AND d.place = $2 AND d.shard = s.shard AND d.model = $3) END
		FROM werk_knowledge2_shards s WHERE source = $1 AND place = $2 ORDER BY shard`,
		[]any{of.source, of.place, model}, func(rows *sql.Rows) error {
			var state shardState
			err := rows.Scan(&state.number, &state.revision, &state.packed, &state.embeddedDocuments)
			states = append(states, state)
			return err
		})
	return states, err
}

// packed returns a shard as pack has made it, or nil if it has changed since.
func (s *store) packed(ctx context.Context, of folderCopy, shard int) (data []byte, err error) {
	err = s.each(ctx, `SELECT packed FROM werk_knowledge2_shards WHERE source = $1 AND place = $2 AND shard = $3`,
		[]any{of.source, of.place, shard}, func(rows *sql.Rows) error { return rows.Scan(&data) })
	return data, err
}

// A visitor is given a part of a document's content. The bytes are valid only during the call.
type visitor func(path, digest string, data []byte) error

func (s *store) eachTerms(ctx context.Context, of folderCopy, shard int, visit visitor) error {
	return s.eachContent(ctx, "terms", `d.recipe = $4`, visit, of.source, of.place, shard, recipe)
}

func (s *store) eachVectors(ctx context.Context, of folderCopy, shard int, model string, visit visitor) error {
	return s.eachContent(ctx, "vectors", `d.model = $4`, visit, of.source, of.place, shard, model)
}

func (s *store) eachContent(ctx context.Context, column, condition string, visit visitor, args ...any) error {
	return s.each(ctx, `SELECT d.path, d.digest, c.`+column+` FROM werk_knowledge2_documents d
		JOIN werk_knowledge2_contents c ON c.source = d.source AND c.path = d.path AND c.digest = d.digest
		WHERE d.source = $1 AND d.place = $2 AND d.shard = $3 AND d.passages > 0
		AND `+condition+` ORDER BY d.path`, args, func(rows *sql.Rows) error {
		var path, digest string
		var data sql.RawBytes
		if err := rows.Scan(&path, &digest, &data); err != nil {
			return err
		}
		return visit(path, digest, data)
	})
}

// passages returns the passages from first to last of a document, or none if it has changed.
func (s *store) passages(
	ctx context.Context, source, path, digest string, first, last int,
) (found []passage, err error) {
	err = s.each(ctx, `SELECT location, page, heading, body FROM werk_knowledge2_passages
		WHERE source = $1 AND path = $2 AND digest = $3 AND position BETWEEN $4 AND $5 ORDER BY position`,
		[]any{source, path, digest, first, last}, func(rows *sql.Rows) error {
			found = append(found, passage{})
			p := &found[len(found)-1]
			var place string
			err := rows.Scan(&place, &p.page, &p.heading, &p.text)
			p.setPlace(place)
			return err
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
