// Package locate opens the store that a path or URL names. Its errors never
// quote a URL, which may hold a password.
package locate

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"logpond/store"
	"logpond/store/hdfs"
	"logpond/store/local"
)

// schemePrefix asks for one slash only, so that a mistyped hdfs:/logs does not
// become a local folder named "hdfs:".
var schemePrefix = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]*):/`)

// Settings say how to reach the stores on other machines, where a URL and the
// environment do not.
type Settings struct{}

// Open is Settings.Open with no settings.
func Open(ctx context.Context, location string, access store.Access) (store.Store, error) {
	return Settings{}.Open(ctx, location, access)
}

// Open returns the store at a local path, a file:// URL or an hdfs:// URL. It
// creates nothing.
func (s Settings) Open(ctx context.Context, location string, access store.Access) (store.Store, error) {
	if location == "" {
		return nil, errors.New("the location is empty: give a path or an hdfs:// URL")
	}
	var scheme string
	if match := schemePrefix.FindStringSubmatch(location); match != nil {
		scheme = strings.ToLower(match[1])
	}
	switch scheme {
	case "":
		return asStore(local.New(location, access))
	case "file":
		path, err := pathOfFileURL(location)
		if err != nil {
			return nil, err
		}
		return asStore(local.New(path, access))
	case "hdfs":
		return asStore(hdfs.New(ctx, location, access))
	default:
		return nil, fmt.Errorf("%s:// locations are not supported: give a local path, a file:// URL or an hdfs:// URL", scheme)
	}
}

// asStore keeps a failed constructor's nil pointer from becoming a non-nil Store.
func asStore[S store.Store](s S, err error) (store.Store, error) {
	if err != nil {
		return nil, err
	}
	return s, nil
}

func pathOfFileURL(location string) (string, error) {
	u, err := url.Parse(location)
	if err != nil || strings.ContainsAny(location, "?#") {
		return "", errors.New("malformed file:// URL: percent-encode %, ? and #, or give a plain path")
	}
	if u.User != nil || u.Path == "" || (u.Host != "" && u.Host != "localhost") {
		return "", errors.New("a file:// URL takes an absolute path and no host, as in file:///var/logpond")
	}
	return u.Path, nil
}
