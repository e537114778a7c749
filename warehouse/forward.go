package warehouse

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"logpond/collector"
	"logpond/collector/forward"
)

// Look tells a collector that forwards to this one where its sources stand.
func (c *Collector) Look(ctx context.Context, table string, l collector.Lookup) (collector.Positions, error) {
	job, err := c.job(ctx, table)
	if err != nil {
		if ctx.Err() == nil {
			c.lookFailed.Store(new(time.Now()))
		}
		return collector.Positions{}, err
	}
	c.lookFailed.Store(nil)
	return collector.Look(ctx, job, l)
}

// Health also fails while senders cannot get as far as a commit. That lapses, since
// a load balancer sends none to a receiver that is not healthy.
func (c *Collector) Health() error {
	err := c.Collector.Health()
	if at := c.lookFailed.Load(); err == nil && at != nil && time.Since(*at) < time.Minute {
		return errors.New("a table cannot be read for the collectors that forward here; the log says why")
	}
	return err
}

// FindHolder tells such a collector whether a file is an early copy.
func (c *Collector) FindHolder(ctx context.Context, table string, q collector.CopyQuestion) (collector.CopyAnswer, error) {
	job, err := c.job(ctx, table)
	if err != nil {
		return collector.CopyAnswer{}, err
	}
	return collector.FindHolder(ctx, job, q)
}

// forwarder stands in for the warehouse of a collector that forwards.
type forwarder struct {
	receiver collector.Receiver
	machine  string
	log      *slog.Logger
	uplinks  sync.Map // by table
}

func (f *forwarder) job(ctx context.Context, table string) (collector.Job, error) {
	uplink, _ := f.uplinks.LoadOrStore(table, collector.NewUplink(f.receiver, table, f.machine))
	return uplink.(*collector.Uplink).Job(ctx)
}

func (f *forwarder) lookFor(ctx context.Context, table string) error {
	_, err := f.receiver.Look(ctx, table, collector.Lookup{})
	return err
}

// check fails only if the receivers are known not to have a table. Other faults may pass.
func (f *forwarder) check(ctx context.Context, table string) error {
	err := f.lookFor(ctx, table)
	if errors.Is(err, forward.ErrNoTable) {
		return err
	} else if err != nil && ctx.Err() == nil {
		f.log.Warn("cannot forward yet", "table", table, "error", err)
	}
	return nil
}
