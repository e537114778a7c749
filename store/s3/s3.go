// Package s3 is a store.Store in a bucket of Amazon S3 or a server like it. It
// writes nothing to a server that ignores conditional puts. No call outlasts a
// frozen server or a cancelled context, throttling and short outages are ridden
// out by retrying, and no error holds a secret.
package s3

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"

	"logpond/store"
	"logpond/store/internal/backend"
)

// Settings win over the AWS variables and shared files. Each may be empty.
type Settings struct {
	Endpoint string // the URL of a server other than Amazon's
	Region   string
	Profile  string // in the shared files
}

// limits bound how long a call waits for S3.
type limits struct {
	// firstContact is the server's time to answer when the store is opened.
	firstContact time.Duration
	// stall is how long a connection may stay silent when an answer is due.
	stall time.Duration
	// outage is how long a call keeps trying after its first failure.
	outage time.Duration
}

var defaultLimits = limits{firstContact: 4 * time.Second, stall: 15 * time.Second, outage: 30 * time.Second}

// firstPause is not tiny, because the commonest failure is a plea to slow down.
const firstPause = 20 * time.Millisecond

// Store holds objects under one prefix. It has folders only in that names share a beginning.
type Store struct {
	target
	limits      limits
	client      *awss3.Client
	transport   *http.Transport
	credentials aws.CredentialsProvider
	server      string // for errors
	conditions  conditionCheck
}

var _ store.Flat = (*Store)(nil)

// New connects to the store at s3://bucket/prefix. It writes nothing, and fails
// within seconds if the server, the credentials or the bucket will not do.
func New(ctx context.Context, location string, access store.Access, settings Settings) (*Store, error) {
	return newWithLimits(ctx, location, access, settings, defaultLimits)
}

func newWithLimits(ctx context.Context, location string, access store.Access, settings Settings, limits limits) (*Store, error) {
	target, err := parseTarget(location)
	if err != nil {
		return nil, err
	}
	if access != (store.Access{}) {
		return nil, errors.New("S3 has no groups or modes: remove the permissions setting, and say who may read in the bucket's policy")
	}
	s := &Store{target: target, limits: limits}
	if err = s.configure(ctx, settings); err == nil {
		err = s.makeContact(ctx)
	}
	if err != nil {
		s.Close()
		return nil, s.describe("connect to", ".", err)
	}
	return s, nil
}

// Location returns the URL of a name. As in Hadoop and the AWS CLI, the key is not percent-encoded.
func (s *Store) Location(name string) string {
	return "s3://" + path.Join(s.bucket, s.root, name)
}

// Close drops the idle connections.
func (s *Store) Close() error {
	if s.transport != nil {
		s.transport.CloseIdleConnections()
	}
	return nil
}

// run gives an operation the key of a name that passes check, and words its error.
func (s *Store) run(op, name string, check func(string) error, operation func(key string) error) error {
	if err := check(name); err != nil {
		return s.describe("look in", ".", err)
	}
	return s.describe(op, name, operation(path.Join(s.root, name)))
}

// retry runs a request that is safe to repeat, riding out an outage.
func (s *Store) retry(ctx context.Context, request func() error) error {
	return backend.Retry(ctx, firstPause, s.limits.outage, isTransient, func() error { return s.attempt(ctx, request) })
}

// attempt runs a request once. It asks for the credentials itself, which the SDK
// caches, to tell a failure to get them from a failure of S3.
func (s *Store) attempt(ctx context.Context, request func() error) error {
	keys, err := s.currentKeys(ctx)
	if err != nil {
		return err
	}
	return s.explain(request(), keys)
}

// describe turns an error into one line that says what failed, where and why.
func (s *Store) describe(op, name string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: s.Location(name), Err: err}
}

// makeContact makes the first request, and moves to the bucket's own region if the answer names one.
func (s *Store) makeContact(ctx context.Context) error {
	if _, err := s.currentKeys(ctx); err != nil {
		return err
	}
	err := s.greet(ctx)
	if f, ok := errors.AsType[*failure](err); ok && f.bucketRegion != "" && f.bucketRegion != s.client.Options().Region {
		s.client = awss3.New(s.client.Options(), func(o *awss3.Options) { o.Region = f.bucketRegion })
		err = s.greet(ctx)
	}
	f, ok := errors.AsType[*failure](err)
	switch {
	case ok && f.code == "AccessDenied" && s.root == "":
		return nil // logs are found from the top of a bucket, by users who may see only a part of it
	case ok && f.code != "" && isTransient(err):
		return nil // the right server is busy, and the calls to come have more patience
	case isTransient(err) && s.server == amazon: // whose host name is made from the region
		return fmt.Errorf("%w; check s3.region or AWS_REGION, or name another server in s3.endpoint", err)
	case isTransient(err):
		return fmt.Errorf("%w; %s", err, checkEndpoint)
	}
	return err
}

// greet retries only a server that answers: a wrong address is likelier than an outage.
func (s *Store) greet(ctx context.Context) error {
	brief, cancel := context.WithTimeout(ctx, s.limits.firstContact)
	defer cancel()
	hasAnswered := func(err error) bool {
		f, ok := errors.AsType[*failure](err)
		return ok && isTransient(err) && !f.isUnconnected
	}
	var latest error = &failure{text: fmt.Sprintf("%s: no answer in %v", s.server, s.limits.firstContact), meaning: store.ErrAway}
	err := backend.Retry(brief, firstPause, s.limits.firstContact/2, hasAnswered, func() error {
		err := s.attempt(brief, func() error {
			_, err := s.listPage(brief, awss3.ListObjectsV2Input{Prefix: aws.String(prefixOf(s.root)), Delimiter: aws.String("/"), MaxKeys: aws.Int32(1)})
			return err
		})
		if brief.Err() == nil {
			latest = err
		}
		return err
	})
	if ctx.Err() == nil && errors.Is(err, context.DeadlineExceeded) {
		return latest
	}
	return err
}
