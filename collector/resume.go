package collector

import (
	"bytes"
	"cmp"
	"context"

	"logpond/catalog"
	"logpond/collector/input"
	"logpond/tables"
)

// resume reads what the file has past a source's position.
func (f *fileLoad) resume(ctx context.Context, s *catalog.Source) error {
	if err := f.checkTimeSettings(s); err != nil {
		return err
	}
	if f.outcome.Source = s.ID; f.timezone != "" && f.live != nil {
		s.Timezone = f.timezone // a changed setting applies from here on
	}
	f.origin = f.originOf(s)
	// What could be read is enough to decide on. An error comes up again below.
	more, err := f.content.ReadRange(s.Offset, s.Offset+firstLineLimit)
	if len(bytes.TrimLeft(more, "\x00")) == 0 && len(more) < firstLineLimit {
		if err != nil {
			return inputError{err}
		}
		return f.skip(s)
	}
	if s.Open == s.Offset || s.Open < f.outlet.erasedTo(s) { // a record that was erased stays so
		return f.readFrom(ctx, s, s.Offset)
	}
	around, _ := f.content.ReadRange(s.Offset-1, s.Offset+chunkBytes)
	if rest, endedLine := bytes.CutPrefix(around, []byte("\n")); endedLine && f.Table.NewParser(f.origin).OpensRecord(rest) {
		return f.readFrom(ctx, s, s.Offset)
	}
	if f.live != nil && f.live.Ending != TakeAll && !f.content.IsCompressed() {
		// The stored record is taken out only once as much can be put back.
		if f.outcome.HeldBack = len(around) < chunkBytes && !bytes.Contains(bytes.TrimLeft(around, "\r\n"), []byte("\n")); f.outcome.HeldBack {
			return nil
		}
		f.live.Ending = TakeWholeLines
	}
	return f.readFrom(ctx, s, s.Open)
}

// readFrom reads from an offset on, in place of any rows that the source has from there.
func (f *fileLoad) readFrom(ctx context.Context, s *catalog.Source, offset int64) error {
	t := &tracker{source: s}
	if err := t.window.moveTo(f.content, offset); err != nil || t.window.end < offset {
		return inputError{cmp.Or(err, input.ErrTruncated)}
	}
	if offset < s.Offset {
		if err := f.outlet.cut(ctx, s, offset); err != nil {
			return err
		}
	}
	framer := f.framerAt(offset)
	framer.midLine = offset > 0 && !bytes.ContainsAny(t.window.text[len(t.window.text)-1:], "\n\x00")
	return f.read(ctx, framer, t)
}

// read loads the framer's text and moves the tracker's source along with it.
func (f *fileLoad) read(ctx context.Context, framer *framer, t *tracker) error {
	f.origin.Source = t.source.ID
	start := framer.offset
	err := f.pump(ctx, framer, feed{
		origin:   func() tables.Origin { return f.origin },
		consumed: f.content.Consumed,
		lastTime: &t.source.LastTime,
		advance:  t.advance,
		stop: func(open int64) {
			if t.stop(open); t.source.Offset == 0 && f.ledger.source(t.source.ID) == nil {
				return
			}
			t.source.FirstLine = f.firstLine
			f.rememberPath(t.source)
			f.ledger.index(t.source)
			f.ledger.changed[t.source.ID], f.ledger.unsettled[t.source.ID] = true, true
		},
	})
	f.outcome.Source, f.outcome.HeldBack = t.source.ID, len(framer.held) > 0 && framer.ending != TakeAll
	if err == nil && framer.offset > start {
		f.rememberArchive(t.source)
	}
	return err
}
