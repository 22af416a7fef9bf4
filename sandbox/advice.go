//go:build linux && (amd64 || arm64)

package sandbox

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/lspfleet/lspfleet/internal/engine/confine"
)

// This file explains why a start failed. The kernel gives only an error number, so it looks at the
// machine for the likely cause, and names the narrowest cure.

const (
	orLandlock = `or set [sandbox] backend = "landlock"`

	helperAdvice = "[sandbox] helper must name an executable that imports this version of the sandbox package"

	kernelAdvice = "the sandbox needs Linux 5.12 or later"
)

// appArmorProfile lets one program make user namespaces, and confines it no
// further. Its operand is the program's path.
const appArmorProfile = `abi <abi/4.0>,
profile lspfleet %q flags=(unconfined) {
  userns,
}`

// namespacesAdvice names the narrowest way to get user namespaces on this machine.
func namespacesAdvice() string {
	// It is the host, not the helper, that makes the namespaces.
	host, err := os.Executable()
	if err == nil && appArmorRestrictsNamespaces() && !inContainer() {
		return "AppArmor forbids user namespaces to a program with no profile. " +
			"To allow user namespaces for this one, save these lines as /etc/apparmor.d/lspfleet:\n" +
			fmt.Sprintf(appArmorProfile, host) + "\nand run: sudo apparmor_parser -r /etc/apparmor.d/lspfleet\n" + orLandlock
	}
	if inContainer() {
		return "a container forbids them by default: allow user namespaces (Docker: --security-opt seccomp=unconfined " +
			"--security-opt apparmor=unconfined --security-opt systempaths=unconfined; on the host, user.max_user_namespaces above 0), " +
			orLandlock + ", which needs no such option"
	}
	return "allow user namespaces (sysctl user.max_user_namespaces above 0, and where it exists kernel.unprivileged_userns_clone=1; " +
		"in a container, seccomp and AppArmor profiles that permit them), " + orLandlock
}

func appArmorRestrictsNamespaces() bool {
	setting, _ := os.ReadFile("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
	return strings.TrimSpace(string(setting)) == "1"
}

// inContainer looks for the marks that Docker and Podman leave, and for the seccomp
// filter with which they refuse namespaces.
func inContainer() bool {
	mode, _ := unix.PrctlRetInt(unix.PR_GET_SECCOMP, 0, 0, 0, 0)
	if mode != unix.SECCOMP_MODE_FILTER {
		return false
	}
	return unix.Access("/.dockerenv", unix.F_OK) == nil || unix.Access("/run/.containerenv", unix.F_OK) == nil
}

// launchError explains why the helper could not be started at all.
func launchError(helper, role string, err error) error {
	switch {
	case errors.Is(err, unix.ENOSYS):
		return fmt.Errorf("cannot start the helper: %w; %s", err, kernelAdvice)
	case errors.Is(err, unix.EBADF):
		return fmt.Errorf("cannot pass Stdin, Stdout and Stderr: %w", err)
	case errors.Is(err, unix.EAGAIN), errors.Is(err, unix.ENOMEM), errors.Is(err, unix.EMFILE):
		return fmt.Errorf("cannot start the helper: %w; raise the host's limits or run fewer servers", err)
	case role == confine.RoleInit && !errors.Is(err, unix.ENOEXEC) && isExecutable(helper):
		return fmt.Errorf("cannot create namespaces: %w; %s", err, namespacesAdvice())
	default:
		return fmt.Errorf("cannot run the helper %s: %w; %s", helper, err, helperAdvice)
	}
}

func isExecutable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && unix.Access(path, unix.X_OK) == nil
}

// silentHelperError explains a helper that ended with no report.
func silentHelperError(helper string, exit error) error {
	if errors.Is(exit, ErrMemoryLimit) || errors.Is(exit, ErrProcessLimit) {
		return exit
	}
	if exit == nil {
		exit = errors.New("exit status 0")
	}
	return fmt.Errorf("the helper %s ended without starting the server (%w); %s", helper, exit, helperAdvice)
}

// A stepError is a failure that the helper reported.
type stepError struct {
	confine.Report
	program string
}

func (e *stepError) Unwrap() error { return e.Errno }

func (e *stepError) Error() string {
	text := fmt.Sprintf("cannot %s: %v", e.Detail, e.Errno)
	if advice := e.advice(); advice != "" {
		text += "; " + advice
	}
	return text
}

func (e *stepError) advice() string {
	switch {
	case e.Errno == unix.ENOSYS:
		return kernelAdvice
	case e.Step == confine.FailedHelper:
		return "set [sandbox] helper to a plain copy"
	case e.Step == confine.FailedPrivilege:
		return namespacesAdvice()
	case e.Step == confine.FailedProc:
		return "the kernel gives no private /proc where parts of the host's are masked, as in most containers: " +
			"unmask it (Docker: --security-opt systempaths=unconfined; Kubernetes: procMount: Unmasked), " + orLandlock
	case e.Step == confine.FailedPath && e.Errno == unix.EACCES:
		return "its permissions must admit the host's user, even root, since the server has no capabilities"
	case e.Step == confine.FailedPath && e.Errno == unix.ENOSPC:
		return "there are more files to mask than sysctl fs.mount-max allows; raise it, or protect their folder as a whole"
	case e.Step == confine.FailedPath && (e.Errno == unix.ELOOP || e.Errno == unix.ENOENT):
		return "it changed while the server was starting; try again"
	case e.Step == confine.FailedExec:
		return execAdvice(e.program, e.Errno)
	}
	return ""
}

func execAdvice(program string, errno unix.Errno) string {
	switch {
	case errno == unix.ENOEXEC:
		return "it is neither a program for this machine nor a script with a #! line"
	case errno != unix.ENOENT && errno != unix.EACCES:
		return ""
	case !isExecutable(program):
		return "it is not an executable file"
	}
	needed := interpreter(program)
	if needed == "" {
		return "its permissions must admit the host's user, even root, and its file system must allow execution"
	}
	if _, err := os.Stat(needed); err != nil {
		return fmt.Sprintf("its interpreter %s is not installed", needed)
	}
	return fmt.Sprintf("its interpreter %s may be out of the sandbox's reach; add its installation to the server's read_paths", needed)
}

// interpreter returns what the kernel runs a program with, if anything.
func interpreter(program string) string {
	f, err := os.Open(program)
	if err != nil {
		return ""
	}
	defer release(f)
	head, _ := io.ReadAll(io.LimitReader(f, 256))
	if script, ok := bytes.CutPrefix(head, []byte("#!")); ok {
		line, _, _ := strings.Cut(string(script), "\n")
		if words := strings.Fields(line); len(words) > 0 {
			return words[0]
		}
		return ""
	}
	binary, err := elf.NewFile(f)
	if err != nil {
		return ""
	}
	for _, segment := range binary.Progs {
		if segment.Type == elf.PT_INTERP {
			name, _ := io.ReadAll(io.LimitReader(segment.Open(), unix.PathMax))
			return strings.TrimRight(string(name), "\x00")
		}
	}
	return ""
}
