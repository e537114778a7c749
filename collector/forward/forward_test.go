package forward

import (
	"bytes"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"reflect"
	"strings"
	"testing"

	"logpond/collector"
)

const token = "a-secret-token"

func clientOf(t *testing.T, servers ...*httptest.Server) *Client {
	o := Options{Token: token, Logger: slog.New(slog.DiscardHandler)}
	for _, s := range servers {
		t.Cleanup(s.Close)
		address, _ := url.Parse(s.URL)
		o.Receivers = append(o.Receivers, address)
	}
	return NewClient(o)
}

func answering(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func closed() *httptest.Server {
	s := httptest.NewServer(http.NotFoundHandler())
	s.Close()
	return s
}

func TestErrorsNameTheCauseAndTheSetting(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	defer elsewhere.Close()
	untrusted := httptest.NewUnstartedServer(answering(200, ""))
	untrusted.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	untrusted.StartTLS()
	for want, s := range map[string]*httptest.Server{
		"connection refused; check forward.to":  closed(),
		"LOGPOND_FORWARD_TOKEN":                 httptest.NewServer(answering(401, "")),
		"does not answer as a Logpond":          httptest.NewServer(answering(200, "<html>")),
		"must name the listen.http address":     httptest.NewServer(answering(200, "{}")),
		"hung up before it answered":            httptest.NewServer(answering(200, "\n \n")),
		`502 Bad Gateway: "no upstream\x1b[2J"`: httptest.NewServer(answering(502, "no upstream\x1b[2J\n")),
		"client_max_body_size":                  httptest.NewServer(answering(413, "<html>")),
		"307 Temporary Redirect":                httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect)),
		"set forward.tls_ca":                    untrusted,
	} {
		_, err := clientOf(t, s).Look(t.Context(), "t", collector.Lookup{})
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), s.URL) || strings.Contains(err.Error(), token) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAPrivateAuthorityIsTrusted(t *testing.T) {
	s := httptest.NewTLSServer(answering(200, `{"positions":{"edition":"e"}}`))
	o := clientOf(t, s).Options
	o.Roots = x509.NewCertPool()
	o.Roots.AddCert(s.Certificate())
	if found, err := NewClient(o).Look(t.Context(), "t", collector.Lookup{}); err != nil || found.Edition != "e" {
		t.Error(found, err)
	}
}

func TestASenderFailsOverAndStays(t *testing.T) {
	failures := 0
	failing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		failures++
		fmt.Fprint(w, `{"error":"no warehouse"}`)
	}))
	c := clientOf(t, closed(), failing, httptest.NewServer(answering(200, "\n \n"+`{"receipt":{"rows":3}}`)))
	c.prefer(0)
	for range 3 {
		moves := 0
		if receipt, err := c.Ship(t.Context(), "t", new(collector.Shipment), func() { moves++ }); err != nil || receipt.Rows != 3 || moves != 2 {
			t.Error(receipt, moves, err)
		}
	}
	if failures != 1 {
		t.Errorf("the failing receiver was asked %d times", failures)
	}
}

func TestATableIsUnknownOnlyIfNoReceiverCouldHaveIt(t *testing.T) {
	lacking := func() *httptest.Server { return httptest.NewServer(answering(200, `{"error":"x","cause":"no table"}`)) }
	if _, err := clientOf(t, lacking(), lacking()).Look(t.Context(), "t", collector.Lookup{}); !errors.Is(err, ErrNoTable) {
		t.Error(err)
	}
	if _, err := clientOf(t, lacking(), closed()).Look(t.Context(), "t", collector.Lookup{}); err == nil || errors.Is(err, ErrNoTable) {
		t.Error(err)
	}
}

func TestADamagedRequestIsRefused(t *testing.T) {
	shipment := &collector.Shipment{Frames: []collector.Frame{{Chunks: [][]byte{[]byte("a\n"), []byte("b\xff\n")}}, {Cut: true}}}
	body, size, err := Request{Shipment: shipment}.Encode()
	if err != nil {
		t.Fatal(err)
	}
	isIntact := func(r Request) bool { return reflect.DeepEqual(r.Shipment, shipment) }
	if r, err := Decode(bytes.NewReader(body), size); err != nil || !isIntact(r) {
		t.Fatal(r, err)
	}
	for i := range body {
		flipped := bytes.Clone(body)
		flipped[i] ^= 1
		if r, err := Decode(bytes.NewReader(flipped), size); err == nil && !isIntact(r) {
			t.Errorf("a change to byte %d went unnoticed", i)
		}
		if _, err := Decode(io.LimitReader(bytes.NewReader(body), int64(i)), size); err == nil {
			t.Errorf("the first %d bytes passed for all", i)
		}
	}
	for _, wrong := range []int{0, size - 1, size + 1} {
		if _, err := Decode(bytes.NewReader(body), wrong); err == nil {
			t.Errorf("%d passed for the size, which is %d", wrong, size)
		}
	}
	if _, err := parse([]byte(`{"version":2,"shipment":7}`)); err == nil || !strings.Contains(err.Error(), "upgrade the receiver") {
		t.Error(err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"version":1,"shipment":{"frames":[{"offset":3},{}]},"chunks":[[2,1],[]]}` + "\na\nb"))
	f.Fuzz(func(t *testing.T, content []byte) {
		r, err := parse(content)
		if err != nil || r.Shipment == nil {
			return
		}
		var text []byte
		for _, frame := range r.Shipment.Frames {
			text = append(text, bytes.Join(frame.Chunks, nil)...)
		}
		if _, want, _ := bytes.Cut(content, []byte("\n")); !bytes.Equal(text, want) {
			t.Errorf("the chunks are %q", text)
		}
	})
}
