package catalog

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestIdlePositionsRetireAndAreFoundAgain(t *testing.T) {
	f, s := newTable(t)
	c := New(f.store)
	const count = 3000 // many blocks
	var sources []Source
	for i := range count {
		source := at(fmt.Sprint("id", i), "h", 7)[0]
		source.FirstLine = Checksum([]byte(fmt.Sprint(i / 3)))
		sources = append(sources, source)
	}
	sources[0].FirstLine = ""
	c.Now = func() time.Time { return time.Now().Add(-retireAfter - time.Hour) }
	s = check(c.Commit(t.Context(), s, Change{Sources: sources, Erased: map[string]int64{"id4": 5, "a pipe": 9}}))
	before := check(f.commit(s, Change{Sources: at("busy", "h", 1)}))
	c = New(f.store)
	if cleaned, err := c.Clean(t.Context(), "t", CleanOptions{}); err != nil || cleaned.Retired != count {
		t.Fatal(cleaned, err)
	}
	if _, err := f.commit(before, Change{Sources: at("id1", "h", 8)}); !errors.Is(err, ErrConflict) {
		t.Errorf("moving a position as it retired gave %v", err)
	}
	s = check(f.commit(check(f.reopen()), Change{Forget: []string{"id9"}}))
	if s = f.grow(s, checkpointEvery); len(check(f.reopen()).QuietestSources()) != 2 || len(s.erased) != 0 {
		t.Fatalf("the table still has %d positions and %v", len(s.Sources), s.erased)
	}
	s, found := check(f.reopen()), map[string]Source{}
	for _, source := range append(sources, Source{FirstLine: "absent"}) {
		retired, err := c.Retired(t.Context(), s, source.FirstLine)
		if err != nil {
			t.Fatal(err)
		}
		for _, r := range retired {
			if found[r.ID] = r; r.FirstLine != source.FirstLine {
				t.Fatalf("looking for %s gave %+v", source.FirstLine, r)
			}
		}
	}
	if len(found) != count-1 || found["id9"].ID != "" || s.ErasedTo(new(found["id4"])) != 5 {
		t.Errorf("found %d, with id9 %+v and id4 %+v", len(found), found["id9"], found["id4"])
	}
}

func TestAFleetsPositionsRetireSoonerButItsSilentHostsStay(t *testing.T) {
	now := time.Now()
	s := &Snapshot{Sources: map[string]Source{
		"busy": {Host: "a", Committed: now}, "recent": {Host: "a", Committed: now.Add(-time.Hour)},
		"silent": {Host: "b", Committed: now.Add(-3 * retireManyAfter)},
	}}
	for len(s.Sources) <= manyPositions {
		if len(s.Sources) == manyPositions && len(s.idleSources(now)) > 0 {
			t.Fatal("positions of a small table retire early")
		}
		s.Sources[fmt.Sprint("rotated", len(s.Sources))] = Source{Host: "a", Committed: now.Add(-2 * retireManyAfter)}
	}
	for _, id := range s.idleSources(now) {
		delete(s.Sources, id)
	}
	if len(s.Sources) != 3 || s.Sources["silent"].Host != "b" || s.Sources["recent"].Host != "a" {
		t.Errorf("%d positions stay", len(s.Sources))
	}
}

func TestABusyFleetKeepsFewFilesOfRetiredPositions(t *testing.T) {
	f, _ := newTable(t)
	const rounds, between = 12, 7 * time.Hour
	var files []string
	for round := range rounds {
		var sources []Source
		for i := range fewestToRetire {
			sources = append(sources, at(fmt.Sprint(round, "-", i), "h", 7)...)
		}
		past := New(f.store)
		past.Now = func() time.Time { return time.Now().Add(-retireAfter - time.Hour) }
		check(past.Commit(t.Context(), check(f.reopen()), Change{Sources: sources}))
		_, err := New(f.store).Clean(t.Context(), "t", CleanOptions{})
		files, _ = filepath.Glob(f.store.Location(stateFolder("t")) + "/*" + retiredSuffix)
		for _, name := range files {
			info, statErr := os.Stat(name)
			err = errors.Join(err, statErr, os.Chtimes(name, time.Time{}, info.ModTime().Add(-between)))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	s := check(f.reopen())
	retired, err := New(f.store).allRetired(t.Context(), s)
	if err != nil || len(files) > 2 || len(s.Sources) > 4*fewestToRetire || len(retired)+len(s.Sources) != rounds*fewestToRetire {
		t.Errorf("%d files, %d retired positions and %d others: %v", len(files), len(retired), len(s.Sources), err)
	}
}

func TestSpilledTombstonesStillProtect(t *testing.T) {
	f, s := newTable(t)
	removed := map[string]bool{}
	for range 3 * checkpointEvery {
		var files []*File
		for range 5 {
			files = append(files, newFiles("h")...)
			removed[files[len(files)-1].Path] = true
		}
		s = check(f.commit(check(f.commit(s, Change{Add: files})), Change{Remove: files}))
	}
	s = check(f.reopen())
	protected, err := New(f.store).removedSince(t.Context(), s, time.Now().Add(-time.Hour))
	if err != nil || len(s.tombstones) > mostTombstones || fmt.Sprint(protected) != fmt.Sprint(removed) {
		t.Errorf("the checkpoint has %d tombstones, and %d of %d files are protected: %v", len(s.tombstones), len(protected), len(removed), err)
	}
}
