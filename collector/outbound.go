package collector

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"logpond/catalog"
	"logpond/tables"
)

// A shipment goes once it has this much text, or this many frames and sources.
const shipmentBytes, shipmentEntries = 16 << 20, 2000

// outbound is the next shipment: the outlet of a load that forwards.
type outbound struct {
	*ledger
	*Uplink
	progress func(int64)
	told     func(Tally)

	batch  tables.Batch
	frames []Frame
	end    int64 // of the last frame
	size   int64 // of their text
}

func newOutbound(job Job, l *ledger) *outbound {
	l.reset(job.Uplink.known)
	return &outbound{ledger: l, Uplink: job.Uplink, progress: job.Progress, told: job.Committed}
}

// learnHost adds the sources that other machines have read for a host.
func (o *outbound) learnHost(ctx context.Context, host string) error {
	if o.hosts[host] || host == "" {
		return nil
	}
	err := o.learn(ctx, Lookup{Host: host})
	o.hosts[host] = err == nil
	return err
}

func (o *outbound) recall(ctx context.Context, host, firstLine string) error {
	key := hostAndLine{host, firstLine}
	if !o.hasRetired || o.recalled[key] {
		return nil
	}
	err := o.learn(ctx, Lookup{Machine: o.machine, Host: host, Retired: &firstLine})
	o.recalled[key] = err == nil
	return err
}

func (o *outbound) learn(ctx context.Context, l Lookup) error {
	found, err := o.receiver.Look(ctx, o.table, l)
	unknown := slices.DeleteFunc(found.Sources, func(s catalog.Source) bool { return o.source(s.ID) != nil })
	for _, s := range unknown {
		o.index(detached(s))
	}
	o.noteCommitted(unknown)
	o.hasRetired = o.hasRetired || found.HasRetired // since the machine's own were looked up
	return o.doubt(err)
}

func (o *outbound) noteCommitted(sources []catalog.Source) {
	if len(sources) == 0 {
		return
	}
	o.known = maps.Clone(o.known)
	for _, s := range sources {
		o.known[s.ID] = s
	}
	o.committed = o.known
}

func (*outbound) erasedTo(s *catalog.Source) int64 { return s.Erased }

func (o *outbound) holder(ctx context.Context, sources []*catalog.Source, e copyEnding) (*catalog.Source, bool, error) {
	if o.isAnyUnsettled(sources) {
		if err := o.ship(ctx, true); err != nil {
			return nil, false, err
		}
	}
	zone, err := ownZone()
	if err != nil {
		return nil, false, err
	}
	question := CopyQuestion{Edition: o.edition, Zone: zone, FirstLine: sources[0].FirstLine, Origin: packOrigin(e.origin), Start: e.start, Text: e.text}
	for _, s := range sources {
		question.Sources = append(question.Sources, s.ID)
	}
	answer, err := o.receiver.FindHolder(ctx, o.table, question)
	return o.source(answer.Holder), answer.Decided, o.doubt(err)
}

func (o *outbound) cut(_ context.Context, s *catalog.Source, from int64) error {
	o.frames = append(o.frames, Frame{Origin: Origin{Source: s.ID}, Offset: from, Cut: true})
	return nil
}

func (o *outbound) take() *tables.Batch { return &o.batch }

func (o *outbound) submit(b *tables.Batch, chunk tables.Chunk, origin tables.Origin, _ *int64) error {
	if len(bytes.TrimLeft(b.Text, "\x00")) == 0 {
		return nil // a hole has no rows
	}
	next := Frame{Origin: packOrigin(origin), Offset: chunk.Offset, StartsMidLine: chunk.StartsMidLine}
	if len(o.frames) == 0 || !o.isContinuedBy(next) {
		o.frames = append(o.frames, next)
	}
	last := &o.frames[len(o.frames)-1]
	last.Chunks, last.EndsMidLine = append(last.Chunks, bytes.Clone(b.Text)), chunk.EndsMidLine
	o.end, o.size = chunk.Offset+int64(len(b.Text)), o.size+int64(len(b.Text))
	return nil
}

func (o *outbound) isContinuedBy(next Frame) bool {
	last := o.frames[len(o.frames)-1]
	return last.Origin == next.Origin && o.end == next.Offset && !last.Cut && !last.EndsMidLine && !next.StartsMidLine
}

func (o *outbound) isFull() bool {
	return o.size >= shipmentBytes || len(o.frames)+len(o.changed) >= shipmentEntries
}

// ship commits through the receiver. The ledger's sources stay valid, since a file may be half read.
func (o *outbound) ship(ctx context.Context, hurry bool) error {
	if len(o.changed) == 0 {
		return nil
	}
	zone, err := ownZone()
	if err != nil {
		return err
	}
	s := &Shipment{Edition: o.edition, Zone: zone, Frames: o.frames, Sources: o.changes(), Seen: map[string]Position{}, Hurry: hurry}
	for _, source := range s.Sources {
		// A copy of an old log can give a new path to a source of the host's earlier name.
		if err := o.learnHost(ctx, source.Host); err != nil {
			return err
		}
	}
	for id, known := range o.known {
		if bearsOn(&known, s.Sources) {
			s.Seen[id] = positionOf(&known)
		}
	}
	receipt, err := o.receiver.Ship(ctx, o.table, s, func() { o.progress(0) })
	if err != nil {
		return o.doubt(err)
	}
	for i := range s.Sources {
		source := &s.Sources[i]
		source.LastTime = receipt.LastTimes[source.ID]
		o.source(source.ID).LastTime = source.LastTime
	}
	o.noteCommitted(s.Sources)
	o.told(Tally{Rows: receipt.Rows, Flagged: receipt.Flagged, Flags: receipt.Flags, BytesRead: o.size})
	o.frames, o.size = nil, 0
	clear(o.changed)
	clear(o.unsettled)
	return nil
}

// bearsOn reports whether a source is one of some others, or may be the same file as one.
func bearsOn(s *catalog.Source, others []catalog.Source) bool {
	for i := range others {
		if s.ID == others[i].ID || s.MayBe(&others[i]) {
			return true
		}
	}
	return false
}
