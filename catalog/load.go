package catalog

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"logpond/store"
)

// load reads a table from its last checkpoint on.
func (c *Catalog) load(ctx context.Context, table string, d depth) (*Snapshot, error) {
	for previous, trustPointer := int64(-2), true; ; trustPointer = false {
		now := c.Now()
		start, err := c.readCheckpoint(ctx, table, trustPointer, d)
		if err != nil {
			return nil, err
		}
		// Clean-up may overtake this reading, and then there is a newer checkpoint.
		// With none, what is missing was lost.
		isFinal := start.Version == previous
		s, err := c.advanceToEnd(ctx, start)
		if err == nil {
			var isWhole bool
			isWhole, err = c.isWhole(ctx, start, s)
			if !isWhole && isFinal && err == nil && s.Version == start.Version {
				err = c.checkNotLost(ctx, s)
			}
			if err == nil && (isWhole || isFinal) {
				return c.remember(*s, now), nil
			}
		}
		if err != nil && (isFinal || !errors.Is(err, errGap)) {
			return nil, err
		}
		previous = start.Version
	}
}

// isWhole reports whether clean-up has spared the markers from a checkpoint to the newest, which end has.
func (c *Catalog) isWhole(ctx context.Context, start, end *Snapshot) (bool, error) {
	if isAnchored, err := c.isAnchored(ctx, start); !isAnchored {
		return false, err
	}
	named, err := c.lastCheckpointVersion(ctx, end.Table)
	return err == nil && named <= end.Version, err
}

// checkNotLost refuses a checkpoint with no marker at or after it: any number of later ones may have gone too.
func (c *Catalog) checkNotLost(ctx context.Context, s *Snapshot) error {
	name := markerName(s.Table, s.Version)
	if found, err := c.exists(ctx, name); found || err != nil {
		return err
	}
	return fmt.Errorf("marker %s is missing, with any that came after it; restore them", c.store.Location(name))
}

var errGap = errors.New("though later ones exist; restore it")

func (c *Catalog) missingMarker(table string, version int64) error {
	return fmt.Errorf("marker %s is missing, %w", c.store.Location(markerName(table, version)), errGap)
}

// advanceToEnd is advance with a look past the end of the run, so that a lost
// marker is an error and not a shorter table.
func (c *Catalog) advanceToEnd(ctx context.Context, s *Snapshot) (_ *Snapshot, err error) {
	if flat, isFlat := c.store.(store.Flat); isFlat {
		// With no marker at all, what follows tells a lost log from a missing table.
		if s, err = c.advanceByListing(ctx, flat, s); err != nil || s.Version >= 0 {
			return s, err
		}
	}
	for {
		if s, err = c.advance(ctx, s); err != nil {
			return nil, err
		}
		later, err := c.hasLaterMarker(ctx, s)
		switch {
		case err != nil:
			return nil, err
		case !later && s.Version < 0:
			return nil, fmt.Errorf("%w: %s", ErrNoTable, s.Table)
		case !later:
			return s, nil
		}
		// Either writers have been busy meanwhile, or there is a gap.
		if found, err := c.exists(ctx, markerName(s.Table, s.Version+1)); err != nil {
			return nil, err
		} else if !found {
			return nil, c.missingMarker(s.Table, s.Version+1)
		}
	}
}

func (c *Catalog) hasLaterMarker(ctx context.Context, s *Snapshot) (bool, error) {
	if s.Version < 0 {
		return c.hasLog(ctx, s.Table)
	}
	for ahead := int64(1); ahead <= checkpointEvery; ahead++ {
		if found, err := c.exists(ctx, markerName(s.Table, s.Version+1+ahead)); found || err != nil {
			return found, err
		}
	}
	skipped, err := c.readPointer(ctx, skippedName(s.Table))
	return skipped > s.Version, err
}

// catchUp reads what is new since a snapshot, however old that is.
func (c *Catalog) catchUp(ctx context.Context, start *Snapshot) (*Snapshot, error) {
	now := c.Now()
	s, err := c.advance(ctx, start)
	if err != nil {
		return nil, err
	}
	if isUnbroken, err := c.isUnbroken(ctx, start, s); err != nil {
		return nil, err
	} else if !isUnbroken {
		return c.load(ctx, s.Table, depth(s.isOutline))
	}
	if s != start && len(s.timeline.changes) > mostChanges {
		if err := s.timeline.settle(); err != nil {
			return nil, err
		}
	}
	return c.remember(*s, now), nil
}

// isUnbroken reports whether the markers just read after start were the table's own, and end was the newest.
func (c *Catalog) isUnbroken(ctx context.Context, start, end *Snapshot) (bool, error) {
	if hasLater, err := c.exists(ctx, markerName(end.Table, end.Version+2)); err != nil {
		return false, err
	} else if hasLater { // either writers have been busy meanwhile, or there is a gap
		if found, err := c.exists(ctx, markerName(end.Table, end.Version+1)); !found || err != nil {
			return false, err
		}
	}
	isAnchored, err := c.isAnchored(ctx, start)
	return isAnchored && !c.isOutlived(start), err
}

// isAnchored reports whether a snapshot's own marker is still there. Markers are
// deleted oldest first, so then none of those just read after it was missing or refilled.
func (c *Catalog) isAnchored(ctx context.Context, s *Snapshot) (bool, error) {
	if s.Version < 0 {
		hasCheckpoint, err := c.exists(ctx, lastCheckpointName(s.Table))
		return !hasCheckpoint && err == nil, err
	}
	f, err := c.store.Open(ctx, markerName(s.Table, s.Version))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer f.Close()
	line, err := bufio.NewReader(f).ReadBytes('\n')
	if err != nil && !errors.Is(err, io.EOF) {
		return false, err
	}
	var first struct{ CommitInfo struct{ TxnID string } }
	return json.Unmarshal(line, &first) == nil && first.CommitInfo.TxnID == s.commitID, nil
}

// advance returns s with the markers after it applied.
func (c *Catalog) advance(ctx context.Context, s *Snapshot) (*Snapshot, error) {
	return c.advancePast(ctx, s, s.Version)
}

// advancePast is advance when the markers up to a version are known to be there.
func (c *Catalog) advancePast(ctx context.Context, s *Snapshot, known int64) (*Snapshot, error) {
	next := s
	err := c.readMarkersAfter(ctx, s, known, func(m marker) error {
		if next == s {
			next = s.clone()
		}
		return next.apply(next.Version+1, m)
	})
	return next, err
}

// readMarkersAfter may fetch several at once: those up to the known version and
// the one after it, or else as many again as it has found.
func (c *Catalog) readMarkersAfter(ctx context.Context, s *Snapshot, known int64, apply func(marker) error) error {
	type fetched struct {
		marker  marker
		written time.Time
		err     error
	}
	fetch := func(name string) (f fetched) {
		f.marker, f.written, f.err = c.readDatedMarker(ctx, name)
		return f
	}
	for table, start, last := s.Table, s.Version, s.Version; ; {
		count := max(last-start, 1)
		if known > start {
			count = max(known-last, 0) + 1
		}
		names := make([]string, min(count, int64(c.requestsAtOnce())))
		for i := range names {
			last++
			names[i] = markerName(table, last)
		}
		for i, f := range askEach(c, names, fetch) {
			if errors.Is(f.err, fs.ErrNotExist) {
				return nil
			} else if f.err != nil {
				return f.err
			}
			if err := apply(f.marker.landedAt(f.written)); err != nil {
				return c.unreadable(names[i], err)
			}
		}
	}
}

func (c *Catalog) readMarker(ctx context.Context, name string) (marker, error) {
	m, _, err := c.readDatedMarker(ctx, name)
	return m, err
}

func (c *Catalog) readDatedMarker(ctx context.Context, name string) (m marker, written time.Time, err error) {
	f, err := c.store.Open(ctx, name)
	if err != nil {
		return nil, written, err
	}
	defer f.Close()
	data := make([]byte, f.Entry().Size)
	if _, err := io.ReadFull(f, data); err != nil {
		return nil, written, err
	}
	if m, err = decodeMarker(data); err != nil {
		return nil, written, c.unreadable(name, err)
	}
	return m, f.Entry().ModTime, nil
}

func (c *Catalog) unreadable(name string, cause error) error {
	return fmt.Errorf("cannot use %s: %w", c.store.Location(name), cause)
}
