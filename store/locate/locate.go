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
	"logpond/store/s3"
)

// schemePrefix asks for one slash only, so that a mistyped hdfs:/logs does not
// become a local folder named "hdfs:".
var schemePrefix = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]*):/`)

// Settings say how to reach the stores on other machines, where a URL and the
// environment do not.
type Settings struct {
	HDFS hdfs.Settings
	S3   s3.Settings
}

// Open is Settings.Open with no settings.
func Open(ctx context.Context, location string, access store.Access) (store.Store, error) {
	return Settings{}.Open(ctx, location, access)
}

// Open returns the store at a local path or a file://, hdfs:// or s3:// URL. It
// creates nothing.
func (s Settings) Open(ctx context.Context, location string, access store.Access) (store.Store, error) {
	if location == "" {
		return nil, errors.New("the location is empty: give a path, an hdfs:// URL or an s3:// URL")
	}
	switch scheme := Scheme(location); scheme {
	case "":
		return asStore(local.New(location, access))
	case "file":
		path, err := pathOfFileURL(location)
		if err != nil {
			return nil, err
		}
		return asStore(local.New(path, access))
	case "hdfs":
		return asStore(hdfs.New(ctx, location, access, s.HDFS))
	case "s3":
		return asStore(s3.New(ctx, location, access, s.S3))
	default:
		return nil, fmt.Errorf("%s:// locations are not supported: give a local path or a file://, hdfs:// or s3:// URL", scheme)
	}
}

// Scheme returns a URL's scheme in its usual spelling, or nothing for a path.
func Scheme(location string) string {
	match := schemePrefix.FindStringSubmatch(location)
	switch {
	case match == nil:
		return ""
	case strings.EqualFold(match[1], "s3a"): // Hadoop's name for it
		return "s3"
	}
	return strings.ToLower(match[1])
}

// CheckQuotable refuses a URL that has a secret where its store takes none, so
// that the rest of it can be shown and kept.
func CheckQuotable(location string) error {
	if Scheme(location) == "s3" {
		return s3.CheckURL(location)
	}
	return nil
}

// A password may have slashes in it, so only digits and a slash after the colon are taken for a port.
var password = regexp.MustCompile(`(?s)^[^/]*/+[^/:[]*:(\d*|/.*|\d*[^\d/].*)@`)

// HasPassword reports whether a location is a URL that seems to hold one.
func HasPassword(location string) bool {
	return Scheme(location) != "" && password.MatchString(location)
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
