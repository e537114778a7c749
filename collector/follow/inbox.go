package follow

import (
	"context"
	"errors"
	"time"

	"logpond/catalog"
	"logpond/collector"
)

// gatherFor is how long a shipment waits for others to share its marker.
const gatherFor = time.Second

// delivery is a shipment whose sender is waiting.
type delivery struct {
	shipment *collector.Shipment // until it is read
	release  func()
	received *collector.Received

	done    chan struct{}
	receipt collector.Receipt
	err     error
}

func (d *delivery) answer(receipt collector.Receipt, err error) {
	d.receipt, d.err = receipt, err
	close(d.done)
}

// Deliver commits a shipment to a table, along with whatever else arrives about
// then. It may call release once it is done with the text, which is before the commit.
func (c *Collector) Deliver(ctx context.Context, table string, s *collector.Shipment, release func()) (collector.Receipt, error) {
	c.mu.Lock()
	t := c.tableNamed(table)
	c.mu.Unlock()
	d := &delivery{shipment: s, release: release, done: make(chan struct{})}
	// A sender that is turned away can try another receiver.
	for inbox, poll := t.inbox, time.Tick(shortestPoll); inbox == nil || !t.failing.Load(); {
		select {
		case inbox <- d:
			inbox, poll = nil, nil
		case <-poll:
		case <-d.done:
			return d.receipt, d.err
		case <-ctx.Done():
			return collector.Receipt{}, ctx.Err()
		}
	}
	return collector.Receipt{}, errCannotCommit
}

// IsStuck reports whether a table's commits are held up, so that its senders had better spool.
func (c *Collector) IsStuck(table string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	t := c.tables[table]
	return t != nil && t.isStuckFor(stuckAfter)
}

func (l *loader) readInbox(ctx, _ context.Context) error {
	for {
		if l.arrived == nil {
			select {
			case l.arrived = <-l.inbox:
			default:
				return nil
			}
		}
		if err := l.begin(ctx); err != nil {
			return err
		}
		if err := l.receive(ctx, l.arrived); err != nil {
			return err
		}
		if l.arrived = nil; l.session.IsDue() {
			return nil
		}
	}
}

func (l *loader) receive(ctx context.Context, d *delivery) (err error) {
	switch d.received, err = l.session.Receive(ctx, d.shipment); {
	case errors.Is(err, collector.ErrOutdated):
		l.isHurried = true // it may be this session that is behind
		d.answer(collector.Receipt{}, err)
	case errors.Is(err, collector.ErrMalformed), errors.Is(err, collector.ErrUnreadable):
		d.answer(collector.Receipt{}, err)
	case err != nil:
		return err
	default:
		l.received, l.isHurried = append(l.received, d), l.isHurried || d.shipment.Hurry
		if *d.shipment = (collector.Shipment{}); l.gathered == nil {
			l.gathered = time.After(gatherFor)
		}
		d.release()
	}
	return nil
}

// answerSenders tells those that are waiting how the commit went.
func (l *loader) answerSenders(err error) {
	if errors.Is(err, catalog.ErrConflict) {
		err = collector.ErrOutdated
	} else if err != nil {
		err = errCannotCommit
	}
	if err != nil && l.arrived != nil {
		l.received, l.arrived = append(l.received, l.arrived), nil
	}
	for _, d := range l.received {
		if err != nil {
			d.answer(collector.Receipt{}, err)
		} else {
			d.answer(l.session.Receipt(d.received), nil)
		}
	}
	l.received, l.isHurried, l.gathered = nil, false, nil
}
