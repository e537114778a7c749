package s3

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"logpond/store"
	"logpond/store/internal/backend"
)

// List implements store.Store. Folders have no time. Keys with two slashes in a
// row, which no name can reach, show as a special entry with an empty name.
func (s *Store) List(ctx context.Context, dir string) ([]store.Entry, error) {
	return s.list(ctx, dir, "", aws.String("/"))
}

// ListBelow implements store.Flat.
func (s *Store) ListBelow(ctx context.Context, dir, after string) ([]store.Entry, error) {
	return s.list(ctx, dir, after, nil)
}

func (s *Store) list(ctx context.Context, dir, after string, delimiter *string) (entries []store.Entry, err error) {
	err = s.run("list", dir, backend.CheckName, func(folder string) error {
		request := awss3.ListObjectsV2Input{Prefix: aws.String(prefixOf(folder)), Delimiter: delimiter}
		if after != "" {
			request.StartAfter = aws.String(*request.Prefix + after)
		}
		for {
			var p page
			if err := s.retry(ctx, func() (err error) { p, err = s.listPage(ctx, request); return err }); err != nil {
				return err
			}
			entries = append(entries, p.entries...)
			if request.ContinuationToken = p.next; p.next == nil {
				return nil
			}
		}
	})
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(entries, func(a, b store.Entry) int { return strings.Compare(a.Name, b.Name) })
	return withoutFolderMarkers(entries), nil
}

// withoutFolderMarkers drops the empty objects that some tools keep for a folder, under its name or with EMR's suffix.
func withoutFolderMarkers(entries []store.Entry) []store.Entry {
	isFolder := map[string]bool{}
	for _, entry := range entries {
		if entry.IsDir {
			isFolder[entry.Name] = true
		}
	}
	return slices.DeleteFunc(entries, func(entry store.Entry) bool {
		return !entry.IsDir && entry.Size == 0 && (isFolder[entry.Name] || strings.HasSuffix(entry.Name, "_$folder$"))
	})
}

type page struct {
	entries []store.Entry
	next    *string // nil after the last
}

func (s *Store) listPage(ctx context.Context, request awss3.ListObjectsV2Input) (p page, err error) {
	request.Bucket, request.EncodingType = &s.bucket, types.EncodingTypeUrl // XML cannot hold every character
	answer, err := s.client.ListObjectsV2(ctx, &request)
	if err != nil {
		return p, err
	}
	// Any web page would otherwise pass for an empty bucket.
	if answer.IsTruncated == nil || *answer.IsTruncated && answer.NextContinuationToken == nil {
		return p, errNotS3
	}
	if *answer.IsTruncated {
		p.next = answer.NextContinuationToken
	}
	nameOf := func(key *string) string {
		name := aws.ToString(key)
		if decoded, err := url.QueryUnescape(name); err == nil && answer.EncodingType == types.EncodingTypeUrl {
			name = decoded
		}
		return strings.TrimPrefix(name, *request.Prefix)
	}
	for _, object := range answer.Contents {
		// Consoles and Hadoop keep an empty folder as a key that ends in a slash.
		if name := nameOf(object.Key); name != "" && name != probeName && !strings.HasSuffix(name, "/") {
			p.entries = append(p.entries, store.Entry{Name: name, Size: aws.ToInt64(object.Size), ModTime: aws.ToTime(object.LastModified)})
		}
	}
	for _, folder := range answer.CommonPrefixes {
		name := strings.TrimSuffix(nameOf(folder.Prefix), "/")
		isReachable := name != "" && name != "." && name != ".."
		p.entries = append(p.entries, store.Entry{Name: name, IsDir: isReachable, IsSpecial: !isReachable})
	}
	return p, nil
}
