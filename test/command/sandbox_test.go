//go:build linux

package command_test

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/lspfleet/lspfleet/test/kit"
)

// withoutNamespaces runs the command in a user namespace of its own that allows
// no further one, as on a machine where they are switched off.
func (u *user) withoutNamespaces(args ...string) outcome {
	var output strings.Builder
	cmd := u.command()
	cmd.Path = kit.Program(u, "sh")
	cmd.Args = append([]string{"sh", "-c", `echo 0 >/proc/sys/user/max_user_namespaces && exec "$@"`, "sh", u.program}, args...)
	cmd.Stdout, cmd.Stderr = &output, &output
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
	}
	if err := cmd.Run(); cmd.ProcessState == nil {
		u.Fatal(err)
	}
	return outcome{stdout: output.String(), code: cmd.ProcessState.ExitCode()}
}

func TestLandlockIsSuggestedWithoutUserNamespaces(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.workspace = kit.Workspace(t, shop)
	for _, step := range []struct {
		args []string
		code int
	}{{[]string{"init"}, 1}, {[]string{"doctor"}, 1}, {[]string{"check", "main.go"}, 2}} {
		o := u.withoutNamespaces(step.args...)
		kit.Contains(t, o.stdout, "allow user namespaces", `[sandbox] backend = "landlock"`)
		kit.Equal(t, step.args[0], o.code, step.code)
	}

	u.configure("[sandbox]\nbackend = \"landlock\"\naccept_gaps = [\"signals\", \"truncation\"]\n" + patient + goplsTable)
	o := u.withoutNamespaces("doctor")
	kit.Contains(t, o.stdout, "ok      sandbox: landlock", "ok      gopls: ")
	kit.Equal(t, "doctor", o.code, 0)
}
