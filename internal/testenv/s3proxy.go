package testenv

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"testing"
)

// S3Proxy returns the endpoint of a server that hands each request to meddle,
// along with the way on to the MinIO at $LOGPOND_TEST_S3.
func S3Proxy(t testing.TB, meddle func(w http.ResponseWriter, r *http.Request, minio http.Handler)) string {
	t.Helper()
	minio := httputil.NewSingleHostReverseProxy(parseURL(t, S3Endpoint(t)))
	minio.Transport, minio.ErrorLog = &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 32}, log.New(io.Discard, "", 0)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { meddle(w, r, minio) }))
	t.Cleanup(proxy.Close)
	return proxy.URL
}

// RefuseAsS3 sends an error in S3's form.
func RefuseAsS3(w http.ResponseWriter, status int, code, message string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code><Message>%s</Message></Error>", code, message)
}

// LoseReply passes a request on, and hangs up on its sender.
func LoseReply(r *http.Request, next http.Handler) {
	next.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}
