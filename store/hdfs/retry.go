package hdfs

import (
	"context"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"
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
	pauses := &backoff.ExponentialBackOff{
		InitialInterval:     time.Millisecond,
		MaxInterval:         time.Second,
		Multiplier:          2,
		RandomizationFactor: 0.25,
	}
	var firstFailure time.Time
	_, err := backoff.Retry(ctx, func() (done struct{}, err error) {
		switch err = attempt(); {
		case err == nil:
		case ctx.Err() != nil:
			err = backoff.Permanent(ctx.Err())
		case !worthRepeating(err):
			err = backoff.Permanent(err)
		case firstFailure.IsZero():
			firstFailure = time.Now()
		case time.Since(firstFailure) > patience:
			err = backoff.Permanent(fmt.Errorf("%w (retried for %v)", err, patience))
		}
		return done, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0))
	return err
}

// withClient runs an attempt that is safe to repeat, riding out an outage.
func (s *Store) withClient(ctx context.Context, attempt func(*client) error) error {
	return retry(ctx, s.limits.outage, isTransient, func() error { return s.pool.use(ctx, attempt) })
}
