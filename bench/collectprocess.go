package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"time"
)

const rollEvery = time.Second

// withCollector runs `logpond collect` on an empty warehouse with the log4j
// table t. It follows a glob, if one is given, whose folders name the hosts.
func withCollector(glob string, use func(*service) error) error {
	config := "tables: [{name: t, format: log4j, timezone: UTC}]\n"
	if glob != "" {
		config += fmt.Sprintf("sources: [{table: t, paths: [%q], host_from: '([^/]+)/[^/]+$'}]\n", glob)
	}
	return withCollectorOf(config, use)
}

// withCollectorOf is withCollector for given tables and sources.
func withCollectorOf(config string, use func(*service) error) error {
	config += fmt.Sprintf(`warehouse: %s
roll: {every: %v}
spool: {dir: spool}
listen: {http: "127.0.0.1:0"}
`, output, rollEvery)
	if err := errors.Join(os.RemoveAll(output), os.RemoveAll("spool"), os.WriteFile("collect.yaml", []byte(config), 0o600)); err != nil {
		return err
	}
	cmd := exec.Command("./logpond", "collect", "--config", "collect.yaml")
	cmd.Env = append(os.Environ(), "LOGPOND_TOKEN="+token)
	return withService(cmd, func(s *service) error {
		if err := poll(s.findLoggedAddress); err != nil {
			return err
		}
		return use(s)
	})
}

func (s *service) findLoggedAddress() error {
	log, err := os.ReadFile(serviceLog)
	for line := range bytes.Lines(log) {
		var record struct{ Msg, HTTP string }
		if json.Unmarshal(line, &record) == nil && record.Msg == "collecting" {
			s.url = "http://" + record.HTTP
			return nil
		}
	}
	return errors.Join(err, errors.New("the collector has not started"))
}

// awaitCommitted asks a collector's metrics, since queries would take a core from it.
func (s *service) awaitCommitted(rows int) error {
	return poll(func() error {
		metrics, err := s.call(http.MethodGet, "/metrics", nil)
		if err != nil {
			return err
		}
		committed, err := numberAfter(metrics, `logpond_rows_total{table="t"}`)
		if err == nil && int(committed) < rows {
			return fmt.Errorf("%.0f of %d rows are committed", committed, rows)
		}
		return err
	})
}

// ask returns the one row that a query of the warehouse gives, as CSV.
func ask(query string) (string, error) {
	out, _, err := execute("./logpond", "query", "--warehouse", output, "-o", "csv", query)
	_, answer, _ := strings.Cut(out, "\n")
	return answer, err
}

func expectAnswer(query, want string) error {
	answer, err := ask(query)
	if err == nil && answer != want {
		return fmt.Errorf("%s gave %s, not %s", query, answer, want)
	}
	return err
}
