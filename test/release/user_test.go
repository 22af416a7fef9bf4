//go:build linux

package release_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/lspfleet/lspfleet/test/kit"
)

// This file is a user who has Node, mypy and Git, but no Go and no language server.

type user struct {
	*testing.T
	home string
	env  []string
}

func newUser(t *testing.T) *user {
	t.Helper()
	// A test's own temporary folder has too long a path for a socket.
	home, err := os.MkdirTemp("", "rel")
	kit.Check(t, err)
	u := &user{T: t, home: home, env: []string{
		"HOME=" + home, "TMPDIR=" + home + "/tmp", "PATH=" + home + "/.local/bin:" + home + "/bin", "GORACE=atexit_sleep_ms=0",
		"npm_config_prefix=" + home + "/.local", "npm_config_offline=true", "npm_config_update_notifier=false",
		"GIT_AUTHOR_NAME=t", "GIT_AUTHOR_EMAIL=t@example.com", "GIT_COMMITTER_NAME=t", "GIT_COMMITTER_EMAIL=t@example.com",
	}}
	t.Cleanup(u.leave)
	kit.Check(t, os.Mkdir(home+"/tmp", 0o700))
	kit.Check(t, os.Mkdir(home+"/bin", 0o755))
	// Git needs the last three to clone for npm.
	for _, name := range []string{"sh", "git", "node", "npm", "tar", "gzip", "basename", "sed", "uname"} {
		u.putOnPath(kit.Program(t, name))
	}
	u.putOnPath(tool(t, "python/bin/mypy"))
	return u
}

func (u *user) putOnPath(program string) {
	kit.Check(u, os.Symlink(program, filepath.Join(u.home, "bin", filepath.Base(program))))
}

// leave ends the user's daemon, and removes their home.
func (u *user) leave() {
	for _, pid := range u.processes() {
		_ = syscall.Kill(pid, syscall.SIGTERM) // it may have ended
	}
	kit.Eventually(u, "the user has no process", func() bool { return u.processes() == nil })
	kit.Check(u, os.RemoveAll(u.home))
}

func (u *user) processes() (pids []int) {
	paths, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, path := range paths {
		if environ, _ := os.ReadFile(path); bytes.Contains(environ, []byte("TMPDIR="+u.home+"/")) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			pids = append(pids, pid)
		}
	}
	return pids
}

func (u *user) command(dir, script string, args ...string) *exec.Cmd {
	cmd := exec.Command("sh", append([]string{"-ec", script, "sh"}, args...)...)
	cmd.Dir, cmd.Env = dir, u.env
	return cmd
}

// sh runs a script in the user's home, and returns what it prints.
func (u *user) sh(script string, args ...string) string {
	u.Helper()
	return succeed(u.T, u.command(u.home, script, args...))
}

func (u *user) commit(dir string) {
	u.Helper()
	u.sh(`cd "$1"; git init -qb main; git add .; git commit -qm work`, dir)
}

// succeed runs a command that must not fail, and returns its standard output.
func succeed(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, stderr.String())
	}
	return string(out)
}

// tool finds a file that .ci/install has installed.
func tool(t *testing.T, name string) string {
	t.Helper()
	path := filepath.Join(kit.ToolsDir(), name)
	if _, err := os.Stat(path); err != nil {
		kit.Missing(t, name)
	}
	return path
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	text, err := os.ReadFile(path)
	kit.Check(t, err)
	return text
}

func decode[T any](t *testing.T, text []byte, into *T) {
	t.Helper()
	if err := json.Unmarshal(text, into); err != nil {
		t.Fatalf("%v in: %s", err, text)
	}
}
