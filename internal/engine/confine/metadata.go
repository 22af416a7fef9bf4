//go:build linux && (amd64 || arm64)

package confine

import (
	"strconv"
	"syscall"
	"unsafe"
)

// This file lets a program under Landlock change modes and times in its scratch only.
//
// Landlock does not govern a file's mode and times, and a filter cannot see a
// path. So the filter refers those calls to the reaper, which makes the change
// itself if the file is in the scratch. It judges and changes one open file,
// and never lets the call go on, so the program gains nothing by a race.

// A request is the kernel's seccomp_notif.
type request struct {
	id            uint64
	thread, flags uint32
	call          int32
	arch          uint32
	address       uint64
	args          [6]uint64
}

// A response is the kernel's seccomp_notif_resp.
type response struct {
	id    uint64
	value int64
	errno int32
	flags uint32
}

// The listener's ioctl commands, and a flag of the calls.
const (
	receiveRequest = 0xc0502100
	sendResponse   = 0xc0182101
	checkRequest   = 0x40082102

	atNoFollow = 0x100
)

func installFilterAndAnswer(p *Plan) error {
	const newListener = 1 << 3
	listener, err := installFilter(p.Filter, newListener)
	switch err {
	case nil:
		go answer(listener, p.Scratch)
	case syscall.EBUSY:
		// A container's runtime holds the one listener that the kernel allows.
		// The referred calls then fail everywhere, with ENOSYS.
		_, err = installFilter(p.Filter, 0)
	}
	return err
}

func ioctl(fd int, command uintptr, argument unsafe.Pointer) error {
	return status(syscall.Syscall(syscall.SYS_IOCTL, uintptr(fd), command, uintptr(argument)))
}

// answer serves the referred calls, one at a time, for as long as the reaper lives.
func answer(listener int, scratch string) {
	// Closing the listener fails the calls that would wait on it for ever.
	defer release(listener)
	for {
		var r request
		err := ioctl(listener, receiveRequest, unsafe.Pointer(&r))
		if err == syscall.EINTR || err == syscall.ENOENT {
			continue
		}
		if err != nil {
			return
		}
		reply := response{id: r.id}
		if err := r.carryOut(listener, scratch); err != nil {
			reply.errno = -int32(errnoOf(err))
		}
		_ = ioctl(listener, sendResponse, unsafe.Pointer(&reply)) // The caller may be gone.
	}
}

// carryOut makes the change that a call asks for. Its error becomes that of the call.
func (r *request) carryOut(listener int, scratch string) error {
	var (
		file  int
		mode  uint64
		times *[2]syscall.Timespec
		err   error
	)
	dir := int32(r.args[0])
	switch r.call {
	case sysChmod:
		mode = r.args[1]
		file, err = r.locate(atCWD, r.args[0], 0)
	case syscall.SYS_FCHMOD:
		mode = r.args[1]
		file, err = r.locateOpen(dir)
	case syscall.SYS_FCHMODAT:
		mode = r.args[2]
		file, err = r.locate(dir, r.args[1], 0)
	case sysFchmodat2:
		mode = r.args[2]
		file, err = r.locate(dir, r.args[1], r.args[3])
	case syscall.SYS_UTIMENSAT:
		times, err = r.times(r.args[2])
		if err != nil {
			return err
		}
		if r.args[1] == 0 {
			file, err = r.locateOpen(dir)
		} else {
			file, err = r.locate(dir, r.args[1], r.args[3])
		}
	default:
		return syscall.ENOSYS
	}
	if err != nil {
		return err
	}
	defer release(file)
	// The thread's id stood for the caller only if the call is still waiting.
	if err := ioctl(listener, checkRequest, unsafe.Pointer(&r.id)); err != nil {
		return err
	}
	if !isIn(scratch, file) {
		return syscall.EPERM
	}
	if r.call == syscall.SYS_UTIMENSAT {
		return setTimes(file, times)
	}
	return syscall.Chmod(pathOf(file), uint32(mode)&^(syscall.S_ISUID|syscall.S_ISGID))
}

func setTimes(file int, times *[2]syscall.Timespec) error {
	cwd := atCWD // a negative constant cannot be converted
	return status(syscall.Syscall6(syscall.SYS_UTIMENSAT,
		uintptr(cwd), uintptr(cString(pathOf(file))), uintptr(unsafe.Pointer(times)), 0, 0, 0))
}

// isIn can trust the file's path: Landlock lets no link or rename cross the scratch's edge.
func isIn(folder string, file int) bool {
	// The start of the path is enough.
	path := make([]byte, len(folder)+1)
	n, err := syscall.Readlink(pathOf(file), path)
	if err != nil {
		return false
	}
	start := string(path[:n])
	return start == folder || start == folder+"/"
}

func (r *request) proc(name string) string {
	return "/proc/" + strconv.Itoa(int(r.thread)) + "/" + name
}

// locateOpen finds a file that the caller has open, or its working directory.
func (r *request) locateOpen(fd int32) (int, error) {
	if fd == atCWD {
		return locate(atCWD, r.proc("cwd"), 0, 0)
	}
	file, err := locate(atCWD, r.proc("fd/"+strconv.Itoa(int(fd))), 0, 0)
	if err == syscall.ENOENT {
		err = syscall.EBADF
	}
	return file, err
}

// locate finds the file that the caller means by a folder and the address of a path.
func (r *request) locate(dir int32, address, flags uint64) (int, error) {
	path, err := r.text(address)
	if err != nil {
		return -1, err
	}
	if path == "" && flags&atEmptyPath != 0 {
		return r.locateOpen(dir)
	}
	var noFollow uint64
	if flags&atNoFollow != 0 {
		noFollow = syscall.O_NOFOLLOW
	}
	// C libraries name an open file in this way, and here "self" is the reaper.
	if fd, isOpen := descriptorIn(path); isOpen && noFollow == 0 {
		return r.locateOpen(fd)
	}
	base := atCWD
	if path != "" && path[0] != '/' {
		base, err = r.locateOpen(dir)
		if err != nil {
			return -1, err
		}
		defer release(base)
	}
	// The links in /proc could lead to the same path in another mount namespace.
	return locate(base, path, noFollow, resolveNoMagicLinks)
}

// descriptorIn reads the number in a path such as /proc/self/fd/3.
func descriptorIn(path string) (fd int32, ok bool) {
	const prefix = "/proc/self/fd/"
	if len(path) <= len(prefix) || path[:len(prefix)] != prefix {
		return 0, false
	}
	number, err := strconv.ParseUint(path[len(prefix):], 10, 31)
	return int32(number), err == nil
}

// read copies from the caller's memory. It may stop short, at the end of a mapping.
func (r *request) read(address uint64, into []byte) (int, error) {
	memory, err := syscall.Open(r.proc("mem"), syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return 0, syscall.EPERM
	}
	defer release(memory)
	n, err := syscall.Pread(memory, into, int64(address))
	if err != nil {
		return 0, syscall.EFAULT
	}
	return n, nil
}

// text reads a path from the caller's memory.
func (r *request) text(address uint64) (string, error) {
	var buffer [syscall.PathMax]byte
	n, err := r.read(address, buffer[:])
	if err != nil {
		return "", err
	}
	for i, c := range buffer[:n] {
		if c == 0 {
			return string(buffer[:i]), nil
		}
	}
	return "", syscall.ENAMETOOLONG
}

// times is nil for a nil address, which stands for the present.
func (r *request) times(address uint64) (*[2]syscall.Timespec, error) {
	if address == 0 {
		return nil, nil
	}
	var times [2]syscall.Timespec
	raw := unsafe.Slice((*byte)(unsafe.Pointer(&times)), unsafe.Sizeof(times))
	n, err := r.read(address, raw)
	if err == nil && n < len(raw) {
		err = syscall.EFAULT
	}
	return &times, err
}
