//go:build integration

package hdfs

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"logpond/internal/testenv"
	"logpond/store"
	"logpond/store/storetest"
)

// TestIntegrationSecureNameservice shares one cluster, since starting it takes longest.
func TestIntegrationSecureNameservice(t *testing.T) {
	// Its standby answers reads, as an observer does, and would be believed if nothing checked.
	cluster := testenv.StartSecureCluster(t, "dfs.ha.allow.stale.reads=true", "hadoop.rpc.protection=privacy", "dfs.data.transfer.protection=authentication,integrity")
	t.Run("Kerberos", func(t *testing.T) { testKerberos(t, cluster) })
	t.Run("Failover", func(t *testing.T) { testFailover(t, cluster) })
}

func testFailover(t *testing.T, cluster *testenv.Cluster) {
	t.Setenv("KRB5_CLIENT_KTNAME", cluster.Keytab("logpond"))
	limits := defaultLimits
	limits.stall = 3 * time.Second  // so that a frozen NameNode is given up sooner
	limits.outage = 2 * time.Minute // a busy machine is slow to start haadmin
	s := open(t, cluster.URL+"/failover", store.Access{}, limits)
	big := storetest.Noise(17 << 20) // two blocks
	must(t, s.Put(t.Context(), "big", big))

	// across runs a failover under a half-read file and racing writers.
	across := func(name string, failover func(t *testing.T)) {
		t.Run(name, func(t *testing.T) {
			f, err := s.Open(t.Context(), "big")
			must(t, err)
			defer f.Close()
			var read bytes.Buffer
			_, err = io.CopyN(&read, f, 1_000_001)
			must(t, err)
			raceDuring(t, s, name, func() { failover(t) })
			_, err = read.ReadFrom(f)
			if must(t, err); !bytes.Equal(read.Bytes(), big) {
				t.Error("the read returned wrong bytes")
			}
		})
	}
	across("Graceful", func(t *testing.T) {
		reader := open(t, cluster.URL+"/failover", store.Access{}, impatient)
		cluster.Run(t, "demote", "namenode")
		expectFailure(t, 10*time.Second, func() error { _, err := reader.List(t.Context(), "."); return err }, "is a standby")
		expectFailure(t, 10*time.Second, opening(t, cluster.URL, Settings{}), "no NameNode in dfs.ha.namenodes.ha is active",
			cluster.NameNodes["namenode"]+" is a standby", cluster.NameNodes["namenode2"]+" is a standby")
		cluster.Run(t, "activate", "namenode2")
		expectFailure(t, 10*time.Second, opening(t, "hdfs://"+cluster.NameNodes["namenode"]+"/logs", Settings{}), "is a standby", "hdfs://ha/logs")
	})
	across("KilledAndFailedBack", func(t *testing.T) {
		cluster.Run(t, "kill", "namenode2")
		cluster.Run(t, "activate", "namenode")
	})
	cluster.Run(t, "restart", "namenode2")
	across("Frozen", func(t *testing.T) {
		cluster.Run(t, "freeze", "namenode")
		cluster.Run(t, "activate", "namenode2")
		storetest.ExpectContent(t, open(t, cluster.URL+"/failover", store.Access{}, limits), "big", big)
	})
}

// raceDuring has writers race for one numbered marker after another, from before
// an event until well after it. Each marker must have one winner, and be seen by
// every loser at once.
func raceDuring(t *testing.T, s *Store, folder string, event func()) {
	const writers = 3
	var (
		group   errgroup.Group
		winners sync.Map // by marker
		wins    atomic.Int64
		done    atomic.Bool
	)
	for writer := range writers {
		group.Go(func() error {
			defer done.Store(true)
			for n := 0; !done.Load(); n++ {
				name, claim := fmt.Sprintf("%s/%06d", folder, n), fmt.Appendf(nil, "writer %d", writer)
				switch err := s.PutIfAbsent(t.Context(), name, claim); {
				case errors.Is(err, fs.ErrExist):
					if stored, err := store.ReadFile(t.Context(), s, name); err != nil || bytes.Equal(stored, claim) {
						return errors.Join(fmt.Errorf("%s lost %s, which holds %q", claim, name, stored), err)
					}
				case err != nil:
					return err
				default:
					if _, twice := winners.LoadOrStore(name, claim); twice {
						return fmt.Errorf("%s has two winners", name)
					}
					wins.Add(1)
				}
			}
			return nil
		})
	}
	awaitMoreWins := func() {
		for goal := wins.Load() + 2*writers; wins.Load() < goal && !done.Load(); {
			time.Sleep(time.Millisecond)
		}
	}
	defer done.Store(true)
	awaitMoreWins()
	event()
	awaitMoreWins()
	done.Store(true)
	must(t, group.Wait())

	var names []string
	for name, claim := range winners.Range {
		storetest.ExpectContent(t, s, name.(string), claim.([]byte))
		names = append(names, fmt.Sprintf("%06d", len(names)))
	}
	storetest.ExpectNames(t, s, folder, names...)
}

func opening(t *testing.T, location string, settings Settings) func() error {
	return func() error {
		s, err := New(t.Context(), location, store.Access{}, settings)
		if err == nil {
			s.Close()
		}
		return err
	}
}
