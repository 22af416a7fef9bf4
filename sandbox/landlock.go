//go:build linux && (amd64 || arm64)

package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/lspfleet/lspfleet/internal/engine/confine"
)

// This file starts a program with the [Landlock] backend. The host checks which promises this kernel
// lets it keep, and builds the ruleset. The helper then puts the program under it.

// The versions of Landlock's ABI that brought each feature.
const (
	abiRefer       = 2
	abiTruncate    = 3
	abiDeviceIoctl = 5
	abiScopes      = 6
)

// machinePaths tell a runtime how big the machine is, and nothing about its processes.
var machinePaths = []string{
	"/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/proc/loadavg", "/proc/uptime", "/proc/version",
	"/proc/sys/vm/overcommit_memory", "/sys/devices/system/cpu",
}

// Start implements [Backend]. It keeps every promise from Linux 6.12 on.
func (l Landlock) Start(ctx context.Context, spec Spec) (Process, error) {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return nil, fmt.Errorf("sandbox: Landlock is unavailable: %w; it needs Linux 5.13 or later, "+
			`"landlock" in the kernel's lsm= list and, in a container, a seccomp profile that permits it; `+
			`or set [sandbox] backend = "namespaces"; where neither works, as in gVisor, "unconfined" runs servers with no sandbox`, errno)
	}
	p, err := l.start(ctx, spec, int(abi))
	if err != nil {
		return nil, fmt.Errorf("sandbox: %w", err)
	}
	return p, nil
}

func (l Landlock) start(ctx context.Context, spec Spec, abi int) (*process, error) {
	if err := checkSpec(spec); err != nil {
		return nil, err
	}
	v, err := newView(spec)
	if err != nil {
		return nil, err
	}
	for _, p := range v.readable {
		if within(p.path, v.scratch.path) && p.path != v.program.path {
			return nil, fmt.Errorf("%s lies in the scratch, where Landlock cannot make it read-only; move one of them", p.path)
		}
	}
	if err := l.checkGaps(v, abi); err != nil {
		return nil, err
	}
	if v.template != "" && !templateCopied(v.scratch.path) {
		if err := copyTemplate(ctx, v.template, v.scratch.path); err != nil {
			return nil, err
		}
	}
	filter, err := landlockFilter()
	if err != nil {
		return nil, err
	}
	var r rules
	if !slices.Contains(l.AcceptGaps, GapReadableSecrets) {
		r.secrets = v.readableSecrets()
	}
	ruleset, err := r.build(v, abi)
	if err != nil {
		return nil, err
	}
	defer release(ruleset)
	p, err := launch(ctx, spec, launchOptions{helper: l.Helper, role: confine.RoleReaper, ruleset: ruleset})
	if err != nil {
		return nil, err
	}
	p.split = r.split
	if err := p.begin(ctx, newPlan(spec, v, filter)); err != nil {
		return nil, err
	}
	return p, nil
}

// checkGaps names every gap at once, so that one edit of the configuration does.
func (l Landlock) checkGaps(v *view, abi int) error {
	var reasons []string
	needed := slices.Clone(l.AcceptGaps)
	open := func(gap Gap, reason string) {
		if !slices.Contains(l.AcceptGaps, gap) {
			reasons = append(reasons, fmt.Sprintf("%s (gap %q)", reason, gap))
			needed = append(needed, gap)
		}
	}
	instead := ""
	secrets := v.readableSecrets()
	if secrets != nil && !slices.Contains(l.AcceptGaps, GapReadableSecrets) {
		inScratch := func(path string) bool { return within(path, v.scratch.path) }
		switch {
		case slices.ContainsFunc(secrets, inScratch):
			open(GapReadableSecrets, "it cannot hide a secret that lies in the scratch")
		case !slices.Contains(l.AcceptGaps, GapSecretNames):
			open(GapSecretNames, "it can keep secrets such as "+secrets[0]+" unreadable, but not hide the names in a secret folder")
			instead = fmt.Sprintf(", which gives up no secret, as %q would", GapReadableSecrets)
		}
	}
	if abi < abiScopes {
		open(GapSignals, "before Linux 6.12 it cannot stop signals to other processes")
	}
	if abi < abiTruncate {
		open(GapTruncation, "before Linux 6.2 it cannot stop files from being truncated")
	}
	if len(reasons) == 0 {
		return nil
	}
	names := make([]string, len(needed))
	for i, gap := range needed {
		names[i] = strconv.Quote(string(gap))
	}
	return fmt.Errorf("the Landlock backend will not start: %s; to start all the same, set [sandbox] accept_gaps = [%s]%s",
		strings.Join(reasons, "; "), strings.Join(names, ", "), instead)
}

// readableSecrets lists the secrets that a rule for a whole folder would admit.
// Rules only ever add access.
func (v *view) readableSecrets() (paths []string) {
	for _, s := range v.secrets {
		if s.Harmless {
			continue
		}
		// Landlock judges the file that a link leads to.
		target, err := v.paths.resolve(s.Path)
		if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) {
			continue
		}
		admits := func(p place) bool { return within(target.path, p.path) }
		if admits(v.scratch) || slices.ContainsFunc(v.readable, admits) {
			paths = append(paths, target.path)
		}
	}
	return paths
}

const readAccess = unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR | unix.LANDLOCK_ACCESS_FS_EXECUTE

// governed lists all that a version of the ABI can forbid. What a ruleset does not govern stays allowed.
func governed(abi int) unix.LandlockRulesetAttr {
	const firstABI = unix.LANDLOCK_ACCESS_FS_REFER - 1
	attr := unix.LandlockRulesetAttr{Handled_access_fs: firstABI}
	if abi >= abiRefer {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_REFER
	}
	if abi >= abiTruncate {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	if abi >= abiDeviceIoctl {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_IOCTL_DEV
	}
	if abi >= abiScopes {
		attr.Scoped = unix.LANDLOCK_SCOPE_SIGNAL | unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
	}
	return attr
}

// build makes a ruleset that allows what a view shows, and nothing else.
func (r *rules) build(v *view, abi int) (*os.File, error) {
	// A device that was made in the scratch would be writable there.
	const onDevices = unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK | unix.LANDLOCK_ACCESS_FS_IOCTL_DEV
	attr := governed(abi)
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return nil, fmt.Errorf("cannot create a Landlock ruleset: %w", errno)
	}
	ruleset := os.NewFile(fd, "landlock ruleset")

	errs := []error{permit(fd, v.scratch, attr.Handled_access_fs&^onDevices)}
	for _, p := range v.readable {
		errs = append(errs, r.permitAround(fd, p, r.secrets))
	}
	optional := func(paths []string, access uint64) {
		for _, path := range paths {
			if p, err := v.paths.resolve(path); err == nil {
				errs = append(errs, permit(fd, p, access))
			}
		}
	}
	optional(machinePaths, readAccess)
	optional(devices, unix.LANDLOCK_ACCESS_FS_READ_FILE|unix.LANDLOCK_ACCESS_FS_WRITE_FILE)
	if err := errors.Join(errs...); err != nil {
		release(ruleset)
		return nil, err
	}
	return ruleset, nil
}

// permit adds a rule that allows some access to a place, and to all that lies below it.
func permit(ruleset uintptr, p place, access uint64) error {
	// A link that is met here was swapped in since the path was resolved.
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	fd, err := unix.Openat2(unix.AT_FDCWD, p.path, &how)
	if err != nil {
		return fmt.Errorf("cannot reach %s: %w", p.path, err)
	}
	defer releaseFD(fd)
	if !p.isFolder {
		access &^= unix.LANDLOCK_ACCESS_FS_READ_DIR
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: access, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE,
		ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	if errno != 0 {
		return fmt.Errorf("cannot add a Landlock rule for %s: %w", p.path, errno)
	}
	return nil
}
