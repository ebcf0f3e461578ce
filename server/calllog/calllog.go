// Package calllog puts tool calls on record. Calls that arrive together share one commit.
package calllog

import (
	"context"
	"log/slog"
	"runtime"
	"sync"
	"time"

	"github.com/ice-develop/ice/storage/postgres"
)

const (
	commitTimeout = 5 * time.Second
	// An outcome rides with the next call's record, or goes alone after this long.
	outcomeDelay = 50 * time.Millisecond
	// While the database is away, this many outcomes wait for it.
	maxWaitingOutcomes = 100_000
)

// A Log is one replica's writer.
type Log struct {
	db      *postgres.DB
	log     *slog.Logger
	wake    chan struct{}
	closing chan struct{}
	running sync.WaitGroup
	delay   *time.Timer

	mu     sync.Mutex
	unsent *batch
}

type batch struct {
	calls    []*postgres.Call
	outcomes []*postgres.CallOutcome
	done     chan struct{}
	err      error
}

// New starts a writer.
func New(db *postgres.DB, log *slog.Logger) *Log {
	l := &Log{db: db, log: log, wake: make(chan struct{}, 1), closing: make(chan struct{}), unsent: &batch{done: make(chan struct{})}}
	l.delay = time.AfterFunc(outcomeDelay, l.hurry)
	l.running.Go(l.run)
	return l
}

// Begin returns once the call is durable. After an error it may be on record, and must not be forwarded.
func (l *Log) Begin(ctx context.Context, call *postgres.Call) error { return l.commit(ctx, call) }

// End adds a call's outcome, and does not wait. A crash may lose it.
func (l *Log) End(outcomes ...*postgres.CallOutcome) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.unsent.outcomes) == 0 {
		l.delay.Reset(outcomeDelay)
	}
	if len(l.unsent.outcomes) < maxWaitingOutcomes {
		l.unsent.outcomes = append(l.unsent.outcomes, outcomes...)
	}
}

// Flush returns once the outcomes so far are durable.
func (l *Log) Flush(ctx context.Context) error { return l.commit(ctx) }

func (l *Log) commit(ctx context.Context, calls ...*postgres.Call) error {
	l.mu.Lock()
	b := l.unsent
	b.calls = append(b.calls, calls...)
	l.mu.Unlock()
	l.hurry()
	select {
	case <-b.done:
		return b.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Close writes what is left. No call may be in flight.
func (l *Log) Close() {
	close(l.closing)
	l.running.Wait()
	l.delay.Stop()
}

func (l *Log) hurry() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

func (l *Log) run() {
	for {
		select {
		case <-l.wake:
			// Calls that are about to arrive get to share this commit.
			runtime.Gosched()
			_ = l.send() // those who wait get the error
		case <-l.closing:
			if err := l.send(); err != nil {
				l.log.Error("the last calls' outcomes are lost", "error", err)
			}
			return
		}
	}
}

func (l *Log) send() error {
	l.mu.Lock()
	b := l.unsent
	l.unsent = &batch{done: make(chan struct{})}
	l.mu.Unlock()
	defer close(b.done)
	if len(b.calls)+len(b.outcomes) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), commitTimeout)
	defer cancel()
	if b.err = l.db.RecordCalls(ctx, b.calls, b.outcomes); b.err != nil {
		l.End(b.outcomes...)
	}
	return b.err
}
