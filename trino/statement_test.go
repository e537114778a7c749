package trino

import (
	"strings"
	"testing"
)

func TestOnlyReadingIsSent(t *testing.T) {
	for _, text := range []string{
		"INSERT INTO t VALUES 1", "delete from t", "DROP TABLE t", "DROP SCHEMA s CASCADE", "UPDATE t SET a = 1", "MERGE INTO t", "TRUNCATE TABLE t",
		"ALTER TABLE t EXECUTE optimize", "CALL delta.system.vacuum('s', 't', '0s')", "ANALYZE t", "COMMENT ON TABLE t IS ''", "CREATE TABLE u AS SELECT 1",
		"EXECUTE IMMEDIATE 'DELETE FROM t'", "PREPARE p FROM DELETE FROM t", "USE other", "EXPLAIN ANALYZE DELETE FROM t", "EXPLAIN (TYPE IO) DELETE FROM t",
		"EXPLAIN ANALYZE VERBOSE INSERT INTO t SELECT 1", "/* /* */ DELETE FROM t -- */ SELECT 1", "-- SELECT\rDELETE FROM t", "EXPLAIN", "",
	} {
		if _, err := parseStatement(text); err == nil {
			t.Errorf("%q would be sent", text)
		}
	}
}

func TestTablesOfAStatement(t *testing.T) {
	for text, want := range map[string]string{
		`SELECT a, b FROM Web w, "App" JOIN c ON w.x = c.y, d ORDER BY e, f`:                                "web app c d",
		`SELECT extract(hour FROM ts), a IS DISTINCT FROM b, trim('x' FROM c), 'FROM d' FROM t -- FROM e`:   "t",
		`SELECT (SELECT 1 FROM a), x FROM (b CROSS JOIN (SELECT y, z FROM c)) WHERE k IN (TABLE d)`:         "a b c d",
		`WITH a AS (SELECT * FROM a), b (x, y) AS (SELECT * FROM a, c) SELECT * FROM b, d`:                  "a c d",
		`WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n FROM r) SELECT * FROM r`:                      "",
		`WITH a AS (SELECT 1) (SELECT * FROM a) UNION SELECT * FROM b`:                                      "b",
		`SELECT * FROM (WITH a AS (SELECT 1) TABLE a), a`:                                                   "a",
		`SELECT * FROM s.a, delta.s.b, other.c, hive.s.d, "e$history"`:                                      "a b e",
		`SELECT * FROM a, UNNEST(ARRAY[x, y]) WITH ORDINALITY u (v, n), LATERAL (SELECT 1), TABLE(f(1)), b`: "a b",
		`SELECT * FROM TABLE(exclude_columns(input => TABLE(a), columns => DESCRIPTOR(x, y)))`:              "a",
		`SELECT * FROM TABLE(system.table_changes('s', 'x'))`:                                               "",
		`SELECT * FROM (VALUES 1, 2) v, a GROUP BY x, y`:                                                    "a",
		`SELECT listagg(x) WITHIN GROUP (ORDER BY x), t.* FROM a t WINDOW w AS (), v AS ()`:                 "a",
		`SELECT 1.FROM a JOIN b ON x = 2. JOIN c ON true`:                                                   "a b c",
		`EXPLAIN (TYPE IO) WITH a AS (SELECT * FROM b) SELECT * FROM a`:                                     "b",
		`DESCRIBE a`: "a", `SHOW COLUMNS FROM a`: "a", `SHOW CREATE TABLE a`: "a", `SHOW STATS FOR a`: "a", `SHOW STATS FOR (SELECT x FROM a)`: "a", `SHOW TABLES FROM s`: "",
	} {
		s, err := parseStatement(text)
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(s.tablesIn("delta", "s"), " "); got != want {
			t.Errorf("%s\nnames %q, want %q", text, got, want)
		}
	}
}
