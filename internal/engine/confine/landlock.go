//go:build linux && (amd64 || arm64)

package confine

import (
	"strconv"
	"syscall"
	"unsafe"
)

// This file has the helper's uses of Landlock. Under the reaper it completes and enters the ruleset that
// the host has built. In namespaces it makes a small one of its own, for FIFOs.

const (
	accessWriteFile  = 1 << 1
	accessReadFile   = 1 << 2
	accessReadFolder = 1 << 3
	accessRefer      = 1 << 13
)

func addRule(ruleset, file int, access uint64) error {
	const pathBeneath = 1
	rule := struct {
		access uint64
		fd     int32
	}{access, int32(file)}
	return status(syscall.Syscall6(sysLandlockAddRule, uintptr(ruleset), pathBeneath, uintptr(unsafe.Pointer(&rule)), 0, 0, 0))
}

func enterDomain(ruleset int) error {
	return status(syscall.Syscall(sysLandlockRestrictSelf, uintptr(ruleset), 0, 0))
}

// allowOwnProc leaves its descriptor open: the rule is on an inode that /proc
// would otherwise forget and make anew.
func allowOwnProc(pid int) error {
	own, err := locate(atCWD, "/proc/"+strconv.Itoa(pid), syscall.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	return addRule(RulesetFD, own, accessReadFile|accessReadFolder)
}

// guardFIFOs stops writes to the host's FIFOs, which a read-only mount lets
// through. It does nothing on a kernel without Landlock's second ABI, as the
// first would also stop renames between the scratch's folders.
func guardFIFOs(mounts []Mount) error {
	handled := uint64(accessWriteFile | accessRefer)
	ruleset, err := result(syscall.Syscall(sysLandlockCreateRuleset, uintptr(unsafe.Pointer(&handled)), unsafe.Sizeof(handled), 0))
	switch err {
	case nil:
	case syscall.ENOSYS, syscall.EOPNOTSUPP, syscall.EINVAL, syscall.EPERM:
		return nil
	default:
		return err
	}
	defer release(ruleset)
	for _, m := range mounts {
		var access uint64
		switch m.Kind {
		case MountWritable, MountOverlay:
			access = handled
		case MountDevice:
			access = accessWriteFile
		default:
			continue
		}
		file, err := locate(atCWD, m.Path, 0, resolveNoSymlinks)
		if err != nil {
			return err
		}
		err = addRule(ruleset, file, access)
		release(file)
		if err != nil {
			return err
		}
	}
	return enterDomain(ruleset)
}
