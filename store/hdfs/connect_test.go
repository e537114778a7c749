package hdfs

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"logpond/store"
	"logpond/store/storetest"
)

var must = storetest.Must

// impatient keeps tests of giving up short.
var impatient = limits{firstContact: time.Second, stall: 2 * time.Second, outage: time.Second, cleanup: 500 * time.Millisecond}

// listen returns a listener that, unless served, is a frozen server: the kernel
// accepts connections and nothing answers.
func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener
}

// expectFailure checks that a call fails in time, with one line that has every wanted part.
func expectFailure(t *testing.T, within time.Duration, call func() error, wanted ...string) {
	t.Helper()
	start := time.Now()
	err := call()
	if took := time.Since(start); err == nil || took > within {
		t.Fatalf("got %v after %v, want an error within %v", err, took, within)
	}
	t.Log(err)
	if strings.Contains(err.Error(), "\n") || strings.Contains(err.Error(), "org.apache") || strings.Contains(err.Error(), "secret") {
		t.Errorf("the error shows too much: %v", err)
	}
	for _, want := range wanted {
		if !strings.Contains(err.Error(), want) {
			t.Errorf("the error lacks %q: %v", want, err)
		}
	}
}

// expectPromptCancel checks that a call which is stuck ends soon after its context.
func expectPromptCancel(t *testing.T, call func(context.Context) error) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(200*time.Millisecond, cancel)
	start := time.Now()
	if err := call(ctx); !errors.Is(err, context.Canceled) || time.Since(start) > 3*time.Second {
		t.Errorf("got %v after %v, want context.Canceled at once", err, time.Since(start))
	}
}

func connectTo(ctx context.Context, address string, limits limits) func() error {
	return func() error {
		_, err := newWithLimits(ctx, "hdfs://me:secret@"+address+"/logs", store.Access{}, Settings{}, limits)
		return err
	}
}

func TestFirstContactWithAClosedPortFailsAtOnce(t *testing.T) {
	listener := listen(t)
	listener.Close()
	address := listener.Addr().String()
	expectFailure(t, 2*time.Second, connectTo(t.Context(), address, defaultLimits), "NameNode "+address+": connection refused")
}

func TestFirstContactWithAFrozenServerTimesOut(t *testing.T) {
	address := listen(t).Addr().String()
	expectFailure(t, 3*time.Second, connectTo(t.Context(), address, impatient), "NameNode "+address+": no answer in 1s")
}

func TestFirstContactWithAWebPortPointsToTheRPCAddress(t *testing.T) {
	web := httptest.NewServer(http.NotFoundHandler())
	defer web.Close()
	expectFailure(t, 5*time.Second, connectTo(t.Context(), web.Listener.Addr().String(), impatient), "RPC address")
}

func TestCancellingInterruptsFirstContact(t *testing.T) {
	address := listen(t).Addr().String()
	expectPromptCancel(t, func(ctx context.Context) error { return connectTo(ctx, address, defaultLimits)() })
}
