package s3

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/sync/singleflight"

	"logpond/store/internal/backend"
)

// Put implements store.Store.
func (s *Store) Put(ctx context.Context, name string, data []byte) error {
	return s.change(ctx, "write", name, func(key string) error { return s.upload(ctx, key, data, nil) })
}

// Replace implements store.Store. Every put is atomic.
func (s *Store) Replace(ctx context.Context, name string, data []byte) error {
	return s.Put(ctx, name, data)
}

// PutIfAbsent implements store.Store.
func (s *Store) PutIfAbsent(ctx context.Context, name string, data []byte) error {
	return s.change(ctx, "write", name, func(key string) error { return s.uploadIfAbsent(ctx, key, data) })
}

// Delete implements store.Store. A folder goes by itself, with its last object.
func (s *Store) Delete(ctx context.Context, name string) error {
	return s.change(ctx, "delete", name, func(key string) error {
		err := s.retry(ctx, func() error {
			_, err := s.client.DeleteObject(ctx, &awss3.DeleteObjectInput{Bucket: &s.bucket, Key: &key})
			return err
		})
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}

// change runs an operation only on a server that can keep a table sound.
func (s *Store) change(ctx context.Context, op, name string, operation func(key string) error) error {
	return s.run(op, name, backend.CheckFileName, func(key string) error {
		if err := s.checkConditions(ctx); err != nil {
			return err
		}
		return operation(key)
	})
}

func (s *Store) upload(ctx context.Context, key string, data []byte, ifNoneMatch *string) error {
	sum := crc32.NewIEEE()
	sum.Write(data)
	checksum := base64.StdEncoding.EncodeToString(sum.Sum(nil))
	return s.retry(ctx, func() error {
		answer, err := s.client.PutObject(ctx, &awss3.PutObjectInput{
			Bucket: &s.bucket, Key: &key, Body: bytes.NewReader(data), ChecksumCRC32: &checksum, IfNoneMatch: ifNoneMatch,
		})
		if err == nil && answer.ETag == nil { // a gateway's own page must not pass for a stored object
			return errNotS3
		}
		return err
	})
}

func (s *Store) uploadIfAbsent(ctx context.Context, key string, data []byte) error {
	err := s.upload(ctx, key, data, aws.String("*"))
	if statusOf(err) == http.StatusPreconditionFailed {
		return fs.ErrExist
	}
	return err
}

const (
	// probeName stays in the store's root, so that later checks take one request.
	probeName = "_conditional_put_check"
	probeText = "Before it writes, Logpond checks that a conditional put cannot overwrite this object.\n"
	// A server may be swapped or downgraded under a collector that runs for months.
	checkLasts = 10 * time.Minute
)

// conditionCheck is shared by the writes that wait for it, so that each does not sit out an outage in turn.
type conditionCheck struct {
	underWay singleflight.Group
	passed   atomic.Pointer[time.Time] // when the server last refused to overwrite the probe
}

// checkConditions fails if the server cannot keep a table sound.
func (s *Store) checkConditions(ctx context.Context) error {
	if passed := s.conditions.passed.Load(); ctx.Err() != nil || passed != nil && time.Since(*passed) < checkLasts {
		return ctx.Err()
	}
	// Its listings cannot start after a key, so a table would not open once it had a checkpoint.
	if strings.HasSuffix(s.bucket, "--x-s3") {
		return errors.New("a directory bucket cannot hold a warehouse; use a general purpose bucket")
	}
	select {
	case check := <-s.conditions.underWay.DoChan("", func() (any, error) { return nil, s.probe(context.WithoutCancel(ctx)) }):
		return check.Err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// probe fails if the server lets a put with If-None-Match overwrite an object.
func (s *Store) probe(ctx context.Context) error {
	for range 2 { // the first may create it
		err := s.uploadIfAbsent(ctx, path.Join(s.root, probeName), []byte(probeText))
		if errors.Is(err, fs.ErrExist) {
			s.conditions.passed.Store(new(time.Now()))
			return nil
		} else if err != nil && statusOf(err) != http.StatusNotImplemented {
			return err
		}
	}
	return fmt.Errorf("%s does not honour conditional puts (If-None-Match), so writers would overwrite each other's commits; upgrade it, or name another in s3.endpoint", s.server)
}
