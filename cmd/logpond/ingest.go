package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"logpond/warehouse"
)

const yearUsage = "`YEAR` of times that have none (default by the file's modification time)"

func newIngestCommand() *cobra.Command {
	request := warehouse.IngestRequest{Stdin: os.Stdin}
	var definition *definitionFlags
	cmd := &cobra.Command{
		Use:   "ingest TABLE [PATH...]",
		Short: "Load log files into a table",
		Long: `Load log files into a table. A PATH is a file, a folder, a glob or an hdfs:// or
s3:// URL, plain or compressed with gzip, zstd or bzip2. With no PATH, or "-",
stdin is read.

The first load defines the table, with --format, --regex or --layout, or else by
the built-in format that fits. Loading the same files again adds only what is new.`,
		Example: `  logpond ingest hadoop logs/ --format log4j --host-from 'logs/([^/]+)/'
  logpond ingest app app.log* --regex '(?<ts>\S+) (?<level>\w+) (?<ms>\d+) (?<message>.*)' --types ms:int`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if len(args) == 0 || len(args) == 1 && isTerminal(os.Stdin) {
				return errors.New("name a table and the logs to load, as in: logpond ingest web access.log --format access")
			}
			if request.Table, request.Paths = args[0], args[1:]; len(request.Paths) == 0 {
				request.Paths = []string{"-"}
			}
			if request.Definition, err = definition.definition(); err != nil {
				return err
			}
			return runIngest(cmd, request)
		},
	}
	flags := cmd.Flags()
	definition = addDefinitionFlags(flags)
	flags.IntVar(&request.Year, "year", 0, yearUsage)
	flags.StringVar(&request.Host, "host", "", "the logs' host `NAME` (default the line's own, else this machine's)")
	flags.StringVar(&request.HostFrom, "host-from", "", "`REGEX` whose first group takes the host from each path")
	flags.BoolVar(&request.Replace, "replace", false, "swap out the rows that these files gave before")
	flags.BoolVar(&request.Force, "force", false, "load a file even if none of its first 1,000 lines matches, or retention would delete its rows")
	flags.DurationVar(&request.CommitEvery, "commit-every", 0, "commit each `DURATION` (default once for files, 10s for stdin)")
	return cmd
}

func runIngest(cmd *cobra.Command, request warehouse.IngestRequest) error {
	ctx, stop := interruptible(cmd.Context())
	defer stop()
	defer context.AfterFunc(ctx, func() {
		say(os.Stderr, "\nStopping. Another Ctrl-C ends it at once, with the table as last committed.")
	})()
	started := time.Now()
	return withWarehouse(ctx, cmd, "", func(w *warehouse.Warehouse, c *config) error {
		request.Configured = c.definitions[strings.ToLower(request.Table)]
		bar := progress{label: "Loading"}
		if isTerminal(os.Stderr) {
			request.Progress = bar.update
		}
		result, err := w.Ingest(ctx, request)
		bar.clear()
		for _, problem := range result.Problems {
			say(os.Stderr, "logpond: "+problem.Error())
		}
		if err == nil && (len(result.Problems) == 0 || result.Loaded+result.Unchanged > 0) || result.Rows > 0 {
			printSummary(request.Table, result, time.Since(started))
		}
		switch {
		case err != nil:
			return err
		case result.Interrupted:
			return context.Canceled
		case len(result.Problems) > 0:
			return fmt.Errorf("%s could not be loaded in full", counted(int64(len(result.Problems)), "input"))
		}
		return nil
	})
}
