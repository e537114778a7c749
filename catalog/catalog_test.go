package catalog

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"logpond/store"
	"logpond/store/local"
	"logpond/tables"
)

// spy is a store whose calls a test can count and spoil.
type spy struct {
	store.Store
	opens       int
	putIfAbsent func(put func() error) error
}

func (s *spy) Open(ctx context.Context, name string) (store.File, error) {
	s.opens++
	return s.Store.Open(ctx, name)
}

func (s *spy) PutIfAbsent(ctx context.Context, name string, data []byte) error {
	return s.putIfAbsent(func() error { return s.Store.PutIfAbsent(ctx, name, data) })
}

type fixture struct {
	*testing.T
	store store.Store
}

func check[T marker | Stats | *Snapshot | *tables.Table | *local.Store | []byte | []*File](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newTable(t *testing.T) (fixture, *Snapshot) {
	f := fixture{t, check(local.New(t.TempDir(), store.Access{}))}
	s, _, err := New(f.store).Create(t.Context(), "t", check(tables.Compile(tables.Definition{Format: "access"})))
	return f, check(s, err)
}

func (f fixture) reopen() (*Snapshot, error) { return New(f.store).Snapshot(f.Context(), "t") }

// commit uses a catalog of its own, as another process would.
func (f fixture) commit(base *Snapshot, change Change) (*Snapshot, error) {
	return New(f.store).Commit(f.Context(), base, change)
}

func (f fixture) grow(s *Snapshot, commits int) *Snapshot {
	for range commits {
		s = check(f.commit(s, Change{Add: newFiles("h"), Sources: at("s", "h", s.Version+1)}))
	}
	return s
}

func (f fixture) delete(names ...string) {
	for _, name := range names {
		if err := f.store.Delete(f.Context(), name); err != nil {
			f.Fatal(err)
		}
	}
}

func (f fixture) overwrite(name string, data []byte) {
	if err := f.store.Replace(f.Context(), name, data); err != nil {
		f.Fatal(err)
	}
}

func newFiles(host string) []*File {
	p := Partition{Hour: -1, Host: host}
	stats := check(NewStats(2, []ColumnStats{{Name: "ts", Min: -1500, Max: -1}, {Name: "_error", Nulls: 1}}))
	return []*File{{Path: p.NewPath(), Size: 9, Checksum: "c", Written: time.UnixMilli(time.Now().UnixMilli()), Partition: p, Stats: stats, Sources: []string{"s"}}}
}

func at(id, host string, offset int64) []Source {
	return []Source{{ID: id, Host: host, Offset: offset, Open: offset, FirstLine: id, Marks: []Mark{{offset, "m"}}}}
}

func TestFilesComeBackExactly(t *testing.T) {
	f, s := newTable(t)
	for _, host := range []string{"a:b", "../../up", "100%25", "é=1 *", strings.Repeat("é", 400)} {
		added := newFiles(host)
		s = check(f.commit(s, Change{Add: added}))
		got := check(f.reopen()).Files[added[0].Path]
		if !reflect.DeepEqual(got, added[0]) || strings.Count(got.Path, "/") != 3 || len(got.Path) > 300 {
			t.Errorf("got %+v, want %+v", got, added[0])
		}
		if got.Stats.MinTime.UnixMicro() != -2000 || got.Stats.MaxTime.UnixMicro() != 0 || got.Stats.Flagged != 1 {
			t.Errorf("the time range must be rounded outwards: %+v", got.Stats)
		}
	}
}

func TestRacingWritersAllLand(t *testing.T) {
	f, base := newTable(t)
	const writers, commits = 16, 4
	var wg sync.WaitGroup
	for w := range writers {
		wg.Go(func() {
			s, id := base, fmt.Sprint(w)
			for i := range int64(commits) {
				s = check(f.commit(s, Change{Add: newFiles("h"), Sources: at(id, "h", i+1)}))
			}
		})
	}
	wg.Wait()
	if s := check(f.reopen()); s.Version != writers*commits || len(s.Files) != writers*commits || len(s.Sources) != writers {
		t.Errorf("version %d has %d files and %d sources", s.Version, len(s.Files), len(s.Sources))
	}
}

func TestConflicts(t *testing.T) {
	log4j := check(tables.Compile(tables.Definition{Format: "log4j"}))
	old := newFiles("h")
	sameStart := func(id, host string) []Source { return []Source{{ID: id, Host: host, Offset: 9, FirstLine: "same"}} }
	for name, c := range map[string]struct {
		winner, loser Change
		conflict      bool
	}{
		"the same bytes":               {Change{Sources: at("s", "h", 7)}, Change{Sources: at("s", "h", 9)}, true},
		"one new file, found twice":    {Change{Sources: sameStart("a", "h")}, Change{Sources: sameStart("b", "h")}, true},
		"like files on two hosts":      {Change{Sources: sameStart("a", "h")}, Change{Sources: sameStart("b", "other")}, false},
		"unlike files on one host":     {Change{Sources: at("a", "h", 1)}, Change{Sources: at("b", "h", 1)}, false},
		"the same removal":             {Change{Remove: old}, Change{Remove: old}, true},
		"resuming a replaced source":   {Change{Forget: []string{"s"}}, Change{Sources: at("s", "h", 9)}, true},
		"replacing a resumed source":   {Change{Sources: at("s", "h", 9)}, Change{Forget: []string{"s"}}, true},
		"rows under an old definition": {Change{Table: log4j}, Change{Add: newFiles("h")}, true},
		"a definition over new rows":   {Change{Add: newFiles("h")}, Change{Table: log4j}, true},
	} {
		f, base := newTable(t)
		base = check(f.commit(base, Change{Add: old, Sources: at("s", "h", 5)}))
		check(f.commit(base, c.winner))
		_, err := f.commit(base, c.loser)
		if landed := check(f.reopen()).Version == 3; errors.Is(err, ErrConflict) != c.conflict || landed == c.conflict {
			t.Errorf("%s: got %v, and landed is %v", name, err, landed)
		}
	}
}

func TestLostRepliesCommitOnce(t *testing.T) {
	for name, c := range map[string]struct {
		applied []bool // whether each try reaches the store; none gets a reply
		want    int64
	}{
		"the first try landed": {[]bool{true, false}, 1}, "the second landed": {[]bool{false, true}, 1}, "neither did": {[]bool{false, false}, 0},
	} {
		f, base := newTable(t)
		lossy := &spy{Store: f.store, putIfAbsent: func(put func() error) error {
			if c.applied[0] {
				_ = put()
			}
			c.applied = c.applied[1:]
			return io.ErrUnexpectedEOF
		}}
		_, err := New(lossy).Commit(t.Context(), base, Change{Add: newFiles("h")})
		if got := check(f.reopen()).Version; got != c.want || (err == nil) != (c.want == 1) || errors.Is(err, ErrConflict) {
			t.Errorf("%s: version %d, %v", name, got, err)
		}
	}
}

func TestCheckpointsStandInForMarkers(t *testing.T) {
	f, s := newTable(t)
	gone := newFiles("h")
	s = check(f.commit(check(f.commit(s, Change{Add: gone})), Change{Remove: gone}))
	s = f.grow(s, 3*checkpointEvery)
	for version := range int64(3 * checkpointEvery) {
		f.delete(markerName("t", version))
	}
	counting := &spy{Store: f.store}
	check(New(counting).Snapshot(t.Context(), "t"))
	if counting.opens > 3+2+1+checkpointEvery+1+1 { // the checkpoint, the markers after it, the look past their end, "skipped", and the pointer again
		t.Errorf("opening the table took %d reads", counting.opens)
	}
	for _, pointer := range []string{"kept", "", `{"version":61}`} {
		if pointer != "kept" {
			f.overwrite(lastCheckpointName("t"), []byte(pointer))
		}
		got := check(f.reopen())
		if got.Version != s.Version || !reflect.DeepEqual(got.Files, s.Files) || !reflect.DeepEqual(got.Sources, s.Sources) ||
			!reflect.DeepEqual(got.Columns, s.Columns) || got.tombstones[gone[0].Path].removed.IsZero() {
			t.Errorf("with the pointer %q, the table differs", pointer)
		}
	}
}

func TestStalledWriters(t *testing.T) {
	f, s := newTable(t)
	stalled := f.grow(s, 1)
	latest := f.grow(stalled, checkpointEvery+1)
	for version := range int64(checkpointEvery) {
		f.delete(markerName("t", version))
	}
	if _, err := f.commit(stalled, Change{Add: newFiles("h")}); !errors.Is(err, ErrConflict) {
		t.Errorf("a commit that refilled a deleted number gave %v", err)
	}
	f.delete(markerName("t", stalled.Version+1))

	later := New(f.store)
	later.Now = func() time.Time { return time.Now().Add(tables.DefaultGrace/2 + time.Minute) }
	if _, err := later.Commit(t.Context(), latest, Change{Add: newFiles("h")}); !errors.Is(err, ErrConflict) {
		t.Errorf("files older than half the grace period gave %v", err)
	}
	if !maps.EqualFunc(check(f.reopen()).Files, latest.Files, func(a, b *File) bool { return a.Path == b.Path }) {
		t.Error("a stalled writer changed the table")
	}
	fresh := newFiles("h")
	fresh[0].Written = later.Now()
	if got := check(later.Commit(t.Context(), stalled, Change{Add: fresh})); got.Version != latest.Version+1 {
		t.Errorf("a writer with a stale snapshot committed version %d, not %d", got.Version, latest.Version+1)
	}
}

// foreign makes a marker look like another program's.
func foreign(m []byte) []byte {
	return append([]byte(`{"commitInfo":{}}`), m[bytes.IndexByte(m, '\n'):]...)
}

func TestDamageIsNamed(t *testing.T) {
	for want, damage := range map[string]func([]byte) []byte{
		"is missing":        nil,
		"is empty":          func([]byte) []byte { return nil },
		"1 of its 2 lines":  func(m []byte) []byte { return m[:bytes.IndexByte(m, '\n')+1] },
		"line 2 is damaged": func(m []byte) []byte { return m[:len(m)-9] },
		"upgrade Logpond":   func(m []byte) []byte { return bytes.Replace(m, []byte(`"version":1`), []byte(`"version":2`), 1) },
		"checksum is wrong": func(m []byte) []byte { return bytes.Replace(m, []byte(`"size":9`), []byte(`"size":8`), 1) },
		"another program":   func(m []byte) []byte { return foreign(bytes.Replace(m, []byte("logpond.checksum"), []byte("x"), 1)) },
		"inside the table":  func(m []byte) []byte { return foreign(bytes.Replace(m, []byte(`"path":"`), []byte(`"path":"../`), 1)) },
	} {
		f, s := newTable(t)
		f.grow(s, 3)
		name := markerName("t", 2)
		if damage == nil {
			f.delete(name)
		} else {
			f.overwrite(name, damage(check(store.ReadFile(t.Context(), f.store, name))))
		}
		if _, err := f.reopen(); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), name) {
			t.Errorf("got %v, want %q and the marker's name", err, want)
		}
	}
}

func TestACheckpointThatLostItsMarkersIsNoShorterTable(t *testing.T) {
	f, s := newTable(t)
	s = f.grow(s, checkpointEvery+3)
	for version := range s.Version + 1 {
		f.delete(markerName("t", version))
	}
	for _, alsoLost := range [][]string{nil, {lastCheckpointName("t"), checkpointName("t", checkpointEvery)}} {
		f.delete(alsoLost...)
		_, queryErr := New(f.store).Outline(t.Context(), "t")
		_, cleanErr := New(f.store).Clean(t.Context(), "t", CleanOptions{})
		for _, err := range []error{queryErr, cleanErr} {
			if err == nil || !strings.Contains(err.Error(), markerName("t", checkpointEvery)+" is missing") {
				t.Errorf("without %q: got %v", alsoLost, err)
			}
		}
		if names, err := New(f.store).Tables(t.Context()); len(names) != 1 {
			t.Errorf("without %q: the tables are %q, %v", alsoLost, names, err)
		}
	}
}

func FuzzMarker(f *testing.F) {
	table := check(tables.Compile(tables.Definition{Format: "access"}))
	seed, err := New(nil).markerFor(emptySnapshot("t"), Change{Table: table, Add: newFiles("a:b"), Remove: newFiles("h"), Sources: at("s", "h", 1)})
	if err != nil {
		f.Fatal(err)
	}
	f.Add(check(seed.encode()))
	f.Fuzz(func(t *testing.T, data []byte) {
		first := emptySnapshot("t")
		if m, err := decodeMarker(data); err != nil || first.apply(0, m) != nil {
			return
		}
		if err := first.timeline.settle(); err != nil {
			t.Fatal(err)
		}
		disk := fixture{t, check(local.New(t.TempDir(), store.Access{}))}
		disk.overwrite(stateName("t", 0), check(first.encodeState()))
		again, err := New(disk.store).readState(t.Context(), "t", 0, whole)
		if err != nil || len(again.Files) != len(first.Files) || len(again.Sources) != len(first.Sources) {
			t.Fatalf("its checkpoint differs: %v", err)
		}
	})
}
