package s3

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"logpond/internal/testenv"
	"logpond/store"
	"logpond/store/storetest"
)

func TestServerThatIgnoresConditionsIsOnlyRead(t *testing.T) {
	bucket := newFake()
	bucket.ignoresCondition, bucket.objects["/bucket/root/marker"] = true, []byte("first")
	s := storeOn(t, bucket.ServeHTTP, patient)
	ctx := t.Context()
	for _, err := range []error{s.PutIfAbsent(ctx, "marker", nil), s.Put(ctx, "marker", nil), s.Replace(ctx, "marker", nil), s.Delete(ctx, "marker")} {
		expectError(t, err, "If-None-Match", "s3.endpoint")
	}
	storetest.ExpectContent(t, s, "marker", []byte("first"))
}

func TestConditionsAreCheckedByOneRequestAndOnlyBeforeAWrite(t *testing.T) {
	bucket := newFake()
	storetest.Must(t, storeOn(t, bucket.ServeHTTP, patient).Put(t.Context(), "a", nil))
	bucket.takeRequests()
	s := storeOn(t, bucket.ServeHTTP, patient)
	storetest.ExpectContent(t, s, "a", nil)
	if got := bucket.takeRequests(); slices.ContainsFunc(got, func(r string) bool { return !strings.HasPrefix(r, "GET") }) {
		t.Errorf("reading sent %q", got)
	}
	storetest.Must(t, errors.Join(s.Put(t.Context(), "b", nil), s.PutIfAbsent(t.Context(), "c", nil)))
	if got := bucket.takeRequests(); len(got) != 3 {
		t.Errorf("two writes sent %q", got)
	}
	bucket.ignoresCondition = true
	s.conditions.passed.Store(new(time.Now().Add(-checkLasts)))
	expectError(t, s.Put(t.Context(), "d", nil), "If-None-Match")
}

func TestCancelledWriteDoesNotWaitForAnothersCheck(t *testing.T) {
	bucket, checking, thaw := newFake(), make(chan struct{}), make(chan struct{})
	freeze := sync.OnceFunc(func() { close(checking); <-thaw })
	s := storeOn(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPut {
			freeze()
		}
		bucket.ServeHTTP(w, r)
	}, patient)
	first := make(chan error)
	go func() { first <- s.Put(t.Context(), "a", nil) }()
	<-checking
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if err := s.Put(ctx, "b", nil); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want context.DeadlineExceeded", err)
	}
	close(thaw)
	storetest.Must(t, <-first)
}

// A gateway may answer for a server that is down.
func TestWebPageIsNeitherAWriteNorAMissingObject(t *testing.T) {
	bucket := newFake()
	s := storeOn(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/bucket/root/welcome":
			fmt.Fprint(w, "<html>Back soon</html>")
		case "/bucket/root/unrouted":
			http.NotFound(w, r)
		default:
			bucket.ServeHTTP(w, r)
		}
	}, patient)
	for _, name := range []string{"welcome", "unrouted"} {
		_, openErr := s.Open(t.Context(), name)
		for _, err := range []error{openErr, s.Put(t.Context(), name, nil), s.PutIfAbsent(t.Context(), name, nil)} {
			if expectError(t, err, "does not answer as S3"); errors.Is(err, fs.ErrNotExist) {
				t.Errorf("%v counts as a missing object", err)
			}
		}
	}
}

func TestDirectoryBucketIsNotWritten(t *testing.T) {
	s := storeOn(t, newFake().ServeHTTP, patient)
	s.bucket = "logs--use1-az4--x-s3"
	expectError(t, s.Put(t.Context(), "file", nil), "general purpose bucket")
}

// halfReply sends the first half of next's answer.
func halfReply(w http.ResponseWriter, r *http.Request, next http.Handler) {
	whole := httptest.NewRecorder()
	next.ServeHTTP(whole, r)
	for name, values := range whole.Header() {
		w.Header()[name] = values
	}
	w.WriteHeader(whole.Code)
	_, _ = w.Write(whole.Body.Bytes()[:whole.Body.Len()/2])
	w.(http.Flusher).Flush()
}

func TestFaultsAreRiddenOut(t *testing.T) {
	type fault func(w http.ResponseWriter, r *http.Request, next http.Handler)
	refusal := func(status int, code string) fault {
		return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			testenv.RefuseAsS3(w, status, code, "Try again")
		}
	}
	for name, fault := range map[string]fault{
		"throttled": refusal(http.StatusServiceUnavailable, "SlowDown"),
		"rate":      refusal(http.StatusBadRequest, "ThrottlingException"),
		"conflict":  refusal(http.StatusConflict, "ConditionalRequestConflict"),
		"internal":  refusal(http.StatusInternalServerError, "InternalError"),
		"gateway": func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			http.Error(w, "<html><hr>", http.StatusBadGateway)
		},
		"lost reply": func(_ http.ResponseWriter, r *http.Request, next http.Handler) { testenv.LoseReply(r, next) },
		"cut short": func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			halfReply(w, r, next)
			panic(http.ErrAbortHandler)
		},
		"stalled": func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			halfReply(w, r, next)
			<-r.Context().Done()
		},
	} {
		t.Run(name, func(t *testing.T) {
			var count atomic.Int64
			bucket := newFake()
			s := storeOn(t, func(w http.ResponseWriter, r *http.Request) {
				if count.Add(1)%2 == 0 {
					fault(w, r, bucket)
				} else {
					bucket.ServeHTTP(w, r)
				}
			}, limits{firstContact: time.Minute, stall: 200 * time.Millisecond, outage: time.Minute})
			data := storetest.Noise(1 << 20)
			// After a lost reply the put finds its own object.
			if err := s.PutIfAbsent(t.Context(), "file", data); !errors.Is(err, fs.ErrExist) {
				storetest.Must(t, err)
			}
			if err := s.PutIfAbsent(t.Context(), "file", nil); !errors.Is(err, fs.ErrExist) {
				t.Errorf("the second put: got %v, want fs.ErrExist", err)
			}
			storetest.ExpectContent(t, s, "file", data)
			storetest.ExpectNames(t, s, "empty")
			storetest.Must(t, s.Delete(t.Context(), "file"))
		})
	}
}

func TestBusyServerIsNoWrongEndpoint(t *testing.T) {
	var isCalm atomic.Bool
	s := storeOn(t, func(w http.ResponseWriter, r *http.Request) {
		if isCalm.Load() {
			newFake().ServeHTTP(w, r)
		} else {
			testenv.RefuseAsS3(w, http.StatusServiceUnavailable, "SlowDown", "Please reduce your request rate.")
		}
	}, limits{firstContact: time.Second, stall: time.Minute, outage: time.Minute})
	isCalm.Store(true)
	storetest.ExpectNames(t, s, ".")
}

func TestRetriesEnd(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s := storeOn(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/bucket/root/busy":
			testenv.RefuseAsS3(w, http.StatusServiceUnavailable, "SlowDown", "Please reduce your request rate.")
		case "/bucket/root/private":
			testenv.RefuseAsS3(w, http.StatusForbidden, "AccessDenied", "Access Denied")
		case "/bucket/root/frozen":
			cancel()
			<-r.Context().Done()
		default:
			newFake().ServeHTTP(w, r)
		}
	}, limits{firstContact: time.Minute, stall: time.Minute, outage: 50 * time.Millisecond})
	for name, want := range map[string]error{"busy": store.ErrAway, "private": fs.ErrPermission, "missing": fs.ErrNotExist} {
		if _, err := s.Open(ctx, name); !errors.Is(err, want) || strings.Contains(err.Error(), "retried") != (name == "busy") {
			t.Errorf("%s: got %v, want %v", name, err, want)
		}
	}
	if _, err := s.Open(ctx, "frozen"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want context.Canceled", err)
	}
}

func TestReadsNeverMixVersions(t *testing.T) {
	s := storeOn(t, newFake().ServeHTTP, patient)
	for _, size := range []int{10, 2 * headSize, 3 * headSize} {
		storetest.Must(t, s.Put(t.Context(), "file", storetest.Noise(2*headSize)))
		f, err := s.Open(t.Context(), "file")
		storetest.Must(t, err)
		storetest.Must(t, s.Put(t.Context(), "file", make([]byte, size)))
		if _, err := io.ReadAll(f); !errors.Is(err, store.ErrReplaced) {
			t.Errorf("replaced by %d bytes: got %v", size, err)
		}
	}
}

// Two writers may save the same checkpoint while a query reads it.
func TestWholeReadStartsOverAfterAReplacement(t *testing.T) {
	bucket, second := newFake(), storetest.Noise(2*headSize)
	bucket.objects["/bucket/root/state"] = make([]byte, 2*headSize)
	s := storeOn(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Range") > "bytes=1" {
			bucket.Lock()
			bucket.objects[r.URL.Path] = second
			bucket.Unlock()
		}
		bucket.ServeHTTP(w, r)
	}, patient)
	storetest.ExpectContent(t, s, "state", second)
}

func TestReadsFetchLittleMoreThanTheyUse(t *testing.T) {
	bucket, data := newFake(), storetest.Noise(16<<20)
	bucket.objects["/bucket/root/file"] = data
	s := storeOn(t, bucket.ServeHTTP, patient)
	f, err := s.Open(t.Context(), "file")
	storetest.Must(t, err)
	defer f.Close()
	bucket.takeRequests()
	offsets := []int{9 << 20, 9<<20 + 5000, 1 << 20, 7, headSize - 50, 15 << 20, 2 << 20, len(data) - 100}
	for _, offset := range offsets {
		got := make([]byte, 100)
		_, err := f.Seek(int64(offset), io.SeekStart)
		storetest.Must(t, err)
		if _, err = io.ReadFull(f, got); err != nil || !bytes.Equal(got, data[offset:][:100]) {
			t.Fatalf("wrong bytes at %d (%v)", offset, err)
		}
	}
	asked := 0
	for _, request := range bucket.takeRequests() {
		var first, last int
		_, err := fmt.Sscanf(request, "GET /bucket/root/file bytes=%d-%d", &first, &last)
		storetest.Must(t, err)
		asked += last + 1 - first
	}
	if asked > len(offsets)*leastRange {
		t.Errorf("%d small reads asked for %d bytes", len(offsets), asked)
	}

	_, err = f.Seek(0, io.SeekStart)
	storetest.Must(t, err)
	var whole bytes.Buffer
	_, err = io.Copy(struct{ io.Writer }{&whole}, f)
	if requests := bucket.takeRequests(); err != nil || !bytes.Equal(whole.Bytes(), data) || len(requests) > 3 {
		t.Errorf("read %d bytes in %q (%v)", whole.Len(), requests, err)
	}
}

func TestListingInAmazonsForm(t *testing.T) {
	s := storeOn(t, func(w http.ResponseWriter, r *http.Request) {
		rest := `<IsTruncated>true</IsTruncated><NextContinuationToken>more</NextContinuationToken>
			<Contents><Key>root/</Key></Contents><Contents><Key>root/a+b%2B%01</Key></Contents>`
		if r.URL.Query().Get("continuation-token") == "more" {
			rest = `<IsTruncated>false</IsTruncated><Contents><Key>root/c.log</Key></Contents>
				<CommonPrefixes><Prefix>root//</Prefix></CommonPrefixes><CommonPrefixes><Prefix>root/c/</Prefix></CommonPrefixes>`
		}
		fmt.Fprintf(w, "<ListBucketResult><EncodingType>url</EncodingType>%s</ListBucketResult>", rest)
	}, patient)
	storetest.ExpectNames(t, s, ".", "", "a b+\x01", "c", "c.log")
}
