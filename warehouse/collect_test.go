package warehouse_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"logpond/collector"
	"logpond/collector/follow"
	"logpond/collector/spool"
	"logpond/tables"
	"logpond/warehouse"
)

// follower collects some of a pond's logs.
type follower struct {
	*pond
	source    follow.Source
	spoolDir  string
	spoolSize int64
	collector *warehouse.Collector
	stop      func()
	receiver  collector.Receiver // nil unless it forwards
}

func newFollower(t *testing.T, definition tables.Definition, patterns ...string) *follower {
	t.Parallel()
	f := &follower{pond: newPond(t, definition), source: follow.Source{Table: "t"}, spoolDir: t.TempDir(), spoolSize: 1 << 30, stop: func() {}}
	for _, pattern := range patterns {
		f.source.Paths = append(f.source.Paths, f.path(pattern))
	}
	if strings.HasPrefix(t.Name(), "TestForwarded/") {
		f.receiver = forwardTo(t, f.startReceiver(50*time.Millisecond))
	}
	t.Cleanup(func() { f.stop() })
	return f
}

func (f *follower) start() {
	f.Helper()
	spooled, err := spool.Open(f.Context(), f.spoolDir, f.spoolSize, func() {})
	f.must(err)
	c, err := warehouse.NewCollector(f.Context(), warehouse.CollectOptions{
		Warehouse: warehouse.Options{Location: f.Location()}, Forward: f.receiver, Spool: spooled, RollEvery: 50 * time.Millisecond, RollSize: 1 << 30,
		Logger: slog.New(slog.NewTextHandler(f.Output(), nil)),
	})
	f.must(err)
	f.must(c.Configure(f.Context(), []follow.Source{f.source}, map[string]tables.Definition{"t": f.definition}))
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		c.Run(ctx)
		close(done)
	}()
	f.collector, f.stop = c, func() {
		cancel()
		<-done
		f.stop = func() {}
		f.must(errors.Join(c.Close(), spooled.Close()))
	}
}

// add appends in place, as a logger does.
func (f *follower) add(name, text string) {
	log := f.openLog(name)
	_, err := log.WriteString(text)
	f.must(errors.Join(err, log.Close()))
}

func (f *follower) openLog(name string) *os.File {
	f.must(os.MkdirAll(filepath.Dir(f.path(name)), 0o700))
	log, err := os.OpenFile(f.path(name), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	f.must(err)
	return log
}

func (f *follower) await(what string, holds func() bool) {
	f.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.Fatal("gave up waiting for", what)
		}
	}
}

// awaitLines waits for as many rows as text has lines, which must then be those lines.
func (f *follower) awaitLines(text string) {
	f.Helper()
	f.await("rows", func() bool {
		rows := 0
		if s, err := f.Table(f.Context(), "t"); err == nil {
			for _, file := range s.Files {
				rows += int(file.Stats.Rows)
			}
		}
		return rows >= len(strings.Fields(text))
	})
	f.expectLines(text)
}

// finish checks the table after the collector has had its last word.
func (f *follower) finish(text string) {
	f.Helper()
	f.awaitLines(text)
	f.stop()
	f.expectLines(text)
}

// outage puts a plain file where the table's folder was, until the result is called.
func (f *follower) outage() (end func()) {
	table := filepath.Join(f.Location(), "t")
	f.must(os.Rename(table, table+".away"))
	f.must(os.WriteFile(table, nil, 0o600))
	return func() { f.must(errors.Join(os.Remove(table), os.Rename(table+".away", table))) }
}

func (f *follower) copies() []string {
	names, _ := filepath.Glob(f.spoolDir + "/files/t/*.copy")
	return names
}

func (f *follower) awaitSpooled(text string) {
	f.Helper()
	f.await("the spool", func() bool {
		return slices.ContainsFunc(f.copies(), func(name string) bool {
			content, _ := os.ReadFile(name)
			return bytes.Contains(content, []byte(text))
		})
	})
}

func TestFollowingThroughRenames(t *testing.T) {
	f := newFollower(t, anyLine, "svc.log")
	f.write("svc.log.9", "ancient\n")
	f.must(os.Chtimes(f.path("svc.log.9"), time.Time{}, time.Now().Add(-time.Hour)))
	f.start()
	writer := f.openLog("svc.log")
	defer writer.Close()
	fmt.Fprint(writer, "r1\nr2\n")
	f.awaitLines("r1 r2")

	f.rename("svc.log", "archived")
	f.add("svc.log", "r3\n")
	f.awaitLines("r1 r2 r3")
	fmt.Fprint(writer, "late\nunfinished")
	f.awaitLines("r1 r2 r3 late unfinished")

	f.stop()
	f.add("svc.log", "r4\n")
	f.write("svc.log.2.gz", gzipped(f.read("svc.log")))
	f.must(os.Remove(f.path("svc.log")))
	f.write("svc.log.1", "r5\n")
	f.write("svc.log", "r6\n")
	f.start()
	f.finish("r1 r2 r3 late unfinished r4 r5 r6")
}

func TestFollowingThroughTruncation(t *testing.T) {
	f := newFollower(t, anyLine, "svc.log*")
	f.add("svc.log", "c1\nc2\n")
	f.start()
	f.awaitLines("c1 c2")
	f.write("svc.log", "regrown1\nregrown2\n")
	f.awaitLines("c1 c2 regrown1 regrown2")

	early := f.read("svc.log")
	f.add("svc.log", "c3\n")
	f.awaitLines("c1 c2 regrown1 regrown2 c3")
	f.write("svc.log.1", early+"c") // a copy that is still being made
	f.write("svc.log", "c4\n")
	f.awaitLines("c1 c2 regrown1 regrown2 c3 c4")

	f.stop()
	f.add("svc.log", "c5\n")
	f.write("svc.log.2", f.read("svc.log"))
	f.write("svc.log", "c6\n")
	f.start()
	f.finish("c1 c2 regrown1 regrown2 c3 c4 c5 c6")
}

func TestHeartbeatsInANewFileAreNew(t *testing.T) {
	f := newFollower(t, anyLine, "svc.log")
	f.add("svc.log", "ok\nok\nok\n")
	f.start()
	f.awaitLines("ok ok ok")
	f.rename("svc.log", "svc.log.1")
	f.add("svc.log", "ok\n")
	f.awaitLines("ok ok ok ok")
	f.add("svc.log", "ok\nok\nok\n")
	f.finish("ok ok ok ok ok ok ok")
}

func TestFollowingHoldsBackHalfALine(t *testing.T) {
	f := newFollower(t, anyLine, "svc.log")
	f.add("svc.log", "one\ntw")
	f.start()
	f.awaitLines("one")
	f.stop()
	f.expectLines("one")
	f.start()
	f.add("svc.log", "o\n")
	f.finish("one two")
}

func TestFollowingATraceThenSilence(t *testing.T) {
	f := newFollower(t, log4j, "svc.log")
	f.start()
	f.add("svc.log", record("failed")+"\tat a\n")
	f.await("the record", func() bool { s, _ := f.Table(t.Context(), "t"); return s != nil && len(s.Files) > 0 })
	f.expect("SELECT message FROM t", "failed\n\tat a")
	f.add("svc.log", "\tat b\n"+record("next"))
	f.stop()
	f.expect("SELECT message FROM t", "failed\n\tat a\n\tat b", "next")
}

func TestGlobsExcludesLinksAndBadFiles(t *testing.T) {
	f := newFollower(t, anyLine, "**/*.log")
	f.source.Exclude = []string{"gc.*", "private", "Test*"} // the last matches a folder above
	f.write("bad.log", "\xfd7zXZ")
	f.start()
	for _, name := range []string{"a/b/new.log", "a/gc.log", "a/gc.log.1", "private/x.log", "target.txt", "other.txt"} {
		f.add(name, name+"\n")
	}
	f.must(errors.Join(os.Symlink("target.txt", f.path("link.log")), os.Symlink("a/b/new.log", f.path("twice.log"))))
	f.finish("a/b/new.log target.txt")
}

func TestBackfillThenCollect(t *testing.T) {
	f := newFollower(t, anyLine, "svc.log")
	f.add("svc.log", "old\n")
	f.ingestWith(warehouse.IngestRequest{Host: "before"})
	f.source.Host = "after"
	f.add("svc.log", "new\n")
	f.start()
	f.finish("old new")
	f.ingestWith(warehouse.IngestRequest{Host: "after"})
	f.expect("SELECT hostname, message FROM t", "before|old", "after|new")

	f.add("svc.log", "rotated\n")
	f.rename("svc.log", "svc.log.1")
	f.source.Host = "before"
	f.start()
	f.finish("old new rotated")
}

func TestRotatedNamesOfANumberedLog(t *testing.T) {
	f := newFollower(t, anyLine, "worker-1")
	f.start()
	for _, name := range []string{"worker-1-2", "worker-1.1", "worker-1-20260302"} {
		f.add(name, name+"\n")
	}
	f.finish("worker-1.1 worker-1-20260302")
}

func TestLogsDeletedDuringAnOutageSurvive(t *testing.T) {
	f := newFollower(t, anyLine, "svc.log*")
	text := numbered("line", 0, 100_000)
	f.add("svc.log", text)
	f.start()
	f.awaitLines(text)
	f.stop()

	end := f.outage()
	f.start()
	f.add("svc.log", "during1\ndur")
	f.awaitSpooled("during1\n")
	if spooled := f.collector.Spool.Bytes(); spooled > int64(len(text))/4 || f.collector.Health() == nil {
		t.Errorf("the spool has %d bytes, and health is %v", spooled, f.collector.Health())
	}
	f.stop()
	f.start()
	f.add("svc.log", "ing2\n")
	f.awaitSpooled("during2\n")
	f.write("svc.log", "truncated\n")
	f.write("svc.log.1.gz", gzipped("zipped\n"))
	f.awaitSpooled("truncated\n")
	f.awaitSpooled("zipped\n")
	f.must(errors.Join(os.Remove(f.path("svc.log")), os.Remove(f.path("svc.log.1.gz"))))
	f.stop()

	f.start()
	f.add("svc.log", "after\n")
	f.awaitSpooled("after\n")
	end()
	f.awaitLines(text + "during1 during2 truncated zipped after")
	f.await("an empty spool", func() bool {
		return f.collector.Spool.Bytes() == 0 && len(f.copies()) == 0 && f.collector.Health() == nil
	})
	f.finish(text + "during1 during2 truncated zipped after")
}

func TestAFullSpoolSaysSoAndDropsNothing(t *testing.T) {
	f := newFollower(t, anyLine, "svc.log")
	f.spoolSize = 600 << 10
	f.add("svc.log", "first\n")
	f.start()
	f.awaitLines("first")
	f.stop()
	end := f.outage()
	f.start()
	text := numbered("line", 0, 100_000)
	f.add("svc.log", text)
	f.await("a full spool", func() bool { return errors.Is(f.collector.Health(), spool.ErrFull) })
	if spooled := f.collector.Spool.Bytes(); spooled > f.spoolSize {
		t.Errorf("the spool has %d bytes", spooled)
	}
	f.must(os.Remove(f.path("svc.log")))
	f.stop()
	f.start()
	end()
	f.finish(text + "first")
}

func TestRestartsAndHolesTakeNoRoomInTheSpool(t *testing.T) {
	f := newFollower(t, anyLine, "svc.log")
	f.spoolSize = 400 << 10
	f.add("svc.log", "first\n")
	f.ingest()
	end := f.outage()
	text := numbered("line", 0, 20_000)
	f.add("svc.log", strings.Repeat("\x00", 4<<20)+text)
	for _, line := range []string{"a\n", "b\n", "c\n"} {
		f.add("svc.log", "last"+line)
		f.start()
		f.awaitSpooled("last" + line)
		f.stop()
	}
	f.must(os.Remove(f.path("svc.log")))
	end()
	f.start()
	f.finish(text + "first lasta lastb lastc")
}

func TestFramesCommitOnce(t *testing.T) {
	f := newFollower(t, anyLine, "nothing")
	send := func(text string) {
		log, err := f.collector.Spool.Log("t")
		f.must(err)
		_, err = log.Append(t.Context(), spool.Frame{Via: "http", Host: "sender", Arrived: time.Now(), Text: []byte(text)})
		f.must(err)
	}
	f.start()
	send("a\nb\n")
	f.awaitLines("a b")
	f.stop()
	end := f.outage()
	f.start()
	send("a\nb\n")
	f.stop()
	end()
	f.start()
	send("c\n")
	f.finish("a b a b c")
	f.expect("SELECT DISTINCT hostname, _file FROM t", "sender|http")
}

func TestADamagedFrameStopsNoOther(t *testing.T) {
	f := newFollower(t, anyLine, "nothing")
	spooled, err := spool.Open(t.Context(), f.spoolDir, f.spoolSize, func() {})
	f.must(err)
	log, err := spooled.Log("t")
	f.must(err)
	for _, text := range []string{"before\n", "victim\n", "after\n"} {
		_, err := log.Append(t.Context(), spool.Frame{Via: "http", Host: "sender", Arrived: time.Now(), Text: []byte(text)})
		f.must(err)
	}
	f.must(spooled.Close())
	f.must(filepath.Walk(f.spoolDir, func(path string, _ os.FileInfo, _ error) error {
		if content, _ := os.ReadFile(path); bytes.Contains(content, []byte("victim")) {
			return os.WriteFile(path, bytes.Replace(content, []byte("victim"), []byte("vandal"), 1), 0o600)
		}
		return nil
	}))
	f.start()
	f.finish("before after")
}
