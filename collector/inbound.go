package collector

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"logpond/catalog"
	"logpond/partitioner"
	"logpond/tables"
)

// Received is a shipment that a session has taken in.
type Received struct {
	sources []string
	tally   Tally
}

// Receive adds a shipment to the next commit, and is then done with its text.
// After ErrOutdated, ErrMalformed or ErrUnreadable none of it is added, and the session goes on.
func (s *Session) Receive(ctx context.Context, shipment *Shipment) (*Received, error) {
	l := s.load
	if shipment.Edition != editionOf(l.Table) {
		return nil, ErrOutdated
	}
	origins, err := shipment.check(l.Table)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrMalformed, err)
	}
	for i, frame := range shipment.Frames {
		if len(frame.Chunks) > 0 && l.Table.NeedsFit() {
			if err := l.fit(ctx, newFramer(bytes.NewReader(frame.Chunks[0]), frame.Offset, l.Table, origins[i])); err != nil {
				return nil, err
			}
			break
		}
	}
	if err := l.makeTable(ctx, true); err != nil {
		return nil, err
	}
	if err := l.draft.checkStart(ctx, shipment); err != nil {
		return nil, err
	}
	if err := l.draft.checkCuts(ctx, shipment); err != nil {
		return nil, err
	}
	received := new(Received)
	for _, source := range shipment.Sources {
		l.ledger.move(source)
		received.sources = append(received.sources, source.ID)
	}
	l.draft.pipeline.share = &received.tally
	defer func() { l.draft.pipeline.share = nil }()
	for i, frame := range shipment.Frames {
		if err := l.receiveFrame(ctx, frame, origins[i]); err != nil {
			return nil, err
		}
	}
	return received, nil
}

// Receipt is for a shipment that the session has committed.
func (s *Session) Receipt(r *Received) Receipt {
	receipt := Receipt{Rows: r.tally.Rows, Flagged: r.tally.Flagged, Flags: r.tally.Flags, LastTimes: map[string]int64{}}
	for _, id := range r.sources {
		receipt.LastTimes[id] = s.Sources()[id].LastTime
	}
	return receipt
}

// checkStart refuses a shipment unless its sender read from where the table stands.
// The catalog makes the same check against other writers when the draft commits.
func (d *draft) checkStart(ctx context.Context, shipment *Shipment) error {
	for _, s := range shipment.Sources {
		seen, continues := shipment.Seen[s.ID]
		if d.source(s.ID) == nil && (continues || isStream(&s)) {
			for _, firstLine := range []string{s.FirstLine, ""} {
				if err := d.recall(ctx, s.Host, firstLine); err != nil {
					return err
				}
			}
		}
		if known := d.source(s.ID); continues != (known != nil) || continues && (positionOf(known) != seen || known.Host != s.Host) {
			return ErrOutdated
		}
	}
	for id, known := range d.all() {
		if bearsOn(known, shipment.Sources) && shipment.Seen[id] != positionOf(known) && (d.changed[id] || d.committed[id].ID != "") {
			return ErrOutdated
		}
	}
	return nil
}

// checkCuts refuses a shipment that would bring back an erased record, or fail the commit of all the others.
func (d *draft) checkCuts(ctx context.Context, shipment *Shipment) error {
	cuts := map[string]cut{}
	for _, frame := range shipment.Frames {
		known := d.source(frame.Source)
		switch {
		case !frame.Cut || known == nil:
		case frame.Offset < d.erasedTo(known):
			return ErrOutdated
		case !d.unsettled[known.ID] && cuts[known.ID] == cut{}:
			cuts[known.ID] = cut{frame.Offset, known.LastTime}
		}
	}
	_, err := d.filesCutBy(ctx, cuts)
	if errors.Is(err, partitioner.ErrDamaged) || errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: %w", ErrUnreadable, err)
	}
	return err
}

// move gives a source the position that a sender has read it to.
func (l *ledger) move(to catalog.Source) {
	s := l.source(to.ID)
	if s == nil {
		s = &catalog.Source{ID: to.ID, Host: to.Host, LastTime: to.LastTime}
	}
	// Field by field, because the pipeline keeps LastTime.
	s.Machine, s.Paths, s.Archives, s.Timezone, s.Year = to.Machine, to.Paths, to.Archives, to.Timezone, to.Year
	s.Offset, s.Open, s.FirstLine, s.Marks = to.Offset, to.Open, to.FirstLine, to.Marks
	l.index(s)
	l.changed[s.ID] = true
}

func (l *load) receiveFrame(ctx context.Context, frame Frame, origin tables.Origin) error {
	source := l.ledger.source(frame.Source)
	if frame.Cut {
		return l.draft.cut(ctx, source, frame.Offset)
	}
	lastTime := &source.LastTime
	if isStream(source) {
		lastTime = new(int64(tables.NoTime)) // its frames are of different senders
	}
	l.hasRead, l.ledger.unsettled[source.ID] = true, true
	offset := frame.Offset
	for i, text := range frame.Chunks {
		b := l.draft.take()
		b.Text = append(b.Text[:0], text...)
		chunk := tables.Chunk{Offset: offset, StartsMidLine: frame.StartsMidLine && i == 0, EndsMidLine: frame.EndsMidLine && i == len(frame.Chunks)-1}
		if err := l.draft.submit(b, chunk, origin, lastTime); err != nil {
			return err
		}
		offset += int64(len(text))
		if l.Progress != nil {
			l.Progress(0)
		}
	}
	return nil
}
