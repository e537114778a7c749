package main

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"
)

// newSender prepares a collector that knows of no warehouse and no table's definition.
func (s *site) newSender(rollEvery time.Duration, host string, receivers []*daemon, globs ...string) *daemon {
	d := s.newDaemon(rollEvery)
	var urls, paths []string
	for _, receiver := range receivers {
		urls = append(urls, fmt.Sprintf("%q", receiver.url("")))
	}
	for _, glob := range globs {
		paths = append(paths, fmt.Sprintf("%q", s.path(glob)))
	}
	s.must(os.WriteFile(d.configPath, fmt.Appendf(nil, `forward: {to: [%s]}
warehouse: /dev/null/unused
roll: {every: %v}
spool: {dir: %q}
listen: {http: "127.0.0.1:0"}
sources: [{table: t, host: %s, paths: [%s]}]
`, strings.Join(urls, ", "), rollEvery, d.spoolDir, host, strings.Join(paths, ", ")), 0o600))
	return d
}

func (d *daemon) editConfig(old, replacement string) {
	config, err := os.ReadFile(d.configPath)
	d.must(err)
	d.must(os.WriteFile(d.configPath, []byte(strings.Replace(string(config), old, replacement, 1)), 0o600))
}

// startReceiver starts a collector with no sources, which comes back on the same port.
func (s *site) startReceiver(rollEvery time.Duration) *daemon {
	d := s.newDaemon(rollEvery)
	d.start()
	d.editConfig(`http: "127.0.0.1:0"`, fmt.Sprintf("http: %q", d.bound.HTTP))
	return d
}

func TestForwardedTimesAreInTheSendersZone(t *testing.T) {
	s := newSite(t, t.TempDir())
	receiver := s.newDaemon(quickRoll)
	receiver.editConfig(", timezone: UTC", "")
	receiver.env = []string{"TZ=Asia/Tokyo"}
	receiver.start()
	for host, zone := range map[string]string{"named": "Europe/Berlin", "copied": "/usr/share/zoneinfo/America/New_York"} {
		s.must(os.WriteFile(s.path(host), []byte("2026-01-02 12:00:00,000 INFO a.B: winter\n2026-07-02 12:00:00,000 INFO a.B: summer\n"), 0o600))
		sender := s.newSender(quickRoll, host, []*daemon{receiver}, host)
		sender.env = []string{"TZ=" + zone}
		sender.start()
		sender.awaitMetric("logpond_rows_total", equalTo(2))
		sender.stop()
	}
	s.expectValues("t", "concat_ws(' ', hostname, message, hour)", []string{"named winter 11", "named summer 10", "copied winter 17", "copied summer 16"})
}

func TestASenderRelaysItsNetworkInput(t *testing.T) {
	s := newSite(t, t.TempDir())
	sender := s.newSender(quickRoll, "relay", []*daemon{s.startReceiver(quickRoll)}, "none")
	sender.start()
	sender.request(http.MethodPost, "/v1/ingest/t?host=far", s.nextLines(3))
	sender.stop()
	s.expectEachLineOnce()
	s.expectValues("t", "hostname", []string{"far", "far", "far"})
}

func TestASenderWithAWrongTokenSaysSoAndLosesNothing(t *testing.T) {
	s := newSite(t, t.TempDir())
	sender := s.newSender(quickRoll, "node", []*daemon{s.startReceiver(quickRoll)}, "svc.log")
	s.appendLines("svc.log", 5)
	sender.env = []string{"LOGPOND_FORWARD_TOKEN=wrong"}
	sender.start()
	sender.awaitLog("the setting", func(r logRecord) bool { return strings.Contains(r.Error, "LOGPOND_FORWARD_TOKEN") })
	sender.awaitMetric("logpond_spool_bytes", isPositive)
	sender.stop()
	s.must(os.Remove(s.path("svc.log")))
	sender.env = nil
	sender.start()
	s.awaitEachLine()
	sender.stop()
	s.expectEachLineOnce()
}
