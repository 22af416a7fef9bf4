package environment

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file finds the checkers that npm installs. Each is run as Node and a script, or as
// a native program, and never through a package manager's shim.

// A Program is a command that a package provides.
type Program struct {
	// Path is its script, or its native program.
	Path string
	// Version is its package's, or "" if it lies in none.
	Version string
}

// UsePackages makes the packages above the root readable, as Node would find them there.
// It describes what can be read by now.
func UsePackages(k *toolchain.Kit) Node {
	readPackagesAbove(k)
	return Node{View: k.Readable()}
}

// UseProgram finds one of the operator's commands, and makes it readable.
func UseProgram(k *toolchain.Kit, command string) (Program, error) {
	program, err := k.Use(command)
	if err != nil {
		return Program{}, err
	}
	return describe(program), nil
}

// UseTSCBeside finds the compiler that was installed with one of the operator's servers.
func UseTSCBeside(k *toolchain.Kit, server string) (Program, error) {
	program, err := k.Use(server)
	if err != nil {
		return Program{}, err
	}
	tsc := toolchain.PackageFile(program, "typescript/bin/tsc")
	if tsc == "" || k.IsUntrusted(tsc) {
		return Program{}, toolchain.ErrNotFound
	}
	k.Read(toolchain.Installation(tsc)...)
	return describe(tsc), nil
}

// localShimTarget matches the line of a shell script in .bin that runs a package's program.
// pnpm writes such scripts everywhere, and npm on Windows.
var localShimTarget = lazy.Regexp(`"\$basedir/(\.\./[^"$]+)" +"\$@"`)

// InstalledProgram finds a command in the nearest node_modules that has it. This is the
// workspace's code, so nothing is made readable for it.
func InstalledProgram(dir, command string) (Program, bool) {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		program, err := filepath.EvalSymlinks(filepath.Join(dir, "node_modules", ".bin", command))
		if err != nil {
			continue
		}
		if filepath.Base(filepath.Dir(program)) == ".bin" {
			text, _ := workspace.ReadSmall(program)
			if match := localShimTarget.FindSubmatch(text); match != nil {
				program = filepath.Join(filepath.Dir(program), string(match[1]))
			}
		}
		return describe(program), toolchain.Exists(program)
	}
	return Program{}, false
}

// describe finds a script's version. For TypeScript 7, whose script would only start a
// native program and wait for it, it describes that program.
func describe(script string) Program {
	if target, err := filepath.EvalSymlinks(script); err == nil {
		script = target
	}
	for dir := filepath.Dir(script); strings.Contains(dir, "node_modules"); dir = filepath.Dir(dir) {
		version := versionIn(dir)
		if version == "" {
			continue
		}
		native := toolchain.PackageFile(script, nativeTSC())
		if filepath.Base(script) == "tsc" && native != "" && packageVersion(native) == version {
			script = native
		}
		return Program{Path: script, Version: version}
	}
	return Program{Path: script}
}

// UseNode makes the operator's Node runnable, and looks behind a version manager's shim.
func UseNode(ctx context.Context, k *toolchain.Kit) (string, error) {
	node, err := k.Use("node")
	if err != nil {
		return "", err
	}
	return k.RealNode(ctx, node)
}

// Install completes the install of a program, with Node if it is a script of Node's.
func (p Program) Install(ctx context.Context, k *toolchain.Kit, args ...string) (toolchain.Install, error) {
	info, err := os.Stat(p.Path)
	if err != nil {
		return toolchain.Install{}, err
	}
	if !info.Mode().IsRegular() {
		return toolchain.Install{}, &os.PathError{Op: "run", Path: p.Path, Err: os.ErrInvalid}
	}
	if filepath.Base(toolchain.Interpreter(p.Path)) != "node" {
		return k.Install(p.Path, args...)
	}
	node, err := UseNode(ctx, k)
	if err != nil {
		return toolchain.Install{}, err
	}
	return k.Install(node, append([]string{p.Path}, args...)...)
}
