package sandbox

import "golang.org/x/sys/unix"

const nativeArch = unix.AUDIT_ARCH_AARCH64

// This architecture has none of the older calls.
var legacyDenied, legacyReferred, legacyMetadata []uint32
