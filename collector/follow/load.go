package follow

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"time"

	"logpond/catalog"
	"logpond/collector"
	"logpond/collector/spool"
)

const (
	firstBackoff, longestBackoff = 250 * time.Millisecond, 5 * time.Second
	manyRows                     = 1000
	// mostConflicts in a row count as a failure, so that text is spooled and the trouble shows.
	mostConflicts = 10
)

// loader reads a table's changed files, mirrors, spool log and inbox, and commits them.
type loader struct {
	*table
	session *collector.Session // nil between a commit and the next work

	// What the session has read.
	mirrorSizes map[*mirror]int64
	logRead     int64
	received    []*delivery
	isHurried   bool             // one of those, or a sender that was turned away, should not wait
	gathered    <-chan time.Time // when those have waited long enough for company

	arrived       *delivery  // and not yet read
	spoolLog      *spool.Log // nil until the table has one
	logCommitted  int64
	rowsSinceIdle int64
	logProblem    string // the last one reported
	warnedOfFlags time.Time
}

// run returns after the first pass that follows the closing of wake.
func (l *loader) run(ctx, reading context.Context) {
	backoff := firstBackoff
	for awake := true; awake; {
		select {
		case _, awake = <-l.wake:
		case l.arrived = <-l.inbox:
		case <-l.gathered:
			l.rollIsDue.Store(true)
		}
		err := l.pass(ctx, reading)
		for tries := 1; errors.Is(err, catalog.ErrConflict) && tries < mostConflicts && sleep(ctx, rand.N(firstBackoff)); tries++ {
			l.log.Info("reading again after another writer's commit", "cause", err)
			l.rollIsDue.Store(true)
			err = l.pass(ctx, reading)
		}
		if err == nil {
			backoff = firstBackoff
			continue
		}
		l.failing.Store(true)
		l.metrics.failures.WithLabelValues(l.name).Inc()
		l.log.Error("cannot commit; new lines go to the spool until it works again", "error", err)
		l.rollIsDue.Store(true)
		if !sleep(ctx, backoff) || l.stopping.Load() {
			return
		}
		backoff = min(2*backoff, longestBackoff)
	}
}

// pass reads what has changed, and commits if it is time. After a failure, all
// that was not committed counts as unread.
func (l *loader) pass(ctx, reading context.Context) (err error) {
	l.madeProgress()
	defer l.busySince.Store(nil)
	rollIsDue := l.rollIsDue.Swap(false) || l.stopping.Load()
	err = l.readAll(ctx, reading)
	if l.session == nil {
		if l.answerSenders(err); err == nil {
			l.failing.Store(false) // nothing is waiting any more
		}
		// The runtime would keep a backlog's memory for minutes, on a host that has other uses for it.
		if rollIsDue && l.rowsSinceIdle >= manyRows {
			debug.FreeOSMemory()
			l.rowsSinceIdle = 0
		}
		return err
	}
	if err == nil && !rollIsDue && !l.isHurried && !l.session.IsDue() {
		return nil
	}
	if err == nil {
		l.madeProgress()
		err = l.session.Commit(ctx)
	}
	if err == nil {
		l.afterCommit()
	}
	l.answerSenders(err)
	l.session.Close(ctx)
	l.filesMu.Lock()
	defer l.filesMu.Unlock()
	for _, f := range l.files {
		f.read = f.committed
	}
	l.session, l.mirrorSizes, l.logRead = nil, nil, 0
	return err
}

func isOver(reading context.Context) bool { return reading.Err() != nil }

func (l *loader) begin(ctx context.Context) error {
	if l.madeProgress(); l.session != nil {
		return nil
	}
	job, err := l.Job(ctx, l.name)
	if err != nil {
		return err
	}
	// The watcher times the rolls. This is for a backlog that takes longer than one.
	job.CommitEvery, job.CommitSize = l.RollEvery, l.RollSize
	job.Progress, job.Committed = func(int64) { l.madeProgress() }, l.count
	session, err := collector.Begin(ctx, job)
	if err == nil {
		l.session, l.mirrorSizes = session, map[*mirror]int64{}
		l.positions.Store(new(session.Sources()))
	}
	return err
}

func (l *loader) readAll(ctx, reading context.Context) error {
	// The oldest text goes first, though any order gives the same rows.
	for _, step := range []func(ctx, reading context.Context) error{l.readMirrors, l.readFiles, l.readLog, l.readInbox} {
		if err := step(ctx, reading); err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) readMirrors(ctx, reading context.Context) error {
	for m, size := range l.mirrors.all() {
		if l.mirrorSizes[m] == size || m.isUnreadable || isOver(reading) {
			continue
		}
		if err := l.begin(ctx); err != nil {
			return err
		}
		outcome, err := l.session.Read(ctx, reading, m.input(), collector.Live{Host: m.Host, Timezone: m.Timezone, Base: m.Base})
		switch {
		case err != nil:
			return err
		case outcome.Problem == nil:
			l.mirrorSizes[m] = size
		case !isOver(reading):
			m.isUnreadable = true
			l.log.Error("cannot load a spooled copy; it is kept for the next start", "copy", m.name, "error", outcome.Problem)
		}
	}
	return nil
}

func (l *loader) readFiles(ctx, reading context.Context) error {
	stopping := l.stopping.Load()
	l.filesMu.Lock()
	var changed []*file
	for _, f := range l.files {
		if f.needsReading(stopping) {
			changed = append(changed, f)
		}
	}
	slices.SortFunc(changed, func(a, b *file) int { return a.changed.Compare(b.changed) })
	l.filesMu.Unlock()
	for _, f := range changed {
		if isOver(reading) {
			break
		}
		if err := l.begin(ctx); err != nil {
			return err
		}
		if err := l.readFile(ctx, reading, f); err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) readFile(ctx, interrupt context.Context, f *file) (err error) {
	l.filesMu.Lock()
	before, in, live := f.read, l.input(f), f.live
	r := reading{stamp: f.stamp, ending: f.ending(l.stopping.Load()), at: time.Now()}
	l.filesMu.Unlock()
	live.Ending, live.Source = r.ending, before.Source
	if r.Outcome, err = l.session.Read(ctx, interrupt, in, live); err != nil {
		return err
	}
	if r.Problem != nil {
		r.failingSince, r.isReported = cmp.Or(before.failingSince, r.at), before.isReported
		// A problem that rotation caused is soon gone.
		if !r.isReported && time.Since(r.failingSince) >= reportProblemsAfter {
			l.log.Error("cannot read a file; the others go on", "file", in.Path, "error", r.Problem)
			r.isReported = true
		}
	}
	l.filesMu.Lock()
	defer l.filesMu.Unlock()
	f.read = r
	return nil
}

func (l *loader) readLog(ctx, reading context.Context) (err error) {
	if l.spoolLog == nil && slices.Contains(l.Spool.Tables(), l.name) {
		if l.spoolLog, err = l.Spool.Log(l.name); err != nil {
			return err
		}
	}
	if l.spoolLog == nil || l.spoolLog.End() <= max(l.logRead, l.logCommitted) {
		return nil
	}
	if err := l.begin(ctx); err != nil {
		return err
	}
	outcome, err := l.session.ReadLog(ctx, reading, l.spoolLog)
	if l.logRead = outcome.Offset; outcome.Problem != nil && outcome.Problem.Error() != l.logProblem {
		l.logProblem = outcome.Problem.Error()
		l.log.Error("cannot read all of the spool", "error", outcome.Problem)
	}
	return err
}

func (l *loader) afterCommit() {
	l.positions.Store(new(l.session.Sources()))
	if l.failing.Swap(false) {
		l.log.Info("committing works again")
	}
	l.filesMu.Lock()
	for _, f := range l.files {
		f.committed = f.read
	}
	l.filesMu.Unlock()
	var err error
	for m, size := range l.mirrorSizes {
		err = errors.Join(err, l.mirrors.removeIfSize(m, size))
	}
	if l.logRead > l.logCommitted {
		l.logCommitted = l.logRead
		err = errors.Join(err, l.spoolLog.Trim(l.logRead))
	}
	if err != nil {
		l.log.Warn("cannot free committed text in the spool", "error", err)
	}
}

func (l *loader) count(committed collector.Tally) {
	l.rowsSinceIdle += committed.Rows
	l.metrics.rows.WithLabelValues(l.name).Add(float64(committed.Rows))
	l.metrics.flagged.WithLabelValues(l.name).Add(float64(committed.Flagged))
	if committed.Flagged > 0 && time.Since(l.warnedOfFlags) > time.Minute {
		l.warnedOfFlags = time.Now()
		l.log.Warn("some lines became flagged rows", "rows", committed.Rows, "flagged", committed.Flagged, "causes", slices.Sorted(maps.Keys(committed.Flags)))
	}
}
