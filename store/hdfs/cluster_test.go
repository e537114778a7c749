//go:build integration

package hdfs

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"testing"
	"time"

	gohdfs "github.com/colinmarc/hdfs/v2"

	"logpond/internal/testenv"
	"logpond/store"
	"logpond/store/storetest"
)

func open(t testing.TB, location string, access store.Access, limits limits) *Store {
	t.Helper()
	s, err := newWithLimits(t.Context(), location, access, Settings{}, limits)
	must(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func openDefault(t testing.TB, location string) *Store {
	t.Helper()
	return open(t, location, store.Access{}, defaultLimits)
}

func TestIntegrationConformance(t *testing.T) {
	t.Parallel()
	inspector := testenv.HDFSClient(t, testenv.HDFS(t))
	storetest.Run(t, storetest.Backend{
		NewRoot: func(t *testing.T) string { return testenv.HDFS(t) },
		Open: func(t *testing.T, root string, access store.Access) (store.Store, error) {
			return New(t.Context(), root, access, Settings{})
		},
		Inspect: func(_ *testing.T, location string) (fs.FileMode, string, error) {
			info, err := inspector.Stat(urlParts.FindStringSubmatch(location)[2])
			if err != nil {
				return 0, "", err
			}
			return info.Mode().Perm(), info.(*gohdfs.FileInfo).OwnerGroup(), nil
		},
		Group: "analysts",
	})
}

func TestIntegrationFilesOfSeveralBlocks(t *testing.T) {
	s := openDefault(t, testenv.HDFS(t))
	s.defaults.BlockSize = 1 << 20
	for _, size := range []int{2 << 20, 3<<20 + 1} {
		must(t, s.Put(t.Context(), "file", storetest.Noise(size)))
		storetest.ExpectContent(t, s, "file", storetest.Noise(size))
	}
}

func TestIntegrationListingOfSeveralPages(t *testing.T) {
	t.Parallel()
	s := openDefault(t, testenv.HDFS(t))
	names := make([]string, 1100) // the NameNode sends 1,000 at a time
	for i := range names {
		names[i] = fmt.Sprintf("%04d", i)
		must(t, s.Put(t.Context(), names[i], nil))
	}
	storetest.ExpectNames(t, s, ".", names...)
}

func TestIntegrationPutMakesNoNeedlessCalls(t *testing.T) {
	nameNode := startProxy(t, testenv.HDFS(t))
	s := openDefault(t, nameNode.location)
	for _, name := range []string{"a/b/c/1", "a/b/c/2", "a/b/d/3"} {
		must(t, s.Put(t.Context(), name, []byte("data")))
	}
	for method, want := range map[string]int{"getFileInfo": 0, "setPermission": 0, "getServerDefaults": 1, "mkdirs": 2, "create": 3} {
		if got := nameNode.callsTo(method); got != want {
			t.Errorf("%d calls to %s, want %d", got, method, want)
		}
	}
}

func TestIntegrationNameserviceSkipsAFrozenNameNode(t *testing.T) {
	direct := openDefault(t, testenv.HDFS(t))
	must(t, direct.Put(t.Context(), "file", []byte("data")))
	reconfigure(t, map[string]string{
		"fs.defaultFS":                         "hdfs://prod",
		"dfs.nameservices":                     "prod",
		"dfs.ha.namenodes.prod":                "frozen,live",
		"dfs.namenode.rpc-address.prod.frozen": listen(t).Addr().String(),
		"dfs.namenode.rpc-address.prod.live":   strings.Replace(direct.target.authority, "127.0.0.1", "localhost", 1),
	})

	for _, prefix := range []string{"hdfs://prod", "hdfs://"} {
		s := open(t, prefix+direct.target.root, store.Access{}, impatient)
		storetest.ExpectContent(t, s, "file", []byte("data"))
	}
}

func TestIntegrationProtectionWithoutKerberos(t *testing.T) {
	location := testenv.HDFS(t)
	reconfigure(t, map[string]string{"dfs.data.transfer.protection": "authentication"})
	must(t, open(t, location, store.Access{}, impatient).Put(t.Context(), "file", []byte("data")))
	reconfigure(t, map[string]string{"dfs.encrypt.data.transfer": "true"})
	expectFailure(t, 5*time.Second, opening(t, location, Settings{}), "dfs.encrypt.data.transfer is true here but not on the NameNode")
}

func TestIntegrationRefusalsAreExplainedAndNotRetried(t *testing.T) {
	location := testenv.HDFS(t)
	owner := open(t, location, store.Access{Mode: 0o666}, defaultLimits)
	must(t, owner.Put(t.Context(), "public", nil))
	must(t, openDefault(t, location).Put(t.Context(), "private/file", []byte("data")))
	asGuest := strings.Replace(location, "://", "://guest:secret@", 1)
	const soon = 5 * time.Second

	guest := openDefault(t, asGuest)
	expectFailure(t, soon, func() error { return guest.Put(t.Context(), "private/new", nil) }, `HDFS user "guest"`, location)
	if _, err := guest.Open(t.Context(), "private/file"); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("got %v, want fs.ErrPermission", err)
	}
	expectFailure(t, soon, func() error { return owner.Put(t.Context(), "a:b", nil) }, "does not allow ':'")
	expectFailure(t, soon, func() error { return owner.Put(t.Context(), strings.Repeat("x", 300), nil) }, "PathComponentTooLong")
	expectFailure(t, soon, func() error { return owner.Replace(t.Context(), "private", nil) }, "directories")

	outsider := open(t, asGuest, store.Access{Group: "analysts"}, defaultLimits)
	for _, name := range []string{"file", "folder/file"} {
		expectFailure(t, soon, func() error { return outsider.Put(t.Context(), name, []byte("data")) }, `group "analysts"`)
	}
	storetest.ExpectNames(t, owner, ".", "private", "public")
}

func TestIntegrationReadDoesNotResumeInAnotherFile(t *testing.T) {
	s := openDefault(t, testenv.HDFS(t))
	must(t, s.Put(t.Context(), "file", []byte("old content")))
	f, err := s.Open(t.Context(), "file")
	must(t, err)
	defer f.Close()
	must(t, s.Replace(t.Context(), "file", []byte("new content")))
	f.(*file).disconnect(io.ErrUnexpectedEOF)
	if _, err := io.ReadAll(f); !errors.Is(err, errReplaced) {
		t.Errorf("got %v, want %v", err, errReplaced)
	}
}

func TestIntegrationClosingTwiceIsHarmless(t *testing.T) {
	s := openDefault(t, testenv.HDFS(t))
	must(t, s.Close())
	must(t, s.Close())
	if err := s.Put(t.Context(), "file", nil); !errors.Is(err, fs.ErrClosed) {
		t.Errorf("got %v, want fs.ErrClosed", err)
	}
}

func BenchmarkPut(b *testing.B) {
	storetest.BenchmarkPut(b, func(b *testing.B) store.Store { return openDefault(b, testenv.HDFS(b)) })
}
