//go:build integration

package hdfs

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/colinmarc/hdfs/v2/hadoopconf"

	"logpond/internal/testenv"
	"logpond/store"
	"logpond/store/storetest"
)

// reconfigure points the test at a copy of the Hadoop configuration with some changes.
func reconfigure(t *testing.T, changes hadoopconf.HadoopConf) {
	current, err := hadoopconf.LoadFromEnvironment()
	must(t, err)
	conf := hadoopconf.HadoopConf{}
	maps.Copy(conf, current)
	maps.Copy(conf, changes)
	site := "<configuration>"
	for name, value := range conf {
		site += fmt.Sprintf("<property><name>%s</name><value>%s</value></property>", name, value)
	}
	t.Setenv("HADOOP_CONF_DIR", filepath.Dir(tempFile(t, "core-site.xml", []byte(site+"</configuration>"))))
}

func tempFile(t *testing.T, name string, data []byte) string {
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, data, 0o600))
	return path
}

func openDescriptors(t *testing.T) int {
	entries, err := os.ReadDir("/proc/self/fd")
	must(t, err)
	return len(entries)
}

func testKerberos(t *testing.T, cluster *testenv.Cluster) {
	const principalKey = "dfs.namenode.kerberos.principal"
	keytab, location := Settings{Keytab: cluster.Keytab("logpond")}, cluster.URL+"/kerberos"
	openAs := func(t *testing.T, location string, settings Settings) *Store {
		t.Helper()
		s, err := New(t.Context(), location, store.Access{Mode: 0o666}, settings)
		must(t, err)
		t.Cleanup(func() { s.Close() })
		return s
	}
	// works writes and reads a file, and checks whose the NameNode takes it to be.
	works := func(t *testing.T, settings Settings, owner string) {
		t.Helper()
		s, data := openAs(t, location, settings), storetest.Noise(100_000)
		must(t, s.Put(t.Context(), "file", data))
		storetest.ExpectContent(t, s, "file", data)
		must(t, s.pool.use(t.Context(), func(c *client) error {
			info, err := c.Stat(s.path("file"))
			if err == nil && info.(interface{ Owner() string }).Owner() != owner {
				t.Errorf("the file is not %s's: %v", owner, info.Sys())
			}
			return err
		}))
	}
	fails := func(t *testing.T, settings Settings, wanted ...string) {
		t.Helper()
		expectFailure(t, 10*time.Second, opening(t, location, settings), wanted...)
	}
	expired := filepath.Join(t.TempDir(), "cache")
	cluster.Kinit(t, expired, "-l", "2s")
	expiry := time.After(2 * time.Second)

	t.Run("Keytab", func(t *testing.T) {
		t.Setenv("HADOOP_USER_NAME", "ignored")
		works(t, keytab, "logpond")
		works(t, Settings{Keytab: keytab.Keytab, Principal: "logpond@LOGPOND.TEST", User: "logpond"}, "logpond")
		fails(t, Settings{Keytab: keytab.Keytab, User: "ann"}, `"ann"`, "logpond@LOGPOND.TEST", "hdfs.user")
		fails(t, Settings{Keytab: keytab.Keytab, Principal: "ann"}, "no key for ann, only for logpond@LOGPOND.TEST", "hdfs.principal")
	})
	t.Run("Cache", func(t *testing.T) {
		fails(t, Settings{}, "no ticket", "KRB5CCNAME", "kinit")
		for _, cache := range []string{"FILE:" + filepath.Join(t.TempDir(), "cache"), "DIR:" + t.TempDir()} {
			cluster.Kinit(t, cache)
			t.Setenv("KRB5CCNAME", cache)
			works(t, Settings{}, "logpond")
		}
		fails(t, Settings{Principal: "ann"}, "belongs to logpond@LOGPOND.TEST")
	})
	t.Run("UserOfAnotherRealm", func(t *testing.T) {
		cluster.Kadmin(t, "-r", "PEOPLE.TEST", "addprinc", "-randkey", "ann")
		cluster.Kadmin(t, "-r", "PEOPLE.TEST", "ktadd", "-k", cluster.Keytab("ann"), "-e", "aes128-cts", "ann")
		ann := Settings{Keytab: cluster.Keytab("ann")}
		works(t, ann, "ann")
		s := openAs(t, cluster.URL, ann)
		expectFailure(t, 10*time.Second, func() error { return s.Put(t.Context(), "file", nil) }, "as Kerberos principal ann@PEOPLE.TEST")
	})
	t.Run("KeytabThatChanges", func(t *testing.T) {
		host, err := os.Hostname()
		must(t, err)
		name, settings := "bob/"+strings.ToLower(host), Settings{Keytab: cluster.Keytab("bob"), Principal: "bob/_HOST"}
		cluster.Kadmin(t, "addprinc", "-randkey", name)
		cluster.Kadmin(t, "ktadd", "-k", settings.Keytab, name)
		cluster.Kadmin(t, "cpw", "-randkey", name)
		fails(t, settings, "is not the KDC's", "hdfs.keytab")
		cluster.Kadmin(t, "ktadd", "-k", settings.Keytab, name) // beside the old keys
		works(t, settings, "bob")
		cluster.Kadmin(t, "delprinc", name)
		fails(t, settings, "the KDC does not know "+name, "hdfs.principal")
	})
	t.Run("NameNodePrincipal", func(t *testing.T) {
		reconfigure(t, hadoopconf.HadoopConf{principalKey: "nn/_HOST"})
		fails(t, keytab, "the KDC does not know nn/localhost@LOGPOND.TEST", principalKey)
		cluster.Kadmin(t, "addprinc", "-randkey", "nn/localhost")
		fails(t, keytab, "rejects the Kerberos ticket", principalKey)
		reconfigure(t, hadoopconf.HadoopConf{principalKey + ".ha.namenode": "hdfs/localhost"})
		works(t, keytab, "logpond")
	})
	t.Run("Protection", func(t *testing.T) {
		reconfigure(t, hadoopconf.HadoopConf{"dfs.data.transfer.protection": "", "hadoop.rpc.protection": ""})
		works(t, keytab, "logpond")
		reconfigure(t, hadoopconf.HadoopConf{"dfs.data.transfer.protection": "integrity"}) // the second that the DataNode lists
		works(t, keytab, "logpond")
		encrypting := openAs(t, location, keytab)
		encrypting.pool.encryptAllTransfers()
		expectFailure(t, 10*time.Second, func() error { return encrypting.Put(t.Context(), "other", []byte("data")) }, "dfs.encrypt.data.transfer")

		reconfigure(t, hadoopconf.HadoopConf{"dfs.data.transfer.protection": "privacy"})
		s := openAs(t, location, keytab)
		expectFailure(t, 10*time.Second, func() error { return s.Put(t.Context(), "other", []byte("data")) }, "dfs.data.transfer.protection")
		expectFailure(t, 10*time.Second, func() error { _, err := store.ReadFile(t.Context(), s, "file"); return err }, "dfs.data.transfer.protection")

		const reads = 20
		before := openDescriptors(t)
		for range reads {
			_, _ = store.ReadFile(t.Context(), s, "file")
		}
		if leaked := openDescriptors(t) - before; leaked >= reads/2 {
			t.Errorf("%d refused reads left %d sockets open", reads, leaked)
		}
	})
	t.Run("FileStillBeingWritten", func(t *testing.T) {
		s := openAs(t, location, keytab)
		must(t, s.pool.use(t.Context(), func(c *client) error {
			w, err := s.create(c, s.path("growing"))
			must(t, err)
			_, err = w.Write([]byte("so far"))
			must(t, errors.Join(err, w.Hsync()))
			storetest.ExpectContent(t, s, "growing", []byte("so far"))
			return nil
		}))
	})
	t.Run("RequestsAreEncrypted", func(t *testing.T) {
		nameNode := startProxy(t, "hdfs://"+cluster.NameNodes["namenode"]+"/kerberos")
		must(t, openAs(t, nameNode.location, keytab).Put(t.Context(), "confidential", nil))
		nameNode.mu.Lock()
		defer nameNode.mu.Unlock()
		if len(nameNode.requests) == 0 || bytes.Contains(nameNode.requests, []byte("confidential")) {
			t.Errorf("on the wire: %q", nameNode.requests)
		}
	})
	t.Run("OnlyOneSideHasKerberos", func(t *testing.T) {
		expectFailure(t, 10*time.Second, opening(t, testenv.HDFS(t), keytab), "does not use Kerberos", "hadoop.security.authentication")
		reconfigure(t, hadoopconf.HadoopConf{"hadoop.security.authentication": "simple"})
		fails(t, Settings{}, "demands Kerberos", "HADOOP_CONF_DIR")
	})
	t.Run("Expired", func(t *testing.T) {
		<-expiry
		t.Setenv("KRB5CCNAME", expired)
		fails(t, Settings{}, "expired at", "KRB5CCNAME", "kinit")
		if err := opening(t, location, Settings{Keytab: expired + ".absent"})(); err == nil || errors.Is(err, fs.ErrNotExist) {
			t.Errorf("got %v, want an error that cannot pass for a missing table", err)
		}
	})
	t.Run("KDCAwayOrSkewed", func(t *testing.T) {
		s := openAs(t, location, keytab)
		cluster.Run(t, "kill", "kdc")
		defer cluster.Run(t, "restart", "kdc")
		fails(t, keytab, "cannot reach the KDC of LOGPOND.TEST", "connection refused", "KRB5_CONFIG")
		s.pool.dropIdle()
		must(t, s.Put(t.Context(), "file", []byte("on a new connection")))

		skewed := *cluster
		skewed.Env = append(skewed.Env, "KDC_CLOCK_OFFSET=3600")
		skewed.Run(t, "restart", "kdc")
		defer cluster.Run(t, "kill", "kdc")
		fails(t, keytab, "clock skew")
	})
	t.Run("SilentKDCIsPassedOver", func(t *testing.T) {
		extra := fmt.Sprintf("[libdefaults]\nudp_preference_limit = 1\n[realms]\nLOGPOND.TEST = {\nkdc = %s\n}\n", listen(t).Addr())
		t.Setenv("KRB5_CONFIG", tempFile(t, "krb5.conf", []byte(extra+"include "+os.Getenv("KRB5_CONFIG"))))
		works(t, keytab, "logpond")
	})
}
