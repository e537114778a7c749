package catalog

import (
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"logpond/store/storetest"
)

func TestFlatStoreIsListedAndNotProbed(t *testing.T) {
	f, s := newTable(t)
	const sinceCheckpoint = flatRequests + 3
	s = f.grow(s, checkpointEvery+sinceCheckpoint)
	var requests atomic.Int64
	counted := &storetest.Faulty{Store: f.store, Before: func(storetest.Op) storetest.Fault { requests.Add(1); return "" }}
	got := check(New(storetest.AsFlat(counted)).Snapshot(t.Context(), "t"))
	if got.Version != s.Version || len(got.Files) != len(s.Files) || requests.Load() > sinceCheckpoint+6 {
		t.Errorf("got version %d with %d files in %d requests, want %d with %d", got.Version, len(got.Files), requests.Load(), s.Version, len(s.Files))
	}
	f.delete(markerName("t", s.Version-1))
	if _, err := New(storetest.AsFlat(f.store)).Snapshot(t.Context(), "t"); !errors.Is(err, errGap) || !strings.Contains(err.Error(), markerName("t", s.Version-1)) {
		t.Errorf("a lost marker gave %v", err)
	}
}

func TestFlatSweepTakesOnlyItsOwnOrphans(t *testing.T) {
	const file = "/part-00000000-0000-0000-0000-000000000000.parquet"
	orphans := []string{"t/date=2026-01-01" + file, "t/date=2026-01-01/hour=1/hostname=a%3Ab" + file}
	foreign := []string{
		"t" + file, "t/backup" + file, "t/date=2026-01-01/backup" + file, "t/date=2026-01-01/hour=1/hostname=a/backup" + file,
		"t/date=2026-01-01/hour=1/notes.parquet",
	}
	stallTest(t, func(f fixture, s *Snapshot) {
		for _, name := range slices.Concat(orphans, foreign) {
			f.overwrite(name, nil)
		}
		c := New(storetest.AsFlat(f.store))
		for _, want := range []int{0, len(orphans)} {
			if done, err := c.Clean(f.Context(), "t", CleanOptions{}); err != nil || done.Files != int64(want) {
				f.Errorf("got %+v and %v, want %d files deleted", done, err, want)
			}
			time.Sleep(s.Grace() + time.Second)
		}
		for _, name := range foreign {
			storetest.ExpectContent(f, f.store, name, nil)
		}
	})
}
