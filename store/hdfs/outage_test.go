//go:build integration

package hdfs

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"logpond/internal/testenv"
	"logpond/store"
	"logpond/store/storetest"
)

func TestIntegrationLostReplies(t *testing.T) {
	nameNode := startProxy(t, testenv.HDFS(t))
	s := openDefault(t, nameNode.location)
	data := storetest.Noise(100_000)
	for _, method := range []string{"mkdirs", "create", "addBlock", "updateBlockForPipeline", "complete", "rename2"} {
		before := nameNode.callsTo(method)
		nameNode.loseNextReplyTo(method)
		must(t, s.PutIfAbsent(t.Context(), method+"/marker", data))
		if nameNode.callsTo(method) < before+2 {
			t.Errorf("%s was not repeated", method)
		}
		storetest.ExpectContent(t, s, method+"/marker", data)
		storetest.ExpectNames(t, s, method, "marker")
	}

	nameNode.loseNextReplyTo("rename2")
	if err := s.PutIfAbsent(t.Context(), "create/marker", []byte("loser")); !errors.Is(err, fs.ErrExist) {
		t.Errorf("got %v, want fs.ErrExist", err)
	}
	nameNode.loseNextReplyTo("rename2")
	must(t, s.Replace(t.Context(), "create/marker", []byte("replaced")))
	storetest.ExpectContent(t, s, "create/marker", []byte("replaced"))
	nameNode.loseNextReplyTo("delete")
	must(t, s.Delete(t.Context(), "create/marker"))
	storetest.ExpectNames(t, s, "create")
}

func TestIntegrationFrozenNameNode(t *testing.T) {
	t.Parallel()
	nameNode := startProxy(t, testenv.HDFS(t))
	patient, hasty := openDefault(t, nameNode.location), open(t, nameNode.location, store.Access{}, impatient)
	nameNode.frozen.Store(true)
	expectFailure(t, 10*time.Second, func() error { return hasty.Put(t.Context(), "file", nil) },
		"NameNode "+hasty.target.authority+": no answer in 2s")
	expectPromptCancel(t, func(ctx context.Context) error { return patient.Put(ctx, "file", nil) })

	nameNode.frozen.Store(false)
	must(t, hasty.Put(t.Context(), "file", []byte("data")))
	storetest.ExpectContent(t, patient, "file", []byte("data"))
}

func TestIntegrationOutages(t *testing.T) {
	t.Parallel()
	cluster := testenv.StartCluster(t)
	patient, hasty := openDefault(t, cluster.URL), open(t, cluster.URL, store.Access{}, impatient)
	big := storetest.Noise(40 << 20) // three blocks, and more than sockets buffer
	must(t, patient.Put(t.Context(), "big", big))

	// rideOut kills a server under a half-read file, starts writes, and expects
	// all of them to finish once the server is back.
	rideOut := func(t *testing.T, server string, meanwhile func()) {
		f, err := patient.Open(t.Context(), "big")
		must(t, err)
		defer f.Close()
		var read bytes.Buffer
		_, err = io.CopyN(&read, f, 1_000_001)
		must(t, err)

		cluster.Run(t, "kill", server)
		var calls errgroup.Group
		calls.Go(func() error { _, err := read.ReadFrom(f); return err })
		calls.Go(func() error { return patient.Put(t.Context(), server+"/data", big[:1<<20]) })
		calls.Go(func() error { return patient.PutIfAbsent(t.Context(), server+"/marker", []byte("marker")) })
		meanwhile()
		cluster.Run(t, "restart", server)
		must(t, calls.Wait())

		if !bytes.Equal(read.Bytes(), big) {
			t.Error("the resumed read returned wrong bytes")
		}
		storetest.ExpectContent(t, patient, server+"/data", big[:1<<20])
		storetest.ExpectContent(t, patient, server+"/marker", []byte("marker"))
		storetest.ExpectNames(t, patient, server, "data", "marker")
	}
	put := func(ctx context.Context, s *Store) error { return s.Put(ctx, "failed/file", []byte("data")) }
	read := func(ctx context.Context, s *Store) error { _, err := store.ReadFile(ctx, s, "big"); return err }

	t.Run("NameNodeKilled", func(t *testing.T) {
		rideOut(t, "namenode", func() {
			outage := time.After(12 * time.Second) // the restart adds a few more
			expectFailure(t, 5*time.Second, func() error { return put(t.Context(), hasty) }, "NameNode", "connection refused")
			<-outage
		})
	})
	t.Run("DataNodeKilled", func(t *testing.T) {
		rideOut(t, "datanode", func() {
			expectFailure(t, 10*time.Second, func() error { return put(t.Context(), hasty) }, "DataNode", "connection refused")
			storetest.ExpectNames(t, patient, "failed")
		})
	})
	t.Run("DataNodeFrozen", func(t *testing.T) {
		cluster.Run(t, "freeze", "datanode")
		defer cluster.Run(t, "thaw", "datanode")
		for _, call := range []func(context.Context, *Store) error{put, read} {
			expectFailure(t, 15*time.Second, func() error { return call(t.Context(), hasty) }, "DataNode", "no answer in 2s")
			expectPromptCancel(t, func(ctx context.Context) error { return call(ctx, patient) })
		}
		storetest.ExpectNames(t, patient, "failed")
	})
}
