package collector

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"logpond/partitioner"
	"logpond/tables"
)

// pipeline parses chunks in parallel and writes their rows in order.
type pipeline struct {
	table   *tables.Table
	writer  *partitioner.Writer
	horizon time.Time
	spare   chan *tables.Batch // a fixed set, which bounds both memory and parallelism
	queue   chan job
	busy    sync.WaitGroup
	failed  atomic.Pointer[error]

	tally Tally // to be used only after drain
	// share, while it is set, also counts what is submitted.
	share *Tally
}

type job struct {
	batch    *tables.Batch
	lastTime *int64 // of the record before, in the same source
	share    *Tally
	parsed   chan struct{}
}

func startPipeline(ctx context.Context, table *tables.Table, writer *partitioner.Writer, horizon time.Time) *pipeline {
	// Past this many, the one goroutine that writes is the limit.
	batches := min(runtime.GOMAXPROCS(0), 6) + 6
	p := &pipeline{table: table, writer: writer, horizon: horizon, spare: make(chan *tables.Batch, batches), queue: make(chan job, batches)}
	for range batches {
		p.spare <- new(tables.Batch)
	}
	go func() {
		for j := range p.queue {
			p.write(ctx, j)
		}
	}()
	return p
}

func (p *pipeline) take() *tables.Batch { return <-p.spare }

func (p *pipeline) submit(b *tables.Batch, chunk tables.Chunk, origin tables.Origin, lastTime *int64) error {
	j := job{b, lastTime, p.share, make(chan struct{})}
	p.busy.Add(1)
	p.queue <- j
	go func() {
		p.table.NewParser(origin).Parse(b, chunk)
		close(j.parsed)
	}()
	return p.failure()
}

func (p *pipeline) write(ctx context.Context, j job) {
	<-j.parsed
	*j.lastTime = j.batch.SettleTimes(*j.lastTime)
	if p.tally.addBatch(j.batch); j.share != nil {
		j.share.addBatch(j.batch)
	}
	if p.failure() == nil {
		err := checkHorizon(j.batch, p.horizon)
		if err == nil {
			err = p.writer.Write(ctx, j.batch)
		}
		if err != nil {
			p.failed.Store(&err)
		}
	}
	p.spare <- j.batch
	p.busy.Done()
}

func (p *pipeline) failure() error {
	if err := p.failed.Load(); err != nil {
		return *err
	}
	return nil
}

// drain waits until all that was submitted is with the writer.
func (p *pipeline) drain() error {
	p.busy.Wait()
	return p.failure()
}

func (p *pipeline) stop() {
	p.busy.Wait()
	close(p.queue)
}
