package follow

import (
	"context"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"logpond/catalog"
)

const (
	// Files are looked at as often as a hundredth of a core allows, within these bounds.
	shortestPoll, longestPoll = 250 * time.Millisecond, 2 * time.Second
	// stuckAfter is how long the loader may make no progress before text is spooled.
	stuckAfter = 2 * time.Second
	// On a signal, reading gets lastReading and the commit gets lastCommit.
	lastReading, lastCommit = 2 * time.Second, 10 * time.Second
)

// table is the state that a table's watcher and loader share.
type table struct {
	*Collector
	name    string
	log     *slog.Logger
	mirrors *mirrors

	wake                           chan struct{}  // the files have been looked at
	inbox                          chan *delivery // from collectors that forward
	rollIsDue                      atomic.Bool
	failing, spoolIsFull, stopping atomic.Bool
	busySince                      atomic.Pointer[time.Time] // nil while the loader waits for work
	positions                      atomic.Pointer[map[string]catalog.Source]

	filesMu sync.Mutex
	files   map[fileID]*file

	isStarted bool // guarded by Collector.mu

	// The watcher's own.
	byPath   map[string]*file
	reported map[string]bool  // the problems of the last look
	lag      map[string]int64 // by source, as the metrics show it
}

// tableNamed returns a table, which Run starts if it is new. The caller holds mu.
func (c *Collector) tableNamed(name string) *table {
	if t := c.tables[name]; t != nil {
		return t
	}
	t := &table{Collector: c, name: name, log: c.Logger.With("table", name), wake: make(chan struct{}, 1), inbox: make(chan *delivery), files: map[fileID]*file{}}
	c.tables[name] = t
	t.mirrors = &mirrors{dir: filepath.Join(c.mirrorRoot(), name), spool: c.Spool}
	c.metrics.addTable(name)
	return t
}

func (t *table) madeProgress() { t.busySince.Store(new(time.Now())) }

func (t *table) isStuckFor(d time.Duration) bool {
	since := t.busySince.Load()
	return since != nil && time.Since(*since) > d
}

func (t *table) run(stop context.Context) {
	positions, err := t.mirrors.open()
	if t.positions.Store(&positions); err != nil {
		t.log.Error("cannot read the spool", "error", err)
	}
	work, abandon := context.WithCancel(context.WithoutCancel(stop))
	defer abandon()
	reading, interrupt := context.WithCancel(work)
	defer interrupt()
	loaded := make(chan struct{})
	go func() {
		defer close(loaded)
		(&loader{table: t}).run(work, reading)
	}()
	t.watch(stop)

	t.scan(work)
	t.stopping.Store(true)
	close(t.wake)
	if t.failing.Load() || t.isStuckFor(unhealthyAfter) {
		abandon()
	}
	defer time.AfterFunc(lastReading, interrupt).Stop()
	defer time.AfterFunc(lastCommit, abandon).Stop()
	<-loaded
	t.protect(context.WithoutCancel(stop))
	t.savePositions()
	for _, f := range t.files {
		t.release(f)
	}
}

func (t *table) watch(stop context.Context) {
	var nextRoll, nextSave time.Time // the backlog at start commits as soon as it is read
	for {
		started := time.Now()
		t.scan(stop)
		poll := min(max(100*time.Since(started), shortestPoll), longestPoll)
		if !started.Before(nextRoll) {
			t.rollIsDue.Store(true)
			nextRoll = started.Add(t.RollEvery)
		}
		select {
		case t.wake <- struct{}{}:
		default:
		}
		t.protect(stop)
		if started.After(nextSave) {
			t.savePositions()
			nextSave = started.Add(time.Minute)
		}
		if !sleep(stop, min(poll, time.Until(nextRoll))) {
			return
		}
	}
}

func (t *table) savePositions() {
	if len(t.sourcesOf(t.name)) == 0 {
		return // they are for copying files, and a receiver has a whole fleet's
	}
	if err := t.mirrors.savePositions(t.positions.Load()); err != nil {
		t.log.Warn("cannot save the read positions, so an outage at the next start would spool more", "error", err)
	}
}
