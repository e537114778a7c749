package backend

import (
	"context"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Retry repeats attempt for as long as its error is worth repeating, up to
// patience after the first failure. The pauses double, up to a second.
func Retry(ctx context.Context, firstPause, patience time.Duration, worthRepeating func(error) bool, attempt func() error) error {
	pauses := &backoff.ExponentialBackOff{
		InitialInterval:     firstPause,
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
