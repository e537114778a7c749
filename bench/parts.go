package main

import (
	"fmt"
	"slices"
	"strings"

	"logpond/internal/loggen"
)

const hosts, hours = 4, 6

func fleet(l layout, lines, hosts int) loggen.Fleet {
	return loggen.Fleet{Layout: l.name, Records: lines, Hosts: hosts, Hours: hours, Seed: 1}
}

func heading(title string, columns ...string) {
	fmt.Printf("\n%s\n\n", title)
	row(columns...)
	row(slices.Repeat([]string{"---"}, len(columns))...)
}

func row(cells ...string) { fmt.Printf("| %s |\n", strings.Join(cells, " | ")) }

func megabytes(bytes int64) string { return fmt.Sprintf("%.1f MB", float64(bytes)/1e6) }
func wholeMB(bytes int64) string   { return fmt.Sprintf("%.0f MB", float64(bytes)/1e6) }
func seconds(m measurement) string { return fmt.Sprintf("%.3g s", m.seconds) }
func times(ratio float64) string   { return fmt.Sprintf("%.2fx", ratio) }

// contest is a layout, and the definitions of it that Logpond races the peers with.
type contest struct {
	layout      layout
	definitions []definition
}

func (s settings) besidePeers(title string, lines int, gzipped bool) error {
	var contests []contest
	for _, l := range s.layouts {
		contests = append(contests, contest{l, l.definitions()})
	}
	return s.compare(title, contests, lines, gzipped)
}

func (s settings) onEveryFormat() error {
	var contests []contest
	for _, c := range formatContests {
		c.definitions = slices.DeleteFunc(slices.Clone(c.definitions), func(d definition) bool { return !s.wants(d.name) })
		if len(c.definitions) > 0 {
			contests = append(contests, c)
		}
	}
	return s.compare("Formats", contests, s.lines/4, false)
}

func (s settings) compare(title string, contests []contest, lines int, gzipped bool) error {
	heading(fmt.Sprintf("%s: %d lines", title, lines),
		"Load", "Text", "Logpond", "ClickHouse", "DuckDB", "Speed-up", "Stored", "ClickHouse stores", "Peak memory")
	for _, c := range contests {
		err := corpus{fleet(c.layout, lines, hosts), gzipped}.with(func(glob string, bytes int64) error {
			var own []loader
			for _, d := range c.definitions {
				own = append(own, logpond(d, ""))
			}
			clickHouseWays, duckDBWays := c.layout.clickHouseWays(), c.layout.duckDBWays()
			best, err := raceWithPeers(s.runs, c.layout, glob, own, slices.Concat(clickHouseWays, duckDBWays))
			if err != nil {
				return err
			}
			peers := best[len(own):]
			clickHouse, duckDB := fastest(peers[:len(clickHouseWays)]), fastest(peers[len(clickHouseWays):])
			for i, d := range c.definitions {
				row(d.label(), wholeMB(bytes), seconds(best[i]), seconds(clickHouse), seconds(duckDB), times(fastest(peers).seconds/best[i].seconds),
					megabytes(best[i].storedBytes), megabytes(clickHouse.storedBytes), wholeMB(best[i].peakBytes))
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s settings) atScale() error {
	heading(fmt.Sprintf("One file: %d lines", 10*s.lines), "Load", "Text", "Logpond", "Cores used", "Peak memory")
	for _, l := range s.layouts {
		err := corpus{fleet: fleet(l, 10*s.lines, 1)}.with(func(glob string, bytes int64) error {
			d := l.definitions()[0]
			best, err := race(1, l, glob, logpond(d, ""))
			if err == nil {
				row(d.label(), wholeMB(bytes), seconds(best[0]), fmt.Sprintf("%.2f", best[0].cpuSeconds/best[0].seconds), wholeMB(best[0].peakBytes))
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s settings) intoHDFS(hdfs string) error {
	heading(fmt.Sprintf("Into HDFS: %d lines", s.lines), "Load", "Local disk", "HDFS", "Ratio", "Peak memory")
	for _, l := range s.layouts {
		err := corpus{fleet: fleet(l, s.lines, hosts)}.with(func(glob string, _ int64) error {
			d := l.definitions()[0]
			best, err := race(s.runs, l, glob, logpond(d, ""), logpond(d, hdfs))
			if err == nil {
				row(d.label(), seconds(best[0]), seconds(best[1]), times(best[1].seconds/best[0].seconds), wholeMB(best[1].peakBytes))
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
