package server

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"
)

func newWeb(config Config, p *parts) *http.Server {
	mux := http.NewServeMux()
	mux.Handle("/mcp/{tenant}/{env}", p.gateway)
	mux.Handle("/mcp/{tenant}/{env}/{alias}", p.gateway)
	mux.HandleFunc("GET /.well-known/jwks.json", p.signer.ServeKeys)
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		if err := p.replica.Ping(r.Context()); err != nil {
			http.Error(w, "the database is unavailable", http.StatusServiceUnavailable)
		}
	})
	return &http.Server{
		Handler: mux, TLSConfig: config.TLS.Clone(), ErrorLog: slog.NewLogLogger(config.Log.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
	}
}

func serveWeb(web *http.Server, listener net.Listener) (err error) {
	if web.TLSConfig != nil {
		err = web.ServeTLS(listener, "", "")
	} else {
		err = web.Serve(listener)
	}
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

func stopWeb(ctx context.Context, web *http.Server) {
	if web.Shutdown(ctx) != nil {
		_ = web.Close()
	}
}
