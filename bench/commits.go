package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"logpond/catalog"
	"logpond/collector"
	"logpond/collector/input"
	"logpond/store"
	"logpond/store/locate"
	"logpond/tables"
)

const (
	linesPerCommit = 100
	// The racing writers' rows have a date of their own, so the check reads none of the table's past.
	pastDate, raceDate = "2026-03-01", "2026-03-02"
)

// crowd is some writers on a table that already has files and read positions.
type crowd struct{ writers, files, positions int }

// One process has no room for 64 copies of a fleet's catalog.
var crowds = []crowd{{1, 1, 1}, {16, 1, 1}, {64, 1, 1}, {1, 100_000, 20_000}, {16, 100_000, 20_000}}

func (s settings) committing(services services) error {
	heading(fmt.Sprintf("Commits to one table: %d lines each, for %v", linesPerCommit, s.racing),
		"Store", "Files at first", "Writers", "Commits a second", "Median", "Worst", "Fewest and most by one writer", "Lost puts a commit", "CPU a commit")
	for _, kind := range s.stores {
		err := services.with(kind, func(root string) error {
			for _, c := range crowds {
				if err := c.race(kind, fmt.Sprint(root, "/commits-", time.Now().UnixNano()), s.racing); err != nil {
					return fmt.Errorf("%d writers on %s: %w", c.writers, kind, err)
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (c crowd) race(kind, warehouse string, length time.Duration) error {
	logs, err := os.MkdirTemp("", "logpond-commits-")
	if err != nil {
		return err
	}
	defer func() { _, _ = os.RemoveAll(logs), os.RemoveAll(warehouse) }()
	ctx, writers := context.Background(), make([]*directWriter, c.writers)
	if err := c.makePast(ctx, warehouse, logs); err != nil {
		return err
	}
	var lost atomic.Int64
	for i := range writers {
		if writers[i], err = newDirectWriter(ctx, warehouse, filepath.Join(logs, fmt.Sprint("host", i)), &lost); err != nil {
			return err
		}
		defer writers[i].store.Close()
	}
	for _, w := range writers { // a first commit also makes folders and identifies the log
		if err := w.commit(ctx); err != nil {
			return err
		}
		w.waits = nil
	}
	syscall.Sync()
	start, cpuBefore := time.Now(), ownCPU()
	var group errgroup.Group
	for _, w := range writers {
		group.Go(func() (err error) {
			for err == nil && time.Since(start) < length {
				err = w.commit(ctx)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	elapsed, cpu := time.Since(start), ownCPU()-cpuBefore

	var waits []time.Duration
	var counts []int
	for _, w := range writers {
		waits, counts = append(waits, w.waits...), append(counts, len(w.waits))
	}
	slices.Sort(waits)
	commits := len(waits)
	ms := func(d time.Duration) string { return fmt.Sprintf("%.1f ms", 1000*d.Seconds()) }
	if err := expectEachLineOnce(warehouse, writers); err != nil {
		return err
	}
	row(kind, fmt.Sprint(c.files), fmt.Sprint(c.writers), fmt.Sprintf("%.1f", float64(commits)/elapsed.Seconds()), ms(waits[commits/2]), ms(waits[commits-1]),
		fmt.Sprintf("%d, %d", slices.Min(counts), slices.Max(counts)), fmt.Sprintf("%.2f", float64(lost.Load())/float64(commits)), ms(cpu/time.Duration(commits)))
	return nil
}

func ownCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func numberedLines(date, host string, from, count int) (text []byte) {
	for n := from; n < from+count; n++ {
		text = fmt.Appendf(text, "%s 12:00:00,000 INFO [%s] a.B: %d\n", date, host, n)
	}
	return text
}

// makePast loads one log, and copies its entries in the catalog. The copies have no data files.
func (c crowd) makePast(ctx context.Context, warehouse, logs string) error {
	log := filepath.Join(logs, "past.log")
	if err := os.WriteFile(log, numberedLines(pastDate, "past", 0, 100_000), 0o600); err != nil {
		return err
	}
	if _, _, err := execute("./logpond", "ingest", "t", log, "--warehouse", warehouse, "--format", "log4j", "--timezone", "UTC"); err != nil || c.files == 1 {
		return err
	}
	s, err := locate.Open(ctx, warehouse, store.Access{})
	if err != nil {
		return err
	}
	defer s.Close()
	stored := catalog.New(s)
	base, err := stored.Snapshot(ctx, "t")
	if err != nil {
		return err
	}
	var change catalog.Change
	oneFile, oneSource := *base.OldestFiles()[0], base.QuietestSources()[0]
	randomHash := func() string { return catalog.Checksum([]byte(uuid.NewString())) }
	for i := range c.positions - 1 {
		source := oneSource
		source.ID, source.Host, source.FirstLine, source.Marks = uuid.NewString(), fmt.Sprint("past", i%1000), randomHash(), slices.Clone(source.Marks)
		for m := range source.Marks {
			source.Marks[m].Hash = randomHash()
		}
		change.Sources = append(change.Sources, source)
	}
	for i := range c.files - 1 {
		file, source := oneFile, change.Sources[i%len(change.Sources)]
		file.Partition.Host, file.Sources, file.Checksum = source.Host, []string{source.ID}, randomHash()
		file.Path = file.Partition.NewPath()
		change.Add = append(change.Add, &file)
	}
	_, err = stored.Commit(ctx, base, change)
	return err
}

// directWriter does what a collector does at each roll, with a connection and a catalog of its own.
type directWriter struct {
	store   store.Store
	catalog *catalog.Catalog
	table   *tables.Table
	log     string // named after its host
	source  string
	lines   int             // in the log
	waits   []time.Duration // of each commit, from the lines being in the log
}

func newDirectWriter(ctx context.Context, warehouse, log string, lost *atomic.Int64) (*directWriter, error) {
	s, err := locate.Open(ctx, warehouse, store.Access{})
	if err != nil {
		return nil, err
	}
	w := &directWriter{store: s, catalog: catalog.New(countLosses(s, lost)), log: log}
	w.catalog.Warn = func(err error) { fmt.Fprintln(os.Stderr, "warning:", err) }
	base, err := w.catalog.Snapshot(ctx, "t")
	if err == nil {
		w.table, err = tables.Compile(base.Definition)
	}
	return w, err
}

func (w *directWriter) host() string { return filepath.Base(w.log) }

func (w *directWriter) commit(ctx context.Context) error {
	log, err := os.OpenFile(w.log, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = log.Write(numberedLines(raceDate, w.host(), w.lines, linesPerCommit))
	w.lines += linesPerCommit
	if err = errors.Join(err, log.Close()); err != nil {
		return err
	}
	start := time.Now()
	base, err := w.catalog.Snapshot(ctx, "t")
	if err != nil {
		return err
	}
	session, err := collector.Begin(ctx, collector.Job{Store: w.store, Catalog: w.catalog, Name: "t", Base: base, Table: w.table, Machine: w.host()})
	if err != nil {
		return err
	}
	defer session.Close(ctx)
	outcome, err := session.Read(ctx, ctx, input.Live(w.log, func() (*os.File, error) { return os.Open(w.log) }), collector.Live{Source: w.source})
	if err = errors.Join(err, outcome.Problem); err == nil {
		err = session.Commit(ctx)
	}
	w.source, w.waits = outcome.Source, append(w.waits, time.Since(start))
	return err
}

// lossCounter counts the markers that were written in vain.
type lossCounter struct {
	store.Store
	lost *atomic.Int64
}

// flatLossCounter keeps a store flat, or the catalog would not treat it as it does S3.
type flatLossCounter struct {
	lossCounter
	flat store.Flat
}

func (s flatLossCounter) ListBelow(ctx context.Context, dir, after string) ([]store.Entry, error) {
	return s.flat.ListBelow(ctx, dir, after)
}

func countLosses(s store.Store, lost *atomic.Int64) store.Store {
	if flat, isFlat := s.(store.Flat); isFlat {
		return flatLossCounter{lossCounter{s, lost}, flat}
	}
	return lossCounter{s, lost}
}

func (s lossCounter) PutIfAbsent(ctx context.Context, name string, data []byte) error {
	err := s.Store.PutIfAbsent(ctx, name, data)
	if errors.Is(err, fs.ErrExist) {
		s.lost.Add(1)
	}
	return err
}

func expectEachLineOnce(warehouse string, writers []*directWriter) error {
	var want []string
	for _, w := range writers {
		want = append(want, fmt.Sprintf("%s,%d,%d,%d", w.host(), w.lines, w.lines, w.lines-1))
	}
	slices.Sort(want)
	out, _, err := execute("./logpond", "query", "--warehouse", warehouse, "-o", "csv",
		"SELECT hostname, count(*), count(DISTINCT message), max(message::INT) FROM t WHERE date = '"+raceDate+"' GROUP BY 1 ORDER BY 1")
	if got := strings.Split(out, "\n")[1:]; err == nil && !slices.Equal(got, want) {
		err = fmt.Errorf("by host, the rows, the different ones and the last are %q, and not %q", got, want)
	}
	return err
}
