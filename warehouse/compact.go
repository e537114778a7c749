package warehouse

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/semaphore"

	"logpond/catalog"
	"logpond/partitioner"
)

// A long pass commits after about this much, so that stopping it loses little.
const markerBytes, markerFiles = 512 << 20, 20_000

// damage has the partitions that a pass leaves alone because of a missing or damaged file.
type damage map[catalog.Partition]error

func (d damage) err() error {
	return errors.Join(slices.SortedFunc(maps.Values(d), func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })...)
}

// merge compacts groups of files, each of one partition.
func (w *Warehouse) merge(ctx context.Context, s *catalog.Snapshot, groups [][]*catalog.File, o UpkeepOptions, result *RewriteResult, damaged damage) error {
	table, err := compileStored(s)
	if err != nil {
		return err
	}
	target, total := w.targetSize, catalog.TotalsOf(slices.Concat(groups...)).Bytes
	room := semaphore.NewWeighted(target) // small merges run side by side, and a large one alone
	var progress sync.Mutex
	var done int64
	r := rewrite{Warehouse: w, base: s, table: table, amend: func(change *catalog.Change) { change.Operation = catalog.Optimize }}
	if o.Unattended {
		r.workers = 1
	}
	r.write = func(ctx context.Context, writer *partitioner.Writer, group []*catalog.File) ([]*catalog.File, error) {
		size := catalog.TotalsOf(group).Bytes
		weight := min(max(size, target/4), target)
		if err := room.Acquire(ctx, weight); err != nil {
			return nil, err
		}
		defer room.Release(weight)
		err := writer.Merge(ctx, group, target)
		progress.Lock()
		defer progress.Unlock()
		if done += size; o.Progress != nil {
			o.Progress(done, total)
		}
		if errors.Is(err, partitioner.ErrDamaged) || errors.Is(err, fs.ErrNotExist) {
			writer.Discard(context.WithoutCancel(ctx), nil)
			damaged[group[0].Partition] = err
			return nil, nil
		}
		return group, err
	}
	for len(groups) > 0 {
		var batch [][]*catalog.File
		batch, groups = cutBatch(groups)
		r.choose = func(_ context.Context, _ *catalog.Snapshot, left []*catalog.File) ([][]*catalog.File, error) {
			return intact(batch, left), nil
		}
		if err := r.rebase(ctx); err != nil {
			return err
		}
		if err := r.run(ctx, result); err != nil {
			return err
		}
	}
	return nil
}

// cutBatch returns the groups for one marker, and the rest.
func cutBatch(groups [][]*catalog.File) (batch, rest [][]*catalog.File) {
	var totals catalog.Totals
	for i, group := range groups {
		for _, f := range group {
			totals.Add(f)
		}
		if totals.Bytes >= markerBytes || totals.Files >= markerFiles {
			return groups[:i+1], groups[i+1:]
		}
	}
	return groups, nil
}

// intact returns the groups whose files are all among the given ones. Another
// pass, or this one, has dealt with the others.
func intact(groups [][]*catalog.File, files []*catalog.File) [][]*catalog.File {
	isLeft := map[string]bool{}
	for _, f := range files {
		isLeft[f.Path] = true
	}
	return slices.DeleteFunc(slices.Clone(groups), func(group []*catalog.File) bool {
		return slices.ContainsFunc(group, func(f *catalog.File) bool { return !isLeft[f.Path] })
	})
}
