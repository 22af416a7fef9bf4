package toolchain

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file finds what was installed with a program, from where the program lies.

// Installation lists the folders that belong with a program: its packages, or the
// libraries beside its bin folder.
func Installation(program string) []string {
	if stores := npmStores(program); stores != nil {
		return stores
	}
	bin := filepath.Dir(program)
	prefix := filepath.Dir(bin)
	if filepath.Base(bin) != "bin" || isSharedPrefix(prefix) {
		return nil
	}
	var paths []string
	// The last is for a program in a virtualenv, which is how uv and pipx install one.
	for _, name := range []string{"lib", "lib64", "libexec", "include", "share", "pyvenv.cfg"} {
		paths = append(paths, filepath.Join(prefix, name))
	}
	return paths
}

// isSharedPrefix reports whether what lies beside a bin folder in dir is the system's or
// the user's, and not one program's.
func isSharedPrefix(dir string) bool {
	home, _ := os.UserHomeDir()
	return slices.Contains([]string{"/", "/usr", "/usr/local", home, filepath.Join(home, ".local")}, dir)
}

// OwnFolder is the folder above a program's bin folder. It is "" if there is none, or if
// that is not the program's alone.
func OwnFolder(program string) string {
	target, _ := filepath.EvalSymlinks(program)
	bin := filepath.Dir(target)
	prefix := filepath.Dir(bin)
	home, _ := os.UserHomeDir()
	if filepath.Base(bin) != "bin" || workspace.Within(prefix, home) || isSharedPrefix(prefix) {
		return ""
	}
	return prefix
}

// EquipFolder is the rule for a server that is unpacked from an archive, and reads
// whatever came with it.
func EquipFolder(_ context.Context, k *Kit) error {
	dir := OwnFolder(k.Found.Program)
	if dir == "" {
		return nil
	}
	k.Read(dir)
	if Exists(filepath.Join(dir, "conda-meta")) {
		// Conda's scripts expect their environment to be active.
		k.Setenv("CONDA_PREFIX", dir)
		k.PrependPath(filepath.Join(dir, "bin"))
	}
	return nil
}
