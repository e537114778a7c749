package collector

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"logpond/catalog"
	"logpond/tables"
)

// ErrNothingToFit is the error of an input with no lines, while the table's format is unknown.
var ErrNothingToFit = errors.New("it has no lines to tell the format by")

// admit checks that a new source fits the table. The table is made only then,
// so that a wrong first try leaves nothing behind.
func (l *load) admit(ctx context.Context, framer *framer, isStream bool) error {
	if err := l.fit(ctx, framer); err != nil {
		return err
	}
	if misfit := framer.sample(); misfit != nil && !l.Force {
		return inputError{fmt.Errorf("%w\n--force loads it as flagged rows", misfit)}
	}
	if framer.err != nil && !errors.Is(framer.err, io.EOF) && len(framer.held) == 0 {
		return inputError{framer.err}
	}
	return l.makeTable(ctx, isStream)
}

// fit completes a definition that leaves something to the table's first lines.
func (l *load) fit(ctx context.Context, framer *framer) error {
	if !l.Table.NeedsFit() || l.hasRead || l.outbound != nil || len(l.draft.files) > 0 {
		return nil
	}
	fitted, err := framer.fit(l.Table)
	if err != nil || fitted == l.Table {
		return err
	}
	if l.draft.base != nil {
		next, err := l.Catalog.Commit(ctx, l.draft.base, catalog.Change{Table: fitted})
		if err != nil {
			return err
		}
		l.draft.rebase(next)
	}
	return l.use(ctx, fitted)
}

// makeTable, like fit, is left to the receiver by a load that forwards.
func (l *load) makeTable(ctx context.Context, isStream bool) error {
	if l.outbound != nil || l.draft.base != nil {
		return nil
	}
	made, _, err := l.Catalog.Create(ctx, l.Name, l.Table)
	if err != nil {
		return err
	}
	theirs, err := tables.Compile(made.Definition)
	if err != nil || len(theirs.Differences(l.Table)) > 0 || len(made.Sources) > 0 && !isStream {
		return fmt.Errorf("%w: it made the table first", catalog.ErrConflict)
	}
	l.draft.rebase(made)
	return nil
}

// fit returns the table as the source's first lines complete it, and frames by that.
func (f *framer) fit(table *tables.Table) (*tables.Table, error) {
	head := f.head()
	if len(head) == 0 && !table.Definition.HasPattern() {
		if errors.Is(f.err, io.EOF) {
			return nil, ErrNothingToFit
		}
		return nil, inputError{cmp.Or(f.err, errors.New("it opens with nothing but blank lines, so give --format"))}
	}
	fitted, err := table.Fit(head, f.origin)
	if err != nil {
		return nil, inputError{err}
	}
	f.use(fitted)
	return fitted, nil
}

// head returns the source's first whole lines, and waits for no more than one.
func (f *framer) head() []byte {
	for size := chunkBytes; ; size = min(max(size, 2*len(f.held)), MaxRecord) {
		f.held, _ = f.fill(f.held, size)
		text, isAll := f.held, f.err != nil || len(f.held) >= MaxRecord
		if !isAll {
			text = text[:bytes.LastIndexByte(text, '\n')+1]
		}
		if text = bytes.Trim(text, "\x00 \t\r\n"); len(text) > 0 || isAll {
			return text
		}
	}
}

// sample says why the table does not fit the source's first lines, if it does not.
func (f *framer) sample() error {
	for size := 4 << 10; ; size = min(max(size, 4*len(f.held)), MaxRecord) {
		f.held, _ = f.fill(f.held, size)
		text, isAll := f.held, errors.Is(f.err, io.EOF) || len(f.held) >= MaxRecord
		if end := bytes.LastIndexByte(text, '\n') + 1; !isAll {
			text = text[:end]
		}
		lines, misfit := f.parser.Sample(text)
		if lines > 0 && misfit == nil || lines >= tables.SampleLines || isAll || f.err != nil {
			return misfit
		}
	}
}
