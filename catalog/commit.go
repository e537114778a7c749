package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/google/uuid"

	"logpond/tables"
)

// Change is what one marker does to a table.
type Change struct {
	Operation string        // names it in the log; by default WRITE
	Table     *tables.Table // a new definition, or nil
	Add       []*File
	Remove    []*File
	Sources   []Source // new positions, each reached from the one in the base snapshot
	Forget    []string // the IDs of sources whose rows are all removed
	// Erased has, by source ID, the offset before which the change takes rows out for good.
	Erased map[string]int64
	// Unrepeatable rows came from a pipe. They commit after another writer's new
	// definition too, if it keeps their columns.
	Unrepeatable bool

	drop   bool
	retire *retirement
	result *Result
}

// Optimize is the Operation of a change that leaves the rows as they were.
const Optimize = "OPTIMIZE"

// ErrConflict is wrapped by the error for a change that another writer has
// overtaken. Nothing was committed, and the work can be redone on a new snapshot.
var ErrConflict = errors.New("another writer changed the table")

// ErrStalled is the conflict of a writer whose files are too old to commit.
var ErrStalled = fmt.Errorf("the rows were written over half the grace period ago, so clean-up may have taken them, as if %w", ErrConflict)

// Commit writes a change that was prepared against base, after any markers that
// have appeared since and do not conflict with it. After an error other than
// ErrConflict the marker may yet exist, so the added files must be left alone.
func (c *Catalog) Commit(ctx context.Context, base *Snapshot, change Change) (*Snapshot, error) {
	if base.isOutline {
		return nil, errors.New("a change cannot be based on a table's outline")
	}
	m, err := c.markerFor(base, change)
	if err != nil {
		return nil, err
	}
	data, err := m.encode()
	if err != nil {
		return nil, err
	}
	r := c.enterRace(base)
	defer r.leave()
	for {
		if reason := r.conflict(change); reason != "" {
			c.remember(*r.table, r.table.readAt)
			return nil, fmt.Errorf("%w: it %s", ErrConflict, reason)
		}
		isFree, err := r.awaitTurn(ctx)
		if err != nil {
			return nil, err
		}
		latest, now := r.table, c.Now()
		if slices.ContainsFunc(change.Add, func(f *File) bool { return c.isStale(latest, cmp.Or(f.Begun, f.Written)) }) || change.retire != nil && c.isStale(latest, change.retire.written) {
			return nil, ErrStalled
		}
		if latest.Version < 0 || isFree && !c.isStale(latest, latest.readAt) {
			won, err := c.put(ctx, markerName(base.Table, latest.Version+1), data, m.commitID())
			switch {
			case err != nil:
				return nil, err
			case won:
				return c.confirm(ctx, latest, m, change, now)
			case latest.Version >= 0 && c.isOutlived(latest): // the marker that is there may have refilled the number of this one
				return c.searchFor(ctx, base.Table, m, change)
			}
			r.lose(c.Now().Sub(now))
		}
		if err := r.readWinners(ctx); err != nil {
			return nil, err
		}
	}
}

func (c *Catalog) markerFor(base *Snapshot, change Change) (marker, error) {
	now := c.Now()
	info := commitInfo{Timestamp: now.UnixMilli(), Operation: cmp.Or(change.Operation, "WRITE"), ID: uuid.NewString()}
	var actions []action
	if base.Version < 0 {
		info.Operation, actions = "CREATE TABLE", []action{{Protocol: &protocol}}
	}
	if change.Table != nil || change.result != nil {
		metadata, err := newMetadata(base, change, now)
		if err != nil {
			return nil, err
		}
		if base.isDropped() {
			info.Operation, metadata.ID, metadata.CreatedTime = "CREATE TABLE", uuid.NewString(), now.UnixMilli()
		}
		actions = append(actions, action{Metadata: metadata})
	}
	if change.drop {
		info.Operation, actions = "DROP TABLE", []action{{Metadata: base.metadata.dropped()}}
	}
	for _, f := range change.Remove {
		remove := f.removeAction(now)
		remove.DataChange, actions = change.Operation != Optimize, append(actions, action{Remove: remove})
	}
	for _, f := range change.Add {
		add := f.addAction()
		add.DataChange, actions = change.Operation != Optimize, append(actions, action{Add: add})
	}
	sources := slices.Clone(change.Sources)
	for i := range sources {
		sources[i].Committed = now.UTC().Round(0)
	}
	return newMarker(info, extras{Sources: sources, Forget: change.Forget, Erased: change.Erased, Retired: change.retire, Spilled: base.spilled}, actions), nil
}

// put reports whether the marker at name is this writer's.
func (c *Catalog) put(ctx context.Context, name string, data []byte, commitID string) (won bool, err error) {
	if err = c.store.PutIfAbsent(ctx, name, data); err != nil && !errors.Is(err, fs.ErrExist) {
		// Only the reply may have been lost. The same bytes cannot land twice.
		err = c.store.PutIfAbsent(ctx, name, data)
	}
	if err == nil {
		return true, nil
	}
	there, readErr := c.readMarker(ctx, name)
	switch {
	case readErr == nil:
		return there.commitID() == commitID, nil
	case errors.Is(err, fs.ErrExist):
		err = readErr
	}
	return false, fmt.Errorf("cannot commit: %w", err)
}

// confirm checks that a marker continues the run and did not refill a number
// that was cleaned up, and returns the table with it. It uses up previous.
func (c *Catalog) confirm(ctx context.Context, previous *Snapshot, m marker, change Change, now time.Time) (*Snapshot, error) {
	if previous.Version < 0 {
		return c.load(ctx, previous.Table, whole)
	}
	isAnchored, err := c.isAnchored(ctx, previous)
	if err != nil {
		return nil, fmt.Errorf("cannot confirm the commit: %w", err)
	}
	if !isAnchored || c.isOutlived(previous) {
		return c.searchFor(ctx, previous.Table, m, change)
	}
	next := previous
	next.readAt = now
	if err := next.apply(previous.Version+1, m.landedAt(c.Now())); err != nil {
		return nil, err
	}
	if err := c.checkpointIfDue(ctx, next); err != nil {
		c.Warn(fmt.Errorf("the rows are committed, but the checkpoint of %s is put off: %w", next.Table, err))
	}
	return c.remember(*next, now), nil
}

// searchFor settles by the table's content whether a marker counts, when
// clean-up may have deleted it, or its number before it was written.
func (c *Catalog) searchFor(ctx context.Context, table string, m marker, change Change) (*Snapshot, error) {
	latest, err := c.load(ctx, table, whole)
	if err != nil || latest.commitID == m.commitID() {
		return latest, err
	}
	removed, err := c.removedSince(ctx, latest, time.Time{})
	if err != nil || slices.ContainsFunc(change.Add, func(f *File) bool { return latest.Files[f.Path] != nil || removed[f.Path] }) {
		return latest, err
	}
	return nil, fmt.Errorf("%w: the markers that this writer had read may have been cleaned up", ErrConflict)
}
