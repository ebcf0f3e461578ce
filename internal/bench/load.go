package main

import (
	"context"
	"fmt"
	"log"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// maxOperations bounds a round that nothing else does.
	maxOperations = 5_000_000
	// patience is how long the operations in flight at a round's end may take.
	patience = 2 * time.Minute
)

// A row compares ways of doing one thing.
type row struct {
	name string
	// alone means that the row runs with one caller only.
	alone bool
	// sides returns ICE, its floor, and then any peers.
	sides func(context.Context, *rig) ([]side, error)
}

// A side is one way of doing a row's work.
type side struct {
	name string
	// server is the process whose CPU and memory count, or 0.
	server int
	// stock, if set, readies a round, and returns how many operations it may hold.
	stock func(context.Context) (int, error)
	// next prepares an operation. Only the operation itself counts as latency.
	next func() (operation, error)
}

// An operation makes one call, and fails unless the answer is right.
type operation func(context.Context) error

// A sample is one round of one side.
type sample struct {
	operations int
	rate       float64
	p50, p99   time.Duration
	// The CPU times are for one operation.
	client, server, database time.Duration
	rss                      int64
}

// A result is one row at one number of callers.
type result struct {
	row     string
	callers int
	sides   []series
}

type series struct {
	name    string
	samples []sample
}

func (r *rig) measureRow(ctx context.Context, row row, o options) ([]result, error) {
	sides, err := row.sides(ctx, r)
	if err != nil {
		return nil, err
	}
	if row.alone {
		o.callers = 1
	}
	if _, err := r.interleave(ctx, sides, o.callers, 1, o.duration/4); err != nil {
		return nil, fmt.Errorf("warming up: %w", err)
	}
	var results []result
	for _, callers := range slices.Compact([]int{1, o.callers}) {
		log.Printf("%s, at %d", row.name, callers)
		measured, err := r.interleave(ctx, sides, callers, o.rounds, o.duration)
		if err != nil {
			return nil, err
		}
		results = append(results, result{row.name, callers, measured})
	}
	return results, nil
}

// interleave lets the sides take turns, so that a slow spell of the machine falls on all of them.
func (r *rig) interleave(ctx context.Context, sides []side, callers, rounds int, duration time.Duration) ([]series, error) {
	measured := make([]series, len(sides))
	for range rounds {
		for i, side := range sides {
			sample, err := r.round(ctx, side, callers, duration)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", side.name, err)
			}
			measured[i] = series{side.name, append(measured[i].samples, sample)}
		}
	}
	return measured, nil
}

func (r *rig) round(ctx context.Context, s side, callers int, duration time.Duration) (_ sample, err error) {
	limit := maxOperations
	if s.stock != nil {
		if limit, err = s.stock(ctx); err != nil {
			return sample{}, err
		}
	}
	server, database := usageOf(s.server), usageOf(r.databasePID)
	client, start := ownCPU(), time.Now()
	latencies, err := drive(ctx, s.next, callers, limit, duration)
	if err != nil {
		return sample{}, err
	}
	elapsed, client := time.Since(start), ownCPU()-client
	serverAfter, count := usageOf(s.server), time.Duration(len(latencies))
	return sample{
		operations: len(latencies),
		rate:       float64(len(latencies)) / elapsed.Seconds(),
		client:     client / count,
		server:     (serverAfter.cpu - server.cpu) / count,
		database:   (usageOf(r.databasePID).cpu - database.cpu) / count,
		rss:        serverAfter.rss,
		p50:        percentile(latencies, 50),
		p99:        percentile(latencies, 99),
	}, nil
}

// drive has each caller make one call after another, until the time or the limit is spent.
// It returns at least one latency, or the first failure.
func drive(ctx context.Context, next func() (operation, error), callers, limit int, duration time.Duration) ([]time.Duration, error) {
	// A context with a deadline would add a header and a timer to every call that is measured.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer time.AfterFunc(duration+patience, cancel).Stop()

	group, ctx := errgroup.WithContext(ctx)
	latencies, end := make([][]time.Duration, callers), time.Now().Add(duration)
	var begun atomic.Int64
	for caller := range callers {
		group.Go(func() error {
			for more := true; more && begun.Add(1) <= int64(limit); more = time.Now().Before(end) {
				call, err := next()
				if err != nil {
					return err
				}
				start := time.Now()
				if err := call(ctx); err != nil {
					return err
				}
				latencies[caller] = append(latencies[caller], time.Since(start))
			}
			return nil
		})
	}
	err := group.Wait()
	return slices.Concat(latencies...), err
}

// expect passes on a call's error, and else makes one of an answer that is not right.
func expect(err error, right bool, answer any) error {
	if err == nil && !right {
		return fmt.Errorf("wrong answer: %v", answer)
	}
	return err
}
