package collector

import (
	"context"
	"errors"
	"maps"
	"slices"

	"logpond/catalog"
	"logpond/partitioner"
	"logpond/tables"
)

// draft is a table as it will be after the next commit: the outlet of a load that writes to the warehouse.
type draft struct {
	*ledger
	catalog  *catalog.Catalog
	base     *catalog.Snapshot
	writer   *partitioner.Writer
	pipeline *pipeline

	recalled  map[string]bool // first lines whose retired sources are in the ledger
	forgotten []string

	files   map[string]*catalog.File
	touched map[string]bool // the paths at which files may differ from the base's
	cuts    map[string]cut  // by source, of its rows in files
	tally   Tally
}

// rebase starts over from a snapshot, which is nil for a table yet to be made.
func (d *draft) rebase(base *catalog.Snapshot) {
	d.base, d.forgotten, d.touched, d.tally = base, nil, map[string]bool{}, Tally{}
	d.recalled, d.cuts, d.files = map[string]bool{}, map[string]cut{}, map[string]*catalog.File{}
	if base == nil {
		d.reset(nil)
		return
	}
	d.files = maps.Clone(base.Files)
	d.reset(base.Sources)
}

func (d *draft) recall(ctx context.Context, _, firstLine string) error {
	if d.base == nil || d.recalled[firstLine] {
		return nil
	}
	retired, err := d.catalog.Retired(ctx, d.base, firstLine)
	for _, s := range retired {
		d.index(&s)
	}
	d.recalled[firstLine] = err == nil
	return err
}

func (d *draft) take() *tables.Batch { return d.pipeline.take() }

func (d *draft) submit(b *tables.Batch, chunk tables.Chunk, origin tables.Origin, lastTime *int64) error {
	d.tally.BytesRead += int64(len(b.Text))
	return d.pipeline.submit(b, chunk, origin, lastTime)
}

// isFull is never so, since rows go to the store as they come.
func (*draft) isFull() bool { return false }

// forget takes out a source and all its rows.
func (d *draft) forget(ctx context.Context, s *catalog.Source) error {
	d.drop(s.ID)
	d.forgotten = append(d.forgotten, s.ID)
	return d.cut(ctx, s, 0)
}

// settle carries out the cuts and puts every row in a file.
func (d *draft) settle(ctx context.Context) error {
	if err := d.pipeline.drain(); err != nil {
		return err
	}
	cutFiles, err := d.filesCutBy(ctx, d.cuts)
	if err != nil {
		return err
	}
	var superseded []*catalog.File
	for _, file := range cutFiles {
		if err := d.rewrite(ctx, file); err != nil {
			return err
		}
		delete(d.files, file.Path)
		d.touched[file.Path] = true
		if d.base.Files[file.Path] == nil {
			superseded = append(superseded, file)
		}
	}
	stored, err := d.writer.Flush(ctx)
	for _, file := range stored {
		d.files[file.Path], d.touched[file.Path] = file, true
	}
	d.writer.Discard(ctx, superseded)
	clear(d.cuts)
	clear(d.unsettled)
	return err
}

// change lists how the settled draft differs from its base.
func (d *draft) change() catalog.Change {
	change := catalog.Change{Forget: d.forgotten, Sources: d.changes()}
	for _, path := range slices.Sorted(maps.Keys(d.touched)) {
		if was, is := d.base.Files[path], d.files[path]; was == nil && is != nil {
			change.Add = append(change.Add, is)
		} else if was != nil && is == nil {
			change.Remove = append(change.Remove, was)
		}
	}
	return change
}

// commit writes a change of the settled draft, and returns what it held.
func (d *draft) commit(ctx context.Context, change catalog.Change) (Tally, error) {
	tally := d.tally
	tally.add(d.pipeline.tally)
	d.pipeline.tally = Tally{}
	if change.Table == nil && len(change.Add)+len(change.Remove)+len(change.Sources)+len(change.Forget) == 0 {
		d.tally = Tally{}
		return tally, nil
	}
	next, err := d.catalog.Commit(ctx, d.base, change)
	if err != nil {
		if !errors.Is(err, catalog.ErrConflict) {
			d.files = nil // the marker may exist, so discard must spare them
		}
		return Tally{}, err
	}
	for _, file := range change.Add {
		tally.BytesStored += file.Size
	}
	d.rebase(next)
	return tally, nil
}

// discard deletes the files that were written and not committed.
func (d *draft) discard(ctx context.Context) {
	d.pipeline.stop()
	var added []*catalog.File
	for path := range d.touched {
		if file := d.files[path]; file != nil && d.base.Files[path] == nil {
			added = append(added, file)
		}
	}
	d.writer.Discard(ctx, added)
}

// keepsRowsOtherThan reports whether the settled draft has rows of any other source.
func (d *draft) keepsRowsOtherThan(sources map[string]bool) bool {
	for _, file := range d.files {
		if slices.ContainsFunc(file.Sources, func(id string) bool { return !sources[id] }) {
			return true
		}
	}
	return false
}
