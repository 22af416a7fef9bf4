//go:build linux && (amd64 || arm64)

package sandbox

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"golang.org/x/sys/unix"
)

// This file compiles the rules of seccomp.go into a filter for the kernel. It is built from pieces of
// code that end in a decision on every path, so they can be nested like expressions.

// An instruction is one of classic BPF. Its jumps are not yet cut to the byte
// that the kernel has for each, so that [assemble] can refuse one that is too far.
type instruction struct {
	Code   uint16
	Jt, Jf int
	K      uint32
}

// A verdict is code that returns on every path.
type verdict []instruction

// A rule decides one system call.
type rule struct {
	call uint32
	then verdict
}

// Offsets in the kernel's seccomp_data.
const (
	callOffset = 0
	archOffset = 4
	argsOffset = 16
)

var allow = returns(unix.SECCOMP_RET_ALLOW)

func returns(action uint32) verdict { return verdict{{Code: unix.BPF_RET | unix.BPF_K, K: action}} }

func refuse(errno unix.Errno) verdict { return returns(unix.SECCOMP_RET_ERRNO | uint32(errno)) }

// each gives several calls the same verdict.
func each(then verdict, calls ...uint32) []rule {
	rules := make([]rule, len(calls))
	for i, call := range calls {
		rules[i] = rule{call, then}
	}
	return rules
}

func load(offset uint32) verdict {
	return verdict{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}}
}

// loadArgument loads the low half, which is all that the kernel reads of the
// arguments that are tested here.
func loadArgument(index uint32) verdict { return load(argsOffset + 8*index) }

// branch compares the loaded value with k.
func branch(test uint16, k uint32, yes, no verdict) verdict {
	if len(yes) <= math.MaxUint8 {
		compare := verdict{{Code: unix.BPF_JMP | test | unix.BPF_K, K: k, Jf: len(yes)}}
		return slices.Concat(compare, yes, no)
	}
	// Only an unconditional jump reaches that far. The comparison skips it for yes.
	compareAndJump := verdict{
		{Code: unix.BPF_JMP | test | unix.BPF_K, K: k, Jt: 1},
		{Code: unix.BPF_JMP | unix.BPF_JA, K: uint32(len(yes))},
	}
	return slices.Concat(compareAndJump, yes, no)
}

// ifAnyBit tests an argument for any of the given bits.
func ifAnyBit(argument, bits uint32, yes, no verdict) verdict {
	return slices.Concat(loadArgument(argument), branch(unix.BPF_JSET, bits, yes, no))
}

// ifOneOf tests an argument for any of the given values.
func ifOneOf(argument uint32, values []uint32, yes, no verdict) verdict {
	code := loadArgument(argument)
	for i, value := range values {
		jump := instruction{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: value, Jt: len(values) - 1 - i}
		if i == len(values)-1 {
			jump.Jf = len(yes)
		}
		code = append(code, jump)
	}
	return slices.Concat(code, yes, no)
}

// search finds the loaded call by halves. The kernel runs a new filter on every
// call number as it installs it, so a long chain would slow each start.
func search(rules []rule) verdict {
	if len(rules) > 4 {
		half := len(rules) / 2
		return branch(unix.BPF_JGE, rules[half].call, search(rules[half:]), search(rules[:half]))
	}
	code := allow
	for _, r := range rules {
		code = branch(unix.BPF_JEQ, r.call, r.then, code)
	}
	return code
}

// compile returns a filter that allows the native calls up to lastKnownCall
// that have no rule. Later ones, whose powers are unknown, and those of other
// ABIs (x32 by its high numbers) seem not to exist.
func compile(rules []rule) (string, error) {
	rules = slices.SortedFunc(slices.Values(rules), func(a, b rule) int { return cmp.Compare(a.call, b.call) })
	absent := refuse(unix.ENOSYS)
	byCall := slices.Concat(load(callOffset), branch(unix.BPF_JGT, lastKnownCall, absent, search(rules)))
	byArch := slices.Concat(load(archOffset), branch(unix.BPF_JEQ, nativeArch, byCall, absent))
	return assemble(byArch)
}

// assemble encodes a filter for the kernel. A jump that was cut to fit would land
// on another rule's verdict, and might allow what is to be denied.
func assemble(code verdict) (string, error) {
	var filter []byte
	for i, in := range code {
		if far := max(in.Jt, in.Jf); far > math.MaxUint8 {
			return "", fmt.Errorf("the seccomp filter jumps over %d instructions at %d, and BPF allows %d; split that rule", far, i, math.MaxUint8)
		}
		filter = binary.NativeEndian.AppendUint16(filter, in.Code)
		filter = append(filter, uint8(in.Jt), uint8(in.Jf))
		filter = binary.NativeEndian.AppendUint32(filter, in.K)
	}
	return string(filter), nil
}
