package main

import (
	"errors"
	"log"
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"logpond/internal/testenv"
)

// TestMain puts this test binary on the PATH as logpond.
func TestMain(m *testing.M) {
	testscript.Main(isolated{m}, map[string]func(){"logpond": main})
}

// isolated keeps the tests from AWS and from the user's cache. It runs in their own process, and not in the commands that they start.
type isolated struct{ *testing.M }

func (m isolated) Run() int {
	testenv.KeepFromAWS()
	cache, err := os.MkdirTemp("", "logpond-cache")
	if err := errors.Join(err, os.Setenv("LOGPOND_CACHE_DIR", cache)); err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(cache) }()
	return m.M.Run()
}

func TestScripts(t *testing.T) {
	example, err := os.ReadFile("../../config.yaml")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("TZ", "UTC")
			for name, value := range testenv.AWSVariables() {
				env.Setenv(name, value)
			}
			return os.WriteFile(env.WorkDir+"/example.yaml", example, 0o600)
		},
	})
}
