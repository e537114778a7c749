// Package follow keeps tables up to date with live logs and with the spool,
// each line exactly once.
//
// Each table has two goroutines. The watcher (scan.go) finds the files that
// have changed, and never waits for the warehouse. The loader (load.go) reads
// them and commits. Files are known by content, so reading one twice, or its
// copy, adds nothing; that is all that recovery from a crash or a failed commit
// takes. While the loader is stuck, the watcher copies unread text to the spool
// (mirror.go), and those copies are later loaded like any other. What other
// collectors forward joins the loader's commits (inbox.go).
package follow

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"logpond/collector"
	"logpond/collector/spool"
)

// Source says which files go to a table.
type Source struct {
	Table          string
	Paths, Exclude []string // paths or globs; an exclusion that is not absolute matches at any depth
	Host           string
	HostFrom       *regexp.Regexp // its first group takes the host from the path
	Timezone       string
}

// Options are all required.
type Options struct {
	Spool     *spool.Spool
	RollEvery time.Duration
	RollSize  int64
	Machine   string
	Skip      string // a folder never to read: the warehouse
	Logger    *slog.Logger
	// Job returns a table's store, catalog, definition and newest snapshot.
	Job func(ctx context.Context, table string) (collector.Job, error)
}

// Collector follows sources and drains the spool.
type Collector struct {
	Options
	since       time.Time    // when this spool was first used
	descriptors atomic.Int64 // how many more files may be held open
	metrics     metrics

	mu      sync.Mutex
	sources []Source
	tables  map[string]*table
}

// New returns a Collector with no sources.
func New(o Options) (*Collector, error) {
	c := &Collector{Options: o, tables: map[string]*table{}}
	c.metrics = newMetrics(c)
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return nil, err
	}
	const mostHeld = 4096
	c.descriptors.Store(int64(min(limit.Cur/2, mostHeld)))

	if err := os.MkdirAll(c.mirrorRoot(), 0o700); err != nil {
		return nil, err
	}
	stamp, err := os.OpenFile(filepath.Join(c.mirrorRoot(), ".since"), os.O_CREATE|os.O_RDONLY, 0o600)
	if err != nil {
		return nil, err
	}
	defer stamp.Close()
	info, err := stamp.Stat()
	if err != nil {
		return nil, err
	}
	c.since = info.ModTime()
	return c, nil
}

func (c *Collector) mirrorRoot() string { return filepath.Join(c.Spool.Dir(), "files") }

// SetSources replaces the sources, from the next look at the files on.
func (c *Collector) SetSources(sources []Source) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sources = slices.Clone(sources)
	for i := range c.sources {
		c.sources[i].Exclude = sources[i].absoluteExcludes()
	}
}

func (c *Collector) sourcesOf(table string) []Source {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(c.sources), func(s Source) bool { return s.Table != table })
}

// Run collects until stop ends. Then it commits what it has read, or spools it
// if the warehouse is away.
func (c *Collector) Run(stop context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	left, _ := os.ReadDir(c.mirrorRoot()) // New has made it
	var names []string
	for _, entry := range left {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	for stopping := false; ; {
		names = append(names, c.Spool.Tables()...)
		c.mu.Lock()
		for _, source := range c.sources {
			names = append(names, source.Table)
		}
		for _, name := range names {
			c.tableNamed(name)
		}
		for _, t := range c.tables {
			if !t.isStarted {
				t.isStarted = true
				running.Go(func() { t.run(stop) })
			}
		}
		c.mu.Unlock()
		if names = nil; stopping {
			return
		}
		stopping = !sleep(stop, shortestPoll)
	}
}

// Health says what keeps lines from reaching their tables, if anything does.
func (c *Collector) Health() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(c.tables)) {
		if t := c.tables[name]; t.spoolIsFull.Load() {
			problems = append(problems, spool.ErrFull)
		} else if t.failing.Load() || t.isStuckFor(unhealthyAfter) {
			problems = append(problems, errCannotCommit)
		}
	}
	return errors.Join(slices.Compact(problems)...)
}

// unhealthyAfter is well past a slow commit, and short of a store's retries.
const unhealthyAfter = 10 * time.Second

var errCannotCommit = errors.New("a table cannot be committed to; the log says why")

// sleep reports false if ctx ends first.
func sleep(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}
