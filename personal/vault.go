package personal

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/reason"
)

// KeyVariable holds the key of a project that is served by several nodes.
const KeyVariable = "WERK_CONNECTIONS_KEY"

const shortestKey = 32

// A Vault is a store and the key to it. Neither is asked for before an account is needed.
type Vault struct {
	Store func(context.Context) (Store, error)
	// Key returns at least 32 random characters, which must be the same on every node. See [KeyFile].
	Key func() (string, error)
}

// KeyFile returns the key in a file, which it makes if there is none.
func KeyFile(path string) (string, error) {
	key, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return string(key), err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	draft := path + "." + rand.Text()
	defer os.Remove(draft)
	if err := writeDurably(draft, rand.Text()+rand.Text()+"\n"); err != nil {
		return "", err
	}
	// Unlike a rename, a link fails if another process has just made its own key.
	if err := os.Link(draft, path); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	key, err = os.ReadFile(path)
	return string(key), err
}

func writeDurably(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Sync(), file.Close())
}

// An openVault can seal and unseal.
type openVault struct {
	Store
	aead        cipher.AEAD
	fingerprint string
}

// open refuses any key but the one with which the accounts were stored. Otherwise, nodes with
// different keys would each treat the other's accounts as lapsed.
func (v *Vault) open(ctx context.Context) (*openVault, error) {
	if v == nil {
		return nil, fmt.Errorf("%w: personal accounts need a vault", werk.ErrConfig)
	}
	store, err := v.Store(ctx)
	if err != nil {
		return nil, err
	}
	key, err := v.Key()
	key = strings.TrimSpace(key)
	if err != nil {
		return nil, keyErrorf("the key for personal accounts cannot be had: %w; set %s", err, KeyVariable)
	}
	if len(key) < shortestKey {
		return nil, keyErrorf("the key for personal accounts (%s) needs %d random characters", KeyVariable, shortestKey)
	}
	opened := &openVault{Store: store}
	if err := opened.useKey(key); err != nil {
		return nil, err
	}
	return opened, opened.checkKey(ctx)
}

func (v *openVault) useKey(key string) error {
	derived, err := hkdf.Key(sha256.New, []byte(key), nil, "werk connections", 48)
	if err != nil {
		return err
	}
	block, err := aes.NewCipher(derived[:32])
	if err != nil {
		return err
	}
	v.fingerprint = hex.EncodeToString(derived[32:])
	v.aead, err = cipher.NewGCMWithRandomNonce(block)
	return err
}

func (v *openVault) checkKey(ctx context.Context) error {
	recorded, err := v.Fingerprint(ctx)
	if recorded == "" || recorded == v.fingerprint {
		return err
	}
	return keyErrorf("the personal accounts were stored with another key; give every node the same %s, "+
		"or if the key is lost, run werk connections reset", KeyVariable)
}

// put encrypts a value into a slot. The first one makes this the key of all nodes.
func (v *openVault) put(ctx context.Context, p place, value any) (sealed string, err error) {
	if err := v.RecordFingerprint(ctx, v.fingerprint); err != nil {
		return "", err
	}
	if err := v.checkKey(ctx); err != nil {
		return "", err
	}
	sealed, err = v.seal(p, value)
	if err != nil {
		return "", err
	}
	return sealed, v.Put(ctx, p.Slot, sealed)
}

func keyErrorf(format string, args ...any) error {
	return reason.With(fmt.Errorf("%w: %w", werk.ErrConfig, fmt.Errorf(format, args...)), "connection_key")
}

// A place is a slot together with everything else that its value is bound to.
// A value cannot be decrypted for another place.
type place struct {
	Slot
	binding string
}

func (v *openVault) seal(p place, value any) (string, error) {
	plain, err := json.Marshal(value)
	return base64.StdEncoding.EncodeToString(v.aead.Seal(nil, nil, plain, []byte(p.binding))), err
}

// get returns what a slot holds. It is readable unless it was sealed with another key or for another place.
func (v *openVault) get(ctx context.Context, p place, into any) (sealed string, readable bool, err error) {
	sealed, err = v.Get(ctx, p.Slot)
	if err != nil {
		return "", false, err
	}
	encrypted, _ := base64.StdEncoding.DecodeString(sealed) // What is damaged does not open.
	plain, openErr := v.aead.Open(nil, nil, encrypted, []byte(p.binding))
	return sealed, openErr == nil && json.Unmarshal(plain, into) == nil, nil
}

func digest(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:16])
}
