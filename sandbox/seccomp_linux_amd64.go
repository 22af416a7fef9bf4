package sandbox

import "golang.org/x/sys/unix"

const nativeArch = unix.AUDIT_ARCH_X86_64

// legacyDenied are calls that only this architecture has.
var legacyDenied = []uint32{unix.SYS_MODIFY_LDT, unix.SYS_USELIB}
