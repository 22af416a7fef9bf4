//go:build linux && (amd64 || arm64)

package sandbox

import (
	"encoding/binary"
	"runtime"
	"slices"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

func instructions(filter string) []unix.SockFilter {
	code := make([]unix.SockFilter, len(filter)/unix.SizeofSockFilter)
	must(binary.Decode([]byte(filter), binary.NativeEndian, code))
	return code
}

// filterProcess applies rules to every thread of the test process, for good.
func filterProcess(t *testing.T, rules []rule) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	code := instructions(compile(rules))
	program := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	install := func() error {
		return errnoError(unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC, uintptr(unsafe.Pointer(&program))))
	}
	// Root does without no_new_privs, so that a test can see the sandbox set it.
	if install() != nil {
		check(t, unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
		check(t, install())
	}
}

// evaluate runs a filter on a call whose arguments are all 0.
func evaluate(code []unix.SockFilter, arch, call uint32) uint32 {
	data := [16]uint32{call, arch}
	var loaded uint32
	for i := 0; ; i++ {
		in := code[i]
		var holds bool
		switch in.Code {
		case unix.BPF_RET | unix.BPF_K:
			return in.K
		case unix.BPF_LD | unix.BPF_W | unix.BPF_ABS:
			loaded = data[in.K/4]
		case unix.BPF_JMP | unix.BPF_JA:
			i += int(in.K)
		case unix.BPF_JMP | unix.BPF_JEQ:
			holds = loaded == in.K
		case unix.BPF_JMP | unix.BPF_JGE:
			holds = loaded >= in.K
		case unix.BPF_JMP | unix.BPF_JGT:
			holds = loaded > in.K
		case unix.BPF_JMP | unix.BPF_JSET:
			holds = loaded&in.K != 0
		}
		if holds {
			i += int(in.Jt)
		} else {
			i += int(in.Jf)
		}
	}
}

func TestFilterFindsEveryRule(t *testing.T) {
	rules := slices.Concat(commonRules(), landlockRules())
	code := instructions(landlockFilter())
	for call := range uint32(lastKnownCall + 1) {
		want, found := allow, 0
		for _, r := range rules {
			if r.call == call {
				want, found = r.then, found+1
			}
		}
		if got := evaluate(code, nativeArch, call); found > 1 || got != evaluate(want, nativeArch, call) {
			t.Errorf("call %d has %d rules, and gets %#x", call, found, got)
		}
	}
}

func TestFilterRefusesForeignCalls(t *testing.T) {
	const x32 = 1 << 30
	for _, filter := range []string{namespacesFilter(), landlockFilter()} {
		for _, c := range [][2]uint32{
			{unix.AUDIT_ARCH_I386, 20}, {unix.AUDIT_ARCH_ARM, 20}, {nativeArch, x32 | unix.SYS_GETPID}, {nativeArch, lastKnownCall + 1},
		} {
			if got := evaluate(instructions(filter), c[0], c[1]); got != unix.SECCOMP_RET_ERRNO|uint32(unix.ENOSYS) {
				t.Errorf("call %#x of architecture %#x gets %#x", c[1], c[0], got)
			}
		}
	}
}
