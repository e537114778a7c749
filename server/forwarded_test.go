package server

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"logpond/collector"
	"logpond/collector/forward"
)

// slowLookups answers once it is closed.
type slowLookups struct {
	Receiver
	answer chan struct{}
}

func (slowLookups) IsStuck(string) bool { return false }

func (s slowLookups) Look(context.Context, string, collector.Lookup) (collector.Positions, error) {
	<-s.answer
	return collector.Positions{Edition: "answered"}, nil
}

// forwardPart sends a request whose body may be short of its length, and returns the reply as it comes.
func (f *fixture) forwardPart(body []byte, length, size int) *bufio.Reader {
	conn, err := net.Dial("tcp", strings.TrimPrefix(f.url, "http://"))
	f.must(err)
	f.Cleanup(func() { conn.Close() })
	_, err = fmt.Fprintf(conn, "POST /v1/forward/app HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\n%s: %d\r\nContent-Length: %d\r\n\r\n%s",
		testToken, forward.SizeHeader, size, length, body)
	f.must(err)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil) //nolint:bodyclose // with the connection
	f.must(err)
	return bufio.NewReader(response.Body)
}

func TestSendersThatFallSilentHoldUpNoOneForLong(t *testing.T) {
	t.Parallel()
	receiver := slowLookups{answer: make(chan struct{})}
	close(receiver.answer)
	f := start(t, testCapacity, func(o *Options) { o.Receiver = receiver })
	silent := f.forwardPart(nil, 1000, maxShipmentMemory/2)
	f.forwardPart(nil, 1000, maxShipmentMemory/2)
	body, size, err := forward.Request{Lookup: new(collector.Lookup)}.Encode()
	f.must(err)
	reply, err := io.ReadAll(f.forwardPart(body, len(body), size))
	if signs, answer, _ := bytes.Cut(reply, []byte("{")); !bytes.Contains(signs, []byte{forward.Stuck}) || !bytes.Contains(answer, []byte("answered")) {
		t.Errorf("the sender that waited got %q, %v", reply, err)
	}
	if reply, err := silent.ReadString('}'); !strings.Contains(reply, "cannot be read") {
		t.Errorf("the silent one got %q, %v", reply, err)
	}
}

func TestALookupThatHangsIsNoProgress(t *testing.T) {
	t.Parallel()
	receiver := slowLookups{answer: make(chan struct{})}
	defer close(receiver.answer)
	f := start(t, testCapacity, func(o *Options) { o.Receiver = receiver })
	body, size, err := forward.Request{Lookup: new(collector.Lookup)}.Encode()
	f.must(err)
	signs := make([]byte, 3)
	if _, err := io.ReadFull(f.forwardPart(body, len(body), size), signs); signs[2] != forward.Stuck {
		t.Errorf("got %q, %v", signs, err)
	}
}
