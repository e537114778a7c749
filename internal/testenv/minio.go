package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// MinIO is a server that belongs to one test, which may therefore break it.
type MinIO struct {
	// URL is its bucket.
	URL string
	env []string
}

// StartMinIO starts a private MinIO and points the environment at it, until the test ends.
func StartMinIO(t testing.TB) *MinIO {
	t.Helper()
	S3Endpoint(t) // for the keys
	port := freePorts(t, 1)
	m := &MinIO{URL: "s3://" + S3Bucket, env: append(os.Environ(), fmt.Sprintf("S3_PORT=%d", port), "RUN="+t.TempDir())}
	t.Setenv("AWS_ENDPOINT_URL", fmt.Sprintf("http://127.0.0.1:%d", port))
	t.Cleanup(func() { m.Run(t, "stop") })
	m.Run(t, "start")
	return m
}

// Run runs scripts/minio.sh on the server.
func (m *MinIO) Run(t testing.TB, command string) {
	t.Helper()
	_, thisFile, _, _ := runtime.Caller(0)
	script := exec.Command(filepath.Join(filepath.Dir(thisFile), "../../scripts/minio.sh"), command)
	script.Env = m.env
	if output, err := script.CombinedOutput(); err != nil {
		t.Fatalf("minio.sh %s: %v\n%s", command, err, output)
	}
}
