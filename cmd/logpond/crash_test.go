package main

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

// fleet is the logs of a few hosts, whose records are numbered from 0.
type fleet struct {
	*testing.T
	*rand.Rand
	dir, warehouse string
	env            []string // for its commands, besides the test's own
	records        int
	unwritten      map[string][]byte
}

func newFleet(t *testing.T, warehouse string) *fleet {
	return &fleet{T: t, Rand: rand.New(rand.NewPCG(1, 1)), dir: t.TempDir(), warehouse: warehouse, unwritten: map[string][]byte{}}
}

// grow adds records to a log. Unless whole is set, it stops anywhere in the last of them.
func (f *fleet) grow(name string, records int, whole bool) {
	text := f.unwritten[name]
	for range records {
		text = fmt.Appendf(text, "2026-03-02 %02d:00:00,000 INFO a.B: %d\n\tat a.B.run\n", f.records/1000%3, f.records)
		f.records++
	}
	end := len(text)
	if !whole {
		end -= f.IntN(50)
	}
	f.unwritten[name] = text[end:]
	log, err := os.OpenFile(filepath.Join(f.dir, name), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err == nil {
		_, err = log.Write(text[:end])
	}
	if err := errors.Join(err, log.Close()); err != nil {
		f.Fatal(err)
	}
}

func (f *fleet) ingest(glob string, flags ...string) *exec.Cmd {
	args := []string{"ingest", "t", filepath.Join(f.dir, glob), "--warehouse", f.warehouse, "--format", "log4j", "--host-from", `(\w+)-\w+$`}
	return f.command(append(args, flags...)...)
}

func (f *fleet) command(args ...string) *exec.Cmd {
	cmd := exec.Command("logpond", args...)
	cmd.Env = append(os.Environ(), f.env...)
	return cmd
}

func (f *fleet) run(cmd *exec.Cmd) []byte {
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.Errorf("%s: %v\n%s", cmd, err, out)
	}
	return out
}

func (f *fleet) expectEachRecordOnce() {
	f.Helper()
	got := f.run(f.command("query", "--warehouse", f.warehouse, "-o", "csv", fmt.Sprintf(
		`SELECT count(*), count(DISTINCT n) FROM t LEFT JOIN range(%d) r(n) ON message = n || chr(10) || chr(9) || 'at a.B.run'`, f.records)))
	if !bytes.HasSuffix(got, fmt.Appendf(nil, "\n%d,%[1]d\n", f.records)) {
		f.Fatalf("want %d rows, each a whole record, but got %s", f.records, got)
	}
}

// checkKills kills a load at random points of its life. Each is followed by a rerun.
func checkKills(t *testing.T, warehouse string, kills int) {
	f := newFleet(t, warehouse)
	logs := []string{"a-one", "a-two", "b-one"}
	lifetime := 100 * time.Millisecond
	for killed := 0; killed < kills && !t.Failed(); {
		for _, name := range logs {
			f.grow(name, 1+f.IntN(4000), false)
		}
		cmd := f.ingest("*", [][]string{nil, nil, {"--commit-every", "1ms"}}[f.IntN(3)]...)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		started := time.Now()
		timer := time.AfterFunc(time.Duration(f.Int64N(int64(lifetime))), func() { _ = cmd.Process.Kill() })
		err := cmd.Wait()
		timer.Stop()
		switch {
		case !cmd.ProcessState.Exited():
			killed++
			lifetime += lifetime / 20 // until kills come too late, so that they reach the commit
		case err != nil:
			t.Fatal(err)
		default:
			lifetime = time.Since(started)
		}
		f.run(f.ingest("*"))
	}
	for _, name := range logs {
		f.grow(name, 0, true)
	}
	f.run(f.ingest("*"))
	f.expectEachRecordOnce()
}

func checkRace(t *testing.T, warehouse string, rounds int) { newFleet(t, warehouse).race(rounds) }

// race runs 16 loads at once. All read the shared files, and each has one of its own.
func (f *fleet) race(rounds int) {
	const writers = 16
	for round := range rounds {
		whole := round == rounds-1
		f.grow("a-shared", 6000, whole)
		f.grow("b-shared", 10, whole)
		for w := range writers {
			f.grow(fmt.Sprintf("%c-own%d", 'a'+w%3, w), 100, whole)
		}
		var wg sync.WaitGroup
		for w := range writers {
			wg.Go(func() {
				f.run(f.ingest(fmt.Sprintf("*-{shared,own%d}", w), "--commit-every", []string{"1h", "1ms"}[w%2]))
			})
		}
		wg.Wait()
	}
	f.expectEachRecordOnce()
}

func TestKilledLoads(t *testing.T) {
	if testing.Short() {
		t.Skip("starts many processes")
	}
	checkKills(t, t.TempDir(), 10)
}

func TestRacingLoads(t *testing.T) {
	if testing.Short() {
		t.Skip("starts many processes")
	}
	checkRace(t, t.TempDir(), 2)
}
