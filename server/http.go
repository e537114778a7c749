package server

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"

	"logpond/collector/spool"
)

// refusal is an error that is the sender's to mend or wait out.
type refusal struct {
	status int
	error
}

func refuse(status int, format string, details ...any) error {
	return refusal{status, fmt.Errorf(format, details...)}
}

type (
	endpoint    func(http.ResponseWriter, *http.Request) error
	errorWriter func(w http.ResponseWriter, r *http.Request, status int, cause error)
)

func (s *Server) newHTTPServer() *http.Server {
	mux := http.NewServeMux()
	o := s.options
	mux.Handle("POST /v1/ingest/{table}", s.withToken(s.ingest, writeTextError, o.Token))
	mux.Handle("POST /v1/forward/{table}", s.withToken(s.forwarded, writeTextError, o.Token))
	mux.Handle("POST /v1/logs", s.withToken(s.ingestOTLP, writeOTLPError, o.Token))
	mux.Handle("GET /metrics", s.withToken(s.metrics, writeTextError, o.Token, o.ReadToken))
	mux.HandleFunc("GET /healthz", s.health)
	if o.SQL != nil {
		mux.Handle("POST /v1/query", s.withToken(s.query, writeTextError, o.ReadToken))
		mux.HandleFunc("GET /v1/openapi.json", describeAPI)
	}
	if o.Web != nil {
		api := mux // on its own it tells a wrong method from a wrong path
		mux = http.NewServeMux()
		mux.Handle("/", o.Web)
		for _, path := range []string{"/v1/", "/metrics", "/healthz"} {
			mux.Handle(path, api)
		}
	}
	return &http.Server{
		Handler: mux, MaxHeaderBytes: maxHeaderBytes,
		ReadHeaderTimeout: headerTimeout, ReadTimeout: requestTimeout, WriteTimeout: 2 * requestTimeout, IdleTimeout: idleTimeout,
		ErrorLog: slog.NewLogLogger(s.options.Logger.Handler(), slog.LevelWarn),
	}
}

func (s *Server) serveHTTP() {
	if err := s.httpServer.Serve(s.guard(s.httpListener)); !errors.Is(err, http.ErrServerClosed) {
		s.options.Logger.Error("the HTTP listener failed", "error", err)
	}
}

func (s *Server) withToken(serve endpoint, writeError errorWriter, tokens ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		err := s.checkToken(r, tokens)
		if err == nil {
			err = serve(w, r)
		}
		if err == nil {
			return
		}
		status := StatusOf(err)
		switch status {
		case http.StatusUnauthorized:
			w.Header().Set("WWW-Authenticate", "Bearer")
		case http.StatusTooManyRequests, http.StatusServiceUnavailable:
			w.Header().Set("Retry-After", retryAfterSeconds)
			if r.URL.Path != "/v1/query" {
				s.stalled.add(1, err)
			}
		}
		writeError(w, r, status, err)
	}
}

func (s *Server) checkToken(r *http.Request, accepted []string) error {
	isSent := func(token string) bool { return HasToken(r, token) }
	switch {
	case slices.ContainsFunc(accepted, isSent):
		return nil
	case isSent(s.options.Token):
		return refuse(http.StatusForbidden, "this token is for sending logs, and cannot read them")
	case isSent(s.options.ReadToken):
		return refuse(http.StatusForbidden, "this token is for reading logs, and cannot send them")
	}
	return refuse(http.StatusUnauthorized, "the token is missing or wrong: send Authorization: Bearer TOKEN")
}

// HasToken reports whether a request bears a token. None bears the empty one.
func HasToken(r *http.Request, token string) bool {
	scheme, sent, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.EqualFold(scheme, "Bearer") && IsToken(sent, token)
}

// IsToken compares in constant time. Comparing hashes hides the token's length too.
func IsToken(sent, token string) bool {
	got, want := sha256.Sum256([]byte(sent)), sha256.Sum256([]byte(token))
	return subtle.ConstantTimeCompare(got[:], want[:]) == 1 && token != ""
}

// StatusOf returns the HTTP status for an error of this package.
func StatusOf(err error) int {
	if refused, ok := errors.AsType[refusal](err); ok {
		return refused.status
	}
	switch {
	case errors.Is(err, spool.ErrFull):
		return http.StatusTooManyRequests
	case errors.Is(err, spool.ErrTooLarge):
		return http.StatusRequestEntityTooLarge
	}
	return http.StatusServiceUnavailable // not 500, on which OTLP senders discard their records
}

func writeTextError(w http.ResponseWriter, _ *http.Request, status int, cause error) {
	http.Error(w, cause.Error(), status)
}

func (s *Server) metrics(w http.ResponseWriter, r *http.Request) error {
	if s.options.Metrics == nil {
		return refuse(http.StatusNotFound, "this server has no metrics")
	}
	s.options.Metrics.ServeHTTP(w, r)
	return nil
}

func (s *Server) health(w http.ResponseWriter, r *http.Request) {
	if s.options.Health != nil {
		if err := s.options.Health(); err != nil {
			writeTextError(w, r, http.StatusServiceUnavailable, err)
			return
		}
	}
	fmt.Fprintln(w, "ok")
}
