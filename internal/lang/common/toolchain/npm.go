package toolchain

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file runs programs that npm or pnpm installed, as the servers of many languages are.
// Such a program is a script among packages, often behind a shim that the installer wrote.

const npmStore = "node_modules"

// npmStores lists the folders with the packages of a program, or nil if it lies in none.
func npmStores(program string) []string {
	const element = string(filepath.Separator) + npmStore + string(filepath.Separator)
	before, _, ok := strings.Cut(program, element)
	if !ok {
		return nil
	}
	// pnpm keeps each package in a folder of its own, and links them together.
	if store := filepath.Dir(before); filepath.Base(store) == ".pnpm" {
		return []string{store, filepath.Join(filepath.Dir(store), npmStore)}
	}
	return []string{filepath.Join(before, npmStore)}
}

// PackageFile finds a package's file as Node would from program, but only within
// the program's own installation. It returns "" if there is none.
func PackageFile(program, name string) string {
	dir, _ := filepath.EvalSymlinks(program)
	for slices.Contains(strings.Split(filepath.ToSlash(dir), "/"), npmStore) {
		dir = filepath.Dir(dir)
		if path, err := filepath.EvalSymlinks(filepath.Join(dir, npmStore, name)); err == nil {
			return path
		}
	}
	return ""
}

// shimTarget matches the line of pnpm's shell script that runs a package's program.
var shimTarget = lazy.Regexp(`(?m)^\s*(?:exec )?(?:node +)?"\$basedir/([^"$]*node_modules/[^"$]+)" +"\$@"`)

// BehindShim returns the program that one of pnpm's shell scripts, or a launcher on
// Windows, would run. The script itself says nothing of the packages that it needs.
func (k *Kit) BehindShim(program string) string {
	if filepath.Base(Interpreter(program)) != "sh" {
		return k.behindLauncher(program)
	}
	script, _ := filepath.EvalSymlinks(program)
	text, _ := workspace.ReadSmall(script)
	match := shimTarget.FindSubmatch(text)
	if match == nil {
		return program
	}
	target, err := k.LookPath(filepath.Join(filepath.Dir(script), string(match[1])))
	if err != nil || k.IsUntrusted(target) {
		return program
	}
	return target
}

// launcherTarget matches the line on which a launcher of npm's or pnpm's runs a
// package's program.
var launcherTarget = lazy.Regexp(`"%(?:~dp0|dp0%)\\([^"%]+)" +%\*`)

// behindLauncher returns the program that such a .cmd file would run. Through the file,
// arguments would be taken for commands.
func (k *Kit) behindLauncher(program string) string {
	if !strings.EqualFold(filepath.Ext(program), ".cmd") {
		return program
	}
	text, _ := workspace.ReadSmall(program)
	match := launcherTarget.FindSubmatch(text)
	if match == nil {
		return program
	}
	target := filepath.Join(filepath.Dir(program), strings.ReplaceAll(string(match[1]), `\`, "/"))
	if !Exists(target) || k.IsUntrusted(target) {
		return program
	}
	return target
}

// PreferRealNode looks behind a version manager's shim, if the program that was found is
// a script of Node's.
func (k *Kit) PreferRealNode(ctx context.Context) error {
	if Interpreter(k.Found.Program) != "node" {
		return nil
	}
	node, err := k.LookPath("node")
	if err != nil {
		return err
	}
	_, err = k.RealNode(ctx, node)
	return err
}

// RealNode returns node or, if that is a version manager's shim, the program behind it.
// That one comes first on PATH.
func (k *Kit) RealNode(ctx context.Context, node string) (string, error) {
	target, _ := filepath.EvalSymlinks(node)
	isReal := strings.TrimSuffix(filepath.Base(target), ".exe") == "node" && Interpreter(target) == ""
	if isReal {
		return node, nil
	}
	answer, err := k.Ask(ctx, nil, node, "-p", "process.execPath")
	if err != nil {
		return "", err
	}
	node = strings.TrimSpace(string(answer))
	k.Prefer(node)
	return node, nil
}
