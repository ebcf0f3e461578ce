package gateway

import (
	"context"
	"hash/crc32"
	"sync"
	"time"

	"github.com/maypok86/otter/v2"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"
)

const (
	// MaxRequestSize bounds a request's body.
	MaxRequestSize = 4 << 20
	// Counted by tenant, so that a slow app holds up no other app, and one tenant no other tenant.
	maxCallsPerApp      = 256
	maxStreamsPerMember = 64
	// Answers past upstream.LargeAnswer wait for their turn, which bounds the memory that they take.
	maxLargeAnswers, maxLargeAnswersPerApp = 8, 2
	burstSeconds                           = 5
)

// Limits apply on each replica.
type Limits struct {
	CallTimeout time.Duration
	// CallRate is calls a second for each member, who may save up five seconds' worth.
	CallRate int
}

// DefaultLimits are well above what an agent does.
var DefaultLimits = Limits{CallTimeout: 2 * time.Minute, CallRate: 200}

var errTooMany = &jsonrpc.Error{Code: -32000, Message: "too many requests: wait a moment, and try again"}

type limiter struct {
	rate  int
	rates *otter.Cache[string, *rate.Limiter]

	// Apps share the lanes by hash.
	lanes [256]*semaphore.Weighted
	large *semaphore.Weighted

	mu       sync.Mutex
	inFlight map[string]int
}

func newLimiter(limits Limits) *limiter {
	l := &limiter{
		rate: limits.CallRate, rates: otter.Must(&otter.Options[string, *rate.Limiter]{MaximumSize: 100_000}), inFlight: map[string]int{},
		large: semaphore.NewWeighted(maxLargeAnswers),
	}
	for i := range l.lanes {
		l.lanes[i] = semaphore.NewWeighted(maxLargeAnswersPerApp)
	}
	return l
}

// awaitRoom waits for a large answer's turn, and keeps it until the request ends.
func (l *limiter) awaitRoom(ctx, request context.Context, key string) error {
	for _, turns := range []*semaphore.Weighted{l.lanes[byte(crc32.ChecksumIEEE([]byte(key)))], l.large} {
		if err := turns.Acquire(ctx, 1); err != nil {
			return err
		}
		context.AfterFunc(request, func() { turns.Release(1) })
	}
	return nil
}

func (l *limiter) allow(memberID string, now time.Time) bool {
	bucket, _ := l.rates.ComputeIfAbsent(memberID, func() (*rate.Limiter, bool) {
		return rate.NewLimiter(rate.Limit(l.rate), burstSeconds*l.rate), false
	})
	return bucket.AllowN(now, 1)
}

// enter takes one of a key's places, if any is free.
func (l *limiter) enter(key string, places int) (leave func(), ok bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.inFlight[key] >= places {
		return nil, false
	}
	l.inFlight[key]++
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.inFlight[key]--; l.inFlight[key] == 0 {
			delete(l.inFlight, key)
		}
	}, true
}
