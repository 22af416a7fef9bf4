//go:build linux && (amd64 || arm64)

package confine

import (
	"syscall"
	"unsafe"
)

// This file wraps the kernel's newer calls for mounts. They work on descriptors, so a mount can be
// made and restricted before it is attached, and no path is looked up twice.

const (
	attrReadOnly    = 0x01
	attrNoSetUID    = 0x02
	attrNoDevices   = 0x04
	attrNoExec      = 0x08
	attrNoAtime     = 0x10
	attrStrictAtime = 0x20
	attrNoDirAtime  = 0x80
)

// An option is a file system parameter. One without a value is a flag.
type option struct{ key, value string }

// newFileSystem returns a mount that is not yet attached anywhere.
func newFileSystem(kind string, attributes uintptr, options ...option) (int, error) {
	const closeOnExec, setFlag, setString, create = 1, 0, 1, 6
	context, err := result(syscall.Syscall(sysFsopen, uintptr(cString(kind)), closeOnExec, 0))
	if err != nil {
		return -1, err
	}
	defer release(context)
	for _, o := range options {
		command := uintptr(setFlag)
		var value unsafe.Pointer
		if o.value != "" {
			command = setString
			value = cString(o.value)
		}
		err := status(syscall.Syscall6(sysFsconfig, uintptr(context), command, uintptr(cString(o.key)), uintptr(value), 0, 0))
		if err != nil {
			return -1, err
		}
	}
	if err := status(syscall.Syscall6(sysFsconfig, uintptr(context), create, 0, 0, 0, 0)); err != nil {
		return -1, err
	}
	return result(syscall.Syscall(sysFsmount, uintptr(context), closeOnExec, attributes))
}

// cloneTree returns an unattached copy of the mounts at and below path.
func cloneTree(dir int, path string) (int, error) {
	const clone = 1
	return result(syscall.Syscall(sysOpenTree, uintptr(dir), uintptr(cString(path)),
		clone|syscall.O_CLOEXEC|atEmptyPath|atRecursive))
}

// addAttributes applies to every mount of the tree.
func addAttributes(tree int, attributes uint64) error {
	attr := struct{ set, clear, propagation, userNamespace uint64 }{set: attributes}
	return status(syscall.Syscall6(sysMountSetattr, uintptr(tree), uintptr(cString("")), atEmptyPath|atRecursive,
		uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0))
}

// attach mounts on the very file that target holds, even a symbolic link.
func attach(tree, target int) error {
	const fromEmptyPath, toEmptyPath = 0x04, 0x40
	empty := cString("")
	return status(syscall.Syscall6(sysMoveMount, uintptr(tree), uintptr(empty), uintptr(target), uintptr(empty),
		fromEmptyPath|toEmptyPath, 0))
}
