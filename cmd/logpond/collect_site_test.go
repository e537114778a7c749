package main

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// patience is far more than anything should take, so that a busy machine fails no test.
const patience = 60 * time.Second

// site is a folder of logs, and the warehouse that they are collected into.
type site struct {
	*testing.T
	dir, warehouse string
	written        int
}

func newSite(t *testing.T, warehouse string) *site {
	if testing.Short() {
		t.Skip("starts many processes")
	}
	return &site{T: t, dir: t.TempDir(), warehouse: warehouse}
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) path(name string) string { return filepath.Join(s.dir, name) }

// tempFile returns the path of a new file, away from the logs.
func (s *site) tempFile(text string) string {
	path := filepath.Join(s.TempDir(), "file")
	s.must(os.WriteFile(path, []byte(text), 0o600))
	return path
}

// tool returns a command. Debian leaves /usr/sbin out of ordinary users' PATH.
func (s *site) tool(name string, args ...string) *exec.Cmd {
	s.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		path, err = exec.LookPath("/usr/sbin/" + name)
	}
	if err != nil {
		s.Fatalf("%s is needed: install Debian's package, or use .ci/run", name)
	}
	return exec.Command(path, args...)
}

// eventually calls check until it finds nothing wrong.
func (s *site) eventually(check func() error) {
	s.Helper()
	deadline := time.Now().Add(patience)
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			s.Fatalf("still after %v: %v", patience, err)
		}
		time.Sleep(pause)
	}
}

const numberedLinePrefix = "2026-03-02 12:00:00,000 INFO a.B: "

// numberedMessage makes a line of 64 bytes. None then spans two pages, which is
// where a copy or a truncation could tear a write.
func numberedMessage(n int) string { return fmt.Sprintf("%0*d", 63-len(numberedLinePrefix), n) }

// nextLines returns log4j lines whose numbers the site has not used before.
func (s *site) nextLines(count int) string {
	var text strings.Builder
	for range count {
		text.WriteString(numberedLinePrefix + numberedMessage(s.written) + "\n")
		s.written++
	}
	return text.String()
}

// writtenMessages returns the messages of all that nextLines has returned.
func (s *site) writtenMessages() []string {
	messages := make([]string, s.written)
	for n := range messages {
		messages[n] = numberedMessage(n)
	}
	return messages
}

func (s *site) appendLines(name string, count int) {
	s.Helper()
	log, err := openForAppending(s.path(name))
	s.must(err)
	_, err = log.WriteString(s.nextLines(count))
	s.must(errors.Join(err, log.Close()))
}

func openForAppending(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
}

// stored counts a table's rows by a column. A flagged row goes by its error and text instead.
func (s *site) stored(table, column string) (map[string]int, error) {
	var stderr bytes.Buffer
	query := exec.Command("logpond", "query", "--warehouse", s.warehouse, "-o", "csv-raw",
		fmt.Sprintf("SELECT coalesce(_error || ': ' || _raw, %s, 'NULL') FROM %s", column, table))
	query.Stderr = &stderr
	out, err := query.Output()
	if err != nil {
		return nil, fmt.Errorf("%w: %s", err, &stderr)
	}
	rows, err := csv.NewReader(bytes.NewReader(out)).ReadAll()
	if err != nil {
		return nil, err
	}
	counts := map[string]int{}
	for _, row := range rows[1:] {
		counts[row[0]]++
	}
	return counts, nil
}

// awaitValues waits until a column has each of the values.
func (s *site) awaitValues(table, column string, want []string) {
	s.Helper()
	s.eventually(func() error {
		counts, err := s.stored(table, column)
		if err != nil {
			return err
		}
		return complain("missing", slices.DeleteFunc(slices.Clone(want), func(value string) bool { return counts[value] > 0 }))
	})
}

// expectValues checks that a column has the values, as often as they are given, and no others.
func (s *site) expectValues(table, column string, want []string) {
	s.Helper()
	surplus, err := s.stored(table, column)
	s.must(err)
	for _, value := range want {
		surplus[value]--
	}
	var missing, extra []string
	for _, value := range slices.Sorted(maps.Keys(surplus)) {
		if surplus[value] < 0 {
			missing = append(missing, value)
		} else if surplus[value] > 0 {
			extra = append(extra, value)
		}
	}
	s.must(errors.Join(complain("missing", missing), complain("repeated or never written", extra)))
}

// awaitEachLine and expectEachLineOnce are about the numbered lines, in table t.
func (s *site) awaitEachLine() {
	s.Helper()
	s.awaitValues("t", "message", s.writtenMessages())
}

func (s *site) expectEachLineOnce() {
	s.Helper()
	s.expectValues("t", "message", s.writtenMessages())
}

func complain(fault string, values []string) error {
	if len(values) == 0 {
		return nil
	}
	return fmt.Errorf("%d values are %s, from %.200q to %.200q", len(values), fault, values[0], values[len(values)-1])
}
