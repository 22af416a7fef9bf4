// Package rerun runs a test again in another process: as another user, or in namespaces of
// its own. Unlike package kit it imports nothing of the engine, so any test can use it.
package rerun

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

// OrdinaryUser is the ID of a user and a group that have no privileges.
const OrdinaryUser = 54321

const settingVariable = "LSPFLEET_TEST_SETTING"

// Entered reports whether this process is in a setting. If it is not, the test has been run
// in one that is, and the caller has nothing left to do. env adds to that one's environment.
func Entered(t *testing.T, setting string, attributes *syscall.SysProcAttr, env ...string) bool {
	t.Helper()
	if os.Getenv(settingVariable) == setting {
		return true
	}
	program, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	run(t, program, t.Name(), attributes, append(env, settingVariable+"="+setting))
	return false
}

// EnteredOwnMounts is [Entered] for a process that may mount, and whose mounts no other sees.
func EnteredOwnMounts(t *testing.T, env ...string) bool {
	t.Helper()
	return Entered(t, "own mounts", &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}, env...)
}

// AsEachUser runs test as the present user, and for root as an ordinary user too.
func AsEachUser(t *testing.T, test func(*testing.T)) {
	t.Run("self", test)
	if os.Getuid() != 0 {
		return
	}
	name := t.Name() + "/self"
	t.Run("ordinary", func(t *testing.T) {
		user := &syscall.Credential{Uid: OrdinaryUser, Gid: OrdinaryUser}
		run(t, publicCopy(t), name, &syscall.SysProcAttr{Credential: user}, nil)
	})
}

// publicCopy copies the test binary, whose own folder is private, as t.TempDir's is.
func publicCopy(t *testing.T) string {
	folder, err := os.MkdirTemp("/tmp", "rerun-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := os.RemoveAll(folder); err != nil {
			t.Error(err)
		}
	})
	program := filepath.Join(folder, "test")
	binary, err := os.ReadFile("/proc/self/exe")
	err = errors.Join(err, os.WriteFile(program, binary, 0o755), os.Chmod(program, 0o755), os.Chmod(folder, 0o755))
	if err != nil {
		t.Fatal(err)
	}
	return program
}

// run fails unless the named test passes in the other process.
func run(t *testing.T, program, name string, attributes *syscall.SysProcAttr, env []string) {
	t.Helper()
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(name), "/", "$/^") + "$"
	cmd := exec.CommandContext(t.Context(), program, "-test.v", "-test.run="+pattern)
	cmd.Env = append([]string{"GORACE=atexit_sleep_ms=0", "PATH=/usr/bin:/bin"}, env...)
	cmd.Dir, cmd.SysProcAttr = "/", attributes
	output, err := cmd.CombinedOutput()
	if err != nil || !strings.Contains(string(output), "--- PASS: "+name+" ") {
		t.Fatalf("%v\n%s", err, output)
	}
}
