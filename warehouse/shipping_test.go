package warehouse_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"logpond/catalog"
	"logpond/collector"
	"logpond/collector/input"
	"logpond/store"
	"logpond/store/local"
	"logpond/tables"
	"logpond/warehouse"
)

// sender forwards a pond's logs one session at a time, as a follower would.
type sender struct {
	*pond
	host   string
	uplink *collector.Uplink
}

func (p *pond) newSender(host string, receiver collector.Receiver) *sender {
	return &sender{p, host, collector.NewUplink(receiver, "t", "machine-of-"+host)}
}

func (s *sender) trySending(names ...string) error {
	job, err := s.uplink.Job(s.Context())
	if err != nil {
		return err
	}
	job.Progress, job.Committed = func(int64) {}, func(collector.Tally) {}
	session, err := collector.Begin(s.Context(), job)
	if err != nil {
		return err
	}
	defer session.Close(s.Context())
	for _, name := range names {
		in := input.Live(s.path(name), func() (*os.File, error) { return os.Open(s.path(name)) })
		if outcome, err := session.Read(s.Context(), s.Context(), in, collector.Live{Host: s.host}); err != nil || outcome.Problem != nil {
			return errors.Join(err, outcome.Problem)
		}
	}
	return session.Commit(s.Context())
}

// send allows for one answer that the sender is out of date.
func (s *sender) send(names ...string) {
	s.Helper()
	if err := s.trySending(names...); errors.Is(err, collector.ErrOutdated) {
		s.must(s.trySending(names...))
	} else {
		s.must(err)
	}
}

// meddler stands between a sender and its receiver.
type meddler struct {
	collector.Receiver
	ship func(*collector.Shipment) (collector.Receipt, error)
}

func (m meddler) Ship(_ context.Context, _ string, s *collector.Shipment, _ func()) (collector.Receipt, error) {
	return m.ship(s)
}

func newReceivingPond(t *testing.T, definition tables.Definition) (*pond, collector.Receiver) {
	t.Parallel()
	p := newPond(t, definition)
	return p, forwardTo(t, p.startReceiver(10*time.Millisecond))
}

func TestForwardedRowsAreThoseOfALoad(t *testing.T) {
	p, receiver := newReceivingPond(t, log4j)
	logs := map[string]string{
		"crlf":   "\ufeff" + strings.ReplaceAll(record("a")+"\tat b\n\n"+record("caf\xe9"), "\n", "\r\n"),
		"utf16":  "\xff\xfe" + strings.Join(strings.Split(record("wide"), ""), "\x00") + "\x00",
		"zipped": gzipped("banner\n" + record("zipped")),
		"hole":   strings.Repeat("\x00", 1<<20) + record("after the hole") + strings.Repeat("\x00", 1<<20),
		"open":   record("whole") + "2026-03-02 10:00:00,000 ERROR a.B: cut sho",
	}
	if !testing.Short() {
		logs["a long line"] = record("before") + record(strings.Repeat("x", 3*collector.MaxRecord)) + record("after")
		logs["several shipments"] = strings.Repeat(record(strings.Repeat("y", 200))+"2026-03-02 11:00:00 has no level\n", 80_000)
		logs["a line longer than one"] = record("then") + strings.Repeat("z", 20<<20) + "\n"
	}
	var names []string
	for name, text := range logs {
		p.write(name, text)
		names = append(names, name)
	}
	p.newSender("node", receiver).send(names...)
	_, err := p.Ingest(t.Context(), warehouse.IngestRequest{Table: "direct", Definition: log4j, Paths: []string{p.logs}, Host: "node", Force: true})
	p.must(err)
	p.expect("SELECT count(*) FROM ((FROM t EXCEPT ALL FROM direct) UNION ALL (FROM direct EXCEPT ALL FROM t))", "0")
	p.expect("SELECT count(DISTINCT _file) FROM t", fmt.Sprint(len(logs)))
	if result := p.ingestWith(warehouse.IngestRequest{Host: "node", Force: true}); result.Rows != result.Replaced {
		t.Errorf("a load after forwarding added rows: %+v", result.Tally)
	}
}

func TestAMarkerHoldsManyHosts(t *testing.T) {
	t.Parallel()
	p := newPond(t, tables.Definition{Regex: anyLine.Regex, Upkeep: tables.Upkeep{PartitionBy: []string{"date"}}})
	address := p.startReceiver(time.Hour)
	const hosts = 30
	var sending sync.WaitGroup
	for i := range hosts {
		host := fmt.Sprint("host", i)
		p.write(host, "banner\n"+host+"\n")
		sending.Go(func() {
			if err := p.newSender(host, forwardTo(t, address)).trySending(host); err != nil {
				t.Error(err)
			}
		})
	}
	sending.Wait()
	p.expect("SELECT count(*), count(DISTINCT hostname), count_if(message = hostname) FROM t", fmt.Sprintf("%d|%d|%[2]d", 2*hosts, hosts))
	s, err := p.Table(t.Context(), "t")
	if p.must(err); s.Version > hosts/3 || len(s.Files) > hosts/3 {
		t.Errorf("%d hosts took %d markers and %d files", hosts, s.Version, len(s.Files))
	}
}

// Shipments are lost, answered by no one, sent to both receivers at once, and turn up again much later.
func TestShipmentsCommitOnceWhateverTheNetworkDoes(t *testing.T) {
	p, first := newReceivingPond(t, log4j)
	receivers := []collector.Receiver{first, forwardTo(t, p.startReceiver(10*time.Millisecond))}
	random := rand.New(rand.NewPCG(8, 4))
	var earlier []*collector.Shipment
	var strays sync.WaitGroup
	errLost := errors.New("lost")
	network := meddler{first, func(s *collector.Shipment) (collector.Receipt, error) {
		earlier = append(earlier, s)
		if stray, to := earlier[max(0, len(earlier)-1-random.IntN(3))], receivers[random.IntN(2)]; random.IntN(2) == 0 {
			strays.Go(func() { _, _ = to.Ship(t.Context(), "t", stray, func() {}) })
		}
		fate := random.IntN(5)
		if fate == 0 {
			return collector.Receipt{}, errLost
		}
		receipt, err := receivers[random.IntN(2)].Ship(t.Context(), "t", s, func() {})
		if fate == 1 {
			return collector.Receipt{}, errLost
		}
		return receipt, err
	}}
	twins := []*sender{p.newSender("node", network), p.newSender("node", network)}
	names, want := []string{"0.log"}, []string{"first"}
	p.write(names[0], record("first"))
	try := func() error {
		err := twins[random.IntN(2)].trySending(names...)
		if err != nil && !errors.Is(err, errLost) && !errors.Is(err, catalog.ErrConflict) {
			t.Fatal(err)
		}
		return err
	}
	steps := 120
	if testing.Short() {
		steps = 30
	}
	for i := range steps {
		switch message := fmt.Sprint("m", i); random.IntN(6) {
		case 0:
			names, want = append(names, message+".log"), append(want, message)
			p.write(names[len(names)-1], record(message))
		case 1:
			want[len(want)-1] += "\n\tat " + message
			p.append(names[len(names)-1], "\tat "+message+"\n")
		default:
			want = append(want, message)
			p.append(names[len(names)-1], record(message))
		}
		_ = try()
	}
	for try() != nil {
		continue
	}
	strays.Wait()
	p.expect("SELECT message FROM t", want...)
}

func TestASenderFollowsChangesToItsTable(t *testing.T) {
	p, receiver := newReceivingPond(t, log4j)
	s := p.newSender("node", receiver)
	execute := func(statement string) {
		_, err := p.Execute(t.Context(), warehouse.ParseScript(statement)[0])
		p.must(err)
	}
	p.write("svc.log", record("kept")+record("secret"))
	s.send("svc.log")
	execute("DELETE FROM t WHERE message = 'secret'")
	p.append("svc.log", "\tat its trace\n"+record("next"))
	s.send("svc.log")
	p.expect("SELECT coalesce(message, _raw) FROM t", "kept", "\tat its trace", "next")

	execute("DROP TABLE t")
	p.write("other.log", "other\n")
	_, err := p.Ingest(t.Context(), warehouse.IngestRequest{Table: "t", Definition: anyLine, Paths: []string{p.path("other.log")}})
	p.must(err)
	p.append("svc.log", "last\n")
	s.send("svc.log")
	p.expect("SELECT count(*), count(_error) FROM t", "6|0")
}

func TestASenderContinuesRetiredPositions(t *testing.T) {
	p, receiver := newReceivingPond(t, anyLine)
	var want string
	for i := range 60 {
		p.write(fmt.Sprint(i), fmt.Sprintf("old%d\n", i))
		want += p.read(fmt.Sprint(i))
	}
	p.ingestWith(warehouse.IngestRequest{Host: "node"})
	early := p.newSender("node", receiver)
	early.send("0")
	p.write("own", "own\n")
	stranger := p.newSender("another", receiver)
	stranger.send("own")
	disk, err := local.New(p.Location(), store.Access{})
	p.must(err)
	past := catalog.New(disk)
	past.Now = func() time.Time { return time.Now().AddDate(0, -2, 0) }
	s, err := past.Snapshot(t.Context(), "t")
	p.must(err)
	_, err = past.Commit(t.Context(), s, catalog.Change{Sources: slices.Collect(maps.Values(s.Sources))})
	p.must(err)
	if cleaned, err := catalog.New(disk).Clean(t.Context(), "t", catalog.CleanOptions{}); err != nil || cleaned.Retired != 61 {
		t.Fatal(cleaned, err)
	}
	p.append("1", "new1\n")
	p.append("2", "new2\n")
	early.send("1")
	p.newSender("node", receiver).send("1", "2", "3")
	stranger.host = "node" // of which it first hears after the retirement
	stranger.send("4")
	p.expectLines(want + "own new1 new2")
}

func TestAMalformedShipmentChangesNothing(t *testing.T) {
	p, receiver := newReceivingPond(t, anyLine)
	p.write("svc.log", "one\ntwo\n")
	p.newSender("node", receiver).send("svc.log")
	p.append("svc.log", "three\n")
	for name, spoil := range map[string]func(*collector.Shipment){
		"stored bytes again": func(s *collector.Shipment) { s.Frames[0].Offset = 4 },
		"a frame twice":      func(s *collector.Shipment) { s.Frames = append(s.Frames, s.Frames[0]) },
		"a cut of whole rows": func(s *collector.Shipment) {
			s.Frames = slices.Insert(s.Frames, 0, collector.Frame{Origin: s.Frames[0].Origin, Cut: true})
		},
		"text past the position": func(s *collector.Shipment) { s.Frames[0].Chunks = append(s.Frames[0].Chunks, []byte("four\n")) },
		"text of no source":      func(s *collector.Shipment) { s.Sources = nil },
		"no marks":               func(s *collector.Shipment) { s.Sources[0].Marks = nil },
		"no path":                func(s *collector.Shipment) { s.Sources[0].Paths = nil },
		"an odd ID":              func(s *collector.Shipment) { s.Sources[0].ID += " x"; s.Frames[0].Source += " x" },
		"no host":                func(s *collector.Shipment) { s.Frames[0].Host = "" },
		"a far time":             func(s *collector.Shipment) { s.Frames[0].Written = 1 << 62 },
		"an unknown zone":        func(s *collector.Shipment) { s.Zone = collector.MachineZone{Rules: []byte("none")} },
	} {
		err := p.newSender("node", meddler{receiver, func(s *collector.Shipment) (collector.Receipt, error) {
			spoil(s)
			return receiver.Ship(t.Context(), "t", s, func() {})
		}}).trySending("svc.log")
		if err == nil || !strings.Contains(err.Error(), collector.ErrMalformed.Error()) {
			t.Errorf("%s: %v", name, err)
		}
	}
	p.expectLines("one two")
	p.newSender("node", receiver).send("svc.log")
	p.expectLines("one two three")
}

// A fleet's files span every host's offsets, so offsets alone would lead to all the files that a log was ever in.
func TestAHostsLastLinesAreFoundWithoutReadingTheFleetsPast(t *testing.T) {
	definition := log4j
	definition.PartitionBy = []string{"date"}
	p, receiver := newReceivingPond(t, definition)
	at := func(day int, message string) string {
		return fmt.Sprintf("2026-03-%02d 10:00:00,000 INFO a.B: %s\n", day, message)
	}
	filler := strings.Repeat("x", 100<<10)
	p.write("a/busy", at(1, filler)+at(1, "busy")+at(2, filler)+at(2, filler)+at(2, filler)+at(2, filler)+at(2, "busy"))
	p.write("b/quiet", at(1, "first")+at(2, filler)+at(2, filler)+at(2, filler)+at(3, "second"))
	p.append("a/busy", at(1, "late"))
	p.ingestWith(warehouse.IngestRequest{HostFrom: `(\w+)$`})
	s := p.newSender("quiet", receiver)
	p.append("b/quiet", at(3, "third"))
	p.write("copy", p.read("b/quiet"))
	p.append("b/quiet", at(3, "last"))
	s.send("b/quiet")

	past := filepath.Join(p.Location(), "t", "date=2026-03-01")
	p.must(os.Rename(past, past+".away"))
	p.append("b/quiet", "\tat its trace\n")
	s.send("b/quiet", "copy")
	p.must(os.Rename(past+".away", past))
	p.expect("SELECT message FROM t WHERE hostname = 'quiet' AND length(message) < 100", "first", "second", "third", "last\n\tat its trace")
}

func TestOpenRowsOfSeveralHoursAreAllReplaced(t *testing.T) {
	p, receiver := newReceivingPond(t, tables.Definition{Format: "cri"})
	s := p.newSender("node", receiver)
	p.write("pod.log", "2026-03-02T10:59:59Z stdout P ha\n2026-03-02T11:00:00Z stderr F other\n")
	s.send("pod.log")
	p.append("pod.log", "2026-03-02T11:00:01Z stdout F lf\n")
	s.send("pod.log")
	p.expectLines("half other")
}

func TestExpiryOfASharedFileErasesNothingThatIsYetToCome(t *testing.T) {
	definition := timed
	definition.PartitionBy, definition.Retention = []string{"date"}, "2d"
	p, receiver := newReceivingPond(t, definition)
	p.write("busy", strings.Repeat(at(march, "old"), 100))
	p.write("quiet", at(march, "older"))
	p.ingestWith(warehouse.IngestRequest{HostFrom: `(\w+)$`, Force: true})
	p.upkeep()
	s := p.newSender("quiet", receiver)
	p.append("quiet", strings.TrimSpace(at(time.Now(), "ha")))
	s.send("quiet")
	p.append("quiet", "lf\n")
	s.send("quiet")
	p.expectLines("half")
}

func TestADamagedFileHoldsUpOnlyTheHostThatNeedsIt(t *testing.T) {
	t.Parallel()
	p := newPond(t, log4j)
	receiver := forwardTo(t, p.startReceiver(time.Hour))
	p.write("unlucky", record("open"))
	p.ingestWith(warehouse.IngestRequest{Host: "unlucky"})
	s, err := p.Table(t.Context(), "t")
	p.must(err)
	p.must(os.WriteFile(filepath.Join(p.Location(), "t", s.OldestFiles()[0].Path), nil, 0o600))
	p.append("unlucky", "\tat its trace\n")
	p.write("other", record("other"))
	sent := make(chan error, 1)
	go func() { sent <- p.newSender("other", receiver).trySending("other") }()
	for len(sent) == 0 {
		if p.newSender("unlucky", receiver).trySending("unlucky") == nil {
			t.Fatal("a row was replaced in a file that cannot be read")
		}
	}
	p.must(<-sent)
}

func TestAHostThatIsRenamedGoesOn(t *testing.T) {
	p, receiver := newReceivingPond(t, log4j)
	p.write("fragment", "no line")
	p.ingestWith(warehouse.IngestRequest{Host: "old", Force: true})
	p.write("svc.log", record("one")+record("two"))
	s := p.newSender("old", receiver)
	s.send("svc.log")
	p.write("svc.log.1", record("one"))
	p.append("svc.log", record("three"))
	s.host, s.uplink = "new", collector.NewUplink(receiver, "t", "machine-of-old")
	s.send("svc.log.1", "svc.log")
	p.expect("SELECT hostname, message FROM t WHERE _error IS NULL", "old|one", "old|two", "new|three")
}
