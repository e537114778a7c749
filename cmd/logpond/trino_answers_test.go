//go:build integration

package main

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"logpond/internal/testenv"
)

var oddHosts = []string{"007", "null", "select", "../up", "a[1]*", "a1", "50%", "%41", "a:b=c", `o'"q`, "né e+#?", "__HIVE_DEFAULT_PARTITION__"}

// question is a worked query of docs/trino.md, with the logs that it asks about.
type question struct {
	table, heading, inDuckDB string
	hosts                    []string
	// line makes a record, and the row of the answer that it counts in, or "".
	line func(r *rand.Rand, host string) (text, key string)
	keys map[string][]string // of each host's records so far
}

func workedQuestions() []*question {
	berlin, _ := time.LoadLocation("Europe/Berlin")
	return []*question{{
		table: "hadoop", heading: "ERRORs by host", hosts: oddHosts,
		inDuckDB: "SELECT hostname, count(*) AS errors FROM hadoop WHERE level IN ('ERROR', 'FATAL') GROUP BY 1 ORDER BY 2 DESC, 1",
		line: func(r *rand.Rand, host string) (string, string) {
			level := r.IntN(3)
			return fmt.Sprintf("2026-03-02 10:00:%02d %s took %d", r.IntN(60), []string{"ERROR", "FATAL", "INFO"}[level], r.IntN(100)), []string{host, host, ""}[level]
		},
	}, {
		table: "web", heading: "Hits by minute of the week", hosts: []string{"www1", "www2"},
		inDuckDB: "SELECT (isodow(ts) - 1) * 1440 + hour(ts) * 60 + minute(ts) AS minute, count(*) AS hits FROM web WHERE request IS NOT NULL GROUP BY 1 ORDER BY 1",
		line: func(r *rand.Rand, _ string) (string, string) {
			// The last hour of a week in summer and the first of the next, or the hour that comes twice.
			at := time.Date(2026, 10, 18, 21, 0, r.IntN(7200), 0, time.UTC).Add(time.Duration(r.IntN(2)) * 147 * time.Hour)
			local := at.In(berlin)
			return `10.0.0.1 - - [` + at.Format("02/Jan/2006:15:04:05 -0700") + `] "GET / HTTP/1.1" 200 5`,
				strconv.Itoa((int(local.Weekday())+6)%7*1440 + local.Hour()*60 + local.Minute())
		},
	}, {
		table: "audit", heading: "Programs in the audit log", hosts: []string{"db1", "db2"},
		inDuckDB: "SELECT fields['exe'] AS exe, count(*) AS calls FROM audit WHERE fields['success'] = 'no' GROUP BY 1 ORDER BY 1",
		line: func(r *rand.Rand, _ string) (string, string) {
			exe, outcome := "/bin/p"+strconv.Itoa(r.IntN(5)), r.IntN(3)
			return fmt.Sprintf(`type=SYSCALL msg=audit(1772445600.250:%d): %s exe=%q`, r.IntN(1e6), []string{"success=no", "success=yes", "pid=1"}[outcome], exe), []string{exe, "", ""}[outcome]
		},
	}}
}

// answerFor counts the first rows of each host.
func (q *question) answerFor(rows func(host string) int) map[string]int {
	counts := map[string]int{}
	for host, keys := range q.keys {
		for _, key := range keys[:rows(host)] {
			counts[key]++
		}
	}
	delete(counts, "")
	return counts
}

func (q *question) wholeAnswer() map[string]int {
	return q.answerFor(func(host string) int { return len(q.keys[host]) })
}

// inquiry puts the questions to both engines, over a warehouse on HDFS.
type inquiry struct {
	*trinoSite
	questions []*question
	random    *rand.Rand
	hdfs      *hdfs.Client
}

func (i *inquiry) logOf(q *question, host int) string {
	return i.path(fmt.Sprint(q.table, host, ".log"))
}

func (i *inquiry) appendRecords() {
	for _, q := range i.questions {
		for n, host := range q.hosts {
			text, key := q.line(i.random, host)
			q.keys[host] = append(q.keys[host], key)
			log, err := openForAppending(i.logOf(q, n))
			i.must(err)
			_, err = log.WriteString(text + "\n")
			i.must(errors.Join(err, log.Close()))
		}
	}
}

// collector follows every other host's log.
func (i *inquiry) collector(half int) *daemon {
	var sources []string
	for _, q := range i.questions {
		for n := half; n < len(q.hosts); n += 2 {
			sources = append(sources, fmt.Sprintf("{table: %s, host: %q, paths: [%q]}", q.table, q.hosts[n], i.logOf(q, n)))
		}
	}
	d := i.newDaemon(0)
	i.must(os.WriteFile(d.configPath, fmt.Appendf(nil, `roll: {every: 300ms}
spool: {dir: %q}
compact: {schedule: "@every 2s"}
tables:
  - {name: hadoop, regex: '(?<ts>\S+ \S+) (?<level>\w+) (?<message>.*)', timezone: UTC}
  - {name: web, format: access, timezone: Europe/Berlin}
  - {name: audit, format: auditd}
sources: [%s]
`, d.spoolDir, strings.Join(sources, ", ")), 0o600))
	d.start()
	return d
}

func (i *inquiry) askTrino(q *question) string {
	page, err := os.ReadFile("../../docs/trino.md")
	i.must(err)
	_, section, _ := strings.Cut(string(page), "### "+q.heading+"\n\n```sql\n")
	query, _, _ := strings.Cut(section, "```")
	return i.trino(query)
}

func (i *inquiry) counts(answer string) map[string]int {
	rows, err := csv.NewReader(strings.NewReader(answer)).ReadAll()
	i.must(err)
	counts := map[string]int{}
	for _, row := range rows[1:] {
		counts[row[0]], err = strconv.Atoi(row[1])
		i.must(err)
	}
	return counts
}

func (i *inquiry) awaitEachRecord() {
	for _, q := range i.questions {
		i.eventually(func() error {
			stored, err := i.stored(q.table, "hostname")
			if err == nil && !maps.EqualFunc(stored, q.keys, func(rows int, keys []string) bool { return rows == len(keys) }) {
				err = fmt.Errorf("%s has only %v", q.table, stored)
			}
			return err
		})
	}
}

// atOnce saves time, since most of a small query in Trino is waiting.
func (i *inquiry) atOnce(questions []*question, ask func(n int, q *question)) {
	var asking sync.WaitGroup
	for n, q := range questions {
		asking.Go(func() { ask(n, q) })
	}
	if asking.Wait(); i.Failed() {
		i.FailNow()
	}
}

func (i *inquiry) expectAgreement(when string, questions ...*question) {
	i.atOnce(questions, func(_ int, q *question) {
		got := i.askTrino(q)
		if want := i.duckdb(q.inDuckDB); got != want {
			i.Errorf("%s, %s: Trino gives\n%s\nand DuckDB\n%s", when, q.heading, got, want)
		}
		if want := q.wholeAnswer(); !maps.Equal(i.counts(got), want) {
			i.Errorf("%s, %s: Trino gives\n%s\nand the logs have %v", when, q.heading, got, want)
		}
	})
}

// readLog returns nil for a file that the table's log does not have.
func (i *inquiry) readLog(q *question, name string) []byte {
	location, err := url.Parse(i.warehouse)
	i.must(err)
	content, err := i.hdfs.ReadFile(location.Path + "/" + q.table + "/_delta_log/" + name)
	if !errors.Is(err, fs.ErrNotExist) {
		i.must(err)
	}
	return content
}

func (i *inquiry) marker(q *question, version int) []byte {
	return i.readLog(q, fmt.Sprintf("%020d.json", version))
}

// committedAnswers works out each snapshot's answer from the markers' row counts, with neither engine.
func (i *inquiry) committedAnswers(q *question) (answers []map[string]int, removals int) {
	type file struct {
		Path, Stats     string
		PartitionValues struct{ Hostname string }
	}
	live := map[string]file{}
	for marker := i.marker(q, 0); marker != nil; marker = i.marker(q, len(answers)) {
		for line := range strings.Lines(string(marker)) {
			var action struct{ Add, Remove *file }
			if i.must(json.Unmarshal([]byte(line), &action)); action.Add != nil {
				live[action.Add.Path] = *action.Add
			} else if action.Remove != nil {
				delete(live, action.Remove.Path)
				removals++
			}
		}
		rows := map[string]int{}
		for _, f := range live {
			var stats struct{ NumRecords int }
			i.must(json.Unmarshal([]byte(f.Stats), &stats))
			rows[f.PartitionValues.Hostname] += stats.NumRecords
		}
		answers = append(answers, q.answerFor(func(host string) int { return rows[host] }))
	}
	return answers, removals
}

// askWhileCollecting goes on until each table has been compacted and has a checkpoint.
func (i *inquiry) askWhileCollecting() {
	collectors := []*daemon{i.collector(0), i.collector(1)}
	i.appendRecords()
	i.awaitEachRecord()
	hasProvedItself := func(q *question) bool {
		_, removals := i.committedAnswers(q)
		return removals > 0 && i.readLog(q, "_last_checkpoint") != nil
	}
	type answer struct {
		counts map[string]int
		oldest int // the newest version when the question was put
	}
	answers, newest := make([][]answer, len(i.questions)), make([]int, len(i.questions))
	for started := time.Now(); len(answers[0]) < 4 || slices.ContainsFunc(i.questions, func(q *question) bool { return !hasProvedItself(q) }); {
		if time.Since(started) > 3*patience {
			i.Fatal("too little happened")
		}
		i.whileAppending(func() {
			i.atOnce(i.questions, func(n int, q *question) {
				for i.marker(q, newest[n]+1) != nil {
					newest[n]++
				}
				answers[n] = append(answers[n], answer{i.counts(i.askTrino(q)), newest[n]})
			})
		})
	}
	i.awaitEachRecord()
	for _, d := range collectors {
		d.stop()
	}
	for n, q := range i.questions {
		committed, removals := i.committedAnswers(q)
		i.Logf("%s: %d answers during %d commits that replaced %d files", q.table, len(answers[n]), len(committed), removals)
		for _, a := range answers[n] {
			if !slices.ContainsFunc(committed[a.oldest:], func(c map[string]int) bool { return maps.Equal(c, a.counts) }) {
				i.Fatalf("%s: %v is the answer of no snapshot from version %d on", q.heading, a.counts, a.oldest)
			}
		}
	}
}

func (i *inquiry) whileAppending(work func()) {
	stop, stopped := make(chan struct{}), make(chan struct{})
	defer func() { close(stop); <-stopped }()
	go func() {
		defer close(stopped)
		for {
			select {
			case <-stop:
				return
			case <-time.After(150 * time.Millisecond):
				i.appendRecords()
			}
		}
	}()
	work()
}

func TestIntegrationTrinoAgreesWithDuckDB(t *testing.T) {
	warehouse := testenv.HDFS(t)
	i := &inquiry{newTrinoSite(t, warehouse), workedQuestions(), rand.New(rand.NewPCG(1, 1)), testenv.HDFSClient(t, warehouse)}
	for _, q := range i.questions {
		q.keys = map[string][]string{}
	}
	hadoop := i.questions[0]
	i.askWhileCollecting()
	i.expectAgreement("after checkpoints", i.questions...)

	i.logpond("alter", "hadoop", "--regex", `(?<ts>\S+ \S+) (?<level>\w+) (?<message>took (?<ms>\d+))`, "--types", "ms:int")
	i.logpond("ingest", "hadoop", i.tempFile("2026-03-02 11:00:00 ERROR took 7\n"), "--host", "new")
	hadoop.keys["new"] = []string{"new"}
	i.expectAgreement("with a new column", hadoop)
	i.expect("SELECT hostname, ms FROM hadoop WHERE ms IS NOT NULL", "hostname,ms\nnew,7\n")
	filter := "SELECT * FROM hadoop WHERE hostname IN ('null', '%41', 'a[1]*', 'né e+#?') AND date = DATE '2026-03-02' AND hour = 10" +
		" AND ts >= TIMESTAMP '2026-03-02 10:00:30' ORDER BY hostname, _offset"
	i.expect(filter, i.duckdb(filter))

	for n, q := range i.questions {
		i.logpond("alter", q.table, "--grace", "10s", "--partition-by", []string{"date", "date,hour", "date,hour,hostname"}[n])
	}
	i.expectAgreement("with shorter partitions", i.questions[:2]...)

	for _, q := range i.questions {
		i.eventually(func() error {
			if i.logpond("compact", q.table); i.marker(q, 0) != nil {
				return fmt.Errorf("%s has its first marker", q.table)
			}
			return nil
		})
	}
	i.expectAgreement("after old markers are gone", i.questions...)
	i.expect("SELECT DISTINCT coordinator FROM system.runtime.tasks JOIN system.runtime.nodes USING (node_id) JOIN system.runtime.queries USING (query_id)"+
		" WHERE starts_with(query, 'WITH hit')", "coordinator\nfalse\n")
}
