package collector

import (
	"cmp"
	"context"
	"slices"
	"time"

	"logpond/catalog"
	"logpond/tables"
)

// cut takes out a source's rows from an offset on. The last of them is at lastTime.
type cut struct{ from, lastTime int64 }

func (d *draft) cut(ctx context.Context, s *catalog.Source, from int64) error {
	if d.unsettled[s.ID] {
		if err := d.settle(ctx); err != nil {
			return err
		}
	}
	d.cuts[s.ID] = cut{from, s.LastTime}
	return nil
}

// filesCutBy lists, in order of their paths, the files with rows that the cuts of some sources take out.
func (d *draft) filesCutBy(ctx context.Context, cuts map[string]cut) ([]*catalog.File, error) {
	if len(cuts) == 0 { // a table can have very many files
		return nil, nil
	}
	candidates := map[string][]*catalog.File{}
	for _, file := range d.files {
		for _, id := range file.Sources {
			if c, isCut := cuts[id]; isCut && c.from <= file.Stats.MaxOffset {
				candidates[id] = append(candidates[id], file)
			}
		}
	}
	var found []*catalog.File
	for id, files := range candidates {
		files, err := d.narrow(ctx, files, id, cuts[id])
		if err != nil {
			return nil, err
		}
		found = append(found, files...)
	}
	slices.SortFunc(found, func(a, b *catalog.File) int { return cmp.Compare(a.Path, b.Path) })
	return slices.Compact(found), nil
}

// narrow keeps those of a source's files that have rows to cut. A file's offsets span
// all its sources, so in a fleet they rule out few files, and time has to lead the way.
func (d *draft) narrow(ctx context.Context, files []*catalog.File, id string, c cut) (found []*catalog.File, err error) {
	if d.source(id) == nil {
		return files, nil // it is forgotten, with all its rows
	}
	var rows []cut // each row found, as the cut of it alone
	for _, file := range nearestFirst(files, c.lastTime) {
		if distance(file, c.lastTime) > 0 && slices.Equal(rows, []cut{c}) {
			break // one row is both the first and the last, as is usual
		}
		before := len(rows)
		err := d.writer.Scan(ctx, file, func(b *tables.Batch) error {
			for row, offset := range b.Offsets {
				if offset >= c.from && string(b.Bytes(b.Source.At(row))) == id {
					rows = append(rows, cut{offset, b.Times[row]})
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		if len(rows) > before {
			found = append(found, file)
		}
	}
	return found, nil
}

func nearestFirst(files []*catalog.File, micros int64) []*catalog.File {
	slices.SortFunc(files, func(a, b *catalog.File) int {
		return cmp.Or(cmp.Compare(distance(a, micros), distance(b, micros)), cmp.Compare(a.Path, b.Path))
	})
	return files
}

// distance is how far a time lies outside a file's.
func distance(f *catalog.File, micros int64) time.Duration {
	t := time.UnixMicro(micros)
	return max(0, f.Stats.MinTime.Sub(t), t.Sub(f.Stats.MaxTime))
}

// rewrite writes what the cuts leave of a file.
func (d *draft) rewrite(ctx context.Context, file *catalog.File) error {
	isCut := func(source string, offset int64) bool {
		c, ok := d.cuts[source]
		return ok && offset >= c.from
	}
	if !slices.ContainsFunc(file.Sources, func(s string) bool { return !isCut(s, file.Stats.MinOffset) }) {
		d.tally.Replaced += file.Stats.Rows
		return nil
	}
	return d.writer.Rewrite(ctx, file, func(b *tables.Batch, row int) bool {
		if isCut(string(b.Bytes(b.Source.At(row))), b.Offsets[row]) {
			d.tally.Replaced++
			return false
		}
		return true
	})
}
