// Package catalog keeps each table's definition, files and read positions in a
// run of numbered markers, in the Delta Lake log format. A marker appears whole
// or not at all and carries rows together with the positions that they cover,
// so a crash at any point neither loses nor repeats a record.
// docs/format.md states the rules that this package follows.
package catalog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"logpond/store"
	"logpond/tables"
)

// ErrNoTable is wrapped by the error for a table that does not exist.
var ErrNoTable = errors.New("no such table")

// Catalog reads and commits the tables of one warehouse. It is safe for
// concurrent use.
type Catalog struct {
	// Warn is told of failures that lose nothing.
	Warn func(error)
	// Now is the clock.
	Now func() time.Time

	store  store.Store
	mu     sync.Mutex
	known  map[string]*Snapshot // the newest seen of each table
	crowds map[string]crowd     // as each table's last commit found it

	edition atomic.Pointer[edition] // the views and macros last read
}

// New returns the catalog of the warehouse in s.
func New(s store.Store) *Catalog {
	return &Catalog{Warn: func(error) {}, Now: time.Now, store: s, known: map[string]*Snapshot{}, crowds: map[string]crowd{}}
}

func logFolder(table string) string { return table + "/_delta_log" }

func markerName(table string, version int64) string {
	return fmt.Sprintf("%s/%020d.json", logFolder(table), version)
}

// Tables lists the tables by name.
func (c *Catalog) Tables(ctx context.Context) ([]string, error) {
	names, err := c.Logs(ctx)
	live := names[:0]
	for i, isDropped := range askEach(c, names, func(name string) bool { return c.isDropped(ctx, name) }) {
		if !isDropped {
			live = append(live, names[i])
		}
	}
	return live, err
}

// Logs is Tables with the dropped ones, which still need cleaning up.
func (c *Catalog) Logs(ctx context.Context) ([]string, error) {
	entries, err := c.store.List(ctx, ".")
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(entry store.Entry) bool {
		name, _ := tables.CleanName(entry.Name)
		return !entry.IsDir || name != entry.Name
	})
	var names []string
	for i, err := range askEach(c, entries, func(entry store.Entry) error {
		if found, err := c.hasLog(ctx, entry.Name); found || err != nil {
			return err
		}
		return ErrNoTable
	}) {
		// A folder that may not be read is listed, and says so when it is queried.
		if err == nil || errors.Is(err, fs.ErrPermission) {
			names = append(names, entries[i].Name)
		} else if !errors.Is(err, ErrNoTable) {
			return nil, err
		}
	}
	return names, nil
}

// hasLog lists the markers, which can be many, only as a last resort.
func (c *Catalog) hasLog(ctx context.Context, table string) (bool, error) {
	for _, name := range []string{markerName(table, 0), lastCheckpointName(table)} {
		if found, err := c.exists(ctx, name); found || err != nil {
			return found, err
		}
	}
	entries, err := c.store.List(ctx, logFolder(table))
	if err != nil || len(entries) > 0 && !strings.HasPrefix(entries[len(entries)-1].Name, ".") {
		return err == nil, err
	}
	// A table that has lost its whole log must be listed, so that verify can say so.
	entries, err = c.store.List(ctx, stateFolder(table))
	return slices.ContainsFunc(entries, func(e store.Entry) bool { return numberedFile.MatchString(e.Name) }), err
}

func (c *Catalog) exists(ctx context.Context, name string) (bool, error) {
	f, err := c.store.Open(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return true, f.Close()
}

// Snapshot returns a table as of its newest marker.
func (c *Catalog) Snapshot(ctx context.Context, table string) (*Snapshot, error) {
	return existing(c.latest(ctx, table))
}

// Outline is Snapshot for a query, at a cost that hardly grows with the table.
// Its Files and Sources may be nil: FilesWhere finds the files.
func (c *Catalog) Outline(ctx context.Context, table string) (*Snapshot, error) {
	return existing(c.latestAt(ctx, table, outline))
}

func existing(s *Snapshot, err error) (*Snapshot, error) {
	if err == nil && s.isDropped() {
		return nil, fmt.Errorf("%w: %s", ErrNoTable, s.Table)
	}
	return s, err
}

// latest is Snapshot for a dropped table too.
func (c *Catalog) latest(ctx context.Context, table string) (*Snapshot, error) {
	return c.latestAt(ctx, table, whole)
}

func (c *Catalog) latestAt(ctx context.Context, table string, d depth) (*Snapshot, error) {
	c.mu.Lock()
	known := c.known[table]
	c.mu.Unlock()
	if known == nil || known.isOutline && d == whole {
		return c.load(ctx, table, d)
	}
	return c.catchUp(ctx, known)
}

// isStale reports whether clean-up may soon take what was seen or written at a time.
func (c *Catalog) isStale(s *Snapshot, seen time.Time) bool {
	// Round drops the monotonic reading, which stands still while a machine sleeps.
	return c.Now().Round(0).Sub(seen) > s.Grace()/2
}

// isOutlived reports whether clean-up may have taken markers that came after a
// snapshot. Its own marker then proves nothing: a late retry can have put that back.
func (c *Catalog) isOutlived(s *Snapshot) bool { return c.Now().Round(0).Sub(s.readAt) > s.Grace() }

// remember notes that a snapshot was the newest at a time.
func (c *Catalog) remember(s Snapshot, at time.Time) *Snapshot {
	c.mu.Lock()
	defer c.mu.Unlock()
	s.readAt = at
	if known := c.known[s.Table]; known == nil || known.isOutline && !s.isOutline || known.isOutline == s.isOutline && !known.readAt.After(at) {
		c.known[s.Table] = &s
	}
	return &s
}
