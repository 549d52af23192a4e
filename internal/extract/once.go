package extract

import (
	"bytes"
	"cmp"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/natefinch/atomic"
	"golang.org/x/time/rate"
)

const (
	maxResultBytes = 1 << 30 // of all results together
	resultLife     = 90 * 24 * time.Hour
)

// A resultKey names what a program makes of a file. The result is stored
// encrypted with a key that comes from the file's content, so it tells nothing
// to someone who does not have the file, and is worthless once that is deleted.
type resultKey struct {
	job    string
	source [sha256.Size]byte
}

var (
	jobsUnderWay sync.Map // from resultKey to a channel that is closed when the job ends
	pruning      = rate.Sometimes{Interval: 10 * time.Minute}
)

// once returns the result that any process of this user has stored, or else makes and stores it.
func once(ctx context.Context, key resultKey, produce func() ([]byte, error)) ([]byte, error) {
	done := make(chan struct{})
	for {
		other, busy := jobsUnderWay.LoadOrStore(key, done)
		if !busy {
			break
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	defer close(done)
	defer jobsUnderWay.Delete(key)
	if result, ok := key.load(); ok {
		return result, nil
	}
	result, err := produce()
	if err == nil {
		key.store(result)
	}
	return result, err
}

func resultFolder() string {
	dir, err := os.UserCacheDir()
	if err != nil {
		dir = os.TempDir()
	}
	return filepath.Join(dir, "werk", "documents")
}

func (k resultKey) derive(purpose string) []byte {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s/%s/%x", purpose, k.job, k.source))
	return sum[:]
}

func (k resultKey) path() string {
	return filepath.Join(resultFolder(), hex.EncodeToString(k.derive("name")))
}

func (k resultKey) cipher() cipher.AEAD {
	// Both fail only for a key of the wrong length.
	block, _ := aes.NewCipher(k.derive("key"))
	sealer, _ := cipher.NewGCMWithRandomNonce(block)
	return sealer
}

func (k resultKey) load() ([]byte, bool) {
	sealed, err := os.ReadFile(k.path())
	if err != nil {
		return nil, false
	}
	_ = os.Chtimes(k.path(), time.Time{}, time.Now())
	result, err := k.cipher().Open(nil, nil, sealed, nil)
	return result, err == nil
}

// store ignores a full or read-only disk, which only costs the work again.
func (k resultKey) store(result []byte) {
	_ = os.MkdirAll(resultFolder(), 0o700)
	_ = atomic.WriteFile(k.path(), bytes.NewReader(k.cipher().Seal(nil, nil, result, nil)))
	pruning.Do(func() { prune(resultFolder(), maxResultBytes, resultLife) })
}

// ForgetUnused deletes the recognised pages and converted files that nobody has read
// for the given time, or for 90 days if that is 0. They are made again when needed.
func ForgetUnused(idle time.Duration) {
	prune(resultFolder(), maxResultBytes, min(cmp.Or(idle, resultLife), resultLife))
}

// prune deletes the results that were not used for long, and the oldest of those that exceed room.
func prune(folder string, room int64, life time.Duration) {
	entries, _ := os.ReadDir(folder)
	var results []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			results = append(results, info)
		}
	}
	slices.SortFunc(results, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, result := range results {
		room -= result.Size()
		if room < 0 || time.Since(result.ModTime()) > life {
			_ = os.Remove(filepath.Join(folder, result.Name()))
		}
	}
}
