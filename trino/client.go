package trino

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os/user"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/cenkalti/backoff/v5"
)

// patience is how long the client waits for each thing.
type patience struct {
	greeting time.Duration // for a first answer, so that a wrong URL shows soon
	reply    time.Duration // for one request; Trino answers every second or so, with or without rows
	outage   time.Duration // for retries of one request
	workers  time.Duration // between looks at why a query waits
	store    time.Duration // for Trino to look at a table's folder
	aside    time.Duration // for a cancellation, or the list of workers
}

var defaultPatience = patience{
	greeting: 4 * time.Second, reply: time.Minute, outage: 30 * time.Second,
	workers: 2 * time.Second, store: 15 * time.Second, aside: 3 * time.Second,
}

// client makes requests of one coordinator. Trino's own Go client does not ask
// again for a page that breaks off, and so would fail a long result for one lost packet.
type client struct {
	base                  *url.URL
	user, password, token string
	catalog, schema       string
	http                  *http.Client
	patience              patience
	greeted               atomic.Bool
}

// newClient's errors do not quote the URL, which may hold a password.
func newClient(o Options) (*client, error) {
	if o.URL == "" {
		return nil, errors.New("the engine trino needs its coordinator's URL: set --trino, LOGPOND_TRINO_URL or trino.url")
	}
	base, err := url.Parse(o.URL)
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Hostname() == "" || base.RawQuery != "" || base.Fragment != "" {
		return nil, errors.New("malformed Trino URL: write --trino or trino.url as http://host:port or https://host:port")
	}
	switch _, hasPassword := base.User.Password(); {
	case hasPassword:
		return nil, errors.New("the Trino URL holds a password: put that in LOGPOND_TRINO_PASSWORD")
	case o.Password != "" && o.Token != "":
		return nil, errors.New("set only one of LOGPOND_TRINO_PASSWORD and LOGPOND_TRINO_TOKEN")
	case o.Password+o.Token != "" && base.Scheme != "https":
		return nil, errors.New("LOGPOND_TRINO_PASSWORD and LOGPOND_TRINO_TOKEN are sent only over https: change --trino or trino.url, or unset them")
	}
	c := &client{base: base, user: cmp.Or(o.User, base.User.Username()), password: o.Password, token: strings.TrimSpace(o.Token), patience: defaultPatience}
	if base.User = nil; c.user == "" && c.token == "" { // a token names its own user
		current, err := user.Current()
		if err != nil {
			return nil, fmt.Errorf("no user for Trino: set trino.user: %w", err)
		}
		c.user = current.Username
	}
	if strings.ContainsFunc(c.token+c.user+c.password+o.Catalog+o.Schema, func(r rune) bool { return unicode.IsControl(r) || r > unicode.MaxLatin1 }) {
		return nil, errors.New("trino.user, trino.catalog, trino.schema and Trino's password or token can hold only Latin-1 characters, and no control characters")
	}
	// A redirect could take the credentials elsewhere.
	c.http = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return c, nil
}

// greet checks, until it has once been so, that the URL is that of a coordinator that has started.
func (c *client) greet(ctx context.Context) error {
	if c.greeted.Load() {
		return nil
	}
	var info struct{ Coordinator, Starting *bool }
	err := c.call(ctx, request{method: http.MethodGet, url: c.base.JoinPath("v1/info"), limit: c.patience.greeting}, &info)
	switch {
	case err != nil:
		return err
	case info.Coordinator == nil || info.Starting == nil:
		return c.notTrino("its /v1/info is something else")
	case !*info.Coordinator:
		return fmt.Errorf("%s is a Trino worker: set --trino or trino.url to the coordinator", c.base)
	case *info.Starting:
		return fmt.Errorf("the Trino at %s is still starting: try again shortly", c.base)
	}
	c.greeted.Store(true)
	return nil
}

func (c *client) notTrino(why string) error {
	return fmt.Errorf("%s does not answer as Trino does (%s): check --trino or trino.url", c.base, why)
}

// session is how Trino is to run one statement.
type session struct{ zone, properties string }

type request struct {
	method  string
	url     *url.URL
	body    string
	session session
	limit   time.Duration // for all attempts together, if it is set
}

// transient is a failure that another attempt may not meet.
type transient struct {
	error
	wait time.Duration // that the server asked for
}

// call repeats a request until it has a whole reply. That is safe for each of
// them: Trino starts a statement only once the address in its reply is fetched,
// and gives the same page until the next is asked for.
func (c *client) call(ctx context.Context, r request, reply any) error {
	pauses := backoff.ExponentialBackOff{InitialInterval: 50 * time.Millisecond, RandomizationFactor: 0.5, Multiplier: 2, MaxInterval: 2 * time.Second}
	var giveUp time.Time
	if r.limit > 0 {
		giveUp = time.Now().Add(r.limit)
	}
	for {
		var failure transient
		switch err := c.attempt(ctx, r, reply); {
		case err != nil && ctx.Err() != nil:
			return context.Cause(ctx)
		case !errors.As(err, &failure):
			return err
		case giveUp.IsZero():
			giveUp = time.Now().Add(c.patience.outage)
		}
		pause := max(pauses.NextBackOff(), failure.wait)
		if time.Until(giveUp) < pause {
			return fmt.Errorf("cannot reach Trino at %s: %w; check that it is running, and --trino or trino.url", c.base, failure.error)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pause):
		}
	}
}

// longestReply is several times the largest page that Trino sends.
const longestReply = 512 << 20

func (c *client) attempt(ctx context.Context, r request, reply any) error {
	limit := cmp.Or(r.limit, c.patience.reply)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("no answer in %v", limit))
	defer cancel()
	sent, err := http.NewRequestWithContext(ctx, r.method, r.url.String(), strings.NewReader(r.body))
	if err != nil {
		return err
	}
	c.setHeaders(sent, r.session)
	response, err := c.http.Do(sent)
	if err != nil {
		return c.connectionError(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, longestReply))
	switch {
	case err != nil:
		return c.connectionError(err)
	case response.StatusCode/100 != 2:
		return c.statusError(response, body)
	case reply == nil || json.Unmarshal(body, reply) == nil:
		return nil
	case c.greeted.Load():
		return transient{error: errors.New("its reply was cut short, or is not JSON")}
	}
	return c.notTrino("its reply is not Trino's JSON")
}

func (c *client) setHeaders(r *http.Request, s session) {
	for name, value := range map[string]string{
		"User": c.user, "Catalog": c.catalog, "Schema": c.schema, "Time-Zone": s.zone, "Session": s.properties, "Source": "logpond",
		"Client-Capabilities": "PARAMETRIC_DATETIME", // or times are rounded to milliseconds
	} {
		if value != "" {
			r.Header.Set("X-Trino-"+name, latin1(value))
		}
	}
	if r.Header.Set("Content-Type", "text/plain; charset=utf-8"); c.password != "" {
		r.SetBasicAuth(latin1(c.user), latin1(c.password))
	} else if c.token != "" {
		r.Header.Set("Authorization", "Bearer "+c.token)
	}
}

// latin1 is the encoding in which Trino reads headers and passwords.
func latin1(text string) string {
	var encoded []byte
	for _, r := range text {
		encoded = append(encoded, byte(r))
	}
	return string(encoded)
}

func (c *client) connectionError(err error) error {
	if request := new(url.Error); errors.As(err, &request) {
		err = request.Err // a page's address is the key to its rows
	}
	var certificate *tls.CertificateVerificationError
	var name *net.DNSError
	switch {
	case errors.As(err, &certificate):
		return fmt.Errorf("cannot trust Trino at %s: %w; SSL_CERT_FILE can name the certificate of its authority", c.base, certificate.Err)
	case errors.Is(err, http.ErrSchemeMismatch):
		return c.notTrino("it speaks http, not https")
	case !c.greeted.Load() && errors.As(err, &name) && name.IsNotFound:
		return transient{err, c.patience.outage} // longer than a greeting waits
	case errors.Is(err, io.EOF):
		err = errors.New("the connection was closed") // io.EOF would read as the end of the rows
	}
	return transient{error: err}
}

func (c *client) statusError(response *http.Response, body []byte) error {
	status := strconv.Itoa(response.StatusCode) + " " + http.StatusText(response.StatusCode)
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/plain") && len(body) > 0 {
		reason, _, _ := strings.Cut(c.withoutSecrets(string(body), response.Request), "\n")
		status += fmt.Sprintf(": %.200s", reason)
	}
	switch code := response.StatusCode; {
	case code == http.StatusTooManyRequests, code >= http.StatusBadGateway && code <= http.StatusGatewayTimeout:
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
		return transient{errors.New("it answers " + status), time.Duration(seconds) * time.Second}
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		return fmt.Errorf("the Trino at %s refused the credentials (%s): check trino.user and LOGPOND_TRINO_PASSWORD, or LOGPOND_TRINO_TOKEN, which need https", c.base, status)
	case !c.greeted.Load():
		return c.notTrino(status)
	case response.Request.Method == http.MethodGet && (code == http.StatusNotFound || code == http.StatusGone):
		return fmt.Errorf("the Trino at %s no longer has the query (%s): it was restarted, or the rows were left unread for longer than its query.client.timeout", c.base, status)
	}
	return fmt.Errorf("the Trino at %s answers %s", c.base, status)
}

// withoutSecrets is for the text of a server that quotes what it refuses.
func (c *client) withoutSecrets(text string, sent *http.Request) string {
	_, encoded, _ := strings.Cut(sent.Header.Get("Authorization"), " ")
	for _, secret := range []string{encoded, c.password, latin1(c.password)} {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "...")
		}
	}
	return text
}
