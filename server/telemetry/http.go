package telemetry

import (
	"context"
	"net/http"

	"go.opentelemetry.io/otel/propagation"
)

// BeginHTTP is Begin for a request whose headers may name a trace.
func (t *Telemetry) BeginHTTP(r *http.Request, method string) (context.Context, *Request) {
	return t.Begin(r.Context(), method, func() propagation.TextMapCarrier { return propagation.HeaderCarrier(r.Header) })
}
