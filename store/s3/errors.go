package s3

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"logpond/store"
)

const checkEndpoint = "check s3.endpoint or AWS_ENDPOINT_URL"

var errNotS3 = errors.New("it does not answer as S3 does")

// failure is a request's error in plain words. It does not wrap the SDK's, which
// may quote secrets, and whose io.EOF or EACCES must not pass for a file's.
type failure struct {
	text    string
	meaning error // in Go, if it has one

	status        int // 0 without an answer
	code          string
	bucketRegion  string
	isUnconnected bool
}

func (f *failure) Error() string { return f.text }
func (f *failure) Unwrap() error { return f.meaning }

func isTransient(err error) bool { return errors.Is(err, store.ErrAway) }

func statusOf(err error) int {
	if f, ok := errors.AsType[*failure](err); ok {
		return f.status
	}
	if answer, ok := errors.AsType[*smithyhttp.ResponseError](err); ok {
		return answer.HTTPStatusCode()
	}
	return 0
}

// explain turns an error of the SDK or the network into a failure.
func (s *Store) explain(err error, keys aws.Credentials) error {
	if err == nil || errors.Is(err, store.ErrReplaced) {
		return err
	}
	if cancelled, ok := errors.AsType[*smithy.CanceledError](err); ok {
		return cancelled.Err
	}
	f := &failure{status: statusOf(err)}
	var cause string
	refusal, isRefusal := errors.AsType[smithy.APIError](err)
	if answer, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && f.status >= http.StatusMultipleChoices {
		f.bucketRegion = answer.Response.Header.Get("X-Amz-Bucket-Region")
	}
	switch {
	// For an answer that is not in S3's form, the SDK makes up a refusal from its status.
	case isRefusal && !slices.Contains([]string{"UnknownError", strings.ReplaceAll(http.StatusText(f.status), " ", "")}, refusal.ErrorCode()):
		f.code = refusal.ErrorCode()
		cause = s.explainRefusal(f, scrub(refusal.ErrorMessage(), keys)) + " (" + scrub(f.code, keys) + ")"
		if f.code == "ExpiredToken" && keys.CanExpire { // their renewal is late
			f.meaning = store.ErrAway
		}
	case mayPass(f.status):
		cause, f.meaning = fmt.Sprintf("HTTP status %d", f.status), store.ErrAway
	case f.status >= http.StatusMultipleChoices && !isCutShort(err):
		cause = fmt.Sprintf("%v, but with HTTP status %d; %s", errNotS3, f.status, checkEndpoint)
	case errors.Is(err, errNotS3), f.status != 0 && !isCutShort(err):
		cause = fmt.Sprintf("%v; %s", errNotS3, checkEndpoint)
	default:
		cause = scrub(s.explainSilence(f, err), keys)
	}
	f.text = s.server + ": " + cause
	return f
}

func mayPass(status int) bool {
	return status >= http.StatusInternalServerError && status != http.StatusNotImplemented ||
		status == http.StatusTooManyRequests || status == http.StatusRequestTimeout
}

// isThrottling knows the codes that ask for patience under any status.
func isThrottling(code string) bool {
	_, found := retry.DefaultThrottleErrorCodes[code]
	return found
}

func isCutShort(err error) bool {
	_, isNetwork := errors.AsType[*net.OpError](err)
	return isNetwork || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
}

// explainRefusal words an error that the server sent, and gives it its meaning.
func (s *Store) explainRefusal(f *failure, message string) string {
	switch f.code {
	case "NoSuchKey":
		f.meaning = fs.ErrNotExist
		return "no such object"
	case "NoSuchBucket":
		return "the bucket does not exist; create it, or correct the URL"
	case "InvalidAccessKeyId", "SignatureDoesNotMatch", "InvalidToken", "InvalidTokenId", "ExpiredToken":
		return "the credentials were refused; " + checkCredentials
	case "AccessDenied":
		f.meaning = fs.ErrPermission
		return message + "; check what the policies allow these credentials"
	case "PermanentRedirect", "TemporaryRedirect", "AuthorizationHeaderMalformed", "IllegalLocationConstraintException", "InvalidRegion":
		return message + "; give the bucket's region in s3.region or AWS_REGION"
	case "RequestTimeTooSkewed":
		return "its clock and this machine's are too far apart"
	case "ConditionalRequestConflict", "OperationAborted", "RequestTimeout", "IncompleteBody", "BadDigest", "InternalError":
		f.meaning = store.ErrAway
	}
	if mayPass(f.status) || isThrottling(f.code) {
		f.meaning = store.ErrAway
	}
	return message
}

// explainSilence words the failure of a request that got no whole answer.
func (s *Store) explainSilence(f *failure, err error) string {
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return untrusted.Err.Error() + "; name its authority in AWS_CA_BUNDLE, or " + checkEndpoint
	}
	if errors.Is(err, http.ErrSchemeMismatch) {
		return "it speaks HTTP and not HTTPS; " + checkEndpoint
	}
	request, wasSent := errors.AsType[*url.Error](err)
	if !wasSent && !isCutShort(err) {
		return err.Error()
	}
	f.meaning = store.ErrAway
	network, isNetwork := errors.AsType[*net.OpError](err)
	f.isUnconnected = isNetwork && network.Op == "dial"
	errno, isErrno := errors.AsType[syscall.Errno](err)
	lookUp, isLookUp := errors.AsType[*net.DNSError](err)
	switch {
	case isLookUp:
		return lookUp.Name + ": " + lookUp.Err
	case isNetwork && os.IsTimeout(network):
		return fmt.Sprintf("no answer in %v", s.limits.stall)
	case isErrno:
		return errno.Error()
	case !wasSent, errors.Is(err, io.EOF):
		return "connection closed"
	}
	return request.Err.Error()
}
