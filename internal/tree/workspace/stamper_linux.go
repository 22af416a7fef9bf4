package workspace

import "golang.org/x/sys/unix"

// A Stamper stamps the files of one folder. It walks the folder's path once, and not
// for each file.
type Stamper struct{ fd int }

// NewStamper opens a folder, but not a link to one. If that fails, every stamp is zero.
func NewStamper(dir string) Stamper {
	fd, _ := unix.Open(dir, unix.O_PATH|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	return Stamper{fd}
}

// Lstamp is [Lstamp] for a name in the folder, or for "." the folder itself.
func (d Stamper) Lstamp(name string) Stamp {
	var s unix.Stat_t
	for unix.Fstatat(d.fd, name, &s, unix.AT_SYMLINK_NOFOLLOW) == unix.EINTR {
	}
	return Stamp{s.Ino, s.Size, s.Mtim.Nano(), s.Ctim.Nano()}
}

// Close lets go of the folder.
func (d Stamper) Close() { _ = unix.Close(d.fd) }
