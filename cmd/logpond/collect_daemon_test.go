package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const daemonToken = "token-of-the-tests"

// daemon is `logpond collect` with a spool of its own, which outlasts its restarts.
type daemon struct {
	*site
	configPath, spoolDir string
	rollEvery            time.Duration
	env                  []string

	process *exec.Cmd
	logPath string // of the latest process
	bound   logRecord
}

type logRecord struct {
	Level, Msg, HTTP, Error string
	SyslogTCP               string `json:"syslog_tcp"`
	SyslogUDP               string `json:"syslog_udp"`
}

// newDaemon prepares a collector that follows globs in the site's folder into the log4j table t.
func (s *site) newDaemon(rollEvery time.Duration, globs ...string) *daemon {
	d := &daemon{site: s, configPath: s.tempFile(""), spoolDir: s.TempDir(), rollEvery: rollEvery}
	d.configure(globs...)
	d.logPath = s.tempFile("")
	s.Cleanup(func() {
		if d.process != nil && d.process.ProcessState == nil {
			_ = d.process.Process.Kill()
			_ = d.process.Wait()
		}
		if log, _ := os.ReadFile(d.logPath); s.Failed() {
			s.Logf("the collector's log ends:\n%s", log[max(0, len(log)-4000):])
		}
	})
	return d
}

func (d *daemon) configure(globs ...string) {
	var sources []string
	for _, glob := range globs {
		sources = append(sources, fmt.Sprintf("{table: t, host: node1, paths: [%q]}", d.path(glob)))
	}
	d.must(os.WriteFile(d.configPath, fmt.Appendf(nil, `warehouse: %q
roll: {every: %v}
spool: {dir: %q}
listen: {http: "127.0.0.1:0", syslog_tcp: "127.0.0.1:0", syslog_udp: "127.0.0.1:0"}
tables: [{name: t, format: log4j, timezone: UTC}]
sources: [%s]
`, d.warehouse, d.rollEvery, d.spoolDir, strings.Join(sources, ", ")), 0o600))
}

// launch starts the process under the usual limit on descriptors, and does not wait for it.
func (d *daemon) launch() {
	d.Helper()
	log, err := os.Create(d.logPath)
	d.must(err)
	defer log.Close()
	d.process = exec.Command("sh", "-c", `ulimit -n 1024 && exec logpond collect --config "$0"`, d.configPath)
	d.process.Env = slices.Concat(os.Environ(), []string{"LOGPOND_TOKEN=" + daemonToken}, d.env)
	d.process.Stderr = log
	d.must(d.process.Start())
}

func (d *daemon) start() {
	d.Helper()
	d.launch()
	d.bound = d.awaitLog("that it is collecting", func(r logRecord) bool { return r.Msg == "collecting" })
}

func (d *daemon) awaitLog(what string, matches func(logRecord) bool) (found logRecord) {
	d.Helper()
	d.eventually(func() error {
		log, err := os.ReadFile(d.logPath)
		d.must(err)
		for line := range strings.Lines(string(log)) {
			if !strings.HasSuffix(line, "\n") {
				break
			}
			found = logRecord{}
			if json.Unmarshal([]byte(line), &found) != nil {
				d.Fatalf("the collector logged a line that is not JSON: %s", line)
			}
			if matches(found) {
				return nil
			}
		}
		return fmt.Errorf("the collector has not logged %s", what)
	})
	return found
}

func (d *daemon) signal(signal syscall.Signal) {
	d.Helper()
	d.must(d.process.Process.Signal(signal))
}

func (d *daemon) kill() {
	d.Helper()
	d.signal(syscall.SIGKILL)
	if _ = d.process.Wait(); d.process.ProcessState.Exited() {
		d.Fatalf("the collector had ended by itself, with %v", d.process.ProcessState)
	}
}

// stop sends SIGTERM, and expects exit status 0.
func (d *daemon) stop() {
	d.Helper()
	d.signal(syscall.SIGTERM)
	process := d.process.Process
	defer time.AfterFunc(patience, func() { _ = process.Kill() }).Stop()
	if err := d.process.Wait(); err != nil {
		d.Fatalf("after SIGTERM: %v", err)
	}
}

func (d *daemon) url(path string) string { return "http://" + d.bound.HTTP + path }

// request returns the body of the answer, which must be a 2xx.
func (d *daemon) request(method, path, body string) string {
	d.Helper()
	request, err := http.NewRequest(method, d.url(path), strings.NewReader(body))
	d.must(err)
	request.Header.Set("Authorization", "Bearer "+daemonToken)
	response, err := (&http.Client{Timeout: patience}).Do(request)
	d.must(err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	d.must(err)
	if response.StatusCode/100 != 2 {
		d.Fatalf("%s %s: %s: %s", method, path, response.Status, answer)
	}
	return string(answer)
}

// awaitMetric waits until a series that starts with prefix has a value that fits.
func (d *daemon) awaitMetric(prefix string, fits func(float64) bool) {
	d.Helper()
	d.eventually(func() error {
		metrics := d.request(http.MethodGet, "/metrics", "")
		for line := range strings.Lines(metrics) {
			if !strings.HasPrefix(line, prefix) {
				continue
			}
			value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64)
			if err != nil || fits(value) {
				return err
			}
		}
		return fmt.Errorf("%s is not as expected in:\n%s", prefix, metrics)
	})
}

func equalTo(want int) func(float64) bool {
	return func(value float64) bool { return value == float64(want) }
}

func isPositive(value float64) bool { return value > 0 }
