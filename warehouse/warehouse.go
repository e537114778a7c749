// Package warehouse is Logpond as a Go API: it opens a warehouse, and joins the
// other packages to load logs into it and to query it.
package warehouse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"logpond/catalog"
	"logpond/sql"
	"logpond/store"
	"logpond/store/locate"
	"logpond/tables"
)

// Options say where a warehouse is and how to use it. Only Location is required.
type Options struct {
	Location    string // a path or URL
	Access      store.Access
	Stores      locate.Settings // for the warehouse and for logs to load
	CacheDir    string
	CacheSize   int64
	QueryMemory int64
	Timezone    string // of queries
	TargetSize  int64  // of compaction
	// Warn is told of what the user should know and that stops nothing.
	Warn func(error)
	// Functions are the program's own, for its queries to call.
	Functions []sql.Function
}

// Warehouse is a set of tables in one store. It is safe for concurrent use.
type Warehouse struct {
	store   store.Store
	catalog *catalog.Catalog
	engine  *sql.Engine

	stores     locate.Settings
	targetSize int64
	timezone   string // of queries, if it is set
}

// Open connects to a warehouse. It writes nothing, and the warehouse need not exist yet.
func Open(ctx context.Context, o Options) (*Warehouse, error) {
	s, err := o.Stores.Open(ctx, o.Location, o.Access)
	if err != nil {
		return nil, fmt.Errorf("cannot open the warehouse: %w", err)
	}
	w, err := New(s, o)
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return w, nil
}

// New is Open for a store that is open already. Close closes it.
func New(s store.Store, o Options) (w *Warehouse, err error) {
	w = &Warehouse{store: s, catalog: catalog.New(s), stores: o.Stores, timezone: o.Timezone, targetSize: cmp.Or(o.TargetSize, catalog.DefaultTargetSize)}
	if o.Warn != nil {
		w.catalog.Warn = o.Warn
	}
	engineOptions := sql.Options{CacheDir: o.CacheDir, CacheSize: o.CacheSize, Memory: o.QueryMemory, Timezone: o.Timezone, TargetSize: w.targetSize, Warn: o.Warn, Functions: o.Functions}
	if filepath.IsAbs(w.Location()) {
		engineOptions.LocalRoot = w.Location()
	}
	w.engine, err = sql.New(w.catalog, s, engineOptions)
	return w, err
}

// Close releases the warehouse's connections.
func (w *Warehouse) Close() error { return errors.Join(w.engine.Close(), w.store.Close()) }

// Location is the warehouse's absolute path or URL.
func (w *Warehouse) Location() string { return w.store.Location(".") }

// SQL returns the engine that queries the tables.
func (w *Warehouse) SQL() *sql.Engine { return w.engine }

// Tables lists the tables by name.
func (w *Warehouse) Tables(ctx context.Context) ([]string, error) { return w.catalog.Tables(ctx) }

// Table returns a table as of its newest marker.
func (w *Warehouse) Table(ctx context.Context, name string) (*catalog.Snapshot, error) {
	return w.tableBy(ctx, name, w.catalog.Snapshot)
}

func (w *Warehouse) tableBy(ctx context.Context, name string, read func(context.Context, string) (*catalog.Snapshot, error)) (*catalog.Snapshot, error) {
	name, err := tables.CleanName(name)
	if err != nil {
		return nil, err
	}
	snapshot, err := read(ctx, name)
	if errors.Is(err, catalog.ErrNoTable) {
		where := w.Location()
		if w.engine.Limits() != (sql.Limits{}) { // a remote reader has no use for the server's paths
			where = "the warehouse"
		}
		if names, _ := w.Tables(ctx); len(names) > 0 {
			return nil, fmt.Errorf("%w; %s has %s", err, where, strings.Join(names, ", "))
		}
		return nil, fmt.Errorf("%w; %s has no tables", err, where)
	}
	return snapshot, err
}
