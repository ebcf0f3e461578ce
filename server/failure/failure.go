// Package failure decides what a caller learns of an error.
package failure

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"google.golang.org/grpc/status"

	"github.com/ice-develop/ice/internal/refusal"
	"github.com/ice-develop/ice/internal/secret"
	"github.com/ice-develop/ice/storage/postgres"
)

// Explain passes a refusal on. Anything else goes to the log, and the caller gets
// one generic sentence with the request ID under which to find it there.
func Explain(ctx context.Context, log *slog.Logger, operation string, err error) error {
	refused, expected := errors.AsType[*refusal.Error](err)
	_, fromGRPC := status.FromError(err)
	switch {
	case expected && refused.Cause == nil:
		return refused
	case ctx.Err() != nil:
		return status.FromContextError(ctx.Err()).Err()
	case expected:
		err = refused.Cause
	case fromGRPC:
		// The request could not be read, and gRPC has said why.
		return err
	case errors.Is(err, postgres.ErrUnavailable):
		refused = refusal.Unavailable.Errorf("the database is unavailable: try again")
	default:
		refused = refusal.Internal.Errorf("internal error: ask the operator to look it up")
	}
	id := secret.NewID()
	log.ErrorContext(ctx, "request failed", "request_id", id, "operation", operation, "error", fmt.Sprint(err))
	return refused.WithRequestID(id)
}
