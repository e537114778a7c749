package trino

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"
)

// page is one reply of Trino's client protocol.
type page struct {
	ID      string
	NextURI string
	Columns []column
	Data    [][]json.RawMessage
	Error   *queryError
	Stats   struct{ State string }
}

type column struct {
	Name          string
	TypeSignature signature
}

// running is a statement on the server.
type running struct {
	client  *client
	text    string
	id      string
	next    *url.URL // nil once the statement has ended
	columns []column
	unread  [][]json.RawMessage

	checked  time.Time // when it was submitted, or last asked why it waits
	analysis string    // how long Trino had analysed it by then
}

// start returns once the statement's columns are known, or it has ended.
func (c *client) start(ctx context.Context, text string, s session) (*running, error) {
	r := &running{client: c, text: text, checked: time.Now()}
	err := r.fetch(ctx, request{method: http.MethodPost, url: c.base.JoinPath("v1/statement"), body: text, session: s})
	for err == nil && r.columns == nil && r.next != nil {
		err = r.fetch(ctx, request{method: http.MethodGet, url: r.next})
	}
	if err != nil {
		r.cancel()
		return nil, err
	}
	return r, nil
}

func (r *running) fetch(ctx context.Context, what request) error {
	var p page
	if err := r.client.call(ctx, what, &p); err != nil {
		return err
	}
	if p.ID == "" {
		return r.client.notTrino("its reply names no query")
	}
	if r.id, r.unread, r.next = p.ID, p.Data, nil; p.Error != nil {
		return p.Error
	}
	if r.columns == nil {
		r.columns = p.Columns
	}
	if p.NextURI == "" {
		return nil
	}
	next, err := url.Parse(p.NextURI)
	if err != nil {
		return r.client.notTrino("the address of its next page is malformed")
	}
	// Behind a proxy Trino may give its own name and plain http, where the credentials must not go.
	next.Scheme, next.Host, next.User = r.client.base.Scheme, r.client.base.Host, nil
	if r.next = next; p.Stats.State == "QUEUED" || p.Stats.State == waitingForWorkers {
		return r.checkWorkers(ctx)
	}
	return nil
}

const waitingForWorkers = "WAITING_FOR_RESOURCES"

// checkWorkers tells a wait for workers from those that are worth it: for a turn
// in a busy cluster, and for the analysis, which reads the tables' logs. A page calls
// them all QUEUED, and even the detailed state is the same until the analysis's clock stops.
func (r *running) checkWorkers(ctx context.Context) error {
	c := r.client
	if time.Since(r.checked) < c.patience.workers {
		return nil
	}
	var query struct {
		State      string
		QueryStats struct{ AnalysisTime string }
	}
	err := c.attempt(ctx, request{method: http.MethodGet, url: c.base.JoinPath("v1/query", r.id)}, &query)
	analysis := query.QueryStats.AnalysisTime
	isAnalysed := analysis == r.analysis
	if r.checked, r.analysis = time.Now(), analysis; err == nil && query.State == waitingForWorkers && isAnalysed && c.hasNoWorkers(ctx) {
		return fmt.Errorf("the Trino at %s has no workers: start one, and check that its discovery.uri names this coordinator", c.base)
	}
	return nil
}

// hasNoWorkers takes silence for a yes, because this query too waits for a worker.
func (c *client) hasNoWorkers(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, c.patience.aside)
	defer cancel()
	workers, _ := c.texts(ctx, "SELECT node_id FROM system.runtime.nodes WHERE NOT coordinator AND state = 'active'")
	return len(workers) == 0
}

// nextRows returns io.EOF once the statement has succeeded.
func (r *running) nextRows(ctx context.Context) (rows [][]json.RawMessage, err error) {
	for len(r.unread) == 0 {
		if r.next == nil {
			return nil, io.EOF
		}
		if err := r.fetch(ctx, request{method: http.MethodGet, url: r.next}); err != nil {
			return nil, err
		}
	}
	rows, r.unread = r.unread, nil
	return rows, nil
}

// cancel stops the statement if it has not ended. Should that fail, Trino abandons it in time.
func (r *running) cancel() {
	if r.next != nil {
		_ = r.client.call(context.Background(), request{method: http.MethodDelete, url: r.next, limit: r.client.patience.aside}, nil)
		r.next = nil
	}
}

// texts runs a statement to its end, and returns its first column.
func (c *client) texts(ctx context.Context, text string) ([]string, error) {
	r, err := c.start(ctx, text, session{zone: "UTC"})
	if err != nil {
		return nil, err
	}
	return r.texts(ctx)
}

func (r *running) texts(ctx context.Context) (texts []string, err error) {
	defer r.cancel()
	for {
		rows, err := r.nextRows(ctx)
		if errors.Is(err, io.EOF) {
			return texts, nil
		} else if err != nil {
			return nil, err
		}
		for _, row := range rows {
			var value string
			if len(row) > 0 && json.Unmarshal(row[0], &value) == nil {
				texts = append(texts, value)
			}
		}
	}
}
