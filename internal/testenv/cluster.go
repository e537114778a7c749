package testenv

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// Cluster is an HDFS that belongs to one test, which may therefore break it.
type Cluster struct {
	// URL is hdfs://127.0.0.1:port, or the nameservice hdfs://ha.
	URL string
	// ConfDir has the Hadoop configuration, and in kerberos/ the keytabs and krb5.conf.
	ConfDir string
	// NameNodes has the addresses of namenode and, with HA, namenode2.
	NameNodes map[string]string
	// Env is the script's environment.
	Env []string
}

// StartCluster starts a private HDFS, which stops when the test ends. The
// variables are those of scripts/hdfs.sh, as in "HDFS_HA=1".
func StartCluster(t testing.TB, variables ...string) *Cluster {
	t.Helper()
	port, run := freePorts(t, 8), t.TempDir()
	c := &Cluster{
		ConfDir:   filepath.Join(run, "hdfs/conf"),
		NameNodes: map[string]string{"namenode": fmt.Sprintf("127.0.0.1:%d", port), "namenode2": fmt.Sprintf("127.0.0.1:%d", port+5)},
		Env:       slices.Concat(os.Environ(), []string{fmt.Sprintf("HDFS_PORT=%d", port), "RUN=" + run, "HDFS_HA=", "HDFS_KERBEROS=", "HDFS_SETTINGS="}, variables),
	}
	t.Cleanup(func() { c.Run(t, "stop") })
	c.URL = c.Run(t, "start")
	return c
}

// StartSecureCluster starts one with HA, Kerberos and some "key=value" settings,
// and points the test's environment at it, with no credentials.
func StartSecureCluster(t *testing.T, settings ...string) *Cluster {
	t.Helper()
	c := StartCluster(t, "HDFS_HA=1", "HDFS_KERBEROS=1", "HDFS_SETTINGS="+strings.Join(settings, " "))
	t.Setenv("HADOOP_CONF_DIR", c.ConfDir)
	t.Setenv("KRB5_CONFIG", filepath.Join(c.ConfDir, "kerberos/krb5.conf"))
	t.Setenv("KRB5CCNAME", filepath.Join(t.TempDir(), "no-cache"))
	t.Setenv("KRB5_CLIENT_KTNAME", "")
	return c
}

// Keytab is the path of a user's keytab. That of logpond exists from the start.
func (c *Cluster) Keytab(user string) string {
	return filepath.Join(c.ConfDir, "kerberos", user+".keytab")
}

// Kadmin runs kadmin.local, as in Kadmin(t, "addprinc", "-randkey", "ann").
func (c *Cluster) Kadmin(t testing.TB, args ...string) {
	t.Helper()
	c.Run(t, append([]string{"kerberos", "kadmin.local"}, args...)...)
}

// Kinit puts a ticket of the user logpond into a cache, with flags such as "-l", "5s".
func (c *Cluster) Kinit(t testing.TB, cache string, flags ...string) {
	t.Helper()
	c.Run(t, slices.Concat([]string{"kerberos", "kinit", "-k", "-t", c.Keytab("logpond"), "-c", cache}, flags, []string{"logpond"})...)
}

// Run runs scripts/hdfs.sh on the cluster, as in Run(t, "kill", "namenode"), and
// returns what it prints.
func (c *Cluster) Run(t testing.TB, args ...string) string {
	t.Helper()
	_, thisFile, _, _ := runtime.Caller(0)
	script := exec.Command(filepath.Join(filepath.Dir(thisFile), "../../scripts/hdfs.sh"), args...)
	var stderr strings.Builder
	script.Env, script.Stderr = c.Env, &stderr
	output, err := script.Output()
	if err != nil {
		t.Fatalf("hdfs.sh %v: %v\n%s%s", args, err, output, &stderr)
	}
	return strings.TrimSpace(string(output))
}

// freePorts returns the first of count consecutive free ports. They lie below
// the ephemeral range, so no outgoing connection takes one while a server is down.
func freePorts(t testing.TB, count int) int {
	t.Helper()
	for range 100 {
		if first := 20000 + rand.IntN(10000); canListen(first, count) {
			return first
		}
	}
	t.Fatalf("found no %d consecutive free ports", count)
	return 0
}

func canListen(first, count int) bool {
	for port := first; port < first+count; port++ {
		listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
		if err != nil {
			return false
		}
		listener.Close()
	}
	return true
}
