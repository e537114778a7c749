//go:build integration

package main

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
)

const releaseTag, oneError = "v0.77.0", "2026-03-02 10:00:00,000 ERROR [t] a.B: boom\n"

// machine runs programs in a folder, with only the given environment.
type machine struct {
	reader
	env []string
}

func newMachine(t *testing.T, env ...string) machine {
	return machine{reader{T: t, dir: t.TempDir()}, append([]string{"PATH=/nonexistent"}, env...)}
}

func (m machine) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env = m.dir, m.env
	return cmd
}

func (m machine) expect(want, name string, args ...string) {
	m.Helper()
	if out, err := m.command(name, args...).CombinedOutput(); err != nil || !strings.Contains(string(out), want) {
		m.Fatalf("%s %q: want %q, got %v:\n%s", name, args, want, err, out)
	}
}

func (m machine) read(name string) string {
	text, err := os.ReadFile(name)
	m.must(err)
	return string(text)
}

// start runs collect or serve until stop, and returns its HTTP address.
func (m machine) start(name string, args ...string) (address string, stop func()) {
	cmd := m.command(name, args...)
	log, err := cmd.StderrPipe()
	m.must(err)
	m.must(cmd.Start())
	m.Cleanup(func() { _ = cmd.Process.Kill() })
	var record struct{ Msg, Level, HTTP string }
	for lines := bufio.NewScanner(log); record.Msg != "collecting"; {
		if !lines.Scan() || json.Unmarshal(lines.Bytes(), &record) != nil || record.Level != "INFO" {
			m.Fatalf("%s: %s", cmd, lines.Text())
		}
	}
	return record.HTTP, func() {
		m.must(cmd.Process.Signal(syscall.SIGTERM))
		m.must(cmd.Wait())
	}
}

func (m machine) get(url string) string {
	response, err := http.Get(url)
	m.must(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		m.Fatalf("%s: %s, %v", url, response.Status, err)
	}
	return string(body)
}

func TestIntegrationRelease(t *testing.T) {
	checkout, _ := filepath.Abs("../..")
	builder := newMachine(t)
	builder.env = append(os.Environ(), "CHECKOUT="+checkout, "TAG="+releaseTag, "GOBIN="+builder.dir+"/gobin",
		"GIT_CONFIG_GLOBAL=/dev/null", "GOFLAGS=-buildvcs=auto") // Go's default, which a machine's settings may have changed
	// Both builds are of one clone, so they share all but the linking.
	builder.expect(".tar.gz: OK", "bash", "-ec", `
		git init -q --bare origin
		git --git-dir=origin --work-tree="$CHECKOUT" add -A
		git --git-dir=origin --work-tree="$CHECKOUT" -c user.name=test -c user.email=test@example.com commit -qm snapshot
		git --git-dir=origin tag "$TAG"
		git clone -q "file://$PWD/origin" clone
		(cd clone; go install ./cmd/logpond; scripts/release.sh; cd dist; sha256sum -c *.sha256)
		tar -xzf clone/dist/*.tar.gz
		rm -rf clone origin`)
	unpacked := filepath.Join(builder.dir, strings.Join([]string{"logpond", releaseTag, runtime.GOOS, runtime.GOARCH}, "-"))

	t.Run("archive", func(t *testing.T) { checkInstalled(t, unpacked+"/bin/logpond") })
	t.Run("go install", func(t *testing.T) { checkInstalled(t, builder.dir+"/gobin/logpond") })
	t.Run("service", func(t *testing.T) { checkService(t, unpacked) })
	for name, want := range map[string]string{
		"share/bash-completion/completions/logpond":    "-F __start_logpond logpond",
		"share/zsh/site-functions/_logpond":            "#compdef logpond",
		"share/fish/vendor_completions.d/logpond.fish": "complete -c logpond",
		"share/doc/logpond/docs/install.md":            "# Installing",
		"share/doc/logpond/NOTICES.txt":                "DuckDB Foundation",
		"share/doc/logpond/REQUIRES.txt":               "GLIBCXX_3.",
	} {
		if !strings.Contains(builder.read(filepath.Join(unpacked, name)), want) {
			t.Errorf("%s lacks %q", name, want)
		}
	}
}

func checkInstalled(t *testing.T, logpond string) {
	m := newMachine(t, "HOME="+t.TempDir(), "LOGPOND_TOKEN=a-token-for-this-test")
	m.expect("logpond "+releaseTag+" (go", logpond, "version")
	m.expect("logpond "+releaseTag+" (go", logpond, "--version")
	m.expect("Loaded 100,000 rows", logpond, "demo")
	m.write("app.log", oneError)
	m.expect("1 row", logpond, "ingest", "app", "app.log", "--format", "log4j", "--timezone", "Asia/Tokyo")
	m.expect("hour,message\n1,boom\n", logpond, "query", "-o", "csv", "SELECT hour, message FROM app")

	address, stop := m.start(logpond, "serve", "--listen", "127.0.0.1:0")
	defer stop()
	if _, answer := (served{reader: m.reader, address: address}).post("a-token-for-this-test", "/v1/query", "SELECT count(*) AS n FROM demo"); answer != "n\n100000\n" {
		t.Errorf("serve answered %q", answer)
	}
	assets := regexp.MustCompile(`static/[\w.]+`).FindAllString(m.get("http://"+address+"/"), -1)
	for _, asset := range assets {
		if m.get("http://"+address+"/"+asset) != m.read("../../server/web/"+asset) {
			t.Errorf("%s differs from its source", asset)
		}
	}
	if len(assets) < 2 {
		t.Errorf("the page has only %q", assets)
	}
}

// checkService runs the unit's command, with its environment and the archive's
// settings, after moving their system folders to one of the test's own.
func checkService(t *testing.T, unpacked string) {
	m := newMachine(t)
	moved := strings.NewReplacer("/usr/local", unpacked, "/etc/", m.dir+"/etc/", "/var/", m.dir+"/var/")
	m.write("etc/logpond/config.yaml", moved.Replace(m.read(unpacked+"/etc/logpond/config.yaml")))
	unit := map[string][]string{}
	for line := range strings.Lines(moved.Replace(m.read(unpacked + "/lib/systemd/system/logpond.service"))) {
		key, value, _ := strings.Cut(line, "=")
		unit[key] = append(unit[key], strings.Fields(value)...)
	}
	m.env = append(m.env, unit["Environment"]...)
	m.write("var/log/hadoop/hdfs/namenode.log", oneError)
	logpond := unit["ExecStart"][0]
	_, stop := m.start(logpond, unit["ExecStart"][1:]...)
	defer stop()
	for end := time.Now().Add(time.Minute); ; time.Sleep(200 * time.Millisecond) {
		out, _ := m.command(logpond, "query", "--warehouse", "var/lib/logpond/warehouse", "-o", "csv", "SELECT message FROM hadoop").CombinedOutput()
		if string(out) == "message\nboom\n" {
			return
		} else if time.Now().After(end) {
			t.Fatalf("the service's warehouse has: %s", out)
		}
	}
}
