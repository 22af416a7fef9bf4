//go:build linux

package command_test

import (
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/lspfleet/lspfleet/test/kit"
)

// withoutNamespaces runs the command in a user namespace of its own that allows
// no further one, as on a machine where they are switched off.
func (u *user) withoutNamespaces(args ...string) outcome {
	return u.inNamespace("echo 0 >/proc/sys/user/max_user_namespaces", args...)
}

// inNamespace runs a line of shell, and then the command, in user and mount
// namespaces of their own.
func (u *user) inNamespace(prepare string, args ...string) outcome {
	var output strings.Builder
	cmd := u.command()
	cmd.Path = kit.Program(u, "sh")
	cmd.Args = append([]string{"sh", "-c", prepare + ` && exec "$@"`, "sh", u.program}, args...)
	cmd.Stdout, cmd.Stderr = &output, &output
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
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
	u.configure(goplsTable)
	for _, step := range []struct {
		args []string
		code int
	}{{[]string{"doctor"}, 1}, {[]string{"check", "main.go"}, 2}} {
		o := u.withoutNamespaces(step.args...)
		kit.Contains(t, o.stdout, "allow user namespaces", `[sandbox] backend = "landlock"`)
		kit.Equal(t, step.args[0], o.code, step.code)
	}

	u.configure("[sandbox]\nbackend = \"landlock\"\naccept_gaps = [\"signals\", \"truncation\"]\n" + patient + goplsTable)
	o := u.withoutNamespaces("doctor")
	kit.Contains(t, o.stdout, "ok      sandbox: landlock", "ok      gopls: ")
	kit.Equal(t, "doctor", o.code, 0)
}

// This shows only the advice: the machine has no AppArmor, so its switch is a
// stand-in, and the refusal comes from the limit on namespaces.
func TestAppArmorProfileIsGiven(t *testing.T) {
	t.Parallel()
	u := shopper(t, goplsTable)
	o := u.inNamespace("echo 0 >/proc/sys/user/max_user_namespaces && "+kit.Program(t, "mount")+" -t tmpfs none /proc/sys/kernel && "+
		"echo 1 >/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "doctor")
	kit.Contains(t, o.stdout, `profile lspfleet "`+u.program+`" flags=(unconfined) {`, " userns,\n", "sudo apparmor_parser -r /etc/apparmor.d/lspfleet", `backend = "landlock"`)
	kit.Equal(t, "doctor", o.code, 1)
}

// inContainer runs the command with those of a default Docker container's limits
// that bear on a sandbox: no new namespaces, no mounts, and no clone3.
func (u *user) inContainer(args ...string) outcome { return u.inContainerWithout(nil, args...) }

// inContainerWithout refuses some more system calls.
func (u *user) inContainerWithout(calls []uint32, args ...string) outcome {
	const (
		load, equal, hasBits = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, unix.BPF_JMP | unix.BPF_JSET | unix.BPF_K
		firstArgument        = 16
	)
	refuse := func(errno syscall.Errno) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(errno)}
	}
	filter := []unix.SockFilter{{Code: load}, {Code: equal, K: unix.SYS_CLONE3, Jf: 1}, refuse(unix.ENOSYS)}
	for _, call := range append(calls, unix.SYS_UNSHARE, unix.SYS_SETNS, unix.SYS_MOUNT, unix.SYS_FSOPEN, unix.SYS_OPEN_TREE, unix.SYS_PIVOT_ROOT, unix.SYS_PIDFD_GETFD, unix.SYS_KCMP) {
		filter = append(filter, unix.SockFilter{Code: equal, K: call, Jf: 1}, refuse(unix.EPERM))
	}
	filter = append(filter, unix.SockFilter{Code: equal, K: unix.SYS_CLONE, Jf: 3}, unix.SockFilter{Code: load, K: firstArgument},
		unix.SockFilter{Code: hasBits, K: unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET, Jf: 1}, refuse(unix.EPERM),
		unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW})

	var output strings.Builder
	cmd := u.command(args...)
	cmd.Stdout, cmd.Stderr = &output, &output
	done := make(chan error)
	go func() {
		// The filter is this thread's alone, and the thread ends with the goroutine.
		runtime.LockOSThread()
		program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
		if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
			done <- err
		} else if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&program))); errno != 0 {
			done <- errno
		} else {
			done <- cmd.Run()
		}
	}()
	if err := <-done; cmd.ProcessState == nil {
		u.Fatal(err)
	}
	return outcome{stdout: output.String(), code: cmd.ProcessState.ExitCode()}
}

func TestInitChoosesLandlockInAContainer(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.workspace = kit.Workspace(t, shop+"-- .envrc --\nexport TOKEN=secret\n-- node_modules/tls/test/server.key --\nPRIVATE KEY\n")
	o := u.inContainer("init")
	if strings.Contains(o.stdout, "before Linux 6.12") {
		// Whether to accept an older kernel's gaps is left to the user.
		kit.Contains(t, o.stdout, "failed  sandbox", `accept_gaps = ["signals"`)
		return
	}
	kit.Contains(t, o.stdout, "added   sandbox: landlock", "added   gopls")
	kit.Equal(t, "init", o.code, 0)
	u.write("cart/cart.go", cartWithTax)
	kit.Contains(t, u.inContainer("check", "main.go").stdout, "main.go:5:37: error: ")

	u.configure("[sandbox]\nbackend = \"landlock\"\n" + patient + goplsTable)
	kit.Contains(t, u.inContainer("doctor").stdout, ".envrc", `accept_gaps = ["secret-names"], which gives up no secret`)
}

func TestWhereNoSandboxWorksUnconfinedIsOfferedAndNotChosen(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.workspace = kit.Workspace(t, shop)
	run := func(code int, args ...string) string {
		t.Helper()
		o := u.inContainerWithout([]uint32{unix.SYS_LANDLOCK_CREATE_RULESET}, args...)
		if o.code != code {
			t.Fatalf("%v ended with %d, want %d:\n%s", args, o.code, code, o.stdout)
		}
		return o.stdout
	}
	for _, command := range []string{"init", "doctor"} {
		kit.Contains(t, run(1, command), "can then read and change all of your files", "lspfleet init --unconfined")
	}
	kit.Contains(t, run(2, "check", "main.go"), "sandbox")

	kit.Contains(t, run(0, "init", "--unconfined"), "sandbox: none, as you chose")
	u.write("cart/cart.go", cartWithTax)
	kit.Contains(t, run(1, "check", "main.go"), "main.go:5:37: error: ")

	kit.Check(t, os.Remove(u.home+"/.config/lspfleet/config.toml"))
	kit.Contains(t, run(0, "init", "--unconfined"), "sandbox: none, as you chose", "added   gopls")
	kit.Contains(t, run(1, "check", "main.go"), "main.go:5:37: error: ")
}

func TestUnconfinedRunsTheWorkspacesCodeOnlyIfAsked(t *testing.T) {
	t.Parallel()
	u := shopper(t, "[[lsp_servers]]\npreset = \"pyright\"\n")
	config := func(args ...string) string {
		o := u.run("", append([]string{"init"}, args...)...)
		kit.Equal(t, "init's status, with "+o.stderr, o.code, 0)
		text, err := os.ReadFile(u.home + "/.config/lspfleet/config.toml")
		kit.Check(t, err)
		return string(text)
	}
	kit.Contains(t, u.run("", "init", "--run-workspace-code").stderr, "goes with --unconfined")
	lacks(t, config("--unconfined"), "run_workspace_code")
	allowed := config("--unconfined", "--run-workspace-code")
	kit.Contains(t, allowed, "run_workspace_code = true", `accept_gaps = ["workspace-code"]`)
	kit.Equal(t, "the configuration after a second run", config("--unconfined", "--run-workspace-code"), allowed)
}

func TestUnconfinedJoinsAConfigurationThatExists(t *testing.T) {
	t.Parallel()
	const saved = "\ufeff# mine\r\n[[lsp_servers]]\r\npreset = \"gopls\""
	u := shopper(t, saved)
	config := func() string {
		text, err := os.ReadFile(u.home + "/.config/lspfleet/config.toml")
		kit.Check(t, err)
		return string(text)
	}
	for _, agent := range []string{"claude", "gemini"} {
		kit.Equal(t, "setup's status", u.run("", "setup", agent, "--unconfined").code, 0)
		added, kept := strings.CutPrefix(config(), saved)
		if !kept || strings.Count(added, "\r\nbackend = \"unconfined\"\r\n") != 1 {
			t.Fatalf("the configuration is %q", config())
		}
	}

	for text, want := range map[string]string{
		"[sandbox]\nbackend = \"landlock\"\n" + goplsTable: `set backend = "unconfined" there`,
		goplsTable + "run_workspace_code = true\n":         "workspace-code",
		"[[lsp_servers]\n": "cannot be edited",
	} {
		u.configure(text)
		o := u.run("", "init", "--unconfined")
		kit.Equal(t, "init's status", o.code, 2)
		kit.Contains(t, o.stderr, want)
		kit.Equal(t, "the configuration", config(), text)
	}
}
