//go:build integration

package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"syscall"
	"testing"
	"time"

	"logpond/internal/testenv"
)

// Each host is a process with its own logs and spool.
func TestIntegrationFleetThroughAKilledReceiver(t *testing.T) {
	const hosts, linesPerRound = 200, 20
	s := newSite(t, testenv.HDFS(t))
	receivers := []*daemon{s.startReceiver(10 * time.Second), s.startReceiver(10 * time.Second)}
	senders := make([]*daemon, hosts)
	for i := range senders {
		host := fmt.Sprint("host", i)
		s.must(os.Mkdir(s.path(host), 0o700))
		senders[i] = s.newSender(2*time.Second, host, receivers, host+"/svc.log")
		senders[i].start()
	}
	var want []string
	round := 0
	writeRound := func() {
		for i := range hosts {
			log := fmt.Sprintf("host%d/svc.log", i)
			if round > 0 && rand.IntN(10) == 0 {
				s.must(os.Rename(s.path(log), fmt.Sprint(s.path(log), ".", round)))
			}
			for n := range linesPerRound {
				want = append(want, fmt.Sprintf("host%d %s", i, numberedMessage(s.written+n)))
			}
			s.appendLines(log, linesPerRound)
		}
		round++
		time.Sleep(time.Second)
	}

	writeRound()
	for _, receiver := range receivers {
		receiver.awaitMetric("logpond_rows_total", isPositive)
	}
	writeRound()
	writeRound()
	receivers[0].kill()
	for range 3 {
		writeRound()
	}
	const column = "hostname || ' ' || message"
	s.awaitValues("t", column, want)
	for _, sender := range senders {
		sender.signal(syscall.SIGTERM)
	}
	failedOver := 0
	for _, sender := range senders {
		s.must(sender.process.Wait())
		if log, _ := os.ReadFile(sender.logPath); bytes.Contains(log, []byte("forwarding to another receiver")) {
			failedOver++
		}
	}
	if failedOver < hosts/4 || failedOver > 3*hosts/4 {
		t.Errorf("%d hosts failed over, and about half should have been with the killed receiver", failedOver)
	}
	receivers[1].stop()
	s.expectValues("t", column, want)
}

func TestIntegrationForwardingThroughKills(t *testing.T) {
	withBothRotations(t, func(t *testing.T, method string) {
		s := newSite(t, t.TempDir())
		receivers := []*daemon{s.startReceiver(quickRoll), s.startReceiver(quickRoll)}
		logs, sender := s.newRotatedLogs(method), s.newSender(quickRoll, "node1", receivers, rotatedLogGlobs...)
		sender.start()
		logs.busyDuring(func() {
			for range 4 {
				for _, d := range []*daemon{receivers[0], receivers[1], sender} {
					d.killRepeatedly(2, 400*time.Millisecond)
				}
				sender.awaitMetric("logpond_rows_total", isPositive)
			}
		})
		logs.expectCollectedOnce(sender)
	})
}
