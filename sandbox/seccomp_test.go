//go:build linux && (amd64 || arm64)

package sandbox

import (
	"encoding/binary"
	"runtime"
	"slices"
	"strings"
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
	code := instructions(must(compile(rules)))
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

// evaluate runs a filter on a call whose other arguments are 0.
func evaluate(code []unix.SockFilter, arch, call uint32, arguments ...uint32) uint32 {
	data := [16]uint32{call, arch}
	for i, argument := range arguments {
		data[argsOffset/4+2*i] = argument
	}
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
	code := instructions(must(landlockFilter()))
	for call := range uint32(lastKnownCall + 1) {
		want, found := allow, 0
		for _, r := range rules {
			if r.call == call {
				want, found = r.then, found+1
			}
		}
		if got := evaluate(code, nativeArch, call); found > 1 || got != evaluate(instructions(must(assemble(want))), nativeArch, call) {
			t.Errorf("call %d has %d rules, and gets %#x", call, found, got)
		}
	}
}

func TestNoChangeToAnothersSchedulingReachesTheKernel(t *testing.T) {
	const other = 1234
	code := instructions(must(landlockFilter()))
	for policy, want := range map[uint32]unix.Errno{unix.SCHED_NORMAL: 0, unix.SCHED_IDLE: unix.EPERM, unix.SCHED_FIFO: unix.EPERM} {
		if got := evaluate(code, nativeArch, unix.SYS_SCHED_SETSCHEDULER, other, policy); got != unix.SECCOMP_RET_ERRNO|uint32(want) {
			t.Errorf("policy %d gets %#x", policy, got)
		}
	}
}

func TestFilterRefusesForeignCalls(t *testing.T) {
	const x32 = 1 << 30
	for _, filter := range []string{must(namespacesFilter()), must(landlockFilter())} {
		for _, c := range [][2]uint32{
			{unix.AUDIT_ARCH_I386, 20}, {unix.AUDIT_ARCH_ARM, 20}, {nativeArch, x32 | unix.SYS_GETPID}, {nativeArch, lastKnownCall + 1},
		} {
			if got := evaluate(instructions(filter), c[0], c[1]); got != unix.SECCOMP_RET_ERRNO|uint32(unix.ENOSYS) {
				t.Errorf("call %#x of architecture %#x gets %#x", c[1], c[0], got)
			}
		}
	}
}

func TestFilterRefusesAJumpThatOverflows(t *testing.T) {
	denied := refuse(unix.EPERM)
	// Only the first value is 0, so a call with no arguments takes the longest jump.
	values := func(n int) []uint32 { return append([]uint32{0}, slices.Repeat([]uint32{1}, n-1)...) }
	long := func(n int) verdict { return slices.Repeat(allow, n) }
	for name, c := range map[string]struct {
		then verdict
		fits bool
	}{
		"256 values":   {ifOneOf(0, values(256), denied, allow), true},
		"257 values":   {ifOneOf(0, values(257), denied, allow), false},
		"255 to skip":  {ifOneOf(0, []uint32{1}, long(255), denied), true},
		"256 to skip":  {ifOneOf(0, []uint32{1}, long(256), denied), false},
		"a far branch": {ifAnyBit(0, 1, long(300), denied), true},
	} {
		filter, err := compile([]rule{{unix.SYS_GETPID, c.then}})
		switch {
		case !c.fits && (err == nil || !strings.Contains(err.Error(), "jumps over 256")):
			t.Errorf("%s: got %v, want a refusal", name, err)
		case c.fits && (err != nil || evaluate(instructions(filter), nativeArch, unix.SYS_GETPID) != denied[0].K):
			t.Errorf("%s: the call is not denied: %v", name, err)
		}
	}
}
