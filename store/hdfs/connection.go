package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"syscall"
	"time"
)

// dialer connects to one kind of server.
type dialer struct {
	role  string // NameNode or DataNode
	stall time.Duration
	// life closes the connections when it ends. The library takes no context,
	// so that is the only way to interrupt it.
	life context.Context
}

func (d dialer) dial(_ context.Context, network, address string) (net.Conn, error) {
	c := &connection{server: d.role + " " + address, stall: d.stall}
	socket, err := (&net.Dialer{Timeout: d.stall}).DialContext(d.life, network, address)
	if err != nil {
		return nil, c.blame(err)
	}
	c.Conn = socket
	c.unwatch = context.AfterFunc(d.life, func() { socket.Close() })
	return c, nil
}

// connection is a socket that gives up on a silent server, however long the
// whole transfer takes, and names the server in its errors.
type connection struct {
	net.Conn
	server  string
	stall   time.Duration
	unwatch func() bool
}

func (c *connection) Read(p []byte) (int, error) {
	if err := c.SetReadDeadline(time.Now().Add(c.stall)); err != nil {
		return 0, c.blame(err)
	}
	n, err := c.Conn.Read(p)
	return n, c.blame(err)
}

func (c *connection) Write(p []byte) (int, error) {
	if err := c.SetWriteDeadline(time.Now().Add(c.stall)); err != nil {
		return 0, c.blame(err)
	}
	n, err := c.Conn.Write(p)
	return n, c.blame(err)
}

func (c *connection) Close() error {
	c.unwatch()
	return c.Conn.Close()
}

// connectionError wraps nothing: a socket's io.EOF or EACCES must not pass for a file's.
type connectionError struct {
	server, cause string
	silent        bool // it ran out of time
}

func (e *connectionError) Error() string { return e.server + ": " + e.cause }

func (c *connection) blame(err error) error {
	if err == nil {
		return nil
	}
	cause := err.Error()
	errno, isErrno := errors.AsType[syscall.Errno](err)
	switch {
	case errors.Is(err, io.EOF):
		cause = "connection closed"
	case os.IsTimeout(err):
		cause = fmt.Sprintf("no answer in %v", c.stall)
	case isErrno:
		cause = errno.Error()
	}
	return &connectionError{c.server, cause, os.IsTimeout(err)}
}
