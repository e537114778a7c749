package warehouse

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"logpond/catalog"
	"logpond/collector"
	"logpond/collector/follow"
	"logpond/collector/forward"
	"logpond/collector/spool"
	"logpond/store"
	"logpond/tables"
)

// CollectOptions say how a Collector runs. All but Forward are required.
type CollectOptions struct {
	Warehouse Options
	Forward   collector.Receiver // if set, it commits, and the warehouse is never opened
	Spool     *spool.Spool
	RollEvery time.Duration
	RollSize  int64
	Logger    *slog.Logger
}

// Collector follows live logs into a warehouse that need not be reachable yet.
type Collector struct {
	*follow.Collector
	options     Options
	forwarder   *forwarder // nil unless it forwards
	definitions atomic.Pointer[map[string]tables.Definition]
	existing    sync.Map                  // the tables that were found in the warehouse
	checked     sync.Map                  // the tables whose configured definition has been compared
	lookFailed  atomic.Pointer[time.Time] // when the latest lookup of a sender failed, if it did

	connecting sync.Mutex
	warehouse  *Warehouse
}

// NewCollector returns a Collector that is yet to be configured and run.
func NewCollector(ctx context.Context, o CollectOptions) (*Collector, error) {
	c := &Collector{options: o.Warehouse}
	options := follow.Options{Spool: o.Spool, RollEvery: o.RollEvery, RollSize: o.RollSize, Logger: o.Logger, Job: c.job}
	var err error
	if options.Machine, err = os.Hostname(); err != nil {
		return nil, err
	}
	if o.Forward != nil {
		c.forwarder = &forwarder{receiver: o.Forward, machine: options.Machine, log: o.Logger}
		options.Job = c.forwarder.job
		c.Collector, err = follow.New(options)
		return c, err
	}
	// Only a server can be away for a while. Anything else that fails is a mistake.
	if !strings.HasPrefix(strings.ToLower(o.Warehouse.Location), "hdfs://") {
		if w, err := c.connect(ctx); err == nil {
			options.Skip = w.Location()
		} else if errors.Is(err, store.ErrAway) {
			o.Logger.Warn("starting without the warehouse", "error", err)
		} else {
			return nil, err
		}
	}
	c.Collector, err = follow.New(options)
	return c, err
}

// Configure sets the sources, and the definitions of tables that may not exist
// yet. It changes nothing if a source's table is known not to be defined.
func (c *Collector) Configure(ctx context.Context, sources []follow.Source, definitions map[string]tables.Definition) error {
	const patience = time.Second // an outage must not hold up the reading
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for _, source := range sources {
		if c.forwarder != nil {
			if err := c.forwarder.check(ctx, source.Table); err != nil {
				return err
			}
		} else if known, err := c.knows(ctx, source.Table, definitions); !known && err == nil {
			return fmt.Errorf("a source names the table %s, which is neither under tables nor in the warehouse", source.Table)
		}
	}
	c.definitions.Store(&definitions)
	c.checked.Clear()
	c.SetSources(sources)
	return nil
}

// KnowsTable reports whether a table is configured or exists.
func (c *Collector) KnowsTable(ctx context.Context, table string) (bool, error) {
	return c.knows(ctx, table, *c.definitions.Load())
}

func (c *Collector) knows(ctx context.Context, table string, definitions map[string]tables.Definition) (bool, error) {
	if _, exists := c.existing.Load(table); exists || definitions[table].HasPattern() {
		return true, nil
	}
	err := c.lookFor(ctx, table)
	if errors.Is(err, catalog.ErrNoTable) || errors.Is(err, forward.ErrNoTable) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	c.existing.Store(table, true)
	return true, nil
}

func (c *Collector) lookFor(ctx context.Context, table string) error {
	if c.forwarder != nil {
		return c.forwarder.lookFor(ctx, table)
	}
	w, err := c.connect(ctx)
	if err == nil {
		_, err = w.catalog.Snapshot(ctx, table)
	}
	return err
}

func (c *Collector) connect(ctx context.Context) (_ *Warehouse, err error) {
	c.connecting.Lock()
	defer c.connecting.Unlock()
	if c.warehouse == nil {
		c.warehouse, err = Open(ctx, c.options)
	}
	return c.warehouse, err
}

func (c *Collector) job(ctx context.Context, table string) (collector.Job, error) {
	w, err := c.connect(ctx)
	if err != nil {
		return collector.Job{}, err
	}
	job := collector.Job{Store: w.store, Catalog: w.catalog, Name: table, Machine: c.Machine}
	_, checked := c.checked.Load(table)
	if err = w.define(ctx, &job, IngestRequest{Configured: (*c.definitions.Load())[table]}, !checked); err != nil {
		return job, err
	}
	if !job.Table.Definition.HasPattern() {
		return job, fmt.Errorf("the table %s is neither under tables nor in the warehouse", table)
	}
	c.checked.Store(table, true)
	return job, nil
}

// Close releases the warehouse once Run has returned.
func (c *Collector) Close() error {
	if c.warehouse == nil {
		return nil
	}
	return c.warehouse.Close()
}
