package collector

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"logpond/catalog"
	"logpond/collector/input"
	"logpond/tables"
)

// loadIfCopy deals with a file that is a copy of a source from before it grew.
func (f *fileLoad) loadIfCopy(ctx context.Context, e evidence) (isCopy bool, err error) {
	e.longer = slices.DeleteFunc(e.longer, f.isEarlierGeneration)
	for _, s := range e.longer {
		endsAtMark := slices.ContainsFunc(s.Marks, func(m catalog.Mark) bool { return m.At == e.length })
		if f.firstLine != "" && (endsAtMark || f.isReplaced(s) && s.WasAt(f.Machine, f.origin.File)) {
			return true, f.skipCopy(s)
		}
	}
	// Rows under an earlier definition cannot be compared.
	longer := slices.DeleteFunc(e.longer, func(s *catalog.Source) bool { return f.Redefine != nil && f.isReplaced(s) })
	if len(longer) == 0 || f.firstLine == "" {
		return false, nil
	}
	ending, err := readEnding(f.content, e.length, f.Table, f.originOf(longer[0]))
	if err != nil {
		return false, inputError{err}
	}
	if longer = slices.DeleteFunc(longer, func(s *catalog.Source) bool { return lacksLineEnd(s, ending.wholeEnd) }); len(longer) == 0 {
		return false, nil
	}
	s, decided, err := f.outlet.holder(ctx, longer, ending)
	switch {
	case err != nil:
		return false, err
	// While following, a copy that ends in mid-line is still being made.
	case s != nil && (ending.wholeEnd == e.length || f.live != nil):
		return true, f.skipCopy(s)
	case s != nil && ending.hasTimedRecord(f.Table) && !f.isOtherHost(s):
		f.note("an early copy of " + s.Path() + ", cut off in mid-line; that last piece was loaded and may repeat a line")
		return true, f.fork(ctx, s, ending.wholeEnd, ending.rows.SettleTimes(tables.NoTime))
	case s != nil || !decided:
		f.note("may be an early copy of " + cmp.Or(s, longer[0]).Path() + ", but that cannot be told, so it was loaded")
	}
	return false, nil
}

func (f *fileLoad) skipCopy(s *catalog.Source) error {
	if f.isReplaced(s) {
		f.note("only an early copy of " + s.Path() + ", so it cannot replace that file's rows")
	} else if f.isOtherHost(s) && f.live == nil {
		return f.wrongHost(s)
	}
	return f.skip(s)
}

// copyEnding is the last part of a file that may be an early copy of a source.
type copyEnding struct {
	text     []byte // whole lines, from start on
	start    int64
	origin   tables.Origin
	rows     *tables.Batch
	first    int   // earlier rows are pieces of a record that began before them
	wholeEnd int64 // where the last whole line ends
}

// hasTimedRecord reports whether the ending is more than what a banner could be.
func (e copyEnding) hasTimedRecord(table *tables.Table) bool {
	return table.HasTime() && e.rows.Flagged+e.rows.Untimed < e.rows.Len()
}

func readEnding(content *input.Content, length int64, table *tables.Table, origin tables.Origin) (copyEnding, error) {
	start := max(content.Start(), length-chunkBytes)
	text, err := content.ReadRange(start, length)
	return parseEnding(text[:bytes.LastIndexByte(text, '\n')+1], start, table, origin), err
}

func parseEnding(text []byte, start int64, table *tables.Table, origin tables.Origin) copyEnding {
	e := copyEnding{text: text, start: start, origin: origin, rows: &tables.Batch{Text: bytes.Clone(text)}, wholeEnd: start + int64(len(text))}
	table.NewParser(origin).Parse(e.rows, tables.Chunk{Offset: start, StartsMidLine: start > 0})
	for start > 0 && e.first < e.rows.Len() && !e.rows.Error.At(e.first).IsNull() {
		e.first++
	}
	return e
}

func (d *draft) holder(ctx context.Context, sources []*catalog.Source, e copyEnding) (holder *catalog.Source, decided bool, err error) {
	if d.isAnyUnsettled(sources) {
		if err := d.settle(ctx); err != nil {
			return nil, false, err
		}
	}
	// Of each source: the ending's rows that it has, those past what was erased, and its rows that differ.
	type likeness struct {
		erasedTo              int64
		same, kept, differing int
	}
	offsets, found := e.rows.Offsets[e.first:], map[string]*likeness{}
	for _, s := range sources {
		found[s.ID] = &likeness{erasedTo: d.erasedTo(s)}
	}
	isWanted := func(id string) bool { return found[id] != nil }
	if len(offsets) == 0 {
		return nil, false, nil
	}
	var files []*catalog.File
	for _, f := range d.files {
		if f.Stats.MaxOffset >= offsets[0] && f.Stats.MinOffset <= offsets[len(offsets)-1] && slices.ContainsFunc(f.Sources, isWanted) {
			files = append(files, f)
		}
	}
	hasAll := func(s *catalog.Source) bool { return found[s.ID].same == len(offsets) }
	for _, file := range nearestFirst(files, e.rows.Times[e.rows.Len()-1]) {
		decided = true
		err := d.writer.Scan(ctx, file, func(stored *tables.Batch) error {
			for row, offset := range stored.Offsets {
				like := found[string(stored.Bytes(stored.Source.At(row)))]
				if like == nil || offset < offsets[0] || offset > offsets[len(offsets)-1] {
					continue
				}
				if i, isThere := slices.BinarySearch(offsets, offset); !isThere || !d.pipeline.table.Begins(e.rows, e.first+i, stored, row) {
					like.differing++
				} else if like.same++; offset >= like.erasedTo {
					like.kept++
				}
			}
			return nil
		})
		if err != nil {
			return nil, false, err
		}
		if i := slices.IndexFunc(sources, hasAll); i >= 0 {
			return sources[i], true, nil
		}
	}
	for _, s := range sources {
		like := found[s.ID]
		erasable, _ := slices.BinarySearch(offsets, like.erasedTo)
		if erasable > 0 && like.differing == 0 && like.kept == len(offsets)-erasable && (like.kept > 0 || vouchesFor(s, e, d.pipeline.table)) {
			return s, true, nil
		}
	}
	return nil, decided, nil
}
