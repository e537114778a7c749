package warehouse

import (
	"context"
	"errors"
	"time"

	"logpond/catalog"
	"logpond/tables"
)

// horizon is the time before which retention deletes rows, or the zero time.
func (w *Warehouse) horizon(u tables.Upkeep) time.Time {
	if period := u.RetentionPeriod(); period > 0 {
		return w.catalog.Now().Add(-period)
	}
	return time.Time{}
}

// adopt stores a configured retention or grace in a table that has never had
// one. A stale config.yaml therefore cannot shorten either.
func (w *Warehouse) adopt(ctx context.Context, s *catalog.Snapshot, configured tables.Definition) (*catalog.Snapshot, error) {
	for {
		d := s.Definition
		d.Upkeep = tables.Upkeep{Retention: configured.Retention, Grace: configured.Grace}.With(d.Upkeep)
		if d.Retention == s.Definition.Retention && d.Grace == s.Definition.Grace {
			return s, nil
		}
		table, err := tables.Compile(d)
		if err != nil {
			return nil, err
		}
		next, err := w.catalog.Commit(ctx, s, catalog.Change{Table: table})
		if !errors.Is(err, catalog.ErrConflict) {
			return next, err
		}
		if s, err = w.catalog.Snapshot(ctx, s.Table); err != nil {
			return nil, err
		}
	}
}

// expire takes out the files whose rows are all before the horizon.
func (w *Warehouse) expire(ctx context.Context, s *catalog.Snapshot, horizon time.Time, dryRun bool, expired *catalog.Totals) error {
	for {
		change := catalog.Change{Operation: "EXPIRE", Erased: map[string]int64{}}
		for _, f := range s.OldestFiles() {
			if !f.Stats.MaxTime.Before(horizon) {
				continue
			}
			change.Remove = append(change.Remove, f)
			for _, id := range f.Sources {
				end := f.Stats.MaxOffset + 1
				// That may be another source's offset, and must not pass an unfinished record that stays or is yet to come.
				if source, known := s.Sources[id]; known && !time.UnixMicro(source.LastTime).Before(horizon) {
					end = min(end, source.Open)
				} else if known {
					end = min(end, source.Offset)
				}
				change.Erased[id] = max(change.Erased[id], end)
			}
		}
		var err error
		if len(change.Remove) > 0 && !dryRun {
			_, err = w.catalog.Commit(ctx, s, change)
		}
		if err == nil {
			*expired = catalog.TotalsOf(change.Remove)
		}
		if !errors.Is(err, catalog.ErrConflict) {
			return err
		}
		latest, err := w.catalog.Snapshot(ctx, s.Table)
		if err != nil {
			return err
		} else if !latest.IsDefinedAs(s) {
			return errRedefined
		}
		s = latest
	}
}
