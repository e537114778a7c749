package input

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"logpond/internal/testenv"
)

// findOnS3 searches a bucket with keys that Amazon allows and MinIO does not.
// It has the listings of some prefixes, and every object reads as empty.
func findOnS3(t *testing.T, url string, listings map[string]string) *Finder {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if w.Header().Set("ETag", `"0"`); r.URL.Query().Has("list-type") {
			fmt.Fprintf(w, "<ListBucketResult><IsTruncated>false</IsTruncated>%s</ListBucketResult>", listings[r.URL.Query().Get("prefix")])
		}
	}))
	defer server.Close()
	testenv.KeepFromAWS()
	t.Setenv("AWS_ENDPOINT_URL", server.URL)
	t.Setenv("AWS_ACCESS_KEY_ID", "id")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "secret")
	var f Finder
	defer f.Close()
	f.Add(t.Context(), url)
	return &f
}

func TestKeysWithTwoSlashesAreReported(t *testing.T) {
	f := findOnS3(t, "s3://bucket/raw/", map[string]string{
		"raw/": "<Contents><Key>raw/a.log</Key></Contents><CommonPrefixes><Prefix>raw//</Prefix></CommonPrefixes>",
	})
	if len(f.Inputs) != 1 || f.Inputs[0].Path != "s3://bucket/raw/a.log" || len(f.Problems) != 1 || !strings.Contains(f.Problems[0].Error(), "two slashes") {
		t.Errorf("found %v, with the problems %v", f.Inputs, f.Problems)
	}
}

func TestFolderMarkersAreNoInput(t *testing.T) {
	listings := map[string]string{
		"raw/": `<Contents><Key>raw/node1</Key></Contents><Contents><Key>raw/node1_$folder$</Key></Contents>
			<CommonPrefixes><Prefix>raw/node1/</Prefix></CommonPrefixes>`,
		"raw/node1/": "<Contents><Key>raw/node1/a.log</Key></Contents>",
	}
	for _, url := range []string{"s3://bucket/raw/node1", "s3://bucket/raw", "s3://bucket/raw/", "s3://bucket/raw/node1/a.log"} {
		if f := findOnS3(t, url, listings); len(f.Inputs) != 1 || f.Inputs[0].Path != "s3://bucket/raw/node1/a.log" || f.Problems != nil {
			t.Errorf("%s: found %v, with the problems %v", url, f.Inputs, f.Problems)
		}
	}
}
