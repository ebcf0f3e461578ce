// Package telemetry is what operators see of a replica: metrics, traces and request logs.
// Every label has a small fixed set of values, so none names a tenant, an app or a member.
package telemetry

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/ice-develop/ice/internal/secret"
)

// Telemetry is one replica's.
type Telemetry struct {
	Log *slog.Logger
	// Metrics serves the Prometheus format.
	Metrics  http.Handler
	requests *prometheus.HistogramVec
	// tracer is nil if tracing is off.
	tracer trace.Tracer
}

// New takes a nil provider to mean no traces. Gauges are read at each scrape.
func New(log *slog.Logger, traces trace.TracerProvider, gauges ...Gauge) *Telemetry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	metrics := promauto.With(registry)
	t := &Telemetry{Log: log, Metrics: promhttp.HandlerFor(registry, promhttp.HandlerOpts{})}
	t.requests = metrics.NewHistogramVec(prometheus.HistogramOpts{
		Name: "ice_request_duration_seconds", Help: "RPCs and MCP requests, by method and outcome.",
		Buckets: []float64{.0005, .001, .0025, .005, .01, .025, .1, .25, 1, 2.5, 10, 60},
	}, []string{"method", "outcome"})
	for _, gauge := range gauges {
		metrics.NewGaugeFunc(prometheus.GaugeOpts{Name: gauge.Name, Help: gauge.Help}, func() float64 { return float64(gauge.Read()) })
	}
	if traces != nil {
		t.tracer = traces.Tracer("github.com/ice-develop/ice")
	}
	return t
}

// A Gauge is a number that some part of the replica knows.
type Gauge struct {
	Name, Help string
	Read       func() int
}

// A Request is one RPC or MCP request under way.
type Request struct {
	// Tenant is set once the caller is known.
	Tenant    string
	telemetry *Telemetry
	method    string
	id        string
	started   time.Time
	span      trace.Span
}

// Begin continues the caller's trace, if the carrier names one. The method must be one of a fixed set.
func (t *Telemetry) Begin(ctx context.Context, method string, carrier func() propagation.TextMapCarrier) (context.Context, *Request) {
	r := &Request{telemetry: t, method: method, started: time.Now()}
	if t.tracer != nil {
		ctx, r.span = t.tracer.Start(propagation.TraceContext{}.Extract(ctx, carrier()), method, trace.WithSpanKind(trace.SpanKindServer))
	}
	return ctx, r
}

// Onward returns the W3C fields that continue the trace of ctx in another service, or none.
func Onward(ctx context.Context) (fields propagation.MapCarrier) {
	if trace.SpanContextFromContext(ctx).IsValid() {
		fields = propagation.MapCarrier{}
		propagation.TraceContext{}.Inject(ctx, fields)
	}
	return fields
}

// ID names the request in the log, the trace and an error. It is made when first needed.
func (r *Request) ID() string {
	if r.id == "" {
		r.id = secret.NewID()
	}
	return r.id
}

// Fail logs a cause that the caller must not learn.
func (r *Request) Fail(ctx context.Context, cause error, attributes ...any) {
	r.log(ctx, slog.LevelError, "request failed", append(attributes, "error", cause.Error())...)
	if r.span != nil {
		r.span.SetStatus(codes.Error, "see the log")
	}
}

// End takes an outcome from a fixed set.
func (r *Request) End(ctx context.Context, outcome string) {
	took := time.Since(r.started)
	r.telemetry.requests.WithLabelValues(r.method, outcome).Observe(took.Seconds())
	if r.telemetry.Log.Enabled(ctx, slog.LevelDebug) {
		r.log(ctx, slog.LevelDebug, "request", "outcome", outcome, "seconds", took.Seconds())
	}
	if r.span != nil {
		r.span.SetAttributes(attribute.String("ice.request_id", r.ID()), attribute.String("ice.tenant", r.Tenant), attribute.String("ice.outcome", outcome))
		r.span.End()
	}
}

func (r *Request) log(ctx context.Context, level slog.Level, message string, attributes ...any) {
	attributes = append(attributes, "request_id", r.ID(), "method", r.method, "tenant", r.Tenant)
	if r.span != nil {
		attributes = append(attributes, "trace_id", r.span.SpanContext().TraceID().String())
	}
	r.telemetry.Log.Log(ctx, level, message, attributes...)
}
