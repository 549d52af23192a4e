package knowledge

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// A folderCopy is a source as one machine has it. Machines differ, at least
// during a deployment, and each finds exactly what its own folder holds.
type folderCopy struct {
	source string
	place  string // host and folder; empty if the source is not shared
}

// forgetAfter is how long the documents of a machine that has gone silent stay in the database.
const forgetAfter = 24 * time.Hour

var hostPrefix = sync.OnceValue(func() string {
	host, _ := os.Hostname()
	return host + ":"
})

func copyOf(src Source) folderCopy {
	if !src.Shared {
		return folderCopy{source: src.Name}
	}
	dir, _ := filepath.Abs(src.Dir)
	return folderCopy{src.Name, hostPrefix() + dir}
}

// copies returns when each copy of each source was last seen, in Unix seconds.
func (s *store) copies(ctx context.Context) (map[folderCopy]int64, error) {
	copies := map[folderCopy]int64{}
	return copies, s.each(ctx, `SELECT source, place, seen FROM werk_knowledge2_copies`,
		nil, func(rows *sql.Rows) error {
			var of folderCopy
			var seen int64
			err := rows.Scan(&of.source, &of.place, &seen)
			copies[of] = seen
			return err
		})
}

// announce notes, now and then, that a copy is in use.
func (s *store) announce(ctx context.Context, own folderCopy, copies map[folderCopy]int64) error {
	if time.Since(time.Unix(copies[own], 0)) < forgetAfter/24 {
		return nil
	}
	return s.change(ctx, own, func(c *change) {
		c.exec(`INSERT INTO werk_knowledge2_copies (source, place, seen) VALUES ($1, $2, $3)
			ON CONFLICT (source, place) DO UPDATE SET seen = excluded.seen`, own.place, time.Now().Unix())
	})
}

// forget erases the copies that are gone, and the content that only they had.
func (s *store) forget(
	ctx context.Context, copies map[folderCopy]int64, gone func(of folderCopy, silent bool) bool,
) error {
	for of, seen := range copies {
		if gone(of, time.Since(time.Unix(seen, 0)) > forgetAfter) {
			if err := s.change(ctx, of, func(c *change) { c.drop(seen) }); err != nil {
				return err
			}
		}
	}
	return nil
}

// Keep erases from the index every source but the given ones. What another
// machine has searched within a day stays.
func (b *Base) Keep(ctx context.Context, sources ...Source) error {
	copies, err := b.store.copies(ctx)
	if err != nil {
		return err
	}
	return b.store.forget(ctx, copies, func(of folderCopy, silent bool) bool {
		if slices.ContainsFunc(sources, func(s Source) bool { return s.Name == of.source }) {
			return false
		}
		if dir, here := strings.CutPrefix(of.place, hostPrefix()); here && !silent {
			_, err := os.Stat(dir)
			return errors.Is(err, fs.ErrNotExist)
		}
		return silent || of.place == ""
	})
}
