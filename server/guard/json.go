package guard

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/ice-develop/ice/internal/refusal"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	"github.com/ice-develop/ice/server/failure"
)

// ServeJSON serves each registered RPC at POST /ice.v1.SERVICE/METHOD. An unknown field is an error, since
// a misspelt dryRun must not pass for a real run.
func (g *Guard) ServeJSON(mux *http.ServeMux) error {
	codec := &runtime.JSONPb{MarshalOptions: protojson.MarshalOptions{EmitDefaultValues: true}}
	gateway := runtime.NewServeMux(runtime.WithMarshalerOption(runtime.MIMEWildcard, codec), runtime.WithErrorHandler(g.writeError),
		runtime.WithIncomingHeaderMatcher(func(name string) (string, bool) { return name, strings.HasPrefix(name, "Trace") }))
	for name, m := range g.methods {
		mux.HandleFunc("POST "+name, func(w http.ResponseWriter, r *http.Request) {
			r = r.WithContext(FromHTTP(r))
			w.Header().Set("Cache-Control", "no-store")
			if err := g.admitBody(r, m); err != nil {
				w.Header().Set("Connection", "close")
				runtime.HTTPError(r.Context(), gateway, codec, w, r, err)
				return
			}
			_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(uploadTimeout))
			r.Body = http.MaxBytesReader(w, r.Body, int64(m.maxSize()))
			gateway.ServeHTTP(w, r)
		})
	}
	mux.HandleFunc("GET /openapi.json", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(icev1.OpenAPI)
	})
	return icev1.NewClient(g).RegisterHandlers(context.Background(), gateway)
}

// writeError gives a reason to the gateway's own refusals of a request, which come as text alone.
func (g *Guard) writeError(ctx context.Context, mux *runtime.ServeMux, codec runtime.Marshaler, w http.ResponseWriter, r *http.Request, err error) {
	if bare := status.Convert(err); bare.Code() == codes.InvalidArgument && len(bare.Details()) == 0 {
		m := g.methods[r.URL.Path]
		err = refusal.BadRequest.Errorf("the request cannot be read: %.500s", bare.Message())
		if bare.Message() == new(http.MaxBytesError).Error() {
			err = tooLarge(m.maxSize())
		}
		err = g.observeRefusal(r, m, err)
	}
	runtime.DefaultHTTPErrorHandler(ctx, mux, codec, w, r, err)
}

// admitBody checks the caller of any but a small request beforehand, since the gateway reads a body before it calls.
func (g *Guard) admitBody(r *http.Request, m *method) error {
	size := int(r.ContentLength)
	if size < 0 {
		size = m.maxSize()
	}
	if size <= 4*maxOpen {
		return nil
	}
	var err error
	if !m.isOpen() {
		_, err = g.authenticate(metadata.NewIncomingContext(r.Context(), metadata.MD{"authorization": r.Header["Authorization"]}), m)
	}
	if err == nil {
		err = g.makeRoom(r.Context(), m, size)
	}
	if err == nil {
		return nil
	}
	return g.observeRefusal(r, m, err)
}

// observeRefusal counts and logs a request that never reached its RPC.
func (g *Guard) observeRefusal(r *http.Request, m *method, err error) error {
	ctx, request := g.telemetry.BeginHTTP(r, m.name)
	err = failure.Explain(ctx, request, err)
	request.End(ctx, status.Code(err).String())
	return err
}
