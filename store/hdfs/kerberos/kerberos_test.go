package kerberos

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"logpond/store/storetest"
)

var must = storetest.Must

func write(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestProfileOfADistribution(t *testing.T) {
	dir, included := t.TempDir(), t.TempDir()
	write(t, included, "kcm_default_ccache", "[libdefaults]\n default_ccache_name = KCM:\n")
	write(t, included, "backup.rpmsave", "[libdefaults]\n default_realm = OLD\n")
	write(t, included, "site.conf", "[realms]\n EXAMPLE.COM =\n {\n kdc = tcp/first:750\n }\n")
	main := write(t, dir, "krb5.conf", "includedir "+included+`
[libdefaults]
	# default_realm = COMMENT
	default_realm = EXAMPLE.COM
	dns_canonicalize_hostname = fallback
	default_ccache_name = KEYRING:persistent:%{uid}
[realms]
	EXAMPLE.COM = {
		auth_to_local_names = {
			kdc = nobody
		}
		auth_to_local = RULE:[1:$1@$0](.{3}@EXAMPLE.COM)s/@.*//
		kdc = second # the spare
		kdc = [::1]
	}
[domain_realm]
	.Hadoop.example.com = HADOOP
`)
	t.Setenv("KRB5_CONFIG", dir+"/absent:"+main+":"+write(t, dir, "later", "[libdefaults]\ndefault_realm = LATER\nclockskew = 7"))
	p, err := readProfile()
	must(t, err)
	conf, err := p.libraryConfig()
	must(t, err)
	if got, want := (kdcs{conf: conf}).addresses("EXAMPLE.COM"), []string{"first:750", "second:88", "[::1]:88"}; !slices.Equal(got, want) {
		t.Errorf("got the KDCs %q, want %q", got, want)
	}
	got := fmt.Sprintln(conf.LibDefaults.DefaultRealm, conf.LibDefaults.Clockskew, conf.ResolveRealm("nn.hadoop.example.com"), p.setting("default_ccache_name"))
	if want := "EXAMPLE.COM 7s HADOOP KCM:\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFailuresNameTheCauseAndTheSetting(t *testing.T) {
	dir := t.TempDir()
	keys, data := keytabOfAnn(t)
	good, cut := write(t, dir, "good", string(data)), write(t, dir, "cut", string(data[:len(data)-2]))
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer silent.Close()
	const base = "[libdefaults]\ndns_lookup_kdc = false\nudp_preference_limit = 1\n"

	for _, c := range []struct{ conf, keytab, cache, want string }{
		{conf: "include " + dir + "/krb5.conf", want: "includes itself"},
		{conf: "includedir " + dir + "/absent", want: "(KRB5_CONFIG): open " + dir + "/absent"},
		{conf: "clockskew = soon", want: "clockskew = soon"},
		{conf: "default_ccache_name = KEYRING:persistent:%{uid}", want: fmt.Sprintf(":%d (default_ccache_name in krb5.conf) is not a file", os.Getuid())},
		{cache: "KCM:", want: "KRB5CCNAME=FILE:"},
		{cache: dir + "/absent", want: "no ticket in"},
		{cache: write(t, dir, "empty", ""), want: "(KRB5CCNAME) is damaged"},
		{cache: write(t, dir, "half", "\x05\x04\x00\x0c\x00"), want: "(KRB5CCNAME) is damaged"},
		{keytab: dir + "/absent", want: "(hdfs.keytab): no such file"},
		{keytab: cut, want: "(hdfs.keytab) is damaged"},
		{keytab: good, want: "no KDC is known for the realm R"},
		{keytab: good, conf: fmt.Sprintf("[realms]\nR = {\nkdc = %s\n}", silent.Addr()), want: silent.Addr().String() + ": no answer"},
	} {
		t.Setenv("KRB5_CONFIG", write(t, dir, "krb5.conf", base+c.conf))
		t.Setenv("KRB5CCNAME", c.cache)
		t.Setenv("KRB5_CLIENT_KTNAME", "")
		_, err := LogIn(t.Context(), t.Context(), c.keytab, "")
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Fatalf("got %v, want an error with %q", err, c.want)
		}
		if errors.Is(err, fs.ErrNotExist) || strings.Contains(err.Error(), "\n") || strings.Contains(err.Error(), string(keys.Entries[0].Key.KeyValue[:8])) {
			t.Errorf("%q shows or wraps too much", err)
		}
	}
}
