//go:build integration

package main

import (
	"bufio"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"logpond/internal/testenv"
)

// trinoSite is a site whose commands know of Trino.
type trinoSite struct{ *site }

func newTrinoSite(t *testing.T, warehouse string) *trinoSite {
	t.Setenv("LOGPOND_TRINO_URL", testenv.Trino(t))
	t.Setenv("LOGPOND_WAREHOUSE", warehouse)
	t.Setenv("TZ", "UTC")
	return &trinoSite{newSite(t, warehouse)}
}

func (s *trinoSite) logpond(args ...string) string {
	s.Helper()
	var stderr strings.Builder
	cmd := exec.Command("logpond", args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		s.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return string(out)
}

func (s *trinoSite) duckdb(query string, flags ...string) string {
	s.Helper()
	return s.logpond(append([]string{"query", "-o", "csv-raw", query}, flags...)...)
}

func (s *trinoSite) trino(query string, flags ...string) string {
	s.Helper()
	return s.duckdb(query, append(flags, "--engine", "trino")...)
}

func (s *trinoSite) expect(query, want string, flags ...string) {
	s.Helper()
	if got := s.trino(query, flags...); got != want {
		s.Errorf("%s\n got %q\nwant %q", query, got, want)
	}
}

func (s *trinoSite) expectRefusal(query, want string, flags ...string) {
	s.Helper()
	out, err := exec.Command("logpond", append([]string{"query", "--engine", "trino", query}, flags...)...).CombinedOutput()
	if err == nil || !strings.Contains(string(out), want) {
		s.Errorf("%s\n got %v: %s\nwant %q", query, err, out, want)
	}
}

func TestIntegrationTrinoPrintsAsDuckDB(t *testing.T) {
	s := newTrinoSite(t, t.TempDir())
	var inTrino, inDuckDB []string
	for n, value := range [][2]string{
		{"1.50"}, {"CAST(0.25 AS DECIMAL(2,2))"}, {"1e0 / 3"}, {"1e100"}, {"CAST('NaN' AS DOUBLE)"}, {"CAST(1.1 AS REAL)"}, {"9223372036854775807"}, {"true"},
		{"CAST('12345678901234567890123456789012345.678' AS DECIMAL(38,3))"}, {"CAST(NULL AS VARCHAR)"}, {"''"}, {`'=é,"' || chr(27) || chr(0)`},
		{"DATE '2026-03-02'"}, {"TIME '01:02:03.5'"}, {"TIMESTAMP '2026-03-02 01:02:03.123456'"}, {"UUID '12151fd2-7586-11e9-8f9e-2a86e4085a59'"},
		{"TIMESTAMP '2026-07-01 00:00:00.25 America/New_York'", "TIMESTAMPTZ '2026-07-01 04:00:00.25+00'"},
		{"CAST(TIMESTAMP '2026-01-01 12:00:00' AS TIMESTAMP WITH TIME ZONE)"},
		{"INTERVAL '90' MINUTE"}, {"INTERVAL '2' DAY"}, {"INTERVAL '14' MONTH"}, {"JSON '{\"a\":[1,null]}'"},
		{"JSON 'null'"}, {"ARRAY[JSON '1.10', JSON 'null', NULL]", "[JSON '1.1', JSON 'null', NULL]"}, {"CAST('7.038531e-26' AS REAL)"},
		{"TIME '01:02:03.123456789'", "TIME_NS '01:02:03.123456789'"},
		{"ARRAY[TIMESTAMP '2026-10-25 01:30:00 Europe/Berlin']", "[TIMESTAMPTZ '2026-10-24 23:30:00+00']"},
		{"X'00ff5c41'", `'\x00\xFF\x5CA'::BLOB`}, {"ARRAY[ARRAY[1.5, NULL], NULL]"}, {"ROW(1, 'a')"},
		{"MAP(ARRAY['k'], ARRAY[CAST(NULL AS VARCHAR)])"},
		{"MAP(ARRAY[X'01'], ARRAY[TIMESTAMP '2026-01-01 00:00:00 UTC'])", `MAP {'\x01'::BLOB: TIMESTAMPTZ '2026-01-01 00:00:00+00'}`},
		{`CAST(ROW(X'41', ARRAY[DATE '2026-03-02']) AS ROW("BLOB" VARBINARY, "b""'" ARRAY(DATE)))`, `{"BLOB": 'A'::BLOB, "b""'": [DATE '2026-03-02']}`},
	} {
		if value[1] == "" {
			value[1] = value[0]
		}
		name := fmt.Sprintf(` AS "c'%d"`, n/2) // each name is there twice
		inTrino, inDuckDB = append(inTrino, value[0]+name), append(inDuckDB, value[1]+name)
	}
	for _, format := range []string{"table", "csv", "csv-raw", "jsonl", "parquet"} {
		flags := []string{"-o", format, "--timezone", "Asia/Kolkata"}
		got, want := s.trino("SELECT "+strings.Join(inTrino, ", "), flags...), s.duckdb("SELECT "+strings.Join(inDuckDB, ", "), flags...)
		if format == "parquet" {
			read := func(content string) string {
				return s.duckdb(fmt.Sprintf("FROM read_parquet('%s'); DESCRIBE FROM read_parquet('%[1]s')", s.tempFile(content)))
			}
			got, want = read(got), read(want)
		}
		if got != want {
			t.Errorf("as %s, Trino gives\n%s\nand DuckDB\n%s", format, got, want)
		}
	}
	const many = "SELECT a * 1000 + b AS n FROM UNNEST(sequence(0, 299)) x (a), UNNEST(sequence(0, 999)) y (b) ORDER BY 1"
	if s.trino(many) != s.duckdb("FROM range(300000) x (n)") {
		t.Error("a result of many pages differs")
	}
	// The minutes around the hour that comes twice, in an order that only the sort gives.
	const autumn = "SELECT %s AS t, n FROM %s ORDER BY n %% 7, n DESC -- last"
	berlin := []string{"--timezone", "Europe/Berlin"}
	if s.trino(fmt.Sprintf(autumn, "from_unixtime(1792000000 + n * 60)", "TABLE(sequence(0, 49999)) x (n)"), berlin...) !=
		s.duckdb(fmt.Sprintf(autumn, "to_timestamp(1792000000 + n * 60)", "range(50000) x (n)"), berlin...) {
		t.Error("times in a named zone differ")
	}
	s.expect("WITH FUNCTION f(n int) RETURNS int RETURN n SELECT from_unixtime(f(0)) AS t", "t\n1970-01-01 01:00:00+01\n", berlin...)
	s.expect("SELECT 1 AS n WHERE false", "n\n")
	s.expect("SELECT INTERVAL '-26' HOUR AS i, DATE '12000-01-01' AS d", "i,d\n-1 day -02:00:00,12000-01-01\n")
	s.expectRefusal("SELECT 1,\n  nope", "Column 'nope' cannot be resolved\n\nLINE 2:   nope\n          ^\n")
}

func TestIntegrationTrinoRegistration(t *testing.T) {
	s := newTrinoSite(t, t.TempDir()+"/it's 100%")
	other := []string{"--warehouse", t.TempDir()}
	const query = "SELECT * FROM t"
	s.duckdb("CREATE TABLE t AS SELECT 'first' AS a")
	s.duckdb("CREATE TABLE t AS SELECT 'other' AS a; CREATE TABLE u AS SELECT 1 AS a", other...)
	s.expect(query, "a\nfirst\n")
	s.expect(query, "a\nother\n", other...)

	s.must(os.RemoveAll(s.warehouse))
	s.duckdb("CREATE TABLE t AS SELECT 'anew' AS b")
	s.expect(query, "b\nanew\n")

	backup := t.TempDir()
	s.must(os.CopyFS(backup, os.DirFS(s.warehouse)))
	s.duckdb("DROP TABLE t; CREATE TABLE t AS SELECT 'later' AS c")
	s.expect(query, "c\nlater\n")
	s.must(os.RemoveAll(s.warehouse))
	s.must(os.CopyFS(s.warehouse, os.DirFS(backup)))
	s.expect(query, "b\nanew\n")

	t.Setenv("LOGPOND_TRINO_SCHEMA", "shared_É"+rand.Text())
	t.Setenv("LOGPOND_TRINO_USER", "reader")
	s.expectRefusal(query, "have one run this once")
	t.Setenv("LOGPOND_TRINO_USER", "")
	s.expect("SHOW TABLES", "Table\nt\n")
	s.expectRefusal(query, "is not this warehouse's table", other...)
	s.expect("SELECT * FROM u", "a\n1\n", other...)
	s.expectRefusal("SELECT * FROM u", `table "u" does not exist`)
	t.Setenv("LOGPOND_TRINO_USER", "reader")
	s.expect(query, "b\nanew\n")
	t.Setenv("LOGPOND_TRINO_USER", "")

	s.duckdb("DROP TABLE t; CREATE TABLE t AS SELECT [2] AS c")
	s.expect(query, "c\n[2]\n")
	s.duckdb("DROP TABLE t")
	s.expectRefusal(query, `table "t" does not exist`)
	s.expect("SHOW TABLES", "Table\nu\n")

	t.Setenv("LOGPOND_TRINO_CATALOG", "lake")
	s.expectRefusal(query, "set trino.catalog; its catalogs are: delta", other...)
}

func TestIntegrationTrinoInterrupt(t *testing.T) {
	s := newTrinoSite(t, t.TempDir())
	tag := rand.Text()
	cmd := exec.Command("logpond", "query", "--engine", "trino", "-o", "csv")
	cmd.Stdin = strings.NewReader("SELECT '" + tag + "', * FROM TABLE(sequence(1, 1000000000000))")
	stdout, err := cmd.StdoutPipe()
	s.must(err)
	s.must(cmd.Start())
	rows := bufio.NewReader(stdout)
	_, err = rows.ReadString('\n')
	s.must(err)
	s.must(cmd.Process.Signal(os.Interrupt))
	_, err = rows.WriteTo(new(strings.Builder))
	if s.must(err); cmd.Wait() == nil || cmd.ProcessState.ExitCode() != exitInterrupted {
		t.Errorf("it ended with %v", cmd.ProcessState)
	}
	s.eventually(func() error {
		if got := s.trino("SELECT error_code FROM system.runtime.queries WHERE starts_with(query, 'SELECT ''" + tag + "')"); got != "error_code\nUSER_CANCELED\n" {
			return fmt.Errorf("the query's outcome is %q", got)
		}
		return nil
	})
}
