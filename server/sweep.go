package server

import (
	"context"
	"math/rand/v2"
	"time"
)

const sweepInterval = time.Hour

// sweep deletes old calls and expired sessions, at the start and then about hourly, until ctx ends.
// Replicas drift apart, and do no harm when they meet.
func sweep(ctx context.Context, config Config) error {
	for {
		if err := config.DB.Sweep(ctx, config.CallRetention); err != nil && ctx.Err() == nil {
			config.Log.WarnContext(ctx, "sweep failed", "error", err)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(sweepInterval/2 + rand.N(sweepInterval)):
		}
	}
}
