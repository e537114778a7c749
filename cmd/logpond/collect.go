package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"logpond/collector/spool"
	"logpond/server"
	"logpond/warehouse"
)

// lastRequests is how long senders get to finish once the collector is stopping.
const lastRequests = 5 * time.Second

func newCollectCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "collect",
		Short: "Follow the sources in config.yaml, and take logs from the network",
		Long: `Follow the sources in config.yaml through rotation, crashes and outages, each line
exactly once, and take logs from the network if listen is set. It also compacts
the tables, on compact.schedule. With forward.to set, it sends everything to other
Logponds instead, and needs no access to the warehouse.

SIGTERM or Ctrl-C commits what was read and exits. SIGHUP reloads sources and tables.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return runCollect(cmd, startListening) },
	}
}

func runCollect(cmd *cobra.Command, start starter) error {
	ctx, stop := interruptible(cmd.Context())
	defer stop()
	reloads := make(chan os.Signal, 1)
	signal.Notify(reloads, syscall.SIGHUP)
	log := slog.New(slog.NewJSONHandler(os.Stderr, nil))

	c, err := loadConfig(cmd)
	if err != nil {
		return err
	}
	if len(c.sources) == 0 && !c.Listen.isSet() {
		return errors.New("there is nothing to collect: set sources or listen in config.yaml")
	}
	receivers, err := c.Forward.client(cmd, log)
	if err != nil {
		return err
	}
	dir, err := c.spoolDir()
	if err != nil {
		return err
	}
	c.Spool.Dir = dir
	spooled, err := spool.Open(ctx, dir, int64(c.Spool.Size), func() { log.Warn("another collector has the spool; waiting to take over", "spool", dir) })
	if ctx.Err() != nil && err != nil {
		return nil // a standby that is told to stop has nothing to finish
	} else if err != nil {
		return err
	}
	defer spooled.Close()

	options := c.warehouseOptions("")
	options.Warn = func(err error) { log.Warn(err.Error()) }
	collector, err := warehouse.NewCollector(ctx, warehouse.CollectOptions{
		Warehouse: options, Forward: receivers, Spool: spooled, RollEvery: c.Roll.Every, RollSize: int64(c.Roll.Size), Logger: log,
	})
	if err != nil {
		return err
	}
	defer collector.Close()
	if err := collector.Configure(ctx, c.sources, c.definitions); err != nil {
		return err
	}
	listening := c.Listen.options(collector, log)
	if receivers == nil {
		listening.Receiver = collector
	}
	listeners, err := start(ctx, c, collector, listening, log)
	if err != nil {
		return err
	}
	http, syslogTCP, syslogUDP := listeners.Addresses()
	log.Info("collecting", "sources", len(c.sources), "spool", dir, "http", http, "syslog_tcp", syslogTCP, "syslog_udp", syslogUDP)

	// The listeners stop first, so that what they took is committed too.
	running, finish := context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		defer finish()
		reloadUntilDone(ctx, cmd, reloads, collector, log)
		deadline, cancel := context.WithTimeout(running, lastRequests)
		defer cancel()
		if err := listeners.stop(deadline); err != nil {
			log.Warn("some senders were cut off", "error", err)
		}
	}()
	var upkeep sync.WaitGroup
	if c.schedule != nil && receivers == nil {
		upkeep.Go(func() { collector.RunUpkeep(ctx, c.schedule) })
	}
	collector.Run(running)
	upkeep.Wait()
	log.Info("stopped", "spool_bytes", spooled.Bytes())
	return nil
}

// listeners are those of collect, and whatever else must stop with them.
type listeners struct {
	*server.Server
	alsoStop []func(context.Context) error // in this order, after the server
}

func (l *listeners) stop(ctx context.Context) error {
	err := l.Stop(ctx)
	for _, stop := range l.alsoStop {
		err = errors.Join(err, stop(ctx))
	}
	return err
}

// starter is the step in which collect and serve differ.
type starter func(context.Context, *config, *warehouse.Collector, server.Options, *slog.Logger) (*listeners, error)

func startListening(_ context.Context, c *config, _ *warehouse.Collector, options server.Options, log *slog.Logger) (_ *listeners, err error) {
	if options.HTTP != "" {
		if options.Token, err = tokenFor("ingest", c.Spool.Dir, log); err != nil {
			return nil, err
		}
	}
	started, err := server.Start(options)
	return &listeners{Server: started}, err
}

func (l listenConfig) options(collector *warehouse.Collector, log *slog.Logger) server.Options {
	return server.Options{
		HTTP: l.HTTP, SyslogTCP: l.SyslogTCP, SyslogUDP: l.SyslogUDP, SyslogTable: l.SyslogTable, OTLPTable: l.OTLPTable, TLSCert: l.TLSCert, TLSKey: l.TLSKey,
		Spool: collector.Spool, KnowsTable: collector.KnowsTable, Metrics: collector.Metrics(), Health: collector.Health, Logger: log,
	}
}

func reloadUntilDone(ctx context.Context, cmd *cobra.Command, reloads <-chan os.Signal, collector *warehouse.Collector, log *slog.Logger) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-reloads:
		}
		c, err := loadConfig(cmd)
		if err == nil {
			err = collector.Configure(ctx, c.sources, c.definitions)
		}
		if err != nil {
			log.Error("cannot reload; the settings stay as they were", "error", err)
		} else {
			log.Info("reloaded", "sources", len(c.sources))
		}
	}
}
