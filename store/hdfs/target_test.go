package hdfs

import (
	"fmt"
	"os/user"
	"strings"
	"testing"

	"github.com/colinmarc/hdfs/v2/hadoopconf"
)

func TestParseTarget(t *testing.T) {
	t.Setenv("HADOOP_USER_NAME", "etl")
	t.Setenv("SECOND_NAMENODE", "nn2")
	conf := hadoopconf.HadoopConf{
		"fs.defaultFS":                    "hdfs://${dfs.nameservices}",
		"dfs.nameservices":                "prod",
		"dfs.ha.namenodes.prod":           "a,b",
		"dfs.namenode.rpc-address.prod.a": " nn1:9000\n",
		"dfs.namenode.rpc-address.prod.b": "${env.SECOND_NAMENODE}",
		"cycle":                           "${cycle}${cycle}",
	}
	for location, want := range map[string]string{
		"hdfs://nn/logs/":             "etl at nn:8020 [nn:8020] /logs",
		"hdfs://nn:9000":              "etl at nn:9000 [nn:9000] /",
		"hdfs://[::1]/logs":           "etl at [::1]:8020 [[::1]:8020] /logs",
		"hdfs://ann:secret@nn/a%20?#": "ann at nn:8020 [nn:8020] /a%20?#",
		"hdfs://prod/logs":            "etl at prod [nn1:9000 nn2:8020] /logs",
		"hdfs://prod:8020/logs":       "etl at prod [nn1:9000 nn2:8020] /logs",
		"hdfs:///logs":                "etl at prod [nn1:9000 nn2:8020] /logs",
		"hdfs://ann@/logs":            "ann at prod [nn1:9000 nn2:8020] /logs",
	} {
		parsed, err := parseTarget(location, Settings{}, conf)
		var addresses []string
		for _, node := range parsed.nameNodes {
			addresses = append(addresses, node.address)
		}
		got := fmt.Sprint(parsed.options.User, " at ", parsed.authority, " ", addresses, " ", parsed.root)
		if err != nil || got != want {
			t.Errorf("%s: got %s (%v), want %s", location, got, err, want)
		}
	}
}

func TestUserDefaultsToTheOperatingSystems(t *testing.T) {
	t.Setenv("HADOOP_USER_NAME", "")
	current, err := user.Current()
	must(t, err)
	parsed, err := parseTarget("hdfs://nn/logs", Settings{}, nil)
	if err != nil || parsed.options.User != current.Username {
		t.Errorf("got user %q (%v), want %q", parsed.options.User, err, current.Username)
	}
}

func TestOrderOfUserNames(t *testing.T) {
	t.Setenv("HADOOP_USER_NAME", "variable")
	for _, c := range []struct{ location, setting, want string }{
		{"hdfs://url@nn/logs", "setting", "url"}, {"hdfs://nn/logs", "setting", "setting"}, {"hdfs://nn/logs", "", "variable"},
	} {
		if parsed, err := parseTarget(c.location, Settings{User: c.setting}, nil); err != nil || parsed.options.User != c.want {
			t.Errorf("got user %q (%v), want %q", parsed.options.User, err, c.want)
		}
	}
}

func TestKeytabWithoutKerberosIsRefused(t *testing.T) {
	if _, err := parseTarget("hdfs://nn/logs", Settings{Keytab: "k"}, nil); err == nil || !strings.Contains(err.Error(), "hadoop.security.authentication") {
		t.Errorf("got %v", err)
	}
}

func TestBadTargetsAreExplained(t *testing.T) {
	for _, c := range []struct {
		location string
		conf     hadoopconf.HadoopConf
		want     string
	}{
		{"hdfs:///logs", nil, "HADOOP_CONF_DIR"},
		{"hdfs:///logs", hadoopconf.HadoopConf{"fs.defaultFS": "file:///"}, "fs.defaultFS"},
		{"hdfs:///logs", hadoopconf.HadoopConf{"fs.defaultFS": "hdfs://${master}:8020"}, "${master}"},
		{"hdfs://nn/logs", hadoopconf.HadoopConf{"hadoop.security.authentication": "kerberos"}, "dfs.namenode.kerberos.principal"},
		{"hdfs://prod/logs", hadoopconf.HadoopConf{"dfs.nameservices": "prod"}, "dfs.ha.namenodes.prod"},
		{"hdfs://nn/logs", hadoopconf.HadoopConf{"dfs.data.transfer.protection": "privacy"}, "without Kerberos"},
		{"hdfs://nn/a:b", nil, "does not allow ':'"},
		{"hdfs://nn:port/logs", nil, "malformed"},
	} {
		if _, err := parseTarget(c.location, Settings{}, c.conf); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %v: got %v, want an error with %q", c.location, c.conf, err, c.want)
		}
	}
}
