package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/endpointcreds"
	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// amazon names the server when no endpoint does.
const amazon = "Amazon S3"

// idleConnections covers the uploads and fetches that run at once.
const idleConnections = 32

// amazonS3 matches the hosts that have a DNS name for each bucket. Other servers seldom
// do, not even those that Amazon names, such as an instance or a load balancer.
var amazonS3 = regexp.MustCompile(`(^|\.)s3(-[a-z0-9-]+)?(\.dualstack)?(\.[a-z]+(-[a-z]+)+-\d+)?(\.vpce)?\.amazonaws\.com(\.cn)?(:443)?$`)

// configure makes the client from the settings, the AWS variables and the shared files.
func (s *Store) configure(ctx context.Context, settings Settings) error {
	// The SDK sends one request for credentials at a time, and would await a frozen one for good.
	forCredentials := awshttp.NewBuildableClient().WithTimeout(s.limits.stall)
	cfg, err := config.LoadDefaultConfig(ctx,
		config.WithRegion(settings.Region),
		config.WithDefaultRegion("us-east-1"), // which names a bucket's own
		config.WithSharedConfigProfile(settings.Profile),
		config.WithHTTPClient(forCredentials),
		config.WithEndpointCredentialOptions(func(o *endpointcreds.Options) { o.HTTPClient = forCredentials }),
		config.WithLogger(logging.Nop{}))
	if err != nil {
		return fmt.Errorf("%s; check s3.profile, the AWS_ variables and ~/.aws/config", scrub(err.Error(), aws.Credentials{}))
	}
	if !smithyhttp.ValidHostLabel(cfg.Region) {
		return errors.New("s3.region or AWS_REGION must be a name such as eu-west-1")
	}
	s.credentials, s.transport = cfg.Credentials, newTransport(cfg, s.limits.stall)
	s.client = awss3.NewFromConfig(cfg, func(o *awss3.Options) {
		s.server = amazon
		if endpoint := cmp.Or(settings.Endpoint, aws.ToString(o.BaseEndpoint)); endpoint != "" {
			s.server, err = hostOf(endpoint)
			o.BaseEndpoint, o.UsePathStyle = &endpoint, !amazonS3.MatchString(s.server)
		}
		// A redirect would take the session token to another server.
		o.HTTPClient = &http.Client{Transport: s.transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
		o.Retryer, o.RetryMaxAttempts = aws.NopRetryer{}, 0
		// The SDK's own checksums come in a chunked encoding that some servers store as if it were data.
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	})
	return err
}

func hostOf(endpoint string) (string, error) {
	u, err := url.Parse(endpoint)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || strings.ContainsAny(endpoint, "@?#") {
		return "", errors.New("s3.endpoint or AWS_ENDPOINT_URL must be a URL such as https://host:9000, with no user, password or query string")
	}
	return u.Host, nil
}

func newTransport(cfg aws.Config, stall time.Duration) *http.Transport {
	t := cfg.HTTPClient.(*awshttp.BuildableClient).GetTransport() // it has the CA bundle
	t.MaxIdleConnsPerHost, t.DisableCompression = idleConnections, true
	// Under HTTP/2 a busy connection would hide a stalled request.
	t.Protocols = new(http.Protocols)
	t.Protocols.SetHTTP1(true)
	t.TLSClientConfig.NextProtos, t.TLSNextProto = nil, nil
	t.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		socket, err := (&net.Dialer{Timeout: stall}).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return connection{socket, stall}, nil
	}
	return t
}

// connection gives up on a silent server, however long the whole transfer takes.
// Progress either way counts, since net/http awaits the reply while it still sends.
type connection struct {
	net.Conn
	stall time.Duration
}

func (c connection) Read(p []byte) (int, error) {
	if err := c.SetDeadline(time.Now().Add(c.stall)); err != nil {
		return 0, err
	}
	return c.Conn.Read(p)
}

func (c connection) Write(p []byte) (int, error) {
	if err := c.SetDeadline(time.Now().Add(c.stall)); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}
