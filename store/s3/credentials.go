package s3

import (
	"context"
	"errors"
	"net/url"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/smithy-go"

	"logpond/store"
)

const checkCredentials = "check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_SESSION_TOKEN, or the profile (s3.profile, AWS_PROFILE)"

var errNoCredentials = errors.New("no AWS credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, name a profile in s3.profile or AWS_PROFILE, or give this machine a role")

// currentKeys returns the credentials, which the SDK renews before they expire.
func (s *Store) currentKeys(ctx context.Context) (aws.Credentials, error) {
	brief, cancel := context.WithTimeout(ctx, s.limits.stall)
	defer cancel()
	keys, err := s.credentials.Retrieve(brief)
	if err == nil || ctx.Err() != nil {
		return keys, ctx.Err()
	}
	// An instance's role is what the chain tries last.
	if aws.IsCredentialsProvider(s.credentials, (*ec2rolecreds.Provider)(nil)) {
		return keys, errNoCredentials
	}
	// Its error quotes what the program printed.
	if _, ok := errors.AsType[*processcreds.ProviderError](err); ok {
		return keys, errors.New("the profile's credential_process failed, or printed no valid credentials")
	}
	f := &failure{text: "cannot get AWS credentials: " + scrub(err.Error(), keys) + "; check the role's AWS_ variables, or the profile (s3.profile, AWS_PROFILE)"}
	_, isUnanswered := errors.AsType[*url.Error](err)
	refusal, isRefusal := errors.AsType[smithy.APIError](err)
	if isUnanswered || brief.Err() != nil || mayPass(statusOf(err)) || isRefusal && (refusal.ErrorFault() == smithy.FaultServer || isThrottling(refusal.ErrorCode())) {
		f.meaning = store.ErrAway
	}
	return keys, f
}

var (
	urlSecrets = regexp.MustCompile(`(://)[^\s"]*@|\?[^\s"]*=[^\s"]*`)
	// Signatures, keys and tokens are longer than any word.
	longRun = regexp.MustCompile(`[A-Za-z0-9+/%]{40,}=*`)
)

// scrub makes a server's or library's words fit to show: one short line without secrets.
func scrub(text string, keys aws.Credentials) string {
	for _, secret := range []string{keys.SecretAccessKey, keys.SessionToken} {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	text = longRun.ReplaceAllString(urlSecrets.ReplaceAllString(text, "$1***"), "***")
	text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r <= ' ' }), " ")
	return strings.ToValidUTF8(strings.TrimSuffix(text[:min(len(text), 400)], "."), "")
}
