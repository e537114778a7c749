//go:build integration

package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"logpond/internal/testenv"
	"logpond/warehouse"
)

var turmoil = flag.Duration("turmoil", 20*time.Second, "how long to kill collectors, compactors and readers")

// fleetDaemon collects one host's log. The grace period is the shortest, so that clean-up takes part.
func (s *site) fleetDaemon(host string) *daemon {
	d := s.newDaemon(200 * time.Millisecond)
	s.must(os.WriteFile(d.configPath, fmt.Appendf(nil, `warehouse: %q
roll: {every: %v}
spool: {dir: %q}
compact: {schedule: "@every 3s"}
tables: [{name: t, format: log4j, timezone: UTC, grace: 10s}]
sources: [{table: t, host: %s, paths: [%q]}]
`, s.warehouse, d.rollEvery, d.spoolDir, host, s.path(host+".log")), 0o600))
	return d
}

// victim runs one command over and over, and kills some of its runs at random points.
type victim struct {
	*site
	args             []string
	finished, killed atomic.Int64
}

func (v *victim) repeat(ctx context.Context, check func(out string) error) {
	for usual := time.Second; ctx.Err() == nil && !v.Failed(); {
		lifetime, isSpared := rand.N(usual), rand.N(2) == 0
		if isSpared {
			lifetime = patience
		}
		doomed, cancel := context.WithTimeout(context.WithoutCancel(ctx), lifetime)
		var stdout, stderr bytes.Buffer
		cmd, started := exec.CommandContext(doomed, "logpond", append(v.args, "--warehouse", v.warehouse)...), time.Now()
		cmd.Stdout, cmd.Stderr = &stdout, &stderr
		err := cmd.Run()
		cancel()
		switch state := cmd.ProcessState; {
		case state != nil && state.Success():
			v.finished.Add(1)
			usual, err = time.Since(started), check(stdout.String())
		case !isSpared && errors.Is(doomed.Err(), context.DeadlineExceeded) && (state == nil || !state.Exited()):
			v.killed.Add(1)
			err = nil
		}
		if err != nil {
			v.Errorf("logpond %s: %v\n%s", v.args[0], err, &stderr)
		}
	}
}

// Each log's lines are 64 bytes, so its last offset tells how many there must be.
const countsByHost = "SELECT hostname, count(*), count(DISTINCT message), max(_offset) // 64 + 1 FROM t GROUP BY 1"

// risingCounts is the rows that a reader has seen of each host.
type risingCounts map[string]int

func (seen risingCounts) check(answer string) error {
	lines := strings.Fields(answer[strings.IndexByte(answer, '\n')+1:])
	if len(lines) < len(seen) {
		return fmt.Errorf("a host has gone from %v:\n%s", seen, answer)
	}
	for _, line := range lines {
		var host string
		var rows, distinct, due int
		if _, err := fmt.Sscan(strings.ReplaceAll(line, ",", " "), &host, &rows, &distinct, &due); err != nil {
			return err
		}
		if rows < seen[host] || rows != distinct || rows != due {
			return fmt.Errorf("%s had %d rows, and now has %d, of which %d differ, for %d lines", host, seen[host], rows, distinct, due)
		}
		seen[host] = rows
	}
	return nil
}

// keepReading is a reader that stays open, and so follows the markers from where it was.
func (s *site) keepReading(ctx context.Context) (answers int, err error) {
	w, err := warehouse.Open(s.Context(), warehouse.Options{Location: s.warehouse, CacheDir: s.TempDir()})
	if err != nil {
		return 0, err
	}
	defer w.Close()
	for seen := (risingCounts{}); ctx.Err() == nil && err == nil; answers++ {
		result, queryErr := w.SQL().Query(s.Context(), countsByHost)
		if queryErr != nil {
			return answers, queryErr
		}
		answer := "header\n"
		for result.Next() {
			answer += string(bytes.Join(result.Row(), []byte(","))) + "\n"
		}
		err = errors.Join(result.Err(), result.Close(), seen.check(answer))
	}
	return answers, err
}

func TestIntegrationUpkeepThroughKills(t *testing.T) {
	checkUpkeepThroughKills(t, testenv.HDFS(t), *turmoil)
}

func checkUpkeepThroughKills(t *testing.T, location string, turmoil time.Duration) {
	s := newSite(t, location)
	hosts := []string{"node1", "node2", "node3", "node4"}
	appendToEach := func() {
		for i, host := range hosts {
			lines := s.nextLines(20)
			if i%2 == 0 { // an open hour is merged in tiers, and the others' late rows all at once
				lines = strings.ReplaceAll(lines, numberedLinePrefix[:len(time.DateTime)], time.Now().UTC().Format(time.DateTime))
			}
			log, err := openForAppending(s.path(host + ".log"))
			s.must(err)
			_, err = log.WriteString(lines)
			s.must(errors.Join(err, log.Close()))
		}
	}
	var daemons []*daemon
	for _, host := range hosts {
		daemons = append(daemons, s.fleetDaemon(host))
		daemons[len(daemons)-1].start()
	}
	appendToEach()
	s.awaitEachLine()

	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	compactors := &victim{site: s, args: []string{"compact", "t"}}
	var merges, cleanUps atomic.Int64
	for range 2 {
		running.Go(func() {
			compactors.repeat(ctx, func(out string) error {
				merges.Add(int64(strings.Count(out, "merged")))
				cleanUps.Add(int64(strings.Count(out, "deleted")))
				return nil
			})
		})
	}
	reader, seen := &victim{site: s, args: []string{"query", "-o", "csv", countsByHost}}, risingCounts{}
	running.Go(func() { reader.repeat(ctx, seen.check) })
	running.Go(func() {
		if answers, err := s.keepReading(ctx); err != nil {
			t.Error(err)
		} else {
			t.Logf("the reader that stayed open had %d answers", answers)
		}
	})

	kills, started := 0, time.Now()
	hasProvedItself := func() bool {
		return min(int64(kills), compactors.killed.Load(), reader.killed.Load(), reader.finished.Load(), merges.Load(), cleanUps.Load()) > 0
	}
	for !t.Failed() && (time.Since(started) < turmoil || !hasProvedItself()) {
		if time.Since(started) > turmoil+patience {
			t.Error("too little happened")
		}
		appendToEach()
		if time.Sleep(rand.N(100 * time.Millisecond)); rand.N(8) == 0 {
			d := daemons[rand.N(len(daemons))]
			d.kill()
			d.launch()
			kills++
		}
	}
	stop()
	running.Wait()
	t.Logf("%d lines; killed %d collectors, %d compactors and %d readers; %d answers, %d merges and %d clean-ups",
		s.written, kills, compactors.killed.Load(), reader.killed.Load(), reader.finished.Load(), merges.Load(), cleanUps.Load())

	s.awaitEachLine()
	for _, d := range daemons {
		d.awaitLog("that it is collecting", func(r logRecord) bool { return r.Msg == "collecting" })
		d.stop()
	}
	for _, command := range []string{"verify", "compact", "verify"} {
		if out, err := exec.Command("logpond", command, "--warehouse", s.warehouse).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", command, err, out)
		}
		s.expectEachLineOnce()
	}
}
