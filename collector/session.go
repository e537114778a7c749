package collector

import (
	"bytes"
	"cmp"
	"context"
	"errors"

	"logpond/catalog"
	"logpond/collector/input"
	"logpond/collector/spool"
	"logpond/tables"
)

// Session is a load whose inputs come one by one, as a follower finds that they
// have changed. After an error it can only be closed, and all that was read
// since its last commit must be read again.
type Session struct {
	load   *load
	report Report
}

// Outcome is what came of reading a followed file.
type Outcome struct {
	Source   string // the ID to give as Live.Source next time
	Offset   int64  // how far that source is read
	HeldBack bool   // an unfinished record was left for later
	Problem  error  // of this file alone
}

// Begin starts a session. The job's inputs and time settings are not used.
func Begin(ctx context.Context, job Job) (s *Session, err error) {
	s = new(Session)
	// A log that rotates away unread is lost, so none is refused for its first lines.
	job.Force = true
	s.load, err = newLoad(ctx, job, &s.report)
	return s, err
}

// Read reads what is new in a followed file, until interrupt ends.
func (s *Session) Read(ctx, interrupt context.Context, in input.Input, live Live) (Outcome, error) {
	l := s.load
	zone, err := tables.LoadZone(cmp.Or(live.Timezone, l.Table.Definition.Timezone))
	if err != nil {
		return Outcome{}, err
	}
	f := &fileLoad{load: l, input: in, origin: l.inputOrigin(in, live.Host, zone), timezone: live.Timezone, live: &live}
	f.origin.Timezone = live.Timezone
	if l.outbound != nil {
		if err := l.outbound.learnHost(ctx, f.origin.Host); err != nil {
			return Outcome{}, err
		}
	}
	if err = f.run(ctx, interrupt); errors.As(err, new(inputError)) {
		f.outcome.Problem, err = err, nil
	}
	if source := l.ledger.source(f.outcome.Source); source != nil {
		f.outcome.Offset = source.Offset
	}
	s.report.Notes = nil // they are about copies, which rotation makes all the time
	if err == nil && l.outlet.isFull() {
		err = l.commit(ctx)
	}
	return f.outcome, err
}

// ReadLog reads the frames of a spool log that the table lacks, until interrupt
// ends or a commit is due. It passes over damaged frames, and says so.
func (s *Session) ReadLog(ctx, interrupt context.Context, log *spool.Log) (outcome Outcome, err error) {
	l := s.load
	zone, err := tables.LoadZone(l.Table.Definition.Timezone)
	if err = cmp.Or(err, l.makeTable(ctx, true)); err != nil {
		return outcome, err
	}
	// A stream is known by its ID alone, and no file has that for a first line. The
	// machine is part of it because a spool gets copied along with a machine's image.
	id := log.ID() + "-" + hash([]byte(l.Machine))
	if err := l.outlet.recall(ctx, "", id); err != nil {
		return outcome, err
	}
	source := cmp.Or(l.ledger.source(id), &catalog.Source{ID: id, FirstLine: id, Machine: l.Machine})
	for entry, err := range log.Read(source.Offset) {
		if err != nil {
			if outcome.Problem = err; !errors.Is(err, spool.ErrDamaged) {
				break
			}
			entry.Text = nil
		}
		origin := tables.Origin{File: entry.Via, Source: source.ID, Host: entry.Host, HostIsFixed: entry.HostIsFixed, Zone: zone, Written: entry.Arrived}
		framer := newFramer(bytes.NewReader(entry.Text), entry.Offset, l.Table, origin)
		if err := l.fit(ctx, framer); err != nil {
			return outcome, err
		}
		err := l.pump(ctx, framer, feed{
			origin: func() tables.Origin { return origin }, consumed: func() int64 { return 0 }, lastTime: new(int64(tables.NoTime)),
			advance: func([]byte) {}, stop: func(int64) {}, whole: true,
		})
		if err != nil {
			return outcome, err
		}
		source.Offset, source.Open = entry.End, entry.End
		l.ledger.index(source)
		if l.ledger.changed[source.ID] = true; interrupt.Err() != nil || l.isDue() {
			break
		}
	}
	outcome.Offset = source.Offset
	return outcome, nil
}

// IsDue reports whether the session has run for the job's CommitEvery, or stored its CommitSize.
func (s *Session) IsDue() bool { return s.load.isDue() }

// Commit commits what was read.
func (s *Session) Commit(ctx context.Context) error { return s.load.commit(ctx) }

// Sources returns the table's read positions as of its last commit. They never change.
func (s *Session) Sources() map[string]catalog.Source {
	return s.load.ledger.committed
}

// Close drops what was not committed.
func (s *Session) Close(ctx context.Context) {
	if d := s.load.draft; d != nil {
		d.discard(ctx)
	}
}
