//go:build integration

package s3

import (
	"io/fs"
	"testing"

	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"

	"logpond/internal/testenv"
	"logpond/store"
	"logpond/store/storetest"
)

func TestIntegrationConformance(t *testing.T) {
	storetest.Run(t, storetest.Backend{
		NewRoot: func(t *testing.T) string { return testenv.S3(t) },
		Open: func(t *testing.T, root string, access store.Access) (store.Store, error) {
			return New(t.Context(), root, access, Settings{})
		},
		Inspect: func(t *testing.T, location string) (fs.FileMode, string, error) {
			target, err := parseTarget(location)
			storetest.Must(t, err)
			found, err := testenv.S3Client(t).ListObjectsV2(t.Context(), &awss3.ListObjectsV2Input{Bucket: &target.bucket, Prefix: &target.root})
			if err == nil && len(found.Contents) == 0 {
				err = fs.ErrNotExist
			}
			return 0, "", err
		},
	})
}

func BenchmarkPut(b *testing.B) {
	storetest.BenchmarkPut(b, func(b *testing.B) store.Store {
		s, err := New(b.Context(), testenv.S3(b), store.Access{}, Settings{})
		storetest.Must(b, err)
		return s
	})
}
