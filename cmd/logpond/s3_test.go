//go:build integration

package main

import (
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/rogpeppe/go-internal/testscript"

	"logpond/internal/testenv"
)

// The transcripts have an empty prefix in $S3, and commands to put and delete objects in it.
func TestIntegrationS3Scripts(t *testing.T) {
	client := testenv.S3Client(t)
	keyOf := func(url string) *string { return new(strings.TrimPrefix(url, "s3://"+testenv.S3Bucket+"/")) }
	ignoring := testenv.S3Proxy(t, func(w http.ResponseWriter, r *http.Request, minio http.Handler) {
		if r.Header.Get("If-None-Match") == "" { // the header is signed, so it cannot just be taken off
			minio.ServeHTTP(w, r)
		} else {
			w.Header().Set("ETag", `"0"`)
		}
	})
	readOnly := testenv.S3Proxy(t, func(w http.ResponseWriter, r *http.Request, minio http.Handler) {
		if r.Method != http.MethodGet {
			t.Errorf("a reader sent %s %s", r.Method, r.URL.Path)
		}
		minio.ServeHTTP(w, r)
	})
	testscript.Run(t, testscript.Params{
		Dir: "testdata/s3",
		Setup: func(env *testscript.Env) error {
			for name, value := range testenv.AWSVariables() {
				env.Setenv(name, value)
			}
			prefix := testenv.S3(t)
			env.Vars = append(env.Vars, "TZ=UTC", "S3="+prefix, "PREFIX="+*keyOf(prefix), "IGNORING="+ignoring, "READ_ONLY="+readOnly,
				"LOGPOND_CACHE_DIR="+env.WorkDir+"/cache", "LOGPOND_SPOOL_DIR="+env.WorkDir+"/spool")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"put": func(ts *testscript.TestScript, _ bool, args []string) {
				_, err := client.PutObject(t.Context(), &s3.PutObjectInput{Bucket: new(testenv.S3Bucket), Key: keyOf(args[1]), Body: strings.NewReader(ts.ReadFile(args[0]))})
				ts.Check(err)
			},
			"delete": func(ts *testscript.TestScript, _ bool, args []string) {
				_, err := client.DeleteObject(t.Context(), &s3.DeleteObjectInput{Bucket: new(testenv.S3Bucket), Key: keyOf(args[0])})
				ts.Check(err)
			},
		},
	})
}

// These mostly wait, so they all run at once, which t.Parallel allows only with a core for each.
func TestIntegrationS3Writers(t *testing.T) {
	var running sync.WaitGroup
	for name, test := range map[string]func(*testing.T){
		"KilledLoads":           func(t *testing.T) { checkKills(t, testenv.S3(t), 20) },
		"RacingLoads":           func(t *testing.T) { checkRace(t, testenv.S3(t), 2) },
		"RacingLoadsWithFaults": checkRaceOnFaultyS3,
		"UpkeepThroughKills":    func(t *testing.T) { checkUpkeepThroughKills(t, testenv.S3(t), *turmoil/2) },
	} {
		running.Go(func() { t.Run(name, test) })
	}
	running.Wait()
}

func checkRaceOnFaultyS3(t *testing.T) {
	var requests, commits, lostCommits atomic.Int64
	f := newFleet(t, testenv.S3(t))
	f.env = append(f.env, "AWS_ENDPOINT_URL="+testenv.S3Proxy(t, func(w http.ResponseWriter, r *http.Request, minio http.Handler) {
		turn, commitTurn := requests.Add(1)%29, int64(0)
		if r.Method == http.MethodPut && strings.HasSuffix(r.URL.Path, ".json") {
			commitTurn = commits.Add(1) % 4
		}
		switch {
		case commitTurn == 1:
			lostCommits.Add(1)
			testenv.LoseReply(r, minio)
		case commitTurn == 3:
			testenv.RefuseAsS3(w, http.StatusConflict, "ConditionalRequestConflict", "A conflicting operation is in progress.")
		case turn == 0:
			testenv.RefuseAsS3(w, http.StatusServiceUnavailable, "SlowDown", "Please reduce your request rate.")
		case turn == 14:
			testenv.LoseReply(r, minio)
		default:
			minio.ServeHTTP(w, r)
		}
	}))
	f.race(1)
	if lostCommits.Load() < 2 {
		t.Errorf("only %d commits lost their replies", lostCommits.Load())
	}
}
