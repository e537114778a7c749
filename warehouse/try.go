package warehouse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"logpond/collector"
	"logpond/tables"
	"logpond/tables/clock"
)

// A Trial keeps so many examples of clean and of flagged rows.
const cleanExamples, flaggedExamples = 5, 3

// Trial is how some logs would parse.
type Trial struct {
	Table  *tables.Table
	Fitted bool // as in IngestResult
	Zone   string

	Rows, Flagged, Unmatched int64
	Untimed                  int64
	Nulls                    []int64  // by field
	Examples                 []string // by field, the first value
	MinTime, MaxTime         int64
	Assumed                  clock.Assumed
	IsPartial                bool // the logs go on

	Clean, Failed tables.Batch // the first few, the failed ones each of another cause if possible
}

// Try parses up to limit records as Ingest would, and writes nothing. The table's
// name is optional, and the request's definition is laid over the table's.
func (w *Warehouse) Try(ctx context.Context, request IngestRequest, limit int64) (*Trial, error) {
	definition := request.Configured.With(request.Definition)
	if request.Table == "" {
		request.Table = "unnamed"
	} else if _, stored, err := w.compiled(ctx, request.Table); err == nil {
		definition = stored.Amended(request.Definition)
	} else if !request.Configured.HasPattern() {
		return nil, err
	}
	finder := w.finder()
	defer finder.Close()
	job, err := w.newJob(ctx, request, &finder)
	if err = cmp.Or(err, errors.Join(finder.Problems...)); err != nil {
		return nil, err
	}
	if job.Table, err = compileOrFit(definition); err != nil {
		return nil, err
	}
	trial := &Trial{Zone: job.Zone(), Fitted: job.Table.NeedsFit()}
	for ; len(job.Inputs) > 0 && !trial.IsPartial; job.Inputs, job.Hosts = job.Inputs[1:], job.Hosts[1:] {
		err := collector.Preview(ctx, job, func(table *tables.Table, b *tables.Batch) bool {
			job.Table = table
			trial.add(table, b, limit)
			return !trial.IsPartial
		})
		if err != nil && !errors.Is(err, collector.ErrNothingToFit) {
			return nil, fmt.Errorf("%s: %w", job.Inputs[0].Name, err)
		}
	}
	if trial.Rows == 0 {
		return nil, errors.New("there are no lines to try")
	}
	return trial, nil
}

func (t *Trial) add(table *tables.Table, b *tables.Batch, limit int64) {
	if fields := len(b.Fields); t.Table == nil {
		t.Nulls, t.Examples = make([]int64, fields), make([]string, fields)
		t.Clean.Reset(fields)
		t.Failed.Reset(fields)
	}
	t.Table, t.Assumed = table, t.Assumed.With(b.Assumed)
	t.Untimed += min(int64(b.Untimed), limit-t.Rows)
	fields := table.Fields()
	for row, time := range b.Times {
		if t.IsPartial = t.Rows == limit; t.IsPartial {
			return
		}
		if t.Rows++; t.Rows == 1 {
			t.MinTime, t.MaxTime = time, time
		}
		t.MinTime, t.MaxTime = min(t.MinTime, time), max(t.MaxTime, time)
		for i, values := range b.Fields {
			if value := values.At(row); value.IsNull() {
				t.Nulls[i]++
			} else if t.Examples[i] == "" {
				t.Examples[i] = fields[i].Type.Text(b.Bytes(value))
			}
		}
		t.keepExample(b, row)
	}
}

func (t *Trial) keepExample(b *tables.Batch, row int) {
	cause := b.Error.At(row)
	if cause.IsNull() {
		if t.Clean.Len() < cleanExamples {
			t.Clean.AppendRow(b, row, nil)
		}
		return
	}
	if t.Flagged++; b.IsUnmatched(row) {
		t.Unmatched++
	}
	isNewCause := !slices.ContainsFunc(t.Failed.Error, func(s tables.Span) bool { return string(t.Failed.Bytes(s)) == string(b.Bytes(cause)) })
	if t.Failed.Len() < flaggedExamples || isNewCause && t.Failed.Len() < 2*flaggedExamples {
		t.Failed.AppendRow(b, row, nil)
	}
}
