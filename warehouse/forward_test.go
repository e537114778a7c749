package warehouse_test

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"sync"
	"testing"
	"time"

	"logpond/collector"
	"logpond/collector/forward"
	"logpond/collector/spool"
	"logpond/server"
	"logpond/tables"
	"logpond/warehouse"
)

const forwardToken = "token-of-the-tests"

// startReceiver starts a collector with no sources, and returns its URL.
func (p *pond) startReceiver(rollEvery time.Duration) string {
	p.Helper()
	log := slog.New(slog.NewTextHandler(p.Output(), nil)).With("role", "receiver")
	spooled, err := spool.Open(p.Context(), p.TempDir(), 1<<30, func() {})
	p.must(err)
	c, err := warehouse.NewCollector(p.Context(), warehouse.CollectOptions{
		Warehouse: warehouse.Options{Location: p.Location()}, Spool: spooled, RollEvery: rollEvery, RollSize: 1 << 30, Logger: log,
	})
	p.must(err)
	p.must(c.Configure(p.Context(), nil, map[string]tables.Definition{"t": p.definition}))
	s, err := server.Start(server.Options{HTTP: "127.0.0.1:0", Token: forwardToken, Spool: spooled, KnowsTable: c.KnowsTable, Receiver: c, Health: c.Health, Logger: log})
	p.must(err)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { c.Run(ctx) })
	p.Cleanup(func() {
		err := s.Stop(ctx)
		cancel()
		running.Wait()
		p.must(errors.Join(err, c.Close(), spooled.Close()))
	})
	address, _, _ := s.Addresses()
	return "http://" + address
}

func forwardTo(t *testing.T, addresses ...string) *forward.Client {
	o := forward.Options{Token: forwardToken, Logger: slog.New(slog.NewTextHandler(t.Output(), nil))}
	for _, address := range addresses {
		u, err := url.Parse(address)
		if err != nil {
			t.Fatal(err)
		}
		o.Receivers = append(o.Receivers, u)
	}
	return forward.NewClient(o)
}

func TestASenderThatStaysOutdatedSpools(t *testing.T) {
	f := newFollower(t, anyLine, "svc.log")
	f.receiver = meddler{forwardTo(t, f.startReceiver(time.Hour)), func(*collector.Shipment) (collector.Receipt, error) {
		return collector.Receipt{}, collector.ErrOutdated
	}}
	f.add("svc.log", "one\n")
	f.start()
	f.awaitSpooled("one")
	f.await("bad health", func() bool { return f.collector.Health() != nil })
}

func TestAReceiverWithoutItsWarehouseIsUnhealthy(t *testing.T) {
	f := newFollower(t, anyLine)
	f.write("svc.log", "one\n")
	f.ingest()
	address := f.startReceiver(time.Hour)
	expect := func(status int) {
		t.Helper()
		_, _ = forwardTo(t, address).Look(t.Context(), "t", collector.Lookup{})
		response, err := http.Get(address + "/healthz")
		f.must(err)
		if response.Body.Close(); response.StatusCode != status {
			t.Errorf("got %s, want %d", response.Status, status)
		}
	}
	end := f.outage()
	expect(http.StatusServiceUnavailable)
	end()
	expect(http.StatusOK)
}

// TestForwarded runs the tests of following with a receiver between the collector and the warehouse.
func TestForwarded(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]func(*testing.T){
		"renames": TestFollowingThroughRenames, "truncation": TestFollowingThroughTruncation, "heartbeats": TestHeartbeatsInANewFileAreNew,
		"half a line": TestFollowingHoldsBackHalfALine, "trace": TestFollowingATraceThenSilence, "bad files": TestGlobsExcludesLinksAndBadFiles,
		"backfill": TestBackfillThenCollect, "outage": TestLogsDeletedDuringAnOutageSurvive, "full spool": TestAFullSpoolSaysSoAndDropsNothing,
		"holes": TestRestartsAndHolesTakeNoRoomInTheSpool, "frames": TestFramesCommitOnce, "damaged frame": TestADamagedFrameStopsNoOther,
	} {
		t.Run(name, test)
	}
}
