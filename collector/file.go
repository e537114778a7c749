package collector

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/google/uuid"

	"logpond/catalog"
	"logpond/collector/input"
	"logpond/tables"
)

// fileLoad works out which part of one file is new, and loads it.
type fileLoad struct {
	*load
	input              input.Input
	content            *input.Content
	origin             tables.Origin
	firstLine, archive string
	timezone           string // overrides the table's

	live    *Live // nil unless the file is being followed
	outcome Outcome
}

func (l *load) loadFile(ctx, interrupt context.Context, in input.Input, origin tables.Origin) error {
	return (&fileLoad{load: l, input: in, origin: origin, timezone: l.Timezone}).run(ctx, interrupt)
}

func (f *fileLoad) run(ctx, interrupt context.Context) (err error) {
	if f.content, err = f.input.Open(interrupt); err != nil {
		return inputError{err}
	}
	defer f.content.Close()
	f.origin.Written, f.origin.IsUnicode = cmp.Or(f.Time, f.content.Written()), f.content.HasBOM()
	if f.archive, err = f.content.ArchiveHash(); err != nil {
		return inputError{err}
	}
	f.firstLine = FirstLine(f.content)
	if f.live != nil {
		return f.follow(ctx)
	}
	return f.identifyAndLoad(ctx, 0)
}

func (f *fileLoad) note(text string) { f.report.Notes = append(f.report.Notes, f.input.Name+": "+text) }

func (f *fileLoad) isOtherHost(s *catalog.Source) bool { return s.Host != f.origin.Host }

// isReplaced is false for sources that this load made: two copies of a file give one set of rows.
func (f *fileLoad) isReplaced(s *catalog.Source) bool { return f.Replace && !f.made[s.ID] }

// candidates lists the sources that the file may be, by its first line.
func (f *fileLoad) candidates(ctx context.Context) (found []*catalog.Source, err error) {
	for _, key := range slices.Compact([]string{f.firstLine, ""}) {
		if err := f.outlet.recall(ctx, f.origin.Host, key); err != nil {
			return nil, err
		}
		found = append(found, f.ledger.beginningWith(key)...)
	}
	return found, nil
}

// identifyAndLoad goes by the marks from an offset on.
func (f *fileLoad) identifyAndLoad(ctx context.Context, from int64) error {
	candidates, err := f.candidates(ctx)
	if err != nil {
		return err
	}
	candidates = slices.DeleteFunc(candidates, func(s *catalog.Source) bool {
		return f.isOtherHost(s) && !s.WasAt(f.Machine, f.origin.File) && (f.live == nil || !s.WasAt(f.Machine, input.BeforeRotation(f.origin.File)))
	})
	for _, s := range candidates {
		if slices.Contains(s.Archives, f.archive) && !f.isOtherHost(s) && !f.isReplaced(s) {
			return f.skip(s)
		}
	}
	e, err := compare(f.content, candidates, from)
	if err != nil {
		return inputError{err}
	}
	// The longest sources that the file extends: to go on with, to replace, and under another host.
	var own, replaced, other *catalog.Source
	for _, s := range e.extended {
		switch {
		case f.isOtherHost(s):
			other = s
		case f.isReplaced(s):
			replaced = s
		case f.firstLine == "" || !f.isAnotherFragment(s):
			own = s
		}
	}
	if longest := cmp.Or(replaced, own); longest == nil || longest.Offset < e.length {
		if isCopy, err := f.loadIfCopy(ctx, e); isCopy || err != nil {
			return err
		}
	}
	if f.live != nil && (own == nil || other != nil && other.Offset > own.Offset) {
		if handled, err := f.followUnknown(ctx, other); handled {
			return err
		}
	}
	if other != nil && own == nil && !f.Replace {
		return f.wrongHost(other)
	}
	var gone []*catalog.Source
	if f.Replace {
		gone = slices.DeleteFunc([]*catalog.Source{replaced, other}, func(s *catalog.Source) bool { return s == nil })
	}
	if own == nil && len(gone) == 0 && e.forked != nil {
		f.note("begins like " + e.forked.Path() + " and then differs, so it was loaded from its start")
	}
	err = f.loadInPlaceOf(ctx, gone, own)
	if problem := (inputError{}); errors.As(err, &problem) && len(gone) > 0 && f.ledger.source(gone[0].ID) == nil {
		return fmt.Errorf("%s: %w; nothing was replaced", f.input.Name, problem.error)
	}
	return err
}

func (f *fileLoad) wrongHost(s *catalog.Source) error {
	return fmt.Errorf("%s is already loaded as host %q; to move its rows to host %q, add --replace", f.input.Name, s.Host, f.origin.Host)
}

// isAnotherFragment reports whether a source is less than a line, and its own
// file is still there. So little text is no sign that this file continues it.
func (f *fileLoad) isAnotherFragment(s *catalog.Source) bool {
	if s.FirstLine != "" || s.WasAt(f.Machine, f.origin.File) {
		return false
	}
	info, err := os.Stat(s.Path())
	return err == nil && info.Size() == s.Offset
}

// loadInPlaceOf takes out some sources, and reads the file from where own ends,
// or whole if that is nil.
func (f *fileLoad) loadInPlaceOf(ctx context.Context, gone []*catalog.Source, own *catalog.Source) error {
	if err := f.checkReplaceable(gone); err != nil {
		return err
	}
	var framer *framer
	if own == nil {
		if _, err := f.content.SeekTo(0); err != nil {
			return inputError{err}
		}
		framer = f.framerAt(0)
		if err := f.admit(ctx, framer, false); err != nil {
			return err
		}
	}
	for _, s := range gone {
		if err := f.draft.forget(ctx, s); err != nil {
			return err
		}
	}
	if own != nil {
		return f.resume(ctx, own)
	}
	if f.Replace && len(gone) == 0 {
		f.note("no earlier rows were found for it, so it replaced none")
	}
	return f.read(ctx, framer, &tracker{source: f.newSource()})
}

func (f *fileLoad) framerAt(offset int64) *framer {
	framer := newFramer(f.content, offset, f.Table, f.origin)
	if f.live != nil && !f.content.IsCompressed() {
		framer.ending = f.live.Ending
	}
	return framer
}

// fork reads from an offset on as a new source, whose earlier text another has.
func (f *fileLoad) fork(ctx context.Context, of *catalog.Source, offset, lastTime int64) error {
	fork := f.newSource()
	fork.Marks, fork.LastTime = slices.DeleteFunc(slices.Clone(of.Marks), func(m catalog.Mark) bool { return m.At > offset }), lastTime
	return f.readFrom(ctx, fork, offset)
}

func (f *fileLoad) newSource() *catalog.Source {
	s := &catalog.Source{ID: uuid.NewString(), Host: f.origin.Host, LastTime: tables.NoTime, Timezone: f.timezone, Year: f.Year}
	f.made[s.ID] = true
	return s
}

// originOf is the file's origin with the settings that a source was read under.
func (f *fileLoad) originOf(s *catalog.Source) tables.Origin {
	origin := f.origin
	origin.Timezone, origin.Year = s.Timezone, s.Year
	if zone, err := tables.LoadZone(cmp.Or(s.Timezone, f.Table.Definition.Timezone)); err == nil {
		origin.Zone = zone
	}
	return origin
}

// skip passes over a file that has nothing new.
func (f *fileLoad) skip(s *catalog.Source) error {
	if err := f.checkTimeSettings(s); err != nil {
		return err
	}
	if s.Machine == f.Machine && !s.WasAt(f.Machine, f.origin.File) {
		f.note("its lines were already loaded from " + s.Path())
	}
	f.report.Unchanged++
	f.rememberPath(s)
	f.rememberArchive(s)
	return nil
}

func (f *fileLoad) checkTimeSettings(s *catalog.Source) error {
	if before := cmp.Or(s.Timezone, f.Table.Definition.Timezone); f.timezone != "" && f.timezone != before && !f.Replace && f.live == nil {
		return inputError{fmt.Errorf("its times were read in %s, not %s; to read them again, add --replace", cmp.Or(before, "the machine's zone"), f.timezone)}
	}
	if f.Year != 0 && f.Year != s.Year && !f.Replace {
		return inputError{fmt.Errorf("its times were not read with --year %d; to read them again, add --replace", f.Year)}
	}
	return nil
}
