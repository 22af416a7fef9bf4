//go:build linux && (amd64 || arm64)

package confine

import (
	"strconv"
	"syscall"
)

// This file builds the file system that the program sees, as the host has planned it: an empty,
// read-only root, with mounts on it. Then it drops the host's root.

// enterRoot builds the planned file system and makes it the only one in reach.
func enterRoot(p *Plan) *Report {
	if err := mapIdentity(p.UID, p.GID); err != nil {
		return failure(FailedPrivilege, "map the user into its namespace", err)
	}
	// What the host mounts later would otherwise arrive here, and writable.
	if err := syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, ""); err != nil {
		return failure(FailedPrivilege, "make the mounts private", err)
	}
	if err := syscall.Sethostname([]byte("sandbox")); err != nil {
		return failure(FailedPrivilege, "set the host name", err)
	}
	root, err := newRoot(p.Nodes)
	if err != nil {
		return failure(FailedPrivilege, "create the root file system", err)
	}
	defer release(root)
	for _, m := range p.Mounts {
		if failed := mount(root, m); failed != nil {
			return failed
		}
	}
	err = pivot(root)
	return failure(FailedPrivilege, "switch to the new root", err)
}

func mapIdentity(uid, gid int) error {
	itself := func(id int) string { return strconv.Itoa(id) + " " + strconv.Itoa(id) + " 1" }
	if err := writeFile("/proc/self/setgroups", "deny"); err != nil {
		return err
	}
	if err := writeFile("/proc/self/gid_map", itself(gid)); err != nil {
		return err
	}
	return writeFile("/proc/self/uid_map", itself(uid))
}

// newRoot mounts the new root on top of the old one. That hides nothing yet,
// since absolute paths start from the process's root, underneath it.
func newRoot(nodes []Node) (int, error) {
	root, err := newFileSystem("tmpfs", attrNoSetUID|attrNoDevices, option{"mode", "755"})
	if err != nil {
		return -1, err
	}
	umask := syscall.Umask(0)
	defer syscall.Umask(umask)
	for _, n := range nodes {
		if err := create(root, n); err != nil {
			return -1, err
		}
	}
	// Masks are copies of this mount, and take its attributes with them.
	if err := addAttributes(root, attrReadOnly); err != nil {
		return -1, err
	}
	old, err := locate(atCWD, "/", 0, 0)
	if err != nil {
		return -1, err
	}
	defer release(old)
	return root, attach(root, old)
}

func create(root int, n Node) error {
	path := n.Path[1:]
	switch n.Kind {
	case NodeFolder:
		return syscall.Mkdirat(root, path, 0o755)
	case NodeFile:
		return syscall.Mknodat(root, path, syscall.S_IFREG|0o644, 0)
	default:
		return status(syscall.Syscall(syscall.SYS_SYMLINKAT, uintptr(cString(n.Target)), uintptr(root), uintptr(cString(path))))
	}
}

// mount follows no symbolic link on either side. The host resolved them all,
// so one that is met here was swapped in since.
func mount(root int, m Mount) *Report {
	target, err := locate(root, m.Path, syscall.O_NOFOLLOW, resolveInRoot|resolveNoSymlinks)
	isOutOfReach := err == syscall.ENOENT || err == syscall.ENOTDIR || err == syscall.EACCES
	if m.Kind == MountMask && isOutOfReach {
		return nil // What is out of the init's reach is out of the program's.
	}
	step := FailedPath
	if m.Kind == MountOverlay {
		step = FailedOverlay
	}
	if err != nil {
		return failure(step, "reach "+m.Path, err)
	}
	defer release(target)

	var tree int
	switch m.Kind {
	case MountReadOnly:
		tree, err = bind(m.Path, attrReadOnly|attrNoSetUID|attrNoDevices)
	case MountWritable:
		tree, err = bind(m.Path, attrNoSetUID|attrNoDevices)
	case MountDevice:
		// Read-only stops chmod on the host's node, and not writes to the device.
		tree, err = bind(m.Path, attrReadOnly|attrNoSetUID|attrNoExec)
	case MountOverlay:
		tree, err = overlay(m)
	case MountProc:
		step = FailedProc
		tree, err = proc()
	case MountMask:
		tree, err = mask(root, target, m.Cover)
	}
	if err != nil {
		return failure(step, "mount "+m.Path, err)
	}
	defer release(tree)
	err = attach(tree, target)
	if m.Kind == MountMask && err == syscall.ENOENT {
		// Deleted since it was located. Whatever replaced it needs the mask.
		return maskAgain(root, m, target)
	}
	return failure(step, "mount "+m.Path, err)
}

func maskAgain(root int, m Mount, deleted int) *Report {
	var stat syscall.Stat_t
	if err := syscall.Fstat(deleted, &stat); err != nil || stat.Nlink > 0 {
		return failure(FailedPath, "mask "+m.Path, syscall.ENOENT)
	}
	return mount(root, m)
}

// bind returns an unattached copy of what the host has at a path.
func bind(path string, attributes uint64) (int, error) {
	source, err := locate(atCWD, path, 0, resolveNoSymlinks)
	if err != nil {
		return -1, err
	}
	defer release(source)
	tree, err := cloneTree(source, "")
	if err != nil {
		return -1, err
	}
	return tree, addAttributes(tree, attributes)
}

// mask returns an unattached empty folder or file, whichever can cover the target.
func mask(root, target int, folderCover string) (int, error) {
	var stat syscall.Stat_t
	if err := syscall.Fstat(target, &stat); err != nil {
		return -1, err
	}
	if stat.Mode&syscall.S_IFMT == syscall.S_IFDIR {
		return cloneTree(root, folderCover[1:])
	}
	return cloneTree(root, EmptyFile[1:])
}

// proc is read-only because user 0 needs no capability to write /proc/sys.
func proc() (tree int, err error) {
	// The kernel insists on the access-time mode of the host's /proc.
	for _, atime := range [...]uintptr{0, attrNoAtime, attrStrictAtime, attrNoDirAtime, attrNoAtime | attrNoDirAtime} {
		tree, err = newFileSystem("proc", attrReadOnly|attrNoSetUID|attrNoDevices|attrNoExec|atime)
		if err != syscall.EPERM {
			break
		}
	}
	return tree, err
}

func overlay(m Mount) (int, error) {
	// Folders go by descriptor, since the options give commas and colons a meaning.
	var names []string
	for _, folder := range append([]string{m.Upper, m.Work}, m.Lower...) {
		fd, err := locate(atCWD, folder, syscall.O_DIRECTORY, resolveNoSymlinks)
		if err != nil {
			return -1, err
		}
		defer release(fd)
		names = append(names, pathOf(fd))
	}
	upper, work := names[0], names[1]
	lower := names[2]
	for _, name := range names[3:] {
		lower += ":" + name
	}
	// Without "volatile", every unmount would flush the whole upper file system.
	options := []option{{key: "userxattr"}, {key: "volatile"}, {"lowerdir", lower}, {"upperdir", upper}, {"workdir", work}}
	tree, err := newFileSystem("overlay", attrNoSetUID|attrNoDevices, options...)
	if err != nil {
		return -1, err
	}
	// The kernel makes these with mode 0. Whoever clears up after a killed host must get in.
	for _, name := range [...]string{"/work", "/work/incompat", "/work/incompat/volatile"} {
		_ = syscall.Chmod(m.Work+name, 0o700)
	}
	// An overlay that cannot use its work folder mounts all the same, read-only.
	var stat syscall.Statfs_t
	if err := syscall.Fstatfs(tree, &stat); err != nil {
		return -1, err
	}
	if stat.Flags&syscall.MS_RDONLY != 0 {
		return -1, syscall.EROFS
	}
	return tree, nil
}

func pivot(root int) error {
	if err := syscall.Fchdir(root); err != nil {
		return err
	}
	// This leaves the old root mounted on top of the new one.
	if err := syscall.PivotRoot(".", "."); err != nil {
		return err
	}
	return syscall.Unmount(".", syscall.MNT_DETACH)
}
