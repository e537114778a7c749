package sql

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"logpond/sql/internal/duck"
)

// Column describes one column of a result.
type Column struct {
	Name string // unique in the result: a second "a" is "a_1"
	Type string // as DuckDB spells it, such as "DECIMAL(10,2)"
}

// Kind says how a column's values are written.
type Kind uint8

// The kinds of column.
const (
	Text    Kind = iota // strings, times, intervals, UUIDs, and blobs with \xNN escapes
	Number              // exact decimal text, or nan, inf or -inf
	Boolean             // true or false
	JSON                // lists, structs, maps and JSON itself; may hold a bare NaN or Infinity
)

var (
	nestedType = regexp.MustCompile(`^(?:STRUCT|TUPLE|MAP|UNION|VARIANT|JSON)\b|\]$`)
	numberType = regexp.MustCompile(`^(?:U?(?:TINY|SMALL|BIG|HUGE)INT|U?INTEGER|BIGNUM|FLOAT|DOUBLE|DECIMAL)\b`)
)

// Kind classifies the column's type.
func (c Column) Kind() Kind {
	switch {
	case nestedType.MatchString(c.Type):
		return JSON
	case numberType.MatchString(c.Type):
		return Number
	case c.Type == "BOOLEAN":
		return Boolean
	}
	return Text
}

// Result is a running query, for use by one goroutine. Rows are computed as
// they are read. It must be closed.
type Result struct {
	Columns []Column
	// FilesRead were handed to DuckDB, in whole or in part, and counters
	// answered for FilesCounted. The query needed nothing of FilesSkipped.
	FilesRead, FilesCounted, FilesSkipped int

	ctx     context.Context
	session *session
	rows    *duck.Rows
	foreign *foreignRows // nil unless another engine computes the rows
	err     error
}

// Query starts one read-only statement. Ending ctx interrupts it, also while
// its rows are being read.
func (e *Engine) Query(ctx context.Context, query string) (*Result, error) {
	s, err := e.begin(ctx, query)
	if err != nil {
		return nil, err
	}
	return s.run(ctx)
}

func (s *session) run(ctx context.Context) (*Result, error) {
	result := &Result{FilesRead: len(s.files), FilesCounted: s.filesCounted, FilesSkipped: -len(s.files) - s.filesCounted, ctx: ctx, session: s}
	for _, snapshot := range s.snapshots {
		result.FilesSkipped += snapshot.FileCount()
	}
	if err := result.start(); err != nil {
		return nil, s.abort(ctx, err)
	}
	return result, nil
}

func (r *Result) start() (err error) {
	s := r.session
	if s.statement.isExplain() {
		s.asWritten = true
		if r.rows, err = s.conn.Query(s.statement.text); err != nil {
			return err
		}
		for _, name := range r.rows.Names() {
			r.Columns = append(r.Columns, Column{name, "VARCHAR"})
		}
		return nil
	}
	var query string
	if query, r.Columns, err = s.convertedQuery(asText); err != nil {
		return err
	}
	r.rows, err = s.conn.Query(query)
	return err
}

// asText leaves formatting to DuckDB, which knows every type and does it in parallel.
func asText(c Column) string {
	if c.Kind() == JSON {
		return "to_json(%s)::VARCHAR"
	}
	return "%s::VARCHAR"
}

// Next moves to the next row. When it returns false, check Err.
func (r *Result) Next() bool {
	for more := true; more; more = r.nextBatch() {
		if r.rows.Next() {
			return true
		}
	}
	if r.err == nil && r.session != nil && r.rows.Err() != nil {
		r.err = r.session.fail(r.ctx, r.rows.Err())
	}
	return false
}

// Row returns the current row's values as text, with nil for NULL. Timestamps
// are in the query's zone. The next call of Next overwrites them.
func (r *Result) Row() [][]byte { return r.rows.Row() }

// Err returns the error that cut the rows short, if any.
func (r *Result) Err() error { return r.err }

// Close stops the query and releases its files. It may be called again.
func (r *Result) Close() error {
	s := r.session
	if s == nil {
		return nil
	}
	r.session = nil
	if r.rows.Close(); r.foreign != nil {
		r.foreign.Close()
	}
	return s.close()
}

// convertedQuery returns the statement with each column put through the
// format string that convert gives for it, and the columns as they were.
func (s *session) convertedQuery(convert func(Column) string) (query string, columns []Column, err error) {
	if query, columns = s.statement.query, s.columns; s.statement.dynamicPivot { // describing it would run it a second time
		if err = s.storeResult(); err == nil {
			columns, err = s.describe(storedResult)
		}
		if s.isStored = true; err != nil {
			return "", nil, err
		}
	}
	if s.isStored {
		query = storedResult
	}
	return selectConverted(query, columns, convert), columns, nil
}

func selectConverted(query string, columns []Column, convert func(Column) string) string {
	converted := make([]string, len(columns))
	for i, column := range columns {
		converted[i] = fmt.Sprintf(convert(column), fmt.Sprintf("#%d", i+1)) + " AS " + duck.Identifier(column.Name)
	}
	return "SELECT " + strings.Join(converted, ", ") + " FROM " + subquery(query)
}

const storedResult = `FROM "stored result"`

func (s *session) storeResult() error {
	return s.conn.Exec(`CREATE OR REPLACE TEMP TABLE "stored result" AS FROM ` + subquery(s.statement.query))
}

func (s *session) describe(query string) ([]Column, error) {
	rows, err := s.conn.Strings("DESCRIBE FROM " + subquery(query))
	columns := make([]Column, len(rows))
	for i, row := range rows {
		columns[i] = Column{Name: row[0], Type: row[1]}
	}
	return columns, err
}

// subquery gives the query lines of its own, so that a comment cannot swallow
// the bracket and errors quote only what the user wrote.
func subquery(query string) string { return "(\n" + query + "\n)" }
