// Package forward carries a collector's text to other Logponds, which commit
// it. It holds the messages, which docs/fleets.md describes, and the sender's
// client. The receiver's end is in server.
package forward

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/errgroup"

	"logpond/collector"
)

const (
	version = 1
	// SizeHeader says how large a request's body is once expanded.
	SizeHeader = "Logpond-Size"
	// MaxSize leaves room for a full shipment that ends with the largest frame of a spool.
	MaxSize = 96 << 20
	// An empty JSON value takes 3 bytes to send and up to 250 to hold, so size alone does not bound memory.
	maxValues   = 1 << 20
	window      = 1 << 20
	mostPackers = 4
)

// While a reply is awaited, one of these comes before it twice a second. Both are white space to JSON.
const (
	Moving = '\n'
	Stuck  = ' '
)

// ErrNoTable is a receiver's answer about a table that it does not know.
var ErrNoTable = errors.New("it has no such table: define it under tables in the receiver's config.yaml")

// Request has one of its three kinds of content.
type Request struct {
	Version  int                     `json:"version"`
	Lookup   *collector.Lookup       `json:"lookup,omitempty"`
	Copy     *collector.CopyQuestion `json:"copy,omitempty"`
	Shipment *collector.Shipment     `json:"shipment,omitempty"`
	Chunks   [][]int                 `json:"chunks,omitempty"` // the lengths of each frame's, whose text follows the JSON
}

// Reply has an error, or the answer of the request's kind.
type Reply struct {
	Error     string                `json:"error,omitempty"`
	Cause     string                `json:"cause,omitempty"`
	Positions *collector.Positions  `json:"positions,omitempty"`
	Copy      *collector.CopyAnswer `json:"copy,omitempty"`
	Receipt   *collector.Receipt    `json:"receipt,omitempty"`
}

// causes are the errors that a sender acts on.
var causes = map[string]error{"outdated": collector.ErrOutdated, "no table": ErrNoTable}

// Failure returns the reply for an error.
func Failure(err error) Reply {
	for name, cause := range causes {
		if errors.Is(err, cause) {
			return Reply{Error: err.Error(), Cause: name}
		}
	}
	return Reply{Error: err.Error()}
}

func (r Reply) errorFor(request Request) error {
	switch {
	case causes[r.Cause] != nil:
		return causes[r.Cause]
	case r.Error != "":
		return errors.New(r.Error)
	case (r.Positions == nil) != (request.Lookup == nil), (r.Copy == nil) != (request.Copy == nil), (r.Receipt == nil) != (request.Shipment == nil):
		return errNotLogpond
	}
	return nil
}

// Encode returns a request's body, and its size once expanded.
func (r Request) Encode() (body []byte, size int, err error) {
	var parts [][]byte
	if r.Version, r.Chunks = version, nil; r.Shipment != nil {
		for _, frame := range r.Shipment.Frames {
			lengths := make([]int, len(frame.Chunks))
			for i, chunk := range frame.Chunks {
				lengths[i] = len(chunk)
			}
			r.Chunks, parts = append(r.Chunks, lengths), append(parts, frame.Chunks...)
		}
	}
	head, err := json.Marshal(r)
	if err != nil {
		return nil, 0, err
	}
	parts = slices.Insert(parts, 0, append(head, '\n'))
	for _, part := range parts {
		size += len(part)
	}
	// The sender is idle until the answer comes, so a backlog is packed on several cores.
	shares := min(runtime.GOMAXPROCS(0), mostPackers, 1+size/(2*window))
	packed := make([]bytes.Buffer, shares)
	var packing errgroup.Group
	for i := range shares {
		packing.Go(func() error { return pack(&packed[i], parts[i*len(parts)/shares:(i+1)*len(parts)/shares]) })
	}
	err = packing.Wait()
	for i := range packed {
		body = append(body, packed[i].Bytes()...)
	}
	return body, size, err
}

// pack writes one zstd frame.
func pack(out io.Writer, parts [][]byte) error {
	packer, err := zstd.NewWriter(out, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(window))
	if err != nil {
		return err
	}
	for _, part := range parts {
		_, _ = packer.Write(part) // Close reports a failure
	}
	return packer.Close()
}

// Decode reads a request's body, which must expand to size.
func Decode(body io.Reader, size int) (r Request, err error) {
	unpacker, err := zstd.NewReader(bufio.NewReader(body), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(window))
	if err != nil {
		return r, err
	}
	defer unpacker.Close()
	content := make([]byte, size)
	if _, err := io.ReadFull(unpacker, content); err != nil {
		return r, err
	}
	// The checksum is verified only at the end.
	if _, err := io.CopyN(io.Discard, unpacker, 1); !errors.Is(err, io.EOF) {
		return r, errors.Join(errors.New("it does not end at its stated size"), err)
	}
	return parse(content)
}

func parse(content []byte) (r Request, err error) {
	head, text, _ := bytes.Cut(content, []byte("\n"))
	if bytes.Count(head, []byte(",")) > maxValues {
		return r, fmt.Errorf("it has over %d values", maxValues)
	}
	if err = json.Unmarshal(head, &r); r.Version > version {
		return r, fmt.Errorf("it is in version %d of the protocol, so upgrade the receiver", r.Version)
	}
	if err != nil || r.Shipment == nil {
		return r, err
	}
	errLengths := errors.New("its text is not of the stated lengths")
	if len(r.Chunks) != len(r.Shipment.Frames) {
		return r, errLengths
	}
	for i, lengths := range r.Chunks {
		frame := &r.Shipment.Frames[i]
		for _, length := range lengths {
			if length <= 0 || length > len(text) {
				return r, errLengths
			}
			frame.Chunks, text = append(frame.Chunks, text[:length]), text[length:]
		}
	}
	if len(text) > 0 {
		return r, errLengths
	}
	return r, nil
}
