//go:build integration

package main

import (
	"bytes"
	"testing"

	"logpond/internal/testenv"
)

func onEachStore(t *testing.T, test func(t *testing.T, warehouse string)) {
	t.Run("local", func(t *testing.T) { test(t, t.TempDir()) })
	onRemoteStores(t, test)
}

func onRemoteStores(t *testing.T, test func(t *testing.T, warehouse string)) {
	t.Run("hdfs", func(t *testing.T) { test(t, testenv.HDFS(t)) })
	t.Run("s3", func(t *testing.T) { test(t, testenv.S3(t)) })
}

func TestIntegrationKilledLoads(t *testing.T) {
	t.Run("local", func(t *testing.T) { checkKills(t, t.TempDir(), 100) })
	t.Run("hdfs", func(t *testing.T) { checkKills(t, testenv.HDFS(t), 100) })
	t.Run("s3", func(t *testing.T) { checkKills(t, testenv.S3(t), 30) })
}

func TestIntegrationRacingLoads(t *testing.T) {
	onEachStore(t, func(t *testing.T, warehouse string) { checkRace(t, warehouse, 4) })
}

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
