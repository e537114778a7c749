package sql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"logpond/catalog"
	"logpond/sql/internal/duck"
)

// Foreign is a result that another engine computes. It passes through DuckDB
// a batch at a time, so that values print the same whichever engine made them.
type Foreign struct {
	Columns  []Column // names may repeat
	Timezone string
	// Batch returns the next rows as a JSON array of objects, whose keys are
	// the columns' positions from "0". A blob is text with \xNN escapes, and a
	// JSON value is its text. After the last rows it returns io.EOF.
	Batch func() ([]byte, error)
	// Close may be called more than once.
	Close func()
}

// TimezoneFor names the zone of a query that names some tables in this order.
func (e *Engine) TimezoneFor(snapshots []*catalog.Snapshot) string {
	if e.options.Timezone != "" {
		return e.Timezone()
	}
	s := session{engine: e, statement: new(statement), snapshots: snapshots}
	for _, snapshot := range snapshots {
		s.statement.references.names = append(s.statement.references.names, snapshot.Table)
	}
	return zoneName(s.tablesZone())
}

// Adopt makes a foreign result one of this engine's, which closes it.
func (e *Engine) Adopt(ctx context.Context, f Foreign) (*Result, error) {
	s, err := e.beginForeign(ctx, f)
	if err != nil {
		f.Close()
		return nil, err
	}
	query := selectConverted(f.rowsOf("$1::VARCHAR"), s.columns, asText)
	r := &Result{Columns: s.columns, ctx: ctx, session: s, foreign: &foreignRows{f, query}}
	if r.rows, err = s.conn.Query(query, "[]"); err != nil {
		f.Close()
		return nil, s.abort(ctx, err)
	}
	return r, nil
}

type foreignRows struct {
	Foreign
	query string // turns a batch into text
}

// nextBatch reports whether a result whose rows have run out has been given more.
func (r *Result) nextBatch() bool {
	if r.foreign == nil || r.session == nil || r.err != nil || r.rows.Err() != nil {
		return false
	}
	batch, err := r.foreign.Batch()
	if err != nil {
		if !errors.Is(err, io.EOF) {
			r.err = err
		}
		return false
	}
	r.rows.Close()
	rows, err := r.session.conn.Query(r.foreign.query, string(batch))
	if err != nil {
		r.err = r.session.fail(r.ctx, err)
		return false
	}
	r.rows = rows
	return true
}

// ExportForeign is Export for a foreign result, which it closes.
func (e *Engine) ExportForeign(ctx context.Context, f Foreign, w io.Writer) error {
	defer f.Close()
	s, err := e.beginForeign(ctx, f)
	if err != nil {
		return err
	}
	err = s.conn.Exec(`CREATE TEMP TABLE "stored result" AS ` + f.rowsOf("NULL"))
	for err == nil {
		var batch []byte
		if batch, err = f.Batch(); err == nil {
			err = s.conn.Exec(`INSERT INTO "stored result" ` + f.rowsOf(duck.Literal(string(batch))))
		}
	}
	if errors.Is(err, io.EOF) {
		err = s.writeParquet(storedResult, w)
	}
	if err != nil {
		return s.abort(ctx, err)
	}
	return s.close()
}

func (e *Engine) beginForeign(ctx context.Context, f Foreign) (*session, error) {
	return e.beginWith(WithTimezone(ctx, f.Timezone), f.rowsOf("NULL"), nil, func(s *session, _ context.Context, query string) (err error) {
		if err = cmp.Or(s.conn.Exec("BEGIN"), s.setZone()); err == nil {
			s.columns, err = s.describe(query)
		}
		return err
	})
}

// rowsOf spells a query for the rows in a batch.
func (f Foreign) rowsOf(batch string) string {
	var fields, selected []string
	for i, column := range f.Columns {
		// Cast straight from JSON, a blob would keep its escapes, a JSON null would be NULL, and a real would be rounded twice.
		spelled := []byte(column.Type)
		for _, t := range tokenize(column.Type) {
			if t.text == "BLOB" || t.text == "JSON" || t.text == "REAL" {
				copy(spelled[t.start:], "TEXT")
			}
		}
		fields = append(fields, fmt.Sprintf(`"%d" %s`, i, spelled))
		selected = append(selected, fmt.Sprintf(`r."%d"::%s AS %s`, i, column.Type, duck.Identifier(cmp.Or(column.Name, "_"))))
	}
	return fmt.Sprintf("SELECT %s FROM (SELECT unnest(%s::JSON::STRUCT(%s)[]) AS r)", strings.Join(selected, ", "), batch, strings.Join(fields, ", "))
}
