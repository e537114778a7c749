package main

import (
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"logpond/internal/testenv"
)

// TestMain puts this test binary on the PATH as logpond.
func TestMain(m *testing.M) {
	testscript.Main(withoutAWS{m}, map[string]func(){"logpond": main})
}

// withoutAWS prepares the tests' own process, and not the commands that they start.
type withoutAWS struct{ *testing.M }

func (m withoutAWS) Run() int {
	testenv.KeepFromAWS()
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
