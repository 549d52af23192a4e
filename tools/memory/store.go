package memory

import (
	"context"
	"crypto/rand"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/clip"
	"github.com/werk/werk/internal/invisible"
	"github.com/werk/werk/internal/reason"
	"github.com/werk/werk/journal"
)

// The bounds of one user's notes, which are part of each of their threads.
const (
	MaxNotes  = 50
	MaxLength = 500 // characters of one note
)

// A Note is one thing that is remembered about a user.
type Note struct {
	ID      string    `json:"id"`
	Text    string    `json:"text"`
	Created time.Time `json:"created"`
}

// A Store keeps each user's notes, by the user's ID. [Open] returns one.
type Store interface {
	// List returns the oldest first.
	List(ctx context.Context, user string) ([]Note, error)
	// Add returns the note that the user has already, if one has this text.
	Add(ctx context.Context, user, text string) (Note, error)
	Delete(ctx context.Context, user, id string) error
}

// Notes is a [Store] in the table werk_notes, beside a journal.
type Notes struct{ db *sql.DB }

//go:embed migrations/*.sql
var migrations embed.FS

// Open brings the table up to date.
func Open(ctx context.Context, store *journal.Store) (*Notes, error) {
	files, _ := fs.Sub(migrations, "migrations")
	return &Notes{store.DB()}, store.Migrate(ctx, "memory", files)
}

// Clean returns a note's text as it is stored: on one line, and with nothing in it that a person cannot see.
func Clean(text string) (string, error) {
	text = strings.Join(strings.Fields(strings.ToValidUTF8(text, "")), " ")
	text = invisible.Reveal(strings.ReplaceAll(text, "\x00", ""))
	if text == "" || utf8.RuneCountInString(text) > MaxLength {
		err := fmt.Errorf("%w note: it must have from 1 to %d characters", werk.ErrInvalid, MaxLength)
		return "", reason.With(err, "note_length", "most", strconv.Itoa(MaxLength))
	}
	return text, nil
}

// List implements [Store].
func (n *Notes) List(ctx context.Context, user string) ([]Note, error) {
	const query = `SELECT id, text, created FROM werk_notes WHERE owner = $1 ORDER BY created, id`
	rows, err := n.db.QueryContext(ctx, query, user)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	notes := []Note{}
	for rows.Next() {
		var note Note
		var created int64
		if err := rows.Scan(&note.ID, &note.Text, &created); err != nil {
			return nil, err
		}
		note.Created = time.Unix(0, created).UTC()
		notes = append(notes, note)
	}
	return notes, rows.Err()
}

// Add implements [Store]. A note takes one of its user's numbered slots, so that the bound holds across processes.
func (n *Notes) Add(ctx context.Context, user, text string) (Note, error) {
	text, err := Clean(text)
	if err != nil {
		return Note{}, err
	}
	note := Note{ID: strings.ToLower(rand.Text()[:8]), Text: text, Created: time.Now().UTC()}
	const insert = `INSERT INTO werk_notes (owner, slot, id, text, created) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT DO NOTHING`
	notes, err := n.List(ctx, user)
	if err != nil {
		return Note{}, err
	}
	for _, existing := range notes {
		if existing.Text == text {
			return existing, nil
		}
	}
	for i := range MaxNotes {
		added, err := n.change(ctx, insert, user, (len(notes)+i)%MaxNotes, note.ID, text, note.Created.UnixNano())
		if added || err != nil {
			return note, err
		}
	}
	err = fmt.Errorf("%w note: there are %d already, which is the limit; forget one first", werk.ErrInvalid, MaxNotes)
	return Note{}, reason.With(err, "notes_full", "most", strconv.Itoa(MaxNotes))
}

// Edit replaces a note's text.
func (n *Notes) Edit(ctx context.Context, user, id, text string) error {
	text, err := Clean(text)
	if err != nil {
		return err
	}
	return n.changeOne(ctx, `UPDATE werk_notes SET text = $3 WHERE owner = $1 AND id = $2`, user, id, text)
}

// Delete implements [Store].
func (n *Notes) Delete(ctx context.Context, user, id string) error {
	return n.changeOne(ctx, `DELETE FROM werk_notes WHERE owner = $1 AND id = $2`, user, id)
}

// Erase deletes all of a user's notes.
func (n *Notes) Erase(ctx context.Context, user string) error {
	_, err := n.change(ctx, `DELETE FROM werk_notes WHERE owner = $1`, user)
	return err
}

func (n *Notes) changeOne(ctx context.Context, statement, user, id string, more ...any) error {
	if !utf8.ValidString(id) || strings.ContainsRune(id, 0) { // PostgreSQL would fail on it.
		return noSuchNote(id)
	}
	changed, err := n.change(ctx, statement, append([]any{user, id}, more...)...)
	if err == nil && !changed {
		return noSuchNote(id)
	}
	return err
}

func (n *Notes) change(ctx context.Context, statement string, args ...any) (changed bool, _ error) {
	result, err := n.db.ExecContext(ctx, statement, args...)
	if err != nil {
		return false, err
	}
	rows, err := result.RowsAffected()
	return rows > 0, err
}

func noSuchNote(id string) error {
	return reason.With(fmt.Errorf("note %q: %w", clip.To(id, 40), werk.ErrNotFound), "no_note")
}
