package toolchain

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// nodeToolchain gives a server Node, and the packages that Node would find from
// the root: those of a monorepo's package are often above it.
func nodeToolchain(ctx context.Context, s *search) error {
	for dir := s.Root; dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		// A link in an enclosing workspace could lead anywhere.
		packages := filepath.Join(dir, "node_modules")
		if target, err := filepath.EvalSymlinks(packages); err == nil && target == packages {
			s.ReadPaths = append(s.ReadPaths, packages)
		}
	}
	s.Environment = projects.Node{View: s.view, TypeScript: s.typescript}
	return s.bypassNodeShim(ctx)
}

// bypassNodeShim puts the real node first on PATH, if the server is a script and
// the node that would run it is a version manager's shim.
func (s *search) bypassNodeShim(ctx context.Context) error {
	if interpreter(s.Program) != "node" {
		return nil
	}
	node, err := s.lookPath("node")
	if err != nil {
		return err
	}
	if target, _ := filepath.EvalSymlinks(node); strings.TrimSuffix(filepath.Base(target), ".exe") == "node" && interpreter(target) == "" {
		return nil
	}
	answer, err := s.ask(ctx, nil, node, "-p", "process.execPath")
	if err == nil {
		s.allowFirst(strings.TrimSpace(string(answer)))
	}
	return err
}

// tsserverToolchain names the operator's tsserver to typescript-language-server,
// which would otherwise prefer the workspace's.
func tsserverToolchain(ctx context.Context, s *search) error {
	programs := []string{s.Program}
	if program, err := s.lookPath("tsserver"); err == nil {
		programs = append(programs, s.behindShim(program))
	}
	for _, program := range programs {
		if found := packageFile(program, "typescript/lib/tsserver.js"); found != "" {
			s.ReadPaths = append(s.ReadPaths, filepath.Dir(filepath.Dir(found)))
			s.Options, s.typescript = object("tsserver.path", found), packageVersion(found)
			s.TSC = s.tscBeside(found)
			return nodeToolchain(ctx, s)
		}
	}
	// A path that the server cannot use would send it to the workspace's.
	own := option[string](s.server.InitializationOptions, "tsserver.path")
	if !filepath.IsAbs(own) || !exists(own) {
		return errors.New("it has no TypeScript with a tsserver beside it, and the workspace's is never run; " +
			`install one (npm install -g typescript@5), or use preset = "typescript" for TypeScript 7`)
	}
	s.ReadPaths, s.typescript = append(append(s.ReadPaths, own), installation(own)...), packageVersion(own)
	s.TSC = s.tscBeside(own)
	return nodeToolchain(ctx, s)
}

// tscBeside is the compiler of the package that has a tsserver, or "".
func (s *search) tscBeside(tsserver string) string {
	tsc := filepath.Join(filepath.Dir(filepath.Dir(tsserver)), "bin", "tsc")
	if !onWindows || !exists(tsc) {
		tsc, _ = s.lookPath(tsc)
	}
	return tsc
}

// packageVersion is the version of the package that has a file in its lib folder.
func packageVersion(file string) string {
	data, _ := workspace.ReadSmall(filepath.Join(filepath.Dir(filepath.Dir(file)), "package.json"))
	return option[string](data, "version")
}

// shimTarget matches the line of pnpm's shell script that runs a package's program.
var shimTarget = lazy.Regexp(`(?m)^\s*(?:exec )?(?:node +)?"\$basedir/([^"$]*node_modules/[^"$]+)" +"\$@"`)

// behindShim returns the program that one of pnpm's shell scripts, or a launcher on
// Windows, would run. The script itself says nothing of the packages that it needs.
func (s *search) behindShim(program string) string {
	if filepath.Base(interpreter(program)) != "sh" {
		return s.behindLauncher(program)
	}
	script, _ := filepath.EvalSymlinks(program)
	text, _ := workspace.ReadSmall(script)
	if match := shimTarget.FindSubmatch(text); match != nil {
		if target, err := s.lookPath(filepath.Join(filepath.Dir(script), string(match[1]))); err == nil && !s.untrusted(target) {
			return target
		}
	}
	return program
}

// firstNativeTypeScript is the first version whose tsc is a language server.
const firstNativeTypeScript = 7

// tscToolchain checks that tsc is the native one, and runs it without the Node
// process that would only wait for it.
func tscToolchain(ctx context.Context, s *search) error {
	platform, name := strings.NewReplacer("amd64", "x64", "windows", "win32").Replace(runtime.GOOS+"-"+runtime.GOARCH), "tsc"
	if onWindows {
		name += ".exe"
	}
	if native := packageFile(s.Program, "@typescript/typescript-"+platform+"/lib/"+name); native != "" && packageFile(s.Program, "typescript/lib/tsserver.js") == "" {
		s.Program = native
		s.allow(native)
	}
	answer, err := s.ask(ctx, nil, s.Program, "--version")
	if err != nil {
		return err
	}
	version := strings.TrimPrefix(strings.TrimSpace(string(answer)), "Version ")
	major, _, _ := strings.Cut(version, ".")
	if n, _ := strconv.Atoi(major); n < firstNativeTypeScript {
		return fmt.Errorf(`%s is TypeScript %.40s, which has no language server; install version 7 (npm install -g typescript@7), or use preset = "typescript-language-server"`, s.Program, version)
	}
	s.typescript, s.TSC = version, s.Program
	return nodeToolchain(ctx, s)
}

// packageFile finds a package's file as Node would from program, but only within
// the program's own installation.
func packageFile(program, name string) string {
	dir, _ := filepath.EvalSymlinks(program)
	for slices.Contains(strings.Split(filepath.ToSlash(dir), "/"), "node_modules") {
		dir = filepath.Dir(dir)
		if path, err := filepath.EvalSymlinks(filepath.Join(dir, "node_modules", name)); err == nil {
			return path
		}
	}
	return ""
}
