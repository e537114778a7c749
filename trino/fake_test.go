package trino_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"logpond/internal/render"
	"logpond/trino"
	"logpond/warehouse"
)

// coordinator speaks Trino's client protocol. Like Trino, it starts a statement when its first page is fetched.
type coordinator struct {
	// answer gives the JSON members of a statement's nth page, and whether another follows.
	answer func(statement string, n int) (members string, more bool)
	// analysed is how long any query has been analysed.
	analysed func() time.Duration

	mu                 sync.Mutex
	statements         []string
	started, cancelled map[int]bool
}

const (
	numbers = `"columns":[{"name":"n","typeSignature":{"rawType":"bigint"}}]`
	texts   = `"columns":[{"name":"s","typeSignature":{"rawType":"varchar"}}]`
)

func refusal(name, message string) string {
	return fmt.Sprintf(`"error":{"errorName":%q,"errorType":"USER_ERROR","message":%q,"failureInfo":{"stack":["io.trino.Frame"]}}`, name, message)
}

func (c *coordinator) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var id, n int
	members, more := `"stats":{"state":"QUEUED"}`, true
	switch _, err := fmt.Sscanf(r.URL.Path, "/v1/statement/%d/%d", &id, &n); {
	case r.URL.Path == "/v1/info":
		fmt.Fprint(w, `{"coordinator":true,"starting":false}`)
		return
	case strings.HasPrefix(r.URL.Path, "/v1/query/"):
		fmt.Fprintf(w, `{"state":"WAITING_FOR_RESOURCES","queryStats":{"analysisTime":%q}}`, c.analysed())
		return
	case err != nil:
		text, _ := io.ReadAll(r.Body)
		id, n, c.statements = len(c.statements), -1, append(c.statements, string(text))
	case r.Method == http.MethodDelete:
		c.cancelled[id] = true
		return
	default:
		c.started[id] = true
		members, more = c.answer(c.statements[id], n)
	}
	if more { // with the name that a coordinator behind a proxy would give
		members += fmt.Sprintf(`,"nextUri":"http://127.0.0.1:0/v1/statement/%d/%d"`, id, n+1)
	}
	fmt.Fprintf(w, `{"id":"%d",%s}`, id, members)
}

func (c *coordinator) counts() (started, cancelled int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.started), len(c.cancelled)
}

func answering(answer func(statement string, n int) (string, bool)) *coordinator {
	return &coordinator{answer: answer, analysed: func() time.Duration { return 0 }, started: map[int]bool{}, cancelled: map[int]bool{}}
}

// counting gives one number a page.
func counting(pages int) *coordinator {
	return answering(func(_ string, n int) (string, bool) {
		return numbers + `,"data":[[` + strconv.Itoa(n) + `]]`, n+1 < pages
	})
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open gives a warehouse with the table t, the view v and the macro m.
func open(t *testing.T) *warehouse.Warehouse {
	w, err := warehouse.Open(t.Context(), warehouse.Options{Location: t.TempDir(), Timezone: "Europe/Berlin"})
	must(t, err)
	t.Cleanup(func() { w.Close() })
	for _, statement := range warehouse.ParseScript("CREATE TABLE t AS SELECT 1 AS a; CREATE VIEW v AS FROM t; CREATE MACRO m(x) AS x") {
		_, err := w.Execute(t.Context(), statement)
		must(t, err)
	}
	return w
}

func connect(t *testing.T, w *warehouse.Warehouse, o trino.Options) *trino.Engine {
	e, err := w.Trino(o)
	must(t, err)
	return e
}

func csvOf(t *testing.T, e *trino.Engine, query string) (string, error) {
	result, err := e.Query(t.Context(), query)
	if err != nil {
		return "", err
	}
	defer result.Close()
	var out bytes.Buffer
	err = render.Write(&out, result, render.Options{Format: render.FormatRawCSV})
	return out.String(), err
}

func oneText(text string) string {
	encoded, _ := json.Marshal(text)
	return texts + `,"data":[[` + string(encoded) + `]]`
}

func expectError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), "io.trino") {
			t.Errorf("got %v, want an error with %q and no stack", err, part)
		}
	}
}
