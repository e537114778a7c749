package hdfs

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"regexp"
	"slices"
	"strings"
)

// dataNodeSockets are those that a client has opened for its present borrower.
// The library leaves open the ones on which it is refused or fails.
type dataNodeSockets struct {
	dialer dialer
	open   []net.Conn
}

func (d *dataNodeSockets) dial(ctx context.Context, network, address string) (net.Conn, error) {
	socket, err := d.dialer.dial(ctx, network, address)
	if err != nil {
		return nil, err
	}
	d.open = append(d.open, socket)
	return &strongestFirst{Conn: socket}, nil
}

func (d *dataNodeSockets) closeAll() {
	for _, socket := range d.open {
		socket.Close()
	}
	d.open = nil
}

var (
	// saslGreeting is how a client starts to negotiate with a DataNode.
	saslGreeting  = []byte{0xde, 0xad, 0xbe, 0xef}
	offeredLevels = regexp.MustCompile(`qop="([a-z,-]+)"`)
)

// strongestFirst reorders the levels of protection that a DataNode offers. The
// library takes the first, which on a cluster that allows several may be none.
type strongestFirst struct {
	net.Conn
	greeted, challengeDue bool
	challenge             bytes.Reader // what the library has yet to read of it
}

func (c *strongestFirst) Write(p []byte) (int, error) {
	if !c.greeted {
		c.greeted, c.challengeDue = true, bytes.HasPrefix(p, saslGreeting)
	}
	return c.Conn.Write(p)
}

func (c *strongestFirst) Read(p []byte) (int, error) {
	if c.challengeDue {
		c.challengeDue = false
		challenge, err := readDelimited(c.Conn)
		if err != nil {
			return 0, err
		}
		if match := offeredLevels.FindSubmatch(challenge); match != nil {
			levels, ranking := strings.Split(string(match[1]), ","), []string{"auth", "auth-int", "auth-conf"}
			slices.SortFunc(levels, func(a, b string) int { return slices.Index(ranking, b) - slices.Index(ranking, a) })
			copy(match[1], strings.Join(levels, ","))
		}
		c.challenge.Reset(challenge)
	}
	if c.challenge.Len() > 0 {
		return c.challenge.Read(p)
	}
	return c.Conn.Read(p)
}

// readDelimited reads until it has the whole of a short message, and the varint before it.
func readDelimited(r io.Reader) ([]byte, error) {
	buffer := make([]byte, 4096)
	for filled := 0; filled < len(buffer); {
		n, err := r.Read(buffer[filled:])
		if err != nil {
			return nil, err
		}
		filled += n
		if size, prefix := binary.Uvarint(buffer[:filled]); prefix > 0 && uint64(filled-prefix) >= size {
			return buffer[:filled], nil
		}
	}
	return nil, errors.New("a DataNode's SASL challenge is too long")
}
