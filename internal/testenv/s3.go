package testenv

import (
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

// What scripts/minio.sh sets up.
const (
	S3Bucket    = "logpond"
	S3AccessKey = "test"
	S3SecretKey = "testsecret"
)

// AWSVariables keep a process from Amazon, from instance metadata and from the
// user's own credentials. They name the MinIO at $LOGPOND_TEST_S3, if there is one.
func AWSVariables() map[string]string {
	variables := map[string]string{
		"AWS_EC2_METADATA_DISABLED":   "true",
		"AWS_CONFIG_FILE":             os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
		// With no keys, nothing is sent to the stand-in.
		"AWS_ENDPOINT_URL": cmp.Or(os.Getenv("LOGPOND_TEST_S3"), "http://127.0.0.1:0"),
	}
	if os.Getenv("LOGPOND_TEST_S3") != "" {
		variables["AWS_ACCESS_KEY_ID"], variables["AWS_SECRET_ACCESS_KEY"] = S3AccessKey, S3SecretKey
	}
	return variables
}

// KeepFromAWS replaces the S3 settings of this process and its children by AWSVariables.
var KeepFromAWS = sync.OnceFunc(func() {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") || strings.HasPrefix(name, "LOGPOND_S3_") {
			_ = os.Unsetenv(name) // fails only for a malformed name
		}
	}
	for name, value := range AWSVariables() {
		_ = os.Setenv(name, value)
	}
})

// S3Endpoint returns $LOGPOND_TEST_S3, and points the environment at it.
func S3Endpoint(t testing.TB) string {
	t.Helper()
	KeepFromAWS()
	return require(t, "LOGPOND_TEST_S3", "scripts/minio.sh start")
}

// S3 returns the URL of a prefix on the MinIO at $LOGPOND_TEST_S3. It holds
// nothing yet, and is emptied when the test ends.
func S3(t testing.TB) string {
	t.Helper()
	client, bucket, prefix := S3Client(t), S3Bucket, "test-"+rand.Text()
	if _, err := client.HeadBucket(t.Context(), &s3.HeadBucketInput{Bucket: &bucket}); err != nil {
		t.Fatalf("no MinIO at %s (run scripts/minio.sh start): %v", S3Endpoint(t), err)
	}
	t.Cleanup(func() {
		ctx := context.Background()
		for pages := s3.NewListObjectsV2Paginator(client, &s3.ListObjectsV2Input{Bucket: &bucket, Prefix: &prefix}); pages.HasMorePages(); {
			page, err := pages.NextPage(ctx)
			if err == nil && len(page.Contents) > 0 {
				var doomed types.Delete
				for _, object := range page.Contents {
					doomed.Objects = append(doomed.Objects, types.ObjectIdentifier{Key: object.Key})
				}
				_, err = client.DeleteObjects(ctx, &s3.DeleteObjectsInput{Bucket: &bucket, Delete: &doomed})
			}
			if err != nil {
				t.Errorf("clean up: %v", err)
				return
			}
		}
	})
	return "s3://" + bucket + "/" + prefix
}

// S3Client returns a plain client of that MinIO, with which a test can check on the code under test.
func S3Client(t testing.TB) *s3.Client {
	t.Helper()
	return s3.New(s3.Options{
		BaseEndpoint: new(S3Endpoint(t)), UsePathStyle: true, Region: "us-east-1",
		Credentials: credentials.NewStaticCredentialsProvider(S3AccessKey, S3SecretKey, ""),
	})
}
