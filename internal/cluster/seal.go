package cluster

import (
	"context"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"errors"
	"io/fs"

	"golang.org/x/crypto/chacha20poly1305"

	"github.com/werk/werk/journal"
)

//go:embed migrations/*.sql
var migrations embed.FS

// A sealer encrypts payloads. PostgreSQL lets any role that can connect listen
// and notify on any channel, but only the journal's role can read the key.
type sealer struct{ aead cipher.AEAD }

func sharedSecret(ctx context.Context, store *journal.Store) (secret []byte, _ error) {
	files, _ := fs.Sub(migrations, "migrations")
	if err := store.Migrate(ctx, "relay", files); err != nil {
		return nil, err
	}
	err := store.DB().QueryRowContext(ctx, `SELECT secret FROM werk_relay`).Scan(&secret)
	return secret, err
}

func newSealer(secret []byte) (sealer, error) {
	key := sha256.Sum256(secret)
	aead, err := chacha20poly1305.NewX(key[:])
	return sealer{aead}, err
}

func (s sealer) seal(plain []byte) string {
	nonce := make([]byte, s.aead.NonceSize())
	rand.Read(nonce)
	return base64.StdEncoding.EncodeToString(s.aead.Seal(nonce, nonce, plain, nil))
}

func (s sealer) open(text string) ([]byte, error) {
	sealed, err := base64.StdEncoding.DecodeString(text)
	if err != nil || len(sealed) < s.aead.NonceSize() {
		return nil, errors.New("a payload is not from a node")
	}
	return s.aead.Open(nil, sealed[:s.aead.NonceSize()], sealed[s.aead.NonceSize():], nil)
}
