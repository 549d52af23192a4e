package server

import (
	"context"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/werk/werk/internal/accounts"
)

const (
	// leastCharge stands for the rows that even an empty message leaves behind.
	leastCharge = 1 << 10
	// uploadsPerUser bounds what one user has on disk while it arrives. Further uploads wait.
	uploadsPerUser = 4
	// abandonedAfter is when an upload that no message has taken gives way to a new one.
	abandonedAfter = 24 * time.Hour
)

// An allowance keeps one user from filling the disk. Each machine counts for itself.
type allowance struct {
	input     *rate.Limiter
	arriving  chan struct{}
	responses atomic.Int64 // the long ones that are open
	storing   sync.Mutex   // held from the look at the quota until the file is stored
}

func (s *Server) allowance(ctx context.Context) *allowance {
	id := Caller(ctx).ID
	known, ok := s.allowances.Load(id)
	if !ok {
		known, _ = s.allowances.LoadOrStore(
			id, &allowance{input: dailyRate(s.Settings().DailyInput), arriving: make(chan struct{}, uploadsPerUser)},
		)
	}
	return known.(*allowance)
}

func dailyRate(bytes int64) *rate.Limiter {
	return rate.NewLimiter(rate.Limit(float64(bytes)/(24*time.Hour).Seconds()), int(bytes))
}

// Charge counts bytes that the caller has the journal keep against their daily
// input, and refuses them past it. The operator has the disk anyway.
func (s *Server) Charge(ctx context.Context, bytes int) error {
	if Caller(ctx).ID == accounts.Operator || s.allowance(ctx).input.AllowN(time.Now(), max(bytes, leastCharge)) {
		return nil
	}
	return problemf(
		http.StatusTooManyRequests,
		"rate_limited",
		"you have sent more than server.daily_input allows in a day; try again later",
	).because("daily_input")
}

// roomFor refuses a file that would take the caller past their quota, even
// without the uploads that they have abandoned. Those are erased only then.
func (s *Server) roomFor(ctx context.Context, bytes int64) error {
	owner, quota := Caller(ctx).ID, s.Settings().FileQuota
	if owner == accounts.Operator {
		return nil
	}
	used, err := s.Store.FileBytes(ctx, owner)
	if err == nil && used+bytes > quota {
		err = s.Store.EraseUnattached(ctx, owner, time.Now().Add(-abandonedAfter))
		if err == nil {
			used, err = s.Store.FileBytes(ctx, owner)
		}
	}
	if err != nil || used+bytes <= quota {
		return err
	}
	return problemf(
		http.StatusRequestEntityTooLarge,
		"too_large",
		"your files would take more than the %d MiB of server.file_quota; erase threads that hold some",
		quota>>20,
	).
		because("file_quota", "mib", strconv.FormatInt(quota>>20, 10))
}
