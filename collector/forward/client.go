package forward

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"

	"logpond/collector"
)

const (
	connectTimeout = 3 * time.Second
	// silenceLimit is many of a receiver's signs of life.
	silenceLimit = 10 * time.Second
	// A receiver takes only so many connections, so a fleet cannot keep one each between rolls.
	idleTimeout = time.Second
	// stayFor is how long a sender keeps to a receiver that works. Choosing anew spreads the load after an outage.
	stayFor = 10 * time.Minute
)

var (
	errNotLogpond = errors.New("it does not answer as a Logpond receiver: forward.to must name the listen.http address of one")
	errSilent     = fmt.Errorf("it has been silent for %v", silenceLimit)
)

// Options say where to forward to.
type Options struct {
	Receivers []*url.URL
	Token     string
	Roots     *x509.CertPool // nil for the machine's
	Logger    *slog.Logger
}

// Client is a collector.Receiver that fails over among several. It is safe for concurrent use.
type Client struct {
	Options
	http *http.Client

	mu       sync.Mutex
	current  int
	chosenAt time.Time
}

// NewClient returns a Client that has yet to connect.
func NewClient(o Options) *Client {
	return &Client{Options: o, http: &http.Client{
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: connectTimeout}).DialContext,
			TLSClientConfig: &tls.Config{RootCAs: o.Roots}, TLSHandshakeTimeout: connectTimeout, IdleConnTimeout: idleTimeout,
		},
		// Logs and the token go only where the settings say.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// Look implements collector.Receiver.
func (c *Client) Look(ctx context.Context, table string, l collector.Lookup) (collector.Positions, error) {
	reply, err := c.ask(ctx, table, Request{Lookup: &l}, func() {})
	return valueOf(reply.Positions), err
}

// FindHolder implements collector.Receiver.
func (c *Client) FindHolder(ctx context.Context, table string, q collector.CopyQuestion) (collector.CopyAnswer, error) {
	reply, err := c.ask(ctx, table, Request{Copy: &q}, func() {})
	return valueOf(reply.Copy), err
}

// Ship implements collector.Receiver.
func (c *Client) Ship(ctx context.Context, table string, s *collector.Shipment, progress func()) (collector.Receipt, error) {
	reply, err := c.ask(ctx, table, Request{Shipment: s}, progress)
	return valueOf(reply.Receipt), err
}

func valueOf[T collector.Positions | collector.CopyAnswer | collector.Receipt](answer *T) (value T) {
	if answer != nil {
		value = *answer
	}
	return value
}

// ask tries each receiver in turn. Its error wraps ErrNoTable only if all of them say so.
func (c *Client) ask(ctx context.Context, table string, request Request, progress func()) (Reply, error) {
	body, size, err := request.Encode()
	if err != nil {
		return Reply{}, err
	}
	var failures []error
	first, lacking := c.preferred(), 0
	for turn := range c.Receivers {
		i := (first + turn) % len(c.Receivers)
		reply, err := c.post(ctx, c.Receivers[i].JoinPath("v1/forward", table), body, size, progress)
		if err == nil {
			err = reply.errorFor(request)
		}
		if err == nil || errors.Is(err, collector.ErrOutdated) {
			if turn > 0 {
				c.Logger.Warn("forwarding to another receiver", "receiver", c.Receivers[i].String(), "cause", errors.Join(failures...))
				c.prefer(i)
			}
			return reply, err
		}
		if errors.Is(err, ErrNoTable) {
			lacking++
		}
		if failures = append(failures, fmt.Errorf("receiver %s: %s", c.Receivers[i], explain(err))); ctx.Err() != nil {
			break
		}
	}
	if lacking == len(c.Receivers) {
		return Reply{}, fmt.Errorf("receiver %s, asked for %s: %w", c.Receivers[first], table, ErrNoTable)
	}
	return Reply{}, errors.Join(failures...)
}

func (c *Client) preferred() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.chosenAt) > stayFor {
		c.current, c.chosenAt = rand.IntN(len(c.Receivers)), time.Now()
	}
	return c.current
}

func (c *Client) prefer(i int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.current, c.chosenAt = i, time.Now()
}

func (c *Client) post(ctx context.Context, address *url.URL, body []byte, size int, progress func()) (reply Reply, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(silenceLimit, func() { cancel(errSilent) })
	defer silence.Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), bytes.NewReader(body))
	if err != nil {
		return reply, err
	}
	request.Header.Set("Authorization", "Bearer "+c.Token)
	request.Header.Set("Content-Encoding", "zstd")
	request.Header.Set(SizeHeader, strconv.Itoa(size))
	request.Header["Idempotency-Key"] = nil // not sent; lets net/http try again if a kept connection was closed
	response, err := c.http.Do(request)
	if err != nil {
		return reply, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return reply, errorOfStatus(response)
	}
	content := bufio.NewReader(lively{response.Body, silence})
	for {
		sign, err := content.ReadByte()
		switch {
		case err != nil:
			return reply, fmt.Errorf("it hung up before it answered: %w", err)
		case sign == Moving:
			progress()
		case sign == '{':
			err := json.NewDecoder(io.MultiReader(bytes.NewReader([]byte{sign}), content)).Decode(&reply)
			return reply, err
		case sign != Stuck:
			return reply, errNotLogpond
		}
	}
}

// lively puts off a timer for as long as bytes come.
type lively struct {
	io.Reader
	silence *time.Timer
}

func (l lively) Read(p []byte) (int, error) {
	l.silence.Reset(silenceLimit)
	return l.Reader.Read(p)
}

func errorOfStatus(response *http.Response) error {
	switch response.StatusCode {
	case http.StatusUnauthorized, http.StatusForbidden:
		return errors.New("it refuses the token: LOGPOND_FORWARD_TOKEN must be the receiver's LOGPOND_INGEST_TOKEN")
	case http.StatusNotFound, http.StatusMethodNotAllowed:
		return errNotLogpond
	case http.StatusRequestEntityTooLarge:
		return fmt.Errorf("it refuses so large a request: a proxy in between must allow %d MiB, in nginx by client_max_body_size", MaxSize>>20)
	}
	const longest = 200
	said, _ := io.ReadAll(io.LimitReader(response.Body, longest))
	return fmt.Errorf("it answers %s: %q", response.Status, bytes.TrimSpace(said))
}

// explain names the setting to look at.
func explain(err error) string {
	request, isOfRequest := errors.AsType[*url.Error](err)
	switch {
	case errors.Is(err, errSilent):
		return errSilent.Error()
	case !isOfRequest:
		return err.Error()
	case errors.As(err, new(x509.UnknownAuthorityError)):
		return request.Err.Error() + "; set forward.tls_ca"
	}
	return request.Err.Error() + "; check forward.to"
}
