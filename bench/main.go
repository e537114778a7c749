// Bench times `logpond ingest` beside ClickHouse and DuckDB on the same logs,
// checks that they all give the same answers, and prints Markdown tables.
// Run it from the repository's root. docs/performance.md explains the method.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

type settings struct {
	lines, runs int
	parts       []string
	names       []string // of the layouts to load; none means all
	layouts     []layout
	hdfs        string
	load        time.Duration // of the clients in the part serve
	racing      time.Duration // of the writers in the part commits
	stores      []string      // that they race on
	suite       suiteSettings
}

func (s settings) wants(name string) bool { return len(s.names) == 0 || slices.Contains(s.names, name) }

func layoutNames() []string {
	var names []string
	for _, l := range layouts {
		names = append(names, l.name)
	}
	for _, c := range formatContests {
		for _, d := range c.definitions {
			names = append(names, d.name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() error {
	if len(os.Args) == 3 && os.Args[1] == duckDBMode {
		return runDuckDB(os.Args[2])
	}
	var s settings
	flag.IntVar(&s.lines, "lines", 4_000_000, "lines in each corpus; formats takes a quarter of them, queries five times and scale ten times as many")
	flag.IntVar(&s.runs, "runs", 3, "times to repeat each load; the fastest counts")
	flag.StringVar(&s.hdfs, "hdfs", "", "`URL` of an HDFS to load into (default: start one with scripts/hdfs.sh)")
	flag.DurationVar(&s.load, "load", 5*time.Minute, "how long the clients of the part serve keep asking")
	flag.DurationVar(&s.racing, "racing", 20*time.Second, "how long the writers of the part commits keep committing")
	kinds := flag.String("stores", "local,hdfs,s3", "which stores the part commits uses")
	parts := flag.String("parts", "peers,formats,gzip,small,scale,hdfs,catchup,http,latency,idle,soak,fleet,compact,markers,commits,queries,files,serve", "which parts to run")
	names := flag.String("layouts", "", "which layouts to load, by the first word of their rows (default all)")
	s.suite.addFlags()
	flag.Parse()
	if min(s.load, s.racing) < time.Second {
		return errors.New("-load and -racing must be 1s or more")
	}
	s.parts, s.stores = strings.Split(*parts, ","), strings.Split(*kinds, ",")
	s.names = strings.FieldsFunc(*names, func(r rune) bool { return r == ',' })
	for _, name := range s.names {
		if known := layoutNames(); !slices.Contains(known, name) {
			return fmt.Errorf("unknown layout %q: there are %s", name, strings.Join(known, ", "))
		}
	}
	s.layouts = slices.DeleteFunc(layouts, func(l layout) bool { return !s.wants(l.name) })

	root, err := os.Getwd()
	if err != nil {
		return err
	}
	work, err := os.MkdirTemp("", "logpond-bench-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(work) }()
	if err := prepare(work); err != nil {
		return err
	}
	stores := services{scripts: filepath.Join(root, "scripts"), work: work, hdfs: s.hdfs}
	for _, part := range s.parts {
		switch part {
		case "peers":
			err = s.besidePeers("Plain files", s.lines, false)
		case "formats":
			err = s.onEveryFormat()
		case "gzip":
			err = s.besidePeers("Gzipped files", s.lines, true)
		case "small":
			err = s.besidePeers("Small files", 40_000, false)
		case "scale":
			err = s.atScale()
		case "hdfs":
			err = stores.with("hdfs", s.intoHDFS)
		case "catchup":
			err = s.catchingUp()
		case "http":
			err = s.overHTTP()
		case "latency":
			err = untilQueryable()
		case "idle":
			err = whileIdle()
		case "soak":
			err = throughRotations()
		case "fleet":
			err = s.forwarding()
		case "compact":
			err = s.compacting()
		case "markers":
			err = afterManyMarkers()
		case "commits":
			err = s.committing(stores)
		case "queries":
			err = s.querying()
		case "files":
			err = s.amongManyFiles()
		case "serve":
			err = s.serving()
		default:
			err = fmt.Errorf("unknown part %q", part)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// prepare builds Logpond and installs ClickHouse in the work folder, and moves there.
func prepare(work string) error {
	fmt.Fprintln(os.Stderr, "building logpond and installing", clickHousePackage)
	if _, _, err := execute("go", "build", "-o", work, "./cmd/logpond"); err != nil {
		return err
	}
	if err := os.Chdir(work); err != nil {
		return err
	}
	_, _, err := execute("npm", "install", "--prefix", ".", "--prefer-offline", clickHousePackage)
	return errors.Join(err, os.WriteFile("clickhouse.js", clickHouseRunner, 0o600), os.Setenv("LOGPOND_CACHE_DIR", filepath.Join(work, "cache")))
}
