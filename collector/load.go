// Package collector reads logs into a table, each line exactly once. It knows a
// file by its content, so renaming, copying or compressing one repeats nothing,
// and it commits read positions in the same marker as their rows.
//
// A file goes through file.go (which source it is), resume.go (what of it is
// new), framer.go (chunks of whole records), pipeline.go (rows) and draft.go
// (the next marker). A collector that forwards hands its chunks to outbound.go
// instead, and the receiver's inbound.go takes them on to the last two.
package collector

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/google/uuid"

	"logpond/catalog"
	"logpond/collector/input"
	"logpond/partitioner"
	"logpond/store"
	"logpond/tables"
)

// Job says what to load, and where to.
type Job struct {
	Store   store.Store
	Catalog *catalog.Catalog
	Name    string
	Base    *catalog.Snapshot // nil if the table is yet to be made
	Table   *tables.Table
	// Uplink, if set, stands in for Store, Catalog and Base. Only a Session can use one.
	Uplink *Uplink
	// Redefine is nil unless Table is a new definition for Base. It is asked
	// whether that is safe once it is known if any earlier rows stay.
	Redefine func(rowsStay bool) (*tables.Table, error)

	Inputs   []input.Input
	Hosts    []string // of each input; empty leaves it to the lines, then to Machine
	Machine  string
	Timezone string    // overrides the table's
	Year     int       // for times that have none
	Time     time.Time // if set, it stands for the inputs' modification time

	Replace bool // swap out the rows that the files gave before
	Force   bool // load a file even if none of its first lines fits
	// Horizon, if set, stops the load at a row from before it.
	Horizon time.Time
	// CommitEvery makes rows visible as the load goes. At 0, it is one marker.
	CommitEvery time.Duration
	// CommitSize, if set, commits once that many bytes of Parquet are stored.
	CommitSize int64
	// Committed, if set, is told of each commit.
	Committed func(Tally)
	// Progress, if set, is told how many of the inputs' stored bytes are done.
	Progress func(done int64)
}

// Zone names the zone of times that have none. It is empty for the machine's.
func (j Job) Zone() string { return cmp.Or(j.Timezone, j.Table.Definition.Timezone) }

// inputError is a failure of one input that leaves the others to load.
type inputError struct{ error }

func (e inputError) Unwrap() error { return e.error }

type load struct {
	Job
	report       *Report
	ledger       ledger
	outlet       outlet // the one of these two that is set
	draft        *draft
	outbound     *outbound
	made         map[string]bool // sources that began in this load
	done         int64           // stored bytes of the finished inputs
	dueAt        time.Time       // of the next commit
	hasRead      bool            // some text has gone to the pipeline
	unrepeatable bool            // the inputs are streams
}

// Load reads the inputs to their ends and adds to report what it commits. If
// ctx ends first, it commits what it has read, unless that is half a replacement.
// After an error that wraps catalog.ErrConflict, files can be loaded again.
func Load(interrupt context.Context, job Job, report *Report) error {
	ctx := context.WithoutCancel(interrupt)
	l, err := newLoad(ctx, job, report)
	if err != nil {
		return err
	}
	defer l.draft.discard(ctx)
	zone, err := tables.LoadZone(job.Zone())
	if err != nil {
		return err
	}
	for i, in := range job.Inputs {
		origin := l.inputOrigin(in, job.Hosts[i], zone)
		read := l.loadFile
		if in.IsStream() {
			read = l.loadStream
		}
		err := read(ctx, interrupt, in, origin)
		if errors.Is(err, ErrNothingToFit) {
			err = nil
		}
		if report.Interrupted = interrupt.Err() != nil; report.Interrupted && job.Replace {
			return nil
		}
		if problem := (inputError{}); err != nil && !errors.As(err, &problem) {
			return err
		} else if report.Interrupted {
			break
		} else if err != nil {
			report.Problems = append(report.Problems, fmt.Errorf("%s: %w", in.Name, err))
		}
		l.done += in.Size
		if l.isDue() {
			if err := l.commit(ctx); err != nil {
				return err
			}
		}
	}
	return l.commit(ctx)
}

func newLoad(ctx context.Context, job Job, report *Report) (l *load, err error) {
	l = &load{Job: job, report: report, made: map[string]bool{}}
	if l.schedule(); job.Uplink != nil {
		l.outbound = newOutbound(job, &l.ledger)
		l.outlet = l.outbound
		return l, nil
	}
	l.draft = &draft{ledger: &l.ledger, catalog: job.Catalog}
	if err := l.use(ctx, job.Table); err != nil {
		return nil, err
	}
	l.draft.rebase(job.Base)
	l.outlet = l.draft
	return l, nil
}

// use sets the definition to load with, before any rows are on their way.
func (l *load) use(ctx context.Context, table *tables.Table) error {
	writer, err := partitioner.NewWriter(l.Store, l.Name, table)
	if err != nil {
		return err
	}
	if l.draft.pipeline != nil {
		l.draft.pipeline.stop()
	}
	l.Table, l.report.Table = table, table
	l.draft.writer, l.draft.pipeline = writer, startPipeline(ctx, table, writer, l.Horizon)
	return nil
}

func (j Job) inputOrigin(in input.Input, host string, zone *time.Location) tables.Origin {
	return tables.Origin{
		File: strings.ToValidUTF8(in.Path, "\uFFFD"), Host: cmp.Or(host, j.Machine), HostIsFixed: host != "",
		Zone: zone, Timezone: j.Timezone, Year: j.Year,
	}
}

func (l *load) loadStream(ctx, interrupt context.Context, in input.Input, origin tables.Origin) error {
	flow := in.OpenStream(interrupt)
	defer flow.Close()
	origin.Source = uuid.NewString()
	now := func() tables.Origin {
		origin.Written, origin.IsUnicode = cmp.Or(l.Time, time.Now()), flow.HasBOM()
		return origin
	}
	framer, lastTime := newFramer(flow, 0, l.Table, now()), int64(tables.NoTime)
	if err := l.admit(ctx, framer, true); err != nil {
		return err
	}
	l.unrepeatable = true
	return l.pump(ctx, framer, feed{
		origin: now, lastTime: &lastTime, consumed: func() int64 { return framer.offset },
		advance: func([]byte) {}, stop: func(int64) {},
	})
}

// feed is what pump needs to know of a source, and to tell it.
type feed struct {
	origin   func() tables.Origin
	consumed func() int64
	lastTime *int64
	advance  func(text []byte) // the text has gone to the pipeline
	stop     func(open int64)  // all such text is about to be committed
	whole    bool              // the text has no position inside it, so it commits all at once
}

// pump sends a source's text down the pipeline.
func (l *load) pump(ctx context.Context, framer *framer, source feed) error {
	start := framer.offset
	for last := false; !last; {
		b := l.outlet.take()
		var chunk tables.Chunk
		var open int64
		chunk, open, last = framer.next(b)
		source.advance(b.Text)
		l.hasRead = l.hasRead || len(b.Text) > 0
		if err := l.outlet.submit(b, chunk, source.origin(), source.lastTime); err != nil {
			return err
		}
		if l.Progress != nil {
			l.Progress(l.done + source.consumed())
		}
		due := !last && !source.whole && (!framer.midLine && l.isDue() || l.outlet.isFull())
		if last || due {
			source.stop(open)
		}
		if due {
			if err := l.commit(ctx); err != nil {
				return err
			}
		}
	}
	if framer.offset > start {
		l.report.Loaded++
	}
	if errors.Is(framer.err, io.EOF) {
		return nil
	}
	return inputError{framer.err}
}

// schedule sets the next commit. Even one long load commits well within the
// time for which clean-up spares its files.
func (l *load) schedule() {
	grace := l.Table.Definition.GracePeriod()
	l.dueAt = time.Now().Add(min(cmp.Or(l.CommitEvery, grace), grace/4))
}

func (l *load) isDue() bool {
	isLarge := l.draft != nil && l.CommitSize > 0 && l.draft.writer.Stored() >= l.CommitSize
	return !l.Replace && (time.Now().After(l.dueAt) || isLarge || l.outlet.isFull())
}

func (l *load) commit(ctx context.Context) error {
	defer l.schedule()
	if l.outbound != nil {
		return l.outbound.ship(ctx, l.outbound.isFull())
	}
	if l.draft.base == nil {
		return nil
	}
	if err := l.draft.settle(ctx); err != nil {
		return err
	}
	change := l.draft.change()
	change.Unrepeatable = l.unrepeatable
	if l.Redefine != nil && len(l.made) > 0 {
		var err error
		if change.Table, err = l.Redefine(l.draft.keepsRowsOtherThan(l.made)); err != nil {
			return err
		}
	}
	tally, err := l.draft.commit(ctx, change)
	if l.report.add(tally); l.Committed != nil {
		l.Committed(tally)
	}
	return err
}
