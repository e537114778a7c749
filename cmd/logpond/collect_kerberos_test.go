//go:build integration

package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"logpond/internal/testenv"
)

// Three collectors, each with its own kind of credentials, go through the same
// failovers. A failover ends their connections, so each needs a valid ticket then.
func TestIntegrationCollectThroughFailoversWithKerberos(t *testing.T) {
	const life = 6 * time.Second // of every ticket
	cluster := testenv.StartSecureCluster(t, "hadoop.rpc.protection=integrity", "dfs.encrypt.data.transfer=true")
	cluster.Kadmin(t, "modprinc", "-maxlife", life.String(), "logpond")
	renewable, refreshed := filepath.Join(t.TempDir(), "cache"), filepath.Join(t.TempDir(), "cache")

	t.Run("TooLittleProtection", func(t *testing.T) {
		site, err := os.ReadFile(filepath.Join(cluster.ConfDir, "hdfs-site.xml"))
		s := newSite(t, cluster.URL)
		s.must(err)
		s.must(os.WriteFile(s.path("hdfs-site.xml"), bytes.ReplaceAll(site, []byte("integrity"), []byte("privacy")), 0o600))
		t.Setenv("HADOOP_CONF_DIR", s.dir)
		t.Setenv("LOGPOND_HDFS_KEYTAB", cluster.Keytab("logpond"))
		if _, err := s.stored("t", "message"); err == nil || !strings.Contains(err.Error(), "only integrity, but hadoop.rpc.protection asks for privacy") {
			t.Errorf("got %v", err)
		}
	})

	var collectors []*daemon
	start := func(name, keytab, cache string) *daemon {
		t.Setenv("LOGPOND_HDFS_KEYTAB", keytab)
		t.Setenv("KRB5CCNAME", cache)
		d := newSite(t, cluster.URL+"/"+name).newDaemon(quickRoll, "*.log")
		d.appendLines("app.log", 10)
		d.start()
		d.awaitMetric("logpond_rows_total", isPositive)
		t.Setenv("LOGPOND_HDFS_KEYTAB", cluster.Keytab("hdfs")) // for the test's queries
		collectors = append(collectors, d)
		return d
	}
	cluster.Kinit(t, refreshed, "-l", life.String()) // not renewable
	fromKinit := start("refreshed", "", refreshed)
	cluster.Kinit(t, renewable, "-r", "1h")
	fromRenewal := start("renewed", "", renewable)
	fromKeytab := start("keytab", cluster.Keytab("logpond"), os.DevNull)
	firstTicketsGone := time.After(life)

	// busyDuring keeps commits in flight.
	busyDuring := func(work func()) {
		done, stopped := make(chan struct{}), make(chan struct{})
		defer func() { close(done); <-stopped }()
		go func() {
			defer close(stopped)
			for {
				select {
				case <-done:
					return
				case <-time.After(20 * time.Millisecond):
					for _, d := range collectors {
						d.appendLines("app.log", 10)
					}
				}
			}
		}()
		work()
	}
	awaitComplaint := func(d *daemon, text string) {
		d.eventually(func() error {
			log, err := os.ReadFile(d.logPath)
			if err == nil && !strings.Contains(string(log), text) {
				err = complain("not logged", []string{text})
			}
			return err
		})
	}

	busyDuring(func() {
		<-firstTicketsGone
		cluster.Run(t, "kill", "namenode")
		cluster.Run(t, "activate", "namenode2")
	})
	fromKeytab.awaitEachLine()
	fromRenewal.awaitEachLine()
	awaitComplaint(fromKinit, "expired at")
	fromRenewal.stop() // an outage that outlasts its ticket would end its renewals
	fromRenewal.expectEachLineOnce()
	collectors = []*daemon{fromKinit, fromKeytab}

	// No KDC for longer than a ticket lasts, and for a while no active NameNode.
	busyDuring(func() {
		cluster.Run(t, "kill", "kdc")
		ticketsGone := time.After(life)
		cluster.Run(t, "kill", "namenode2")
		<-ticketsGone
		fromKeytab.awaitMetric("logpond_spool_bytes", isPositive)
		cluster.Run(t, "restart", "kdc")
		cluster.Run(t, "restart", "namenode")
		cluster.Run(t, "activate", "namenode")
		cluster.Kadmin(t, "modprinc", "-maxlife", "1h", "logpond")
		cluster.Kinit(t, refreshed)
	})
	for _, d := range collectors {
		d.awaitEachLine()
		d.stop()
		d.expectEachLineOnce()
	}
}
