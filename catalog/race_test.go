package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"logpond/store"
)

// remote is a store whose puts take time, on a fake clock.
type remote struct {
	store.Store
	puts   *atomic.Int64
	onOpen func(name string)
}

func (s remote) PutIfAbsent(ctx context.Context, name string, data []byte) error {
	s.puts.Add(1)
	time.Sleep(10 * time.Millisecond)
	return s.Store.PutIfAbsent(ctx, name, data)
}

func (s remote) Open(ctx context.Context, name string) (store.File, error) {
	if s.onOpen != nil {
		s.onOpen(name)
	}
	return s.Store.Open(ctx, name)
}

func TestACrowdTakesTurns(t *testing.T) {
	stallTest(t, func(f fixture, base *Snapshot) {
		var puts atomic.Int64
		var wg sync.WaitGroup
		commits, end := make([]int64, 16), time.Now().Add(10*time.Second)
		for w := range commits {
			time.Sleep(time.Microsecond) // real clocks differ too
			wg.Go(func() {
				for c, s := New(remote{Store: f.store, puts: &puts}), base; time.Now().Before(end); commits[w]++ {
					time.Sleep(10 * time.Millisecond) // for storing its data file
					s = check(c.Commit(f.Context(), s, Change{Sources: at(fmt.Sprint(w), "h", commits[w]+1)}))
				}
			})
		}
		wg.Wait()
		total := check(f.reopen()).Version - base.Version
		// With no waiting, each commit would cost 16 puts.
		if puts.Load() > 2*total || slices.Min(commits) < total/16/3 {
			f.Errorf("%d commits took %d puts, and were shared as %v", total, puts.Load(), commits)
		}
	})
}

func TestABusyLogIsNotLoadedAgain(t *testing.T) {
	f, s := newTable(t)
	busy := &remote{Store: f.store}
	reader := New(busy)
	check(reader.Snapshot(t.Context(), "t"))
	busy.onOpen = func(name string) {
		if name == markerName("t", 2) && s.Version == 0 { // the look for a gap
			s = f.grow(s, 2)
		} else if name == lastCheckpointName("t") {
			t.Error("two new markers were taken for a gap")
		}
	}
	check(reader.Snapshot(t.Context(), "t"))
	if got := check(reader.Snapshot(t.Context(), "t")); got.Version != 2 {
		t.Errorf("it is at version %d", got.Version)
	}
}

func TestAGapIsNotTakenForABusyLog(t *testing.T) {
	f, base := newTable(t)
	reader := New(f.store)
	check(reader.Snapshot(t.Context(), "t"))
	f.grow(base, 3)
	f.delete(markerName("t", 2))
	_, readErr := reader.Snapshot(t.Context(), "t")
	if _, err := f.commit(base, Change{}); !errors.Is(readErr, errGap) || !errors.Is(err, errGap) {
		t.Errorf("a reader got %v, and a writer %v", readErr, err)
	}
}

// The winner may have been read by this catalog before the commit, or by the commit after it lost once already.
func TestACopyIsFoundAmongAnyWinners(t *testing.T) {
	sameStart := func(id string) Change {
		return Change{Sources: []Source{{ID: id, Host: "h", Offset: 9, FirstLine: "same"}}}
	}
	f, base := newTable(t)
	c := New(f.store)
	check(c.Commit(t.Context(), base, sameStart("a")))
	if _, err := c.Commit(t.Context(), base, sameStart("b")); !errors.Is(err, ErrConflict) {
		t.Errorf("after its own commit, got %v", err)
	}
	f, base = newTable(t)
	winners := []Change{{Sources: at("other", "h", 1)}, sameStart("a")}
	c = New(&spy{Store: f.store, putIfAbsent: func(put func() error) error {
		if len(winners) > 0 {
			check(f.commit(check(f.reopen()), winners[0]))
			winners = winners[1:]
		}
		return put()
	}})
	if _, err := c.Commit(t.Context(), base, sameStart("b")); !errors.Is(err, ErrConflict) || len(base.Sources) > 0 {
		t.Errorf("after two losses, got %v, and its base has %v", err, base.Sources)
	}
}

// manySources are enough for a table to skip every other checkpoint.
func manySources() (many Change) {
	for i := range 2 * checkpointEvery * entriesPerMarker {
		many.Sources = append(many.Sources, Source{ID: fmt.Sprint(i)})
	}
	return many
}

func TestALargeBusyTableSpacesItsCheckpoints(t *testing.T) {
	stallTest(t, func(f fixture, s *Snapshot) {
		c := New(f.store)
		for s = check(c.Commit(f.Context(), s, manySources())); s.Version < 100; s = check(c.Commit(f.Context(), s, Change{})) {
			if s.Version >= 80 {
				time.Sleep(time.Second)
			}
		}
		entries, err := f.store.List(f.Context(), stateFolder("t"))
		var states []string
		for _, entry := range entries {
			states = append(states, strings.TrimLeft(entry.Name, "0"))
		}
		if want := []string{"40.state", "80.state", "100.state", "skipped"}; err != nil || !slices.Equal(states, want) {
			f.Errorf("got %v, %v", states, err)
		}
	})
}

func TestALongGapIsNoticedBetweenSpacedCheckpoints(t *testing.T) {
	stallTest(t, func(f fixture, s *Snapshot) {
		c := New(f.store)
		for s = check(c.Commit(f.Context(), s, manySources())); s.Version < 2*checkpointEvery-1; {
			s = check(c.Commit(f.Context(), s, Change{}))
		}
		for version := range int64(checkpointEvery + 1) {
			f.delete(markerName("t", 10+version))
		}
		if _, err := New(f.store).Outline(f.Context(), "t"); !errors.Is(err, errGap) {
			f.Errorf("got %v", err)
		}
	})
}

func TestWaitingForATurnFitsInTheShortestGrace(t *testing.T) {
	stallTest(t, func(f fixture, s *Snapshot) {
		s.Definition.Grace = "10s"
		for range 20 {
			files, isFirst := newFiles("h"), true
			time.Sleep(2 * time.Second)
			c := New(&spy{Store: f.store, putIfAbsent: func(put func() error) error {
				if time.Sleep(300 * time.Millisecond); isFirst {
					isFirst = false
					check(f.commit(s, Change{}))
				}
				return put()
			}})
			var err error
			if s, err = c.Commit(f.Context(), s, Change{Add: files}); err != nil {
				f.Fatal(err)
			}
		}
	})
}

// Queries, upkeep and several writers share one catalog, and the race detector watches what they are given.
func TestSnapshotsStayAsTheyWereReturned(t *testing.T) {
	f, base := newTable(t)
	c := New(f.store)
	var wg sync.WaitGroup
	for w := range 4 {
		wg.Go(func() {
			held := []*Snapshot{base}
			for i := range int64(checkpointEvery / 2) {
				change := Change{Add: newFiles("h"), Sources: at(fmt.Sprint(w), "h", i+1)}
				held = append(held, check(c.Commit(t.Context(), held[len(held)-1], change)), check(c.Snapshot(t.Context(), "t")))
			}
			for _, s := range held {
				if files := check(s.FilesWhere(func(*File) bool { return true })); len(files) != int(s.Version) || len(s.Files) != len(files) {
					t.Errorf("version %d has %d files, and %d by time", s.Version, len(s.Files), len(files))
				}
			}
		})
	}
	wg.Wait()
}
