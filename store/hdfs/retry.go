package hdfs

import (
	"context"
	"time"

	"logpond/store/internal/backend"
)

// limits bound how long a call waits for HDFS.
type limits struct {
	// firstContact is the NameNodes' time to answer when the store is opened.
	firstContact time.Duration
	// stall is how long a connection may stay silent when an answer is due.
	stall time.Duration
	// outage is how long a call keeps trying after its first failure.
	outage time.Duration
	// cleanup is the time given to removing a failed write, which delays Ctrl-C.
	cleanup time.Duration
}

var defaultLimits = limits{
	firstContact: 4 * time.Second,
	stall:        15 * time.Second,
	outage:       30 * time.Second, // covers a NameNode's failover or quick restart
	cleanup:      500 * time.Millisecond,
}

// retry repeats attempt for as long as its error is worth repeating, up to
// patience after the first failure. The first pauses are tiny because the
// commonest failures, a stale connection and a late block report, pass at once.
func retry(ctx context.Context, patience time.Duration, worthRepeating func(error) bool, attempt func() error) error {
	return backend.Retry(ctx, time.Millisecond, patience, worthRepeating, attempt)
}

// withClient runs an attempt that is safe to repeat, riding out an outage.
func (s *Store) withClient(ctx context.Context, attempt func(*client) error) error {
	return retry(ctx, s.limits.outage, isTransient, func() error { return s.pool.use(ctx, attempt) })
}
