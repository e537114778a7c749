// Package trino runs queries over a warehouse on a Trino cluster. Trino reads
// the tables in place, as Delta tables. A table's name never stands for another
// location's data, nothing that could write a table is sent, and results print
// as DuckDB's do.
//
// A query passes through statement.go (what it is and which tables it names),
// register.go (those tables in Trino), protocol.go (its pages) and values.go (its rows).
package trino

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"logpond/catalog"
	"logpond/sql"
	"logpond/store"
)

// Options say which Trino to use and how. Only URL is required.
type Options struct {
	URL     string
	Catalog string // one with the Delta Lake connector; by default, delta
	Schema  string // by default, one that is named after the warehouse's location
	User    string // by default, the URL's or the system's
	// Location is the warehouse as Trino reaches it, if that is under another name.
	Location        string
	Password, Token string // at most one, and only with https
	Warn            func(error)
}

// Engine runs queries. It is safe for concurrent use.
type Engine struct {
	client   *client
	tables   sql.Catalog
	files    store.Store
	location string      // of the warehouse, for Trino
	local    *sql.Engine // formats results
	warn     func(error)
}

// New returns an engine over the tables of the warehouse in files.
func New(tables sql.Catalog, files store.Store, local *sql.Engine, o Options) (e *Engine, err error) {
	e = &Engine{tables: tables, files: files, local: local, warn: o.Warn}
	if e.warn == nil {
		e.warn = func(error) {}
	}
	if e.client, err = newClient(o); err != nil {
		return nil, err
	}
	if e.location, err = locationForTrino(files.Location("."), o.Location); err != nil {
		return nil, err
	}
	e.client.catalog = strings.ToLower(cmp.Or(o.Catalog, "delta"))
	e.client.schema = strings.ToLower(cmp.Or(o.Schema, defaultSchema(e.location)))
	return e, nil
}

// Query starts one read-only statement in Trino's dialect. Ending ctx, or
// closing the result early, cancels it on the server.
func (e *Engine) Query(ctx context.Context, query string) (*sql.Result, error) {
	rows, err := e.start(ctx, query)
	if err != nil {
		return nil, err
	}
	return e.local.Adopt(ctx, rows)
}

// Export writes a query's result to w as Parquet. A query that fails writes nothing.
func (e *Engine) Export(ctx context.Context, query string, w io.Writer) error {
	rows, err := e.start(ctx, query)
	if err != nil {
		return err
	}
	return e.local.ExportForeign(ctx, rows, w)
}

func (e *Engine) start(ctx context.Context, query string) (sql.Foreign, error) {
	s, err := parseStatement(query)
	if err != nil {
		return sql.Foreign{}, err
	}
	var checks errgroup.Group
	snapshots, err := e.prepare(ctx, s, &checks)
	if err != nil {
		return sql.Foreign{}, cmp.Or(checks.Wait(), err)
	}
	zone := e.local.TimezoneFor(snapshots)
	if function := s.zonelessCall(); function != "" && !slices.Contains([]string{"UTC", "Etc/UTC", "+00:00"}, zone) {
		e.warn(fmt.Errorf("in Trino, %s takes ts in UTC, and this query's zone is %s: write at_timezone(ts, current_timezone()), or use --timezone UTC", function, zone))
	}
	running, err := e.client.start(ctx, query, session{zone: zone})
	if err == nil && s.namesZone() {
		running, err = running.withTimesInUTC(ctx, zone)
	}
	if err != nil {
		return sql.Foreign{}, cmp.Or(checks.Wait(), e.explain(ctx, err, query))
	}
	if err := checks.Wait(); err != nil {
		running.cancel()
		return sql.Foreign{}, err
	}
	rows := newRowConverter(running.columns)
	return sql.Foreign{Columns: rows.columns, Timezone: zone, Close: running.cancel, Batch: func() ([]byte, error) {
		page, err := running.nextRows(ctx)
		if err != nil {
			return nil, e.explain(ctx, err, running.text)
		}
		return rows.convert(page)
	}}, nil
}

// prepare readies the tables that a statement needs, and returns those that it names.
func (e *Engine) prepare(ctx context.Context, s *statement, checks *errgroup.Group) (snapshots []*catalog.Snapshot, err error) {
	existing, err := e.tables.Tables(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range s.tablesIn(e.client.catalog, e.client.schema) {
		if !slices.Contains(existing, name) {
			return nil, e.noSuchTable(ctx, name, existing)
		}
		snapshot, err := e.tables.Outline(ctx, name)
		if err != nil {
			return nil, err
		}
		snapshots = append(snapshots, snapshot)
	}
	if err := e.client.greet(ctx); err != nil {
		return nil, err
	}
	for _, snapshot := range snapshots {
		if err := e.ensureRegistered(ctx, snapshot, checks); err != nil {
			return nil, err
		}
	}
	if s.listsTables() {
		err = e.registerAll(ctx, existing)
	}
	return snapshots, err
}

// noSuchTable answers in Trino's place, where the name may be a dropped table's or another warehouse's.
func (e *Engine) noSuchTable(ctx context.Context, name string, existing []string) error {
	if e.isSaved(ctx, catalog.View, name) || slices.Contains([]string{"_tables", "_partitions", "_files", "_sources", "_views"}, name) {
		return fmt.Errorf("%s is a view of Logpond's, which Trino does not have: write it out in the query, or use --engine duckdb", name)
	}
	if len(existing) == 0 {
		return fmt.Errorf("table %q does not exist; the warehouse has no tables", name)
	}
	return fmt.Errorf("table %q does not exist; the tables are: %s", name, strings.Join(existing, ", "))
}

func (e *Engine) isSaved(ctx context.Context, kind, name string) bool {
	saved, _ := e.tables.Saved(ctx) // it only words an error
	return slices.ContainsFunc(saved, func(s catalog.Saved) bool { return s.Kind == kind && s.Name == name })
}

// explain adds to Trino's refusal of a user's query where it applies, and what Logpond knows of the cause.
func (e *Engine) explain(ctx context.Context, err error, query string) error {
	var refusal *queryError
	if !errors.As(err, &refusal) {
		return err
	}
	hint := ""
	switch function := refusal.missingFunction(); {
	case function == "has_word":
		hint = "\nhas_word is Logpond's, and Trino does not have it: use regexp_like, or --engine duckdb"
	case function != "" && e.isSaved(ctx, catalog.Macro, function):
		hint = "\n" + function + " is a macro of Logpond's, which Trino does not have: write it out in the query, or use --engine duckdb"
	case refusal.Type == "EXTERNAL":
		hint = e.storeHint()
	}
	return fmt.Errorf("%w%s%s", err, hint, refusal.place(query))
}
