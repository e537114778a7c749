package catalog

import (
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"time"
)

const (
	// Each lost put spreads a writer's attempts over this many more turns, and each commit keeps a share of them.
	turnsPerLoss, turnsKept = 32, 0.9
	longestWait             = 4 * time.Second
)

// crowd is what a writer has learnt of the others on a table. It outlasts a
// commit, or the last winner would always be first in line again.
type crowd struct {
	turn  time.Duration // how long a lost put took
	turns float64       // over how many of those the writers spread out
	left  time.Time     // when the commit ended
}

// race is one commit's contest for the next number. A put costs far more than a
// read, so a writer puts only once it has read all the winners and found the number free.
type race struct {
	*Catalog
	crowd
	base     *Snapshot
	table    *Snapshot // its own, so that it is copied once however many others win
	suspects []string  // the sources that winners may have moved since the last look for conflicts
	losses   int
	mustWait bool
}

func (c *Catalog) enterRace(base *Snapshot) *race {
	c.mu.Lock()
	r, known := &race{Catalog: c, crowd: c.crowds[base.Table], base: base, mustWait: true}, c.known[base.Table]
	c.mu.Unlock()
	if c.Now().Sub(r.left) > longestWait { // it has given way for long enough
		r.crowd = crowd{}
	}
	if known != nil && !known.isOutline && base.Version >= 0 && known.Version > base.Version {
		r.adopt(known)
	} else {
		r.table = base.clone()
	}
	return r
}

func (r *race) adopt(s *Snapshot) {
	r.table, r.suspects = s.clone(), slices.Collect(maps.Keys(s.Sources))
}

func (r *race) leave() {
	if r.turns, r.left = r.turns*turnsKept, r.Now(); r.turns < 1 {
		r.crowd = crowd{}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.crowds[r.base.Table] = r.crowd
}

func (r *race) lose(took time.Duration) {
	r.turn, r.turns, r.losses, r.mustWait = took, r.turns+turnsPerLoss, r.losses+1, true
}

// awaitTurn gives way to the crowd, at first and after each loss, and then reports whether the next number is free.
func (r *race) awaitTurn(ctx context.Context) (isFree bool, err error) {
	if r.mustWait && r.turns > 0 {
		// In a large crowd, whoever has lost more waits less. No wait uses up much of the time that files have to be committed.
		spread := min(longestWait, r.table.Grace()/10, time.Duration(float64(r.turn)*r.turns/float64(1+r.losses)))
		// Seeding by the clock lets a simulation repeat itself.
		share := rand.New(rand.NewPCG(uint64(r.Now().UnixNano()), 0)).Float64()
		select {
		case <-time.After(time.Duration(share * float64(spread))):
		case <-ctx.Done():
			return false, ctx.Err()
		}
	}
	r.mustWait = false
	isTaken, err := r.exists(ctx, markerName(r.base.Table, r.table.Version+1))
	return !isTaken, err
}

// readWinners is catchUp in place.
func (r *race) readWinners(ctx context.Context) error {
	s, start, now := r.table, *r.table, r.Now()
	err := r.readMarkersAfter(ctx, s, s.Version, func(m marker) error {
		if extra := m[0].CommitInfo.Logpond; extra != nil {
			for _, source := range extra.Sources {
				r.suspects = append(r.suspects, source.ID)
			}
		}
		return s.apply(s.Version+1, m)
	})
	if err != nil {
		return err
	}
	isUnbroken, err := r.isUnbroken(ctx, &start, s)
	if err != nil {
		return err
	} else if !isUnbroken || start.Version < 0 {
		if s, err = r.load(ctx, s.Table, whole); err == nil {
			r.adopt(s)
		}
		return err
	}
	if s.readAt = now; len(s.timeline.changes) > mostChanges {
		return s.timeline.settle()
	}
	return nil
}

func (r *race) conflict(change Change) string {
	if r.table.Version == r.base.Version && r.table.commitID == r.base.commitID {
		return ""
	}
	suspects := r.suspects
	r.suspects = nil
	return change.conflict(r.base, r.table, suspects)
}
