package trino

import (
	"net/http"
	"time"
)

// Hurry shortens the waits that only a failure runs to the end of.
func (e *Engine) Hurry() {
	p := &e.client.patience
	p.greeting, p.outage, p.store, p.workers = time.Second, 200*time.Millisecond, time.Second, 0
}

// UseTransport is for trusting a test server's certificate.
func (e *Engine) UseTransport(transport http.RoundTripper) { e.client.http.Transport = transport }
