// Package environment finds a workspace's C and C++ projects, their flags and their compilers.
package environment

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
)

// Toolchains are the rules that a server can name.
var Toolchains = []toolchain.Rule{{Name: "c", Equip: equip}}

// allErrors are the flags without which Clang stops at a file's 20th error, or at
// its first.
var allErrors = []string{"-ferror-limit=0", "-Wno-fatal-errors"}

// equip tells clangd where the workspace's flags are, or guesses some.
func equip(_ context.Context, k *toolchain.Kit) error {
	found := NewC(k.View)
	k.Found.Environment = found
	k.Found.Options = toolchain.Object("fallbackFlags", slices.Concat(found.Guessed, allErrors))
	copied := copyDatabase(k, found.OnlyDatabase())
	if dir := cmp.Or(copied, found.Database); dir != "" {
		k.Found.Options = config.Merge(k.Found.Options, toolchain.Object("compilationDatabasePath", dir))
	}
	return nil
}

// copyDatabase makes a stand-in for a compilation database, with allErrors in each
// command, and returns its folder. clangd could add flags by itself only with its
// configuration files on, and then it would obey the workspace's too.
func copyDatabase(k *toolchain.Kit, database string) string {
	w := k.Place.Workspace
	if database == "" || w == nil {
		return ""
	}
	rel, _ := w.Rel(database)
	file, err := w.Read(rel)
	if err != nil {
		return ""
	}
	var units []struct {
		Directory string   `json:"directory"`
		File      string   `json:"file"`
		Command   string   `json:"command,omitempty"`
		Arguments []string `json:"arguments,omitempty"`
	}
	if err := json.Unmarshal([]byte(file.Text), &units); err != nil {
		return ""
	}
	for i, u := range units {
		// What follows "--" is taken for files.
		if u.Arguments != nil {
			end := slices.Index(append(slices.Clip(u.Arguments), "--"), "--")
			units[i].Arguments = slices.Insert(u.Arguments, end, allErrors...)
		} else {
			end := strings.Index(u.Command+" -- ", " -- ")
			units[i].Command = u.Command[:end] + " " + strings.Join(allErrors, " ") + u.Command[end:]
		}
	}
	text, _ := json.Marshal(units) // it holds only strings
	dir := k.NewStandInName()
	k.StandIn(dir+"/compile_commands.json", string(text))
	return k.StandInPath(dir)
}

// Launchers are programs that stand before a compiler in a command, or in its place on PATH.
var Launchers = []string{"ccache", "sccache", "distcc", "icecc", "buildcache"}

var systemPrograms = []string{"/usr/local/bin", "/usr/bin", "/bin"}

// UseNamedCompiler makes a compiler runnable that a repository has named. A name is looked for on
// the operator's PATH and in the system's folders, and a path must lead to one that is found there.
func UseNamedCompiler(k *toolchain.Kit, named string) (string, error) {
	name := filepath.Base(named)
	anyWillDo := name == named || isLauncher(named)
	for _, dir := range append(k.TrustedPath(), systemPrograms...) {
		program, err := k.LookPath(filepath.Join(dir, name))
		if err != nil || k.IsUntrusted(program) || isLauncher(program) {
			continue
		}
		if anyWillDo || toolchain.SameFile(program, named) {
			return UseCompiler(k, program)
		}
	}
	return "", fmt.Errorf("the compiler %.200q %w on PATH or in the system's folders", named, toolchain.ErrNotFound)
}

// UseCompiler is [toolchain.Kit.Use], with what a compiler keeps in its own folder, and the
// operator's search paths.
func UseCompiler(k *toolchain.Kit, command string) (string, error) {
	program, err := k.Use(command)
	if err != nil {
		return "", err
	}
	if dir := toolchain.OwnFolder(program); dir != "" {
		k.Read(dir)
	}
	k.Inherit("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "SDKROOT")
	return program, nil
}

func isLauncher(program string) bool {
	target, _ := filepath.EvalSymlinks(program)
	return slices.Contains(Launchers, strings.TrimSuffix(filepath.Base(target), ".exe"))
}
