// Logpond turns log files into SQL tables.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"logpond/internal/render"
)

// exitInterrupted is what shells report for a program ended by Ctrl-C.
const exitInterrupted = 130

func main() { os.Exit(run()) }

func run() int {
	// A closed pipe then fails the write, and temporary files are still removed.
	signal.Ignore(syscall.SIGPIPE)
	holdMemory()
	err := newRootCommand().Execute()
	switch {
	case err == nil, errors.Is(err, syscall.EPIPE):
		return 0
	case errors.Is(err, context.Canceled):
		say(os.Stderr, "logpond: interrupted")
		return exitInterrupted
	}
	say(os.Stderr, "logpond: "+err.Error())
	return 1
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "logpond",
		Short:         "Logpond turns log files into SQL tables",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		if cmd.Name() == "query" && strings.Contains(err.Error(), "-- ") {
			return errors.New("SQL that starts with a comment looks like a flag: put -- before it")
		}
		return fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath())
	})
	root.PersistentFlags().String("warehouse", defaultWarehouse, "where the tables are: a path, or an hdfs:// or s3:// `URL` (also LOGPOND_WAREHOUSE)")
	root.PersistentFlags().String("config", "", "settings `FILE` (default ./"+defaultConfigFile+" if present)")
	root.AddCommand(
		newAlterCommand(), newCollectCommand(), newCompactCommand(), newDemoCommand(), newIngestCommand(), newQueryCommand(),
		newReparseCommand(), newSearchCommand(), newServeCommand(), newTablesCommand(), newTopCommand(), newTryCommand(), newVerifyCommand(),
	)
	addVersion(root)
	addCompletions(root)
	return root
}

// interruptible returns a context that the first Ctrl-C or SIGTERM ends. A
// second one ends the program.
func interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// say prints a message, which may quote paths and log text.
func say(w io.Writer, message string) { fmt.Fprintln(w, render.Safe(message)) }

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }
