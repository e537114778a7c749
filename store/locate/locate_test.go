package locate_test

import (
	"strings"
	"testing"

	"logpond/store"
	"logpond/store/locate"
)

func TestLocalLocations(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	for location, want := range map[string]string{
		"/":                        "/",
		"logs":                     dir + "/logs",
		"at 12:30/100%":            dir + "/at 12:30/100%",
		"file://" + dir + "/a%20b": dir + "/a b",
		"file://localhost" + dir:   dir,
		"FILE:" + dir:              dir,
	} {
		s, err := locate.Open(t.Context(), location, store.Access{})
		if err != nil {
			t.Errorf("%s: %v", location, err)
		} else if got := s.Location("."); got != want {
			t.Errorf("%s opens %s, want %s", location, got, want)
		}
	}
}

func TestBadLocationsAreExplainedWithoutTheirPassword(t *testing.T) {
	for location, want := range map[string]string{
		"":                                 "empty",
		"ftp://me:secret@host/logs":        "ftp:// locations are not supported",
		"file://me:secret@host/logs":       "no host",
		"file://relative/logs":             "absolute path",
		"file://me:secret@host/%zz":        "malformed file:// URL",
		"hdfs://me:secret@host:port/logs":  "malformed HDFS URL",
		"hdfs://me:secret/slash@host/logs": "malformed HDFS URL",
	} {
		s, err := locate.Open(t.Context(), location, store.Access{})
		if s != nil || err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %v, want an error with %q", location, err, want)
		}
	}
}

func TestHasPassword(t *testing.T) {
	for location, want := range map[string]bool{
		"hdfs://me:secret@host/a": true, "hdfs://me:123@host": true, "hdfs://me:1a/b@host": true, "hdfs://me:/a@host": true, "hdfs:/me:secret@host": true,
		"hdfs://me@host:8020/a": false, "hdfs://me@host:8020/a@b": false, "hdfs://[::1]:8020/a@b": false, "s3://bucket/12:00@x": false, "/a:b@c": false,
	} {
		if locate.HasPassword(location) != want {
			t.Errorf("%s: got %v", location, !want)
		}
	}
}
