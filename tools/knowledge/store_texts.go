package knowledge

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// keepUnused is how long the vector of a text stays after a process has last loaded it.
const keepUnused = 90 * 24 * time.Hour

func textDigest(model, text string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(model+"\x00"+text)))
}

// loadVectors returns the stored vectors of texts, as far as the model with this name and probe has made them.
func (s *store) loadVectors(
	ctx context.Context, model string, probe vector, texts []string,
) (map[string]vector, error) {
	const perQuery = 200
	found := map[string]vector{}
	for batch := range slices.Chunk(texts, perQuery) {
		byDigest, args := map[string]string{}, []any{time.Now().Unix()}
		var marks []string
		for _, text := range batch {
			digest := textDigest(model, text)
			byDigest[digest], args = text, append(args, digest)
			marks = append(marks, fmt.Sprintf("$%d", len(args)))
		}
		query := `UPDATE werk_knowledge_tool_vectors SET used = $1
			WHERE digest IN (` + strings.Join(marks, ", ") + `) RETURNING digest, probe, vector`
		err := s.each(ctx, query, args, func(rows *sql.Rows) error {
			var digest string
			var madeBy, data []byte
			if err := rows.Scan(&digest, &madeBy, &data); err != nil {
				return err
			}
			if probe.isAlike(madeBy) && len(data) == len(probe) {
				found[byDigest[digest]] = data
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// saveVectors also deletes the vectors that are no longer used. The store has been created.
func (s *store) saveVectors(ctx context.Context, model string, probe vector, vectors map[string]vector) error {
	now := time.Now()
	args := []any{now.Unix(), []byte(probe)}
	var rows []string
	for _, text := range slices.Sorted(maps.Keys(vectors)) {
		args = append(args, textDigest(model, text), []byte(vectors[text]))
		rows = append(rows, fmt.Sprintf("($1, $2, $%d, $%d)", len(args)-1, len(args)))
	}
	_, err := s.db.ExecContext(ctx, `INSERT INTO werk_knowledge_tool_vectors (used, probe, digest, vector)
		VALUES `+strings.Join(rows, ", ")+`
		ON CONFLICT (digest) DO UPDATE
		SET used = excluded.used, probe = excluded.probe, vector = excluded.vector`, args...)
	if err != nil {
		return err
	}
	oldest := now.Add(-keepUnused).Unix()
	_, err = s.db.ExecContext(ctx, `DELETE FROM werk_knowledge_tool_vectors WHERE used < $1`, oldest)
	return err
}
