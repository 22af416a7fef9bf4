//go:build linux && (amd64 || arm64)

package confine

import (
	"strconv"
	"syscall"
	"unsafe"
)

// This file stands in for packages os and unix, which the helper must not import.

// What package syscall lacks. These have the same values on amd64 and arm64.
const (
	sysPidfdSendSignal       = 424
	sysOpenTree              = 428
	sysMoveMount             = 429
	sysFsopen                = 430
	sysFsconfig              = 431
	sysFsmount               = 432
	sysCloseRange            = 436
	sysOpenat2               = 437
	sysMountSetattr          = 442
	sysLandlockCreateRuleset = 444
	sysLandlockAddRule       = 445
	sysLandlockRestrictSelf  = 446
	sysFchmodat2             = 452

	atCWD       = -100
	atEmptyPath = 0x1000
	atRecursive = 0x8000
	oPath       = 0x200000

	resolveNoMagicLinks = 0x02
	resolveNoSymlinks   = 0x04
	resolveInRoot       = 0x10
)

// A descriptor reads and writes a blocking file descriptor.
type descriptor int

// Read reports the end of the input as EPIPE.
func (d descriptor) Read(p []byte) (int, error) {
	for {
		n, err := syscall.Read(int(d), p)
		switch {
		case err == syscall.EINTR:
			continue
		case err != nil:
			return 0, err
		case n == 0:
			return 0, syscall.EPIPE
		}
		return n, nil
	}
}

func (d descriptor) write(p []byte) error {
	for len(p) > 0 {
		n, err := syscall.Write(int(d), p)
		if err == syscall.EINTR {
			continue
		}
		if err != nil {
			return err
		}
		p = p[n:]
	}
	return nil
}

// release closes descriptors that hold no unwritten data.
func release(fds ...int) {
	for _, fd := range fds {
		_ = syscall.Close(fd)
	}
}

func writeFile(path, text string) error {
	fd, err := syscall.Open(path, syscall.O_WRONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer release(fd)
	return descriptor(fd).write([]byte(text))
}

// pathOf names an open file, whatever has become of its path.
func pathOf(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }

// cString is for text that the host has checked for NUL bytes.
func cString(s string) unsafe.Pointer {
	terminated := append([]byte(s), 0)
	return unsafe.Pointer(&terminated[0])
}

// result converts what a raw system call returns.
func result(r, _ uintptr, errno syscall.Errno) (int, error) {
	if errno != 0 {
		return -1, errno
	}
	return int(r), nil
}

// status is [result] for a call that returns no value.
func status(_, _ uintptr, errno syscall.Errno) error {
	if errno != 0 {
		return errno
	}
	return nil
}

func prctl(option, value uintptr) error {
	return status(syscall.RawSyscall6(syscall.SYS_PRCTL, option, value, 0, 0, 0, 0))
}

// locate opens path as a handle, without opening the file itself.
func locate(dir int, path string, flags, resolve uint64) (int, error) {
	how := struct{ flags, mode, resolve uint64 }{flags: oPath | syscall.O_CLOEXEC | flags, resolve: resolve}
	return result(syscall.Syscall6(sysOpenat2, uintptr(dir), uintptr(cString(path)),
		uintptr(unsafe.Pointer(&how)), unsafe.Sizeof(how), 0, 0))
}
