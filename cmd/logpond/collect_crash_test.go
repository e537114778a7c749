//go:build integration

package main

import (
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"logpond/internal/testenv"
)

// timeToSpool is about twice what a collector may take to notice an outage and copy what is unread.
const timeToSpool = 6 * time.Second

func withBothRotations(t *testing.T, test func(t *testing.T, method string)) {
	for _, method := range []string{"create", "copytruncate"} {
		t.Run(method, func(t *testing.T) { test(t, method) })
	}
}

// killRepeatedly kills a running collector at random points of its life, and leaves it running.
func (d *daemon) killRepeatedly(kills int, lifetime time.Duration) {
	d.Helper()
	for kill := range kills {
		time.Sleep(rand.N(lifetime))
		d.kill()
		if kill%5 == 0 { // and once more, while it starts
			d.launch()
			time.Sleep(rand.N(50 * time.Millisecond))
			d.kill()
		}
		d.start()
	}
}

func TestIntegrationCollectThroughKills(t *testing.T) {
	withBothRotations(t, func(t *testing.T, method string) {
		s := newSite(t, t.TempDir())
		logs, d := s.newRotatedLogs(method), s.newDaemon(quickRoll, rotatedLogGlobs...)
		d.start()
		logs.busyDuring(func() {
			for range 5 {
				d.killRepeatedly(10, 600*time.Millisecond)
				// Kills that all came before the first commit would prove nothing.
				d.awaitMetric("logpond_rows_total", isPositive)
			}
		})
		logs.expectCollectedOnce(d)
	})
}

func TestIntegrationCollectThroughOutage(t *testing.T) {
	var meanwhile sync.WaitGroup // they mostly wait
	defer meanwhile.Wait()
	meanwhile.Go(func() {
		t.Run("s3", func(t *testing.T) {
			minio := testenv.StartMinIO(t)
			checkOutage(t, minio.URL+"/logs", "create", 5, func() { minio.Run(t, "stop") }, func() { minio.Run(t, "start") })
		})
	})
	withBothRotations(t, func(t *testing.T, method string) {
		cluster := testenv.StartCluster(t)
		checkOutage(t, cluster.URL+"/logs", method, 20, func() { cluster.Run(t, "kill", "namenode") }, func() { cluster.Run(t, "restart", "namenode") })
	})
}

// checkOutage kills a collector the given number of times before an outage, and again after it.
func checkOutage(t *testing.T, warehouse, method string, kills int, stopStore, startStore func()) {
	s := newSite(t, warehouse)
	logs, d := s.newRotatedLogs(method), s.newDaemon(quickRoll, rotatedLogGlobs...)
	deleteOldOnceSpooled := func() {
		d.awaitMetric("logpond_spool_bytes", isPositive)
		time.Sleep(timeToSpool)
		logs.deleteOld()
	}

	d.start()
	logs.busyDuring(func() {
		d.killRepeatedly(kills, 600*time.Millisecond)
		d.awaitMetric("logpond_rows_total", isPositive)
		stopStore()
		time.Sleep(2 * time.Second)
	})
	deleteOldOnceSpooled()

	// These collectors never reach the warehouse, and some live long enough to be killed as they spool.
	logs.busyDuring(func() { d.killRepeatedly(kills/4, 4*time.Second) })
	deleteOldOnceSpooled()

	logs.busyDuring(func() {
		d.killRepeatedly(1, time.Second)
		startStore()
		d.awaitMetric("logpond_rows_total", isPositive)
		d.killRepeatedly(kills, 600*time.Millisecond)
	})
	logs.expectCollectedOnce(d)
}
