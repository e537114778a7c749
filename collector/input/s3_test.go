package input

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"logpond/internal/testenv"
)

// MinIO refuses such keys, and Amazon does not.
func TestKeysWithTwoSlashesAreReported(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<ListBucketResult><IsTruncated>false</IsTruncated>
			<Contents><Key>raw/a.log</Key></Contents><CommonPrefixes><Prefix>raw//</Prefix></CommonPrefixes></ListBucketResult>`)
	}))
	defer server.Close()
	testenv.KeepFromAWS()
	t.Setenv("AWS_ENDPOINT_URL", server.URL)
	t.Setenv("AWS_ACCESS_KEY_ID", "id")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "secret")
	var f Finder
	defer f.Close()
	f.Add(t.Context(), "s3://bucket/raw/")
	if len(f.Inputs) != 1 || f.Inputs[0].Path != "s3://bucket/raw/a.log" || len(f.Problems) != 1 || !strings.Contains(f.Problems[0].Error(), "two slashes") {
		t.Errorf("found %v, with the problems %v", f.Inputs, f.Problems)
	}
}
