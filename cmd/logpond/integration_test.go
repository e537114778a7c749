//go:build integration

package main

import (
	"bytes"
	"testing"

	"logpond/internal/testenv"
)

// onEachStore leaves S3 to TestIntegrationS3Writers.
func onEachStore(t *testing.T, times int, test func(t *testing.T, warehouse string, times int)) {
	t.Run("local", func(t *testing.T) { test(t, t.TempDir(), times) })
	t.Run("hdfs", func(t *testing.T) { test(t, testenv.HDFS(t), times) })
}

func TestIntegrationKilledLoads(t *testing.T) { onEachStore(t, 100, checkKills) }

func TestIntegrationRacingLoads(t *testing.T) { onEachStore(t, 4, checkRace) }

func TestIntegrationUnreachableHDFS(t *testing.T) {
	cluster := testenv.StartCluster(t)
	f := newFleet(t, cluster.URL+"/logs")
	f.grow("a-one", 1000, true)
	f.run(f.ingest("*"))
	loaded := *f
	f.grow("a-one", 1000, true)
	for server, cause := range map[string]string{"namenode": "NameNode", "datanode": "DataNode"} {
		cluster.Run(t, "kill", server)
		if out, err := f.ingest("*").CombinedOutput(); err == nil || !bytes.Contains(out, []byte(cause)) {
			t.Errorf("with the %s down, got %v: %s", server, err, out)
		}
		cluster.Run(t, "restart", server)
		loaded.expectEachRecordOnce()
	}
	f.run(f.ingest("*"))
	f.expectEachRecordOnce()
}
