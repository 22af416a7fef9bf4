package toolchain

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// CLaunchers are programs that stand before a compiler in a command, or in its place on PATH.
var CLaunchers = []string{"ccache", "sccache", "distcc", "icecc", "buildcache"}

var systemPrograms = []string{"/usr/local/bin", "/usr/bin", "/bin"}

// CCompiler makes a compiler runnable that a repository has named. A name is looked for on the
// operator's PATH and in the system's folders, and a path must lead to one that is found there.
func (k *Kit) CCompiler(named string) (string, error) {
	name := filepath.Base(named)
	anyWillDo := name == named || isLauncher(named)
	for _, dir := range append(k.s.trustedPath(), systemPrograms...) {
		program, err := k.s.lookPath(filepath.Join(dir, name))
		if err != nil || k.s.untrusted(program) || isLauncher(program) {
			continue
		}
		if anyWillDo || sameFile(program, named) {
			return k.UseCCompiler(program)
		}
	}
	return "", fmt.Errorf("the compiler %.200q %w on PATH or in the system's folders", named, ErrNotFound)
}

// UseCCompiler is [Kit.Use], with what a compiler keeps in its own folder, and the operator's search paths.
func (k *Kit) UseCCompiler(command string) (string, error) {
	program, err := k.s.use(command)
	if err != nil {
		return "", err
	}
	if dir := ownFolder(program); dir != "" {
		k.Read(dir)
	}
	k.s.inherit("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "SDKROOT")
	return program, nil
}

func isLauncher(program string) bool {
	target, _ := filepath.EvalSymlinks(program)
	return slices.Contains(CLaunchers, strings.TrimSuffix(filepath.Base(target), ".exe"))
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
