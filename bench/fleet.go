package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"logpond/internal/loggen"
)

// linesPerRoll is about what a host that logs 10 GB a day writes in 10 s.
const linesPerRoll = 7500

// forwarded is what it took for senders to get their logs committed through one receiver.
type forwarded struct {
	seconds, receiverCPU, sendersCPU float64
	receiverPeak, senderPeak         int64
	markers, files                   int
}

func (s settings) forwarding() error {
	heading("Forwarding", "Hosts", "partition_by", "Text", "ingest", "Forwarded", "Markers", "Files", "Receiver's CPU", "Its peak memory", "Senders' CPU", "A sender's peak memory")
	for _, c := range []struct {
		hosts, lines int
		partitionBy  string
	}{{1, s.lines, "date, hour, hostname"}, {200, 200 * linesPerRoll, "date, hour, hostname"}, {200, 200 * linesPerRoll, "date, hour"}} {
		logs := corpus{fleet: loggen.Fleet{Layout: collectedLayout.name, Records: c.lines, Hosts: c.hosts, Hours: 1, Seed: 1}}
		err := logs.with(func(glob string, bytes int64) error {
			var best forwarded
			loads, err := race(s.runs, collectedLayout, glob, logpond(collectedLayout.builtIn(), ""), func(l layout, glob string) (m measurement, err error) {
				f, err := forward(glob, c.partitionBy, c.lines)
				if err != nil {
					return m, err
				}
				if best.seconds == 0 || f.seconds < best.seconds {
					best = f
				}
				m.answer, err = ask(l.check(duckDBMillis, "t"))
				return m, err
			})
			if err == nil {
				cpu := func(seconds float64) string { return fmt.Sprintf("%.2f s", seconds) }
				row(fmt.Sprint(c.hosts), c.partitionBy, wholeMB(bytes), seconds(loads[0]), seconds(measurement{seconds: best.seconds}), fmt.Sprint(best.markers), fmt.Sprint(best.files),
					cpu(best.receiverCPU), wholeMB(best.receiverPeak), cpu(best.sendersCPU), wholeMB(best.senderPeak))
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// forward starts a sender for each file of a glob, and then lets them all see their files at once.
func forward(glob, partitionBy string, lines int) (f forwarded, err error) {
	paths, err := filepath.Glob(glob)
	if err := errors.Join(err, os.RemoveAll("senders"), os.Mkdir("senders", 0o700)); err != nil {
		return f, err
	}
	config := fmt.Sprintf("tables: [{name: t, format: log4j, timezone: UTC, partition_by: [%s]}]\n", partitionBy)
	err = withCollectorOf(config, func(receiver *service) error {
		var senders []*service
		defer func() {
			for _, sender := range senders {
				_ = sender.cmd.Process.Signal(syscall.SIGTERM)
				_ = sender.cmd.Wait()
			}
		}()
		for _, path := range paths {
			sender, err := startSender(receiver.url, path)
			if err != nil {
				return err
			}
			senders = append(senders, sender)
		}
		receiverBefore, sendersBefore := cpuOf(receiver), cpuOf(senders...)
		began := time.Now()
		if err := errors.Join(os.Symlink("../"+filepath.Dir(filepath.Dir(glob)), "senders/logs"), receiver.awaitCommitted(lines)); err != nil {
			return err
		}
		f.seconds, f.receiverCPU, f.sendersCPU = time.Since(began).Seconds(), cpuOf(receiver)-receiverBefore, cpuOf(senders...)-sendersBefore
		f.senderPeak, _ = senders[0].memory("VmHWM")
		f.receiverPeak, err = receiver.memory("VmHWM")
		return err
	})
	markers, _ := filepath.Glob(output + "/t/_delta_log/*.json")
	byHour, _ := filepath.Glob(output + "/t/date=*/hour=*/*.parquet")
	byHost, _ := filepath.Glob(output + "/t/date=*/hour=*/hostname=*/*.parquet")
	f.markers, f.files = len(markers)-1, len(byHour)+len(byHost) // the first made the table
	return f, err
}

func startSender(receiver, path string) (*service, error) {
	host := filepath.Base(filepath.Dir(path))
	own := filepath.Join("senders", host)
	config := fmt.Sprintf("forward: {to: [%q]}\nroll: {every: 250ms}\nspool: {dir: %q}\nsources: [{table: t, host: %q, paths: [%q]}]\n",
		receiver, own, host, filepath.Join("senders/logs", host, filepath.Base(path)))
	if err := os.WriteFile(own+".yaml", []byte(config), 0o600); err != nil {
		return nil, err
	}
	cmd := exec.Command("./logpond", "collect", "--config", own+".yaml")
	cmd.Env = append(os.Environ(), "LOGPOND_TOKEN="+token)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &service{cmd: cmd}, poll(func() error {
		_, err := os.Stat(filepath.Join(own, "files"))
		return err
	})
}

func cpuOf(services ...*service) (total float64) {
	for _, s := range services {
		seconds, _ := s.cpuSeconds() // one that has died fails the run by its missing lines
		total += seconds
	}
	return total
}
