package sandbox

import "golang.org/x/sys/unix"

const nativeArch = unix.AUDIT_ARCH_X86_64

// Calls that only this architecture has.
var (
	legacyDenied   = []uint32{unix.SYS_MODIFY_LDT, unix.SYS_USELIB}
	legacyReferred = []uint32{unix.SYS_CHMOD}
	legacyMetadata = []uint32{unix.SYS_CHOWN, unix.SYS_LCHOWN, unix.SYS_UTIME, unix.SYS_UTIMES, unix.SYS_FUTIMESAT}
)
