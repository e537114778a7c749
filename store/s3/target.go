package s3

import (
	"errors"
	"io/fs"
	"path"
	"regexp"
	"strings"
)

// target is what a URL points at.
type target struct {
	bucket string
	root   string // without a slash at either end; empty for the whole bucket
}

var (
	// The key is split off by hand because %, ? and # in it are literal.
	urlParts = regexp.MustCompile(`(?is)^s3a?://([a-z0-9][\w.-]*)(/.*)?$`)
	userInfo = regexp.MustCompile(`^[^/]*//[^/]*(@|:.*@)`)
	// A lone ? is a glob, or part of a key.
	queryString = regexp.MustCompile(`\?[\w.-]+=`)
)

// CheckURL refuses a URL that is malformed or may hold a secret, without quoting it.
func CheckURL(location string) error {
	_, err := parseTarget(location)
	return err
}

func parseTarget(location string) (target, error) {
	parts := urlParts.FindStringSubmatch(location)
	switch {
	case userInfo.MatchString(location):
		return target{}, errors.New("an S3 URL takes no credentials: give them in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or in a profile")
	case queryString.MatchString(location):
		return target{}, errors.New("an S3 URL takes no query string: give the server in s3.endpoint and the region in s3.region")
	case parts == nil:
		return target{}, errors.New("malformed S3 URL: write s3://bucket/prefix, and give a server other than Amazon's in s3.endpoint")
	}
	root := strings.TrimPrefix(path.Clean("/"+parts[2]), "/")
	if root != "" && !fs.ValidPath(root) {
		return target{}, errors.New("malformed S3 URL: a key must be UTF-8")
	}
	return target{bucket: parts[1], root: root}, nil
}

// prefixOf returns what the keys in a folder begin with.
func prefixOf(folder string) string {
	if folder == "" || folder == "." {
		return ""
	}
	return folder + "/"
}
