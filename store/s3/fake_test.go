package s3

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"testing"
	"time"

	"logpond/internal/testenv"
	"logpond/store"
	"logpond/store/storetest"
)

const secretKey, sessionToken = "hush-key", "hush-token"

var patient = limits{firstContact: time.Minute, stall: time.Minute, outage: time.Minute}

func TestMain(m *testing.M) {
	testenv.KeepFromAWS()
	os.Exit(m.Run())
}

// fake is a server that can do what MinIO will not. It lists nothing.
type fake struct {
	sync.Mutex
	objects          map[string][]byte
	ignoresCondition bool
	requests         []string
}

func (f *fake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	sent, _ := io.ReadAll(r.Body)
	f.Lock()
	f.requests = append(f.requests, r.Method+" "+r.URL.Path+" "+r.Header.Get("Range"))
	data, exists := f.objects[r.URL.Path]
	isRefused := exists && r.Header.Get("If-None-Match") == "*" && !f.ignoresCondition
	if r.Method == http.MethodPut && !isRefused {
		f.objects[r.URL.Path] = sent
	}
	f.Unlock()
	switch {
	case isRefused:
		testenv.RefuseAsS3(w, http.StatusPreconditionFailed, "PreconditionFailed", "It exists")
	case r.Method != http.MethodGet:
		w.Header().Set("ETag", etagOf(sent))
	case r.URL.Query().Has("list-type"):
		fmt.Fprint(w, "<ListBucketResult><IsTruncated>false</IsTruncated></ListBucketResult>")
	case !exists:
		testenv.RefuseAsS3(w, http.StatusNotFound, "NoSuchKey", "No such key")
	default:
		w.Header().Set("ETag", etagOf(data))
		http.ServeContent(w, r, "", time.Now(), bytes.NewReader(data))
	}
}

func etagOf(data []byte) string { return fmt.Sprintf(`"%x"`, crc32.ChecksumIEEE(data)) }

func newFake() *fake { return &fake{objects: map[string][]byte{}} }

// takeRequests returns the requests since it was last called.
func (f *fake) takeRequests() []string {
	f.Lock()
	defer f.Unlock()
	taken := f.requests
	f.requests = nil
	return taken
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func setKeys(t *testing.T, id, secret, token string) {
	t.Setenv("AWS_ACCESS_KEY_ID", id)
	t.Setenv("AWS_SECRET_ACCESS_KEY", secret)
	t.Setenv("AWS_SESSION_TOKEN", token)
}

func connect(t *testing.T, endpoint string, limits limits) (*Store, error) {
	s, err := newWithLimits(t.Context(), "s3://bucket/root", store.Access{}, Settings{Endpoint: endpoint}, limits)
	if err == nil {
		t.Cleanup(func() { s.Close() })
	}
	return s, err
}

func storeOn(t *testing.T, handler http.HandlerFunc, limits limits) *Store {
	setKeys(t, "id", secretKey, sessionToken)
	s, err := connect(t, serve(t, handler), limits)
	storetest.Must(t, err)
	return s
}
