package warehouse

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"logpond/catalog"
	"logpond/partitioner"
	"logpond/tables"
)

// UpkeepOptions say how to do a table's upkeep. All are optional.
type UpkeepOptions struct {
	// Configured gives the table the retention and grace that it has never been given.
	Configured tables.Definition
	DryRun     bool
	// Unattended work uses one core, and lists a large table's folders only now and then.
	Unattended bool
	// Progress is told how many bytes of those to merge are done.
	Progress func(done, total int64)
}

// UpkeepResult is what a pass did, or would do.
type UpkeepResult struct {
	Expired    catalog.Totals
	Merged     RewriteResult // a dry run leaves Added empty
	Partitions int           // that were due
	Cleaned    catalog.Cleaned
}

// IsIdle reports whether there was nothing to do.
func (r UpkeepResult) IsIdle() bool { return r == UpkeepResult{} }

// Logs lists the tables that need upkeep: the dropped ones too.
func (w *Warehouse) Logs(ctx context.Context) ([]string, error) { return w.catalog.Logs(ctx) }

// Upkeep applies a table's retention, merges its small files and cleans up. It
// is safe beside writers, readers and other passes. The result holds what was
// done, also after an error.
func (w *Warehouse) Upkeep(ctx context.Context, name string, o UpkeepOptions) (result UpkeepResult, err error) {
	if name, err = tables.CleanName(name); err != nil {
		return result, err
	}
	s, err := w.catalog.Reread(ctx, name)
	if err != nil && !errors.Is(err, catalog.ErrNoTable) {
		return result, err
	}
	var mergeErr error
	damaged := damage{}
	if err == nil && !s.Definition.IsResult() {
		mergeErr = w.expireAndMerge(ctx, s, o, &result, damaged)
	}
	// A table that changes under a pass is left to the next one.
	if errors.Is(mergeErr, catalog.ErrNoTable) || errors.Is(mergeErr, catalog.ErrConflict) && !errors.Is(mergeErr, catalog.ErrStalled) {
		mergeErr = nil
	}
	// A merge may have failed for want of the space that clean-up frees.
	result.Cleaned, err = w.catalog.Clean(ctx, name, catalog.CleanOptions{DryRun: o.DryRun, Thrifty: o.Unattended})
	if errors.Is(err, catalog.ErrNoTable) {
		_, err = w.Table(ctx, name) // it names the tables that there are
	}
	return result, errors.Join(damaged.err(), cmp.Or(mergeErr, err))
}

func (w *Warehouse) expireAndMerge(ctx context.Context, s *catalog.Snapshot, o UpkeepOptions, result *UpkeepResult, damaged damage) (err error) {
	if !o.DryRun {
		if s, err = w.adopt(ctx, s, o.Configured); err != nil {
			return err
		}
	}
	table, err := compileStored(s)
	if err != nil {
		return err
	}
	if !o.DryRun {
		w.warnIfStale(s.Table, table, tables.Definition{Upkeep: o.Configured.Upkeep})
	}
	horizon := w.horizon(o.Configured.Upkeep.With(s.Definition.Upkeep))
	if err := w.expire(ctx, s, horizon, o.DryRun, &result.Expired); err != nil {
		return err
	}
	// One merge may leave pieces for another, if its rows were far out of order.
	for isFirst := true; ; isFirst = false {
		if s, err = w.catalog.Snapshot(ctx, s.Table); err != nil {
			return err
		}
		groups, err := w.dueMerges(s, horizon)
		if err != nil {
			return err
		}
		if isFirst {
			result.Partitions = len(groups)
		} else { // new arrivals can wait for the next pass
			groups = slices.DeleteFunc(groups, func(files []*catalog.File) bool {
				return damaged[files[0].Partition] != nil || slices.ContainsFunc(files, func(f *catalog.File) bool { return f.Tier == 0 })
			})
		}
		if o.DryRun {
			result.Merged.add(catalog.Change{Remove: slices.Concat(groups...)})
		}
		if o.DryRun || len(groups) == 0 {
			return nil
		}
		if err := w.merge(ctx, s, groups, o, &result.Merged, damaged); err != nil {
			return err
		}
	}
}

func (w *Warehouse) dueMerges(s *catalog.Snapshot, horizon time.Time) (groups [][]*catalog.File, err error) {
	table, err := compileStored(s)
	if err != nil {
		return nil, err
	}
	kept := slices.DeleteFunc(s.OldestFiles(), func(f *catalog.File) bool { return f.Stats.MaxTime.Before(horizon) })
	for _, files := range byPartition(kept) {
		if due := partitioner.ToCompact(table, files, w.targetSize, w.catalog.Now()); len(due) > 0 {
			groups = append(groups, due)
		}
	}
	return groups, nil
}
