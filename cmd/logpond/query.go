package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"logpond/internal/render"
	"logpond/sql"
	"logpond/trino"
	"logpond/warehouse"
)

const parquetOutput = "parquet"

func newQueryCommand() *cobra.Command {
	var output, timezone string
	var stats *statsFlag
	cmd := &cobra.Command{
		Use:   "query [SQL]",
		Short: "Run SQL on the tables",
		Long:  "Run queries in DuckDB's dialect, CREATE VIEW, CREATE MACRO, CREATE TABLE ... AS and\nDELETE, and Hive's CREATE TABLE, LOAD DATA, ALTER TABLE, DROP TABLE and SHOW PARTITIONS.\nWith no SQL it opens a shell on a terminal, and otherwise reads statements from stdin.\nWith --engine trino, queries are in Trino's dialect and run there.",
		Example: `  logpond query "SELECT hostname, count(*) FROM hadoop WHERE level = 'ERROR' GROUP BY 1 ORDER BY 2 DESC"
  logpond query -o csv < report.sql > report.csv`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 1 {
				return errors.New("put the SQL in quotes, as one argument")
			}
			printer, err := newPrinter(output)
			if err != nil {
				return err
			}
			printer.stats = *stats
			ctx, stop := untilHangUp(cmd.Context())
			defer stop()
			return withWarehouse(ctx, cmd, timezone, func(w *warehouse.Warehouse, c *config) error {
				printer.warehouse, printer.engine = w, w.SQL()
				if printer.trino, err = c.chosenTrino(cmd, w); err != nil {
					return err
				} else if printer.trino != nil {
					printer.engine = printer.trino
				}
				if len(args) == 1 {
					return printer.runScript(ctx, args[0])
				}
				if isTerminal(os.Stdin) {
					return runShell(ctx, printer)
				}
				script, err := io.ReadAll(transform.NewReader(os.Stdin, unicode.BOMOverride(transform.Nop)))
				if err != nil {
					return err
				}
				return printer.runScript(ctx, string(script))
			})
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", string(render.FormatTable), "`FORMAT` of the results: table, csv, csv-raw, jsonl or parquet")
	cmd.Flags().StringVar(&timezone, "timezone", "", "`ZONE` in which times are read and shown (default the first table's, else this machine's)")
	addTrinoFlags(cmd.Flags())
	stats = addStatsFlag(cmd.Flags())
	return cmd
}

// untilHangUp ends with the terminal, so that closing it leaves no temporary files of a query behind.
func untilHangUp(ctx context.Context) (context.Context, context.CancelFunc) {
	if signal.Ignored(syscall.SIGHUP) {
		return ctx, func() {}
	}
	return signal.NotifyContext(ctx, syscall.SIGHUP)
}

// engine is DuckDB or Trino.
type engine interface {
	Query(ctx context.Context, query string) (*sql.Result, error)
	Export(ctx context.Context, query string, w io.Writer) error
}

// printer runs statements and writes their results to stdout.
type printer struct {
	warehouse *warehouse.Warehouse
	engine    engine
	trino     *trino.Engine // the engine, if it is Trino
	options   render.Options
	asParquet bool
	stats     statsFlag
}

func newPrinter(output string) (p printer, err error) {
	if p.options.Terminal = isTerminal(os.Stdout); p.options.Terminal {
		p.options.Width, _, _ = term.GetSize(int(os.Stdout.Fd()))
	}
	if p.asParquet = strings.EqualFold(output, parquetOutput); !p.asParquet {
		p.options.Format, err = render.ParseFormat(output)
	} else if p.options.Terminal {
		err = errors.New("-o parquet is not text: send it to a file with > result.parquet")
	}
	return p, err
}

// runScript stops at the first statement that fails, or at Ctrl-C.
func (p printer) runScript(ctx context.Context, script string) error {
	statements := warehouse.ParseScript(script)
	if len(statements) == 0 {
		return errors.New("there is no SQL to run")
	}
	results := len(statements)
	if p.trino == nil {
		results = len(slices.DeleteFunc(slices.Clone(statements), warehouse.Statement.GivesNoRows))
	}
	if p.asParquet && results > 1 {
		return fmt.Errorf("-o parquet holds one result, and there are %d statements with one", results)
	}
	ctx, stop := interruptible(ctx)
	defer stop()
	for _, statement := range statements {
		if err := p.execute(ctx, statement); err != nil {
			return errors.Join(ctx.Err(), err)
		}
	}
	return nil
}

func (p printer) execute(ctx context.Context, statement warehouse.Statement) error {
	if p.trino != nil {
		return p.run(ctx, statement.Text())
	}
	outcome, err := p.warehouse.Execute(ctx, statement)
	for _, load := range outcome.Loads {
		printLoad(outcome.Table, load)
	}
	for _, note := range outcome.Notes {
		say(os.Stderr, note)
	}
	if err != nil || outcome.Query == "" {
		return err
	}
	return p.run(ctx, outcome.Query)
}

func (p printer) run(ctx context.Context, query string) error {
	if p.asParquet {
		return p.engine.Export(ctx, query, os.Stdout)
	}
	began := time.Now()
	result, err := p.engine.Query(ctx, query)
	if err != nil {
		return err
	}
	defer result.Close()
	if err = render.Write(os.Stdout, result, p.options); err == nil {
		p.stats.tell(warehouse.FilesOf(result), began)
	}
	return err
}

// statementHints point to what a statement can say.
func statementHints(load warehouse.Load) hints {
	h := hints{host: "logpond ingest --host", time: "PARTITION", zone: "logpond alter --timezone", year: "logpond ingest --year"}
	if load.HostPartition != "" {
		h.host = "PARTITION (" + load.HostPartition + "=...)"
	}
	if load.Table.Definition.Hive != nil {
		h.time, h.zone = "PARTITION, and the property logpond.time", "the property logpond.timezone"
	}
	if load.HasPartitionTime {
		h.time = ""
	}
	return h
}

// printLoad tells what a statement loaded. It goes to stderr, because it is not a result.
func printLoad(table string, load warehouse.Load) {
	printNotes(load.Notes)
	lines := summary{headline(table, load.IngestResult)}
	if load.Rows > 0 {
		lines.addReading(load.IngestResult, statementHints(load))
	}
	lines.addFlags(table, load.IngestResult)
	say(os.Stderr, lines.String())
}
