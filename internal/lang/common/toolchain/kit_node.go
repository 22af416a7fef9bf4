package toolchain

// This file finds the checkers that npm installs. Each is run as Node and a script, or as
// a native program, and never through a package manager's shim.

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// A NodeProgram is a command that a package provides.
type NodeProgram struct {
	// Path is its script, or its native program.
	Path string
	// Version is its package's, or "" if it lies in none.
	Version string
}

// NodePackages makes the packages above the root readable, as Node would find them there.
// It describes what can be read by now.
func (k *Kit) NodePackages(ctx context.Context) projects.Node {
	_ = nodeToolchain(ctx, k.s) // only a search that has a program can fail
	return projects.Node{View: &projects.View{Root: k.s.Root, ReadPaths: slices.Concat(k.s.ReadPaths, k.s.server.ReadPaths)}}
}

// UseNodeProgram finds one of the operator's commands, and makes it readable.
func (k *Kit) UseNodeProgram(command string) (NodeProgram, error) {
	program, err := k.s.use(command)
	if err != nil {
		return NodeProgram{}, err
	}
	return nodeProgram(program), nil
}

// UseTSCBeside finds the compiler that was installed with one of the operator's servers.
func (k *Kit) UseTSCBeside(server string) (NodeProgram, error) {
	program, err := k.s.use(server)
	if err != nil {
		return NodeProgram{}, err
	}
	tsc := packageFile(program, "typescript/bin/tsc")
	if tsc == "" || k.s.untrusted(tsc) {
		return NodeProgram{}, ErrNotFound
	}
	k.Read(installation(tsc)...)
	return nodeProgram(tsc), nil
}

// localShimTarget matches the line of a shell script in .bin that runs a package's program.
// pnpm writes such scripts everywhere, and npm on Windows.
var localShimTarget = lazy.Regexp(`"\$basedir/(\.\./[^"$]+)" +"\$@"`)

// InstalledNodeProgram finds a command in the nearest node_modules that has it. This is the
// workspace's code, so nothing is made readable for it.
func InstalledNodeProgram(dir, command string) (NodeProgram, bool) {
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
		return nodeProgram(program), exists(program)
	}
	return NodeProgram{}, false
}

// nodeProgram describes a script. For TypeScript 7, whose script would only start a native
// program and wait for it, it describes that program.
func nodeProgram(script string) NodeProgram {
	if target, err := filepath.EvalSymlinks(script); err == nil {
		script = target
	}
	for dir := filepath.Dir(script); strings.Contains(dir, "node_modules"); dir = filepath.Dir(dir) {
		manifest, _ := workspace.ReadSmall(filepath.Join(dir, "package.json"))
		version := option[string](manifest, "version")
		if version == "" {
			continue
		}
		native := packageFile(script, nativeTSC())
		if filepath.Base(script) == "tsc" && native != "" && packageVersion(native) == version {
			script = native
		}
		return NodeProgram{Path: script, Version: version}
	}
	return NodeProgram{Path: script}
}

// nativeTSC is the compiler of TypeScript 7 for this machine, within node_modules.
func nativeTSC() string {
	platform := strings.NewReplacer("amd64", "x64", "windows", "win32").Replace(runtime.GOOS + "-" + runtime.GOARCH)
	if onWindows {
		return "@typescript/typescript-" + platform + "/lib/tsc.exe"
	}
	return "@typescript/typescript-" + platform + "/lib/tsc"
}

// UseNode makes the operator's Node runnable, and looks behind a version manager's shim.
func (k *Kit) UseNode(ctx context.Context) (string, error) {
	node, err := k.s.use("node")
	if err != nil {
		return "", err
	}
	target, _ := filepath.EvalSymlinks(node)
	if strings.TrimSuffix(filepath.Base(target), ".exe") == "node" && interpreter(target) == "" {
		return node, nil
	}
	answer, err := k.s.ask(ctx, nil, node, "-p", "process.execPath")
	if err != nil {
		return "", err
	}
	node = strings.TrimSpace(string(answer))
	k.s.allowFirst(node)
	return node, nil
}

// InstallNodeProgram completes the install of a program, with Node if it is a script of Node's.
func (k *Kit) InstallNodeProgram(ctx context.Context, program NodeProgram, args ...string) (Install, error) {
	info, err := os.Stat(program.Path)
	if err != nil {
		return Install{}, err
	}
	if !info.Mode().IsRegular() {
		return Install{}, &os.PathError{Op: "run", Path: program.Path, Err: os.ErrInvalid}
	}
	if filepath.Base(interpreter(program.Path)) != "node" {
		return k.Install(program.Path, args...)
	}
	node, err := k.UseNode(ctx)
	if err != nil {
		return Install{}, err
	}
	return k.Install(node, append([]string{program.Path}, args...)...)
}
