package trino_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"logpond/trino"
)

func TestFailedRequestsNeitherRepeatNorLoseRows(t *testing.T) {
	t.Parallel()
	w := open(t)
	for name, fail := range map[string]func(w http.ResponseWriter, reply []byte){
		"429":  func(w http.ResponseWriter, _ []byte) { w.WriteHeader(429) },
		"502":  func(w http.ResponseWriter, _ []byte) { w.WriteHeader(502) },
		"503":  func(w http.ResponseWriter, _ []byte) { w.WriteHeader(503) },
		"504":  func(w http.ResponseWriter, _ []byte) { w.WriteHeader(504) },
		"lost": func(http.ResponseWriter, []byte) { panic(http.ErrAbortHandler) },
		"cut": func(w http.ResponseWriter, reply []byte) {
			_, _ = w.Write(reply[:len(reply)/2])
			_ = http.NewResponseController(w).Flush()
			panic(http.ErrAbortHandler)
		},
	} {
		c, requests := counting(4), atomic.Int64{}
		url := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			reply := httptest.NewRecorder()
			if c.ServeHTTP(reply, r); requests.Add(1)%2 == 1 { // each request is carried out, and fails once
				fail(w, reply.Body.Bytes())
			} else {
				_, _ = reply.Body.WriteTo(w)
			}
		}))
		got, err := csvOf(t, connect(t, w, trino.Options{URL: url}), "SELECT 1")
		if started, _ := c.counts(); err != nil || got != "n\n0\n1\n2\n3\n" || started != 1 {
			t.Errorf("%s: got %q and %v from %d statements", name, got, err, started)
		}
	}
}

func TestAResultThatBreaksOffIsAnError(t *testing.T) {
	t.Parallel()
	w := open(t)
	for want, fail := range map[string]http.HandlerFunc{
		"cannot reach Trino":      func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"no longer has the query": http.NotFound,
		"names no query":          func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") },
		"Division by zero": func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"id":"0",%s}`, refusal("DIVISION_BY_ZERO", "Division by zero"))
		},
	} {
		routes := http.NewServeMux()
		routes.Handle("/", counting(4))
		routes.Handle("GET /v1/statement/{id}/2", fail)
		e := connect(t, w, trino.Options{URL: serve(t, routes)})
		e.Hurry()
		got, err := csvOf(t, e, "SELECT 1")
		if expectError(t, err, want); got != "n\n0\n1\n" {
			t.Errorf("%s: got %q", want, got)
		}
		var parquet bytes.Buffer
		if expectError(t, e.Export(t.Context(), "SELECT 1", &parquet), want); parquet.Len() > 0 {
			t.Errorf("%s: some Parquet was written", want)
		}
	}
}

func TestRowsStreamAndLeavingCancels(t *testing.T) {
	t.Parallel()
	c := counting(1 << 30)
	e := connect(t, open(t), trino.Options{URL: serve(t, c)})
	for i, isInterrupted := range []bool{false, true} {
		ctx, interrupt := context.WithCancel(t.Context())
		result, err := e.Query(ctx, "SELECT 1")
		must(t, err)
		if !result.Next() || string(result.Row()[0]) != "0" {
			t.Fatal("no first row:", result.Err())
		}
		if isInterrupted {
			if interrupt(); result.Next() || !errors.Is(result.Err(), context.Canceled) {
				t.Errorf("after an interrupt, got %v", result.Err())
			}
		}
		must(t, result.Close())
		interrupt()
		if _, cancelled := c.counts(); cancelled != i+1 {
			t.Errorf("%d of %d queries were cancelled", cancelled, i+1)
		}
	}
}

func TestWrongServers(t *testing.T) {
	t.Parallel()
	w := open(t)
	saying := func(status int, body string) string {
		return serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "http://127.0.0.1:0/")
			w.WriteHeader(status)
			fmt.Fprint(w, body)
		}))
	}
	silent := serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	for url, want := range map[string][]string{
		"http://127.0.0.1:0":  {"cannot reach Trino", "trino.url"},
		silent:                {"no answer in 1s", "trino.url"},
		saying(200, "<html>"): {"does not answer as Trino", "trino.url"},
		saying(200, "{}"):     {"does not answer as Trino"},
		saying(302, ""):       {"302 Found"},
		saying(401, ""):       {"refused the credentials", "LOGPOND_TRINO_PASSWORD"},
		saying(200, `{"coordinator":true,"starting":true}`):   {"still starting"},
		saying(200, `{"coordinator":false,"starting":false}`): {"is a Trino worker"},
	} {
		e := connect(t, w, trino.Options{URL: url})
		e.Hurry()
		_, err := csvOf(t, e, "SELECT 1")
		expectError(t, err, want...)
	}
}

func TestOnlyAWaitForMissingWorkersIsGivenUp(t *testing.T) {
	t.Parallel()
	w := open(t)
	for _, cluster := range []struct{ hasWorker, isAnalysing bool }{{}, {hasWorker: true}, {isAnalysing: true}} {
		c := answering(func(statement string, n int) (string, bool) {
			isNodes := strings.Contains(statement, "runtime.nodes")
			switch {
			case isNodes && !cluster.hasWorker:
				return texts, false
			case isNodes || n == 5:
				return oneText("done"), false
			}
			return `"stats":{"state":"QUEUED"}`, true
		})
		if analysed := time.Duration(0); cluster.isAnalysing {
			c.analysed = func() time.Duration { analysed += time.Second; return analysed }
		}
		e := connect(t, w, trino.Options{URL: serve(t, c)})
		e.Hurry()
		got, err := csvOf(t, e, "SELECT 1")
		if cluster.hasWorker || cluster.isAnalysing {
			if got != "s\ndone\n" {
				t.Errorf("%+v: got %q and %v", cluster, got, err)
			}
			continue
		}
		expectError(t, err, "no workers", "discovery.uri")
		if _, cancelled := c.counts(); cancelled != 1 {
			t.Error("the query was left waiting")
		}
	}
}

func TestCredentials(t *testing.T) {
	const secret = "s3cret"
	w := open(t)
	for want, o := range map[string]trino.Options{
		"only over https":  {URL: "http://127.0.0.1:0", Password: secret},
		"sent only over":   {URL: "http://127.0.0.1:0", Token: secret},
		"holds a password": {URL: "https://me:" + secret + "@127.0.0.1:0"},
		"malformed":        {URL: "https://me:" + secret + "%@127.0.0.1:0"},
		"only one of":      {URL: "https://127.0.0.1:0", Token: secret, Password: secret},
		"control":          {URL: "https://127.0.0.1:0", Token: secret + "\nx"},
		"only Latin-1":     {URL: "https://127.0.0.1:0", Password: secret + "€"},
		"trino.location":   {URL: "https://127.0.0.1:0", Location: "s3://key:" + secret + "@bucket"},
	} {
		if _, err := w.Trino(o); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), secret) {
			t.Errorf("got %v, want %q", err, want)
		}
	}

	c := counting(2)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user+":"+password == "me:r\xedght" || r.Header.Get("Authorization") == "Bearer right" {
			c.ServeHTTP(w, r)
		} else {
			http.Error(w, "refused "+password+" in "+r.Header.Get("Authorization"), http.StatusUnauthorized)
		}
	}))
	defer server.Close()
	_, err := csvOf(t, connect(t, w, trino.Options{URL: server.URL, Token: secret}), "SELECT 1")
	expectError(t, err, "cannot trust", "SSL_CERT_FILE")
	for _, o := range []trino.Options{{Password: "ríght"}, {Token: "right"}, {Password: secret}, {Token: secret}} {
		o.URL, o.User = server.URL, "me"
		e := connect(t, w, o)
		e.UseTransport(server.Client().Transport)
		if got, err := csvOf(t, e, "SELECT 1"); o.Password+o.Token == secret {
			expectError(t, err, "refused the credentials", " ...)")
			if strings.Contains(fmt.Sprint(err), secret) {
				t.Error(err)
			}
		} else if got != "n\n0\n1\n" {
			t.Errorf("got %q and %v", got, err)
		}
	}
}

func TestRegistrationFailures(t *testing.T) {
	t.Parallel()
	w := open(t)
	for call, want := range map[string][]string{
		refusal("PERMISSION_DENIED", "register_table procedure is disabled"): {"delta.register-table-procedure.enabled=true"},
		refusal("PERMISSION_DENIED", "Access Denied"):                        {"trino.user", `CALL "delta".system.register_table(schema_name => 'o''"s', table_name => 't'`},
		refusal("CATALOG_NOT_FOUND", "no"):                                   {"trino.catalog", "its catalogs are: lake"},
		refusal("GENERIC_USER_ERROR", "No transaction log"):                  {"No transaction log", "trino.location"},
		`"stats":{"state":"RUNNING"}`:                                        {"has not read its folder", "trino.location"},
	} {
		e := connect(t, w, trino.Options{Schema: `O'"s`, URL: serve(t, answering(func(statement string, _ int) (string, bool) {
			switch {
			case strings.Contains(statement, "register_table"):
				return call, strings.Contains(call, "RUNNING")
			case statement == `CREATE SCHEMA IF NOT EXISTS "delta"."o'""s"`, statement == "SHOW CATALOGS":
				return oneText("lake"), false
			}
			return refusal("TABLE_NOT_FOUND", "no"), false
		}))})
		e.Hurry()
		_, err := csvOf(t, e, "SELECT * FROM t")
		expectError(t, err, want...)
	}
}

func TestAnotherWarehousesTableDoesNotAnswer(t *testing.T) {
	t.Parallel()
	w := open(t)
	table, err := w.Table(t.Context(), "t")
	must(t, err)
	own := "/t/" + table.OldestFiles()[0].Path
	for path, isOwn := range map[string]bool{
		oneText("file://" + w.Location() + own):                        true,
		oneText("file:///a/copy" + own):                                false,
		oneText("file://" + w.Location() + "/t/result/part-1.parquet"): false, // the same path on another machine
		texts: false, // an empty table
	} {
		c := answering(func(statement string, n int) (string, bool) {
			if strings.Contains(statement, "$path") {
				return path, false
			} else if n == 0 {
				return oneText("answer"), true
			}
			return texts, false
		})
		got, err := csvOf(t, connect(t, w, trino.Options{URL: serve(t, c)}), "SELECT * FROM t")
		if !isOwn {
			expectError(t, err, "is not this warehouse's table", "trino.schema", "trino.location")
			if _, cancelled := c.counts(); got != "" || cancelled != 1 {
				t.Errorf("got %q, and %d queries were cancelled", got, cancelled)
			}
		} else if got != "s\nanswer\n" {
			t.Errorf("got %q and %v", got, err)
		}
	}
}

func TestWhatTrinoLacks(t *testing.T) {
	t.Parallel()
	e := connect(t, open(t), trino.Options{URL: serve(t, answering(func(statement string, _ int) (string, bool) {
		function := statement[strings.IndexByte(statement, '\t')+1 : strings.IndexByte(statement, '(')]
		return fmt.Sprintf(`"error":{"errorType":"USER_ERROR","message":"line 2:2: Function '%s' not registered","errorLocation":{"lineNumber":2,"columnNumber":2}}`, function), false
	}))})
	for query, want := range map[string]string{
		"SELECT * FROM v":      "v is a view of Logpond's",
		"SELECT * FROM _files": "_files is a view of Logpond's",
		"SELECT * FROM u":      `table "u" does not exist; the tables are: t`,
		"SELECT\n\tm(1)":       "m is a macro of Logpond's",
		"SELECT\n\thas_word()": "has_word is Logpond's",
		"SELECT\n\tnope()":     "Trino: Function 'nope' not registered\n\nLINE 2:  nope()\n         ^",
		"DROP TABLE t":         "--engine duckdb",
	} {
		expectError(t, e.Export(t.Context(), query, io.Discard), want)
	}
}

func TestATimeThatTrinoLeavesOpenIsNotGuessed(t *testing.T) {
	t.Parallel()
	var warnings []error
	e := connect(t, open(t), trino.Options{Warn: func(err error) { warnings = append(warnings, err) }, URL: serve(t, answering(func(string, int) (string, bool) {
		return `"columns":[{"name":"t","typeSignature":{"rawType":"timestamp with time zone"}}],"data":[["2026-10-25 01:30:00.000 Europe/Berlin"],["2026-10-25 02:30:00.000 Europe/Berlin"]]`, false
	}))})
	_, err := csvOf(t, e, "SELECT minute(ts AT TIME ZONE 'UTC'), hour(ts)")
	expectError(t, err, "02:30:00.000 Europe/Berlin came twice", "AT TIME ZONE 'UTC'")
	expectError(t, errors.Join(warnings...), "hour takes ts in UTC")
}
