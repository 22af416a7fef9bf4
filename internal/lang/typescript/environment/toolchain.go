// Package environment finds Node and the operator's TypeScript, and what a workspace's
// packages have and lack.
package environment

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// Toolchains are the rules that a server can name. Other languages' servers that npm
// installs name "node" too.
var Toolchains = []toolchain.Rule{
	{Name: "node", Equip: func(ctx context.Context, k *toolchain.Kit) error { return equipNode(ctx, k, "") }},
	{Name: "tsserver", Equip: equipTSServer},
	{Name: "tsc", Equip: equipTSC},
}

// equipNode gives a server Node and the workspace's packages. typescript is the version
// that the server checks with, if it does.
func equipNode(ctx context.Context, k *toolchain.Kit, typescript string) error {
	readPackagesAbove(k)
	// A server for data or markup only runs on Node. The workspace's packages are nothing to it.
	servesScripts := slices.ContainsFunc(k.Keys.Extensions, func(extension string) bool { return isScript("." + extension) })
	if servesScripts || typescript != "" {
		k.Found.Environment = Node{View: k.View, TypeScript: typescript}
	}
	return k.PreferRealNode(ctx)
}

// readPackagesAbove allows the packages that Node would find from the root: those of a
// monorepo's package are often above it.
func readPackagesAbove(k *toolchain.Kit) {
	for dir := k.Place.Root; dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		// A link in an enclosing workspace could lead anywhere.
		packages := filepath.Join(dir, "node_modules")
		if target, err := filepath.EvalSymlinks(packages); err == nil && target == packages {
			k.Read(packages)
		}
	}
}

// equipTSServer names a tsserver to typescript-language-server, which would otherwise run the root's.
// It is the operator's, unless the workspace's code may run.
func equipTSServer(ctx context.Context, k *toolchain.Kit) error {
	if k.Keys.RunWorkspaceCode && toolchain.Option[string](k.Keys.InitializationOptions, "tsserver.path") == "" {
		if own := UsePackages(k).ownTSServer(); own != "" {
			k.Found.Options = toolchain.Object("tsserver.path", own)
			k.Found.Compiler = filepath.Join(packageOf(own), "bin", "tsc")
			return equipNode(ctx, k, packageVersion(own))
		}
	}
	tsserver := installedTSServer(k)
	if tsserver != "" {
		k.Read(packageOf(tsserver))
		k.Found.Options = toolchain.Object("tsserver.path", tsserver)
	} else {
		// A path that the server cannot use would send it to the workspace's.
		tsserver = toolchain.Option[string](k.Keys.InitializationOptions, "tsserver.path")
		if !filepath.IsAbs(tsserver) || !toolchain.Exists(tsserver) {
			return errors.New("it has no TypeScript with a tsserver beside it, and the workspace's is never run without run_workspace_code; " +
				`install one (npm install -g typescript@5), or use preset = "typescript" for TypeScript 7`)
		}
		k.Read(tsserver)
		k.Read(toolchain.Installation(tsserver)...)
	}
	k.Found.Compiler = tscBeside(k, tsserver)
	return equipNode(ctx, k, packageVersion(tsserver))
}

// installedTSServer finds the one that came with the server, or else the one on PATH. It
// returns "" if there is none.
func installedTSServer(k *toolchain.Kit) string {
	const file = "typescript/lib/tsserver.js"
	if found := toolchain.PackageFile(k.Found.Program, file); found != "" {
		return found
	}
	program, err := k.LookPath("tsserver")
	if err != nil {
		return ""
	}
	return toolchain.PackageFile(k.BehindShim(program), file)
}

// tscBeside is the compiler of the package that has a tsserver, or "".
func tscBeside(k *toolchain.Kit, tsserver string) string {
	tsc := filepath.Join(packageOf(tsserver), "bin", "tsc")
	if toolchain.OnWindows && toolchain.Exists(tsc) {
		return tsc
	}
	tsc, _ = k.LookPath(tsc)
	return tsc
}

// packageOf is the folder of the package that has a file in its lib folder.
func packageOf(file string) string { return filepath.Dir(filepath.Dir(file)) }

func packageVersion(file string) string { return versionIn(packageOf(file)) }

// versionIn is the version of the package in a folder, or "".
func versionIn(dir string) string {
	manifest, _ := workspace.ReadSmall(filepath.Join(dir, "package.json"))
	return toolchain.Option[string](manifest, "version")
}

// firstNativeTypeScript is the first version whose tsc is a language server.
const firstNativeTypeScript = 7

// equipTSC checks that tsc is the native one, and runs it without the Node
// process that would only wait for it.
func equipTSC(ctx context.Context, k *toolchain.Kit) error {
	native := toolchain.PackageFile(k.Found.Program, nativeTSC())
	isOlder := toolchain.PackageFile(k.Found.Program, "typescript/lib/tsserver.js") != ""
	if native != "" && !isOlder {
		k.Found.Program = native
		k.Allow(native)
	}
	answer, err := k.Ask(ctx, nil, k.Found.Program, "--version")
	if err != nil {
		return err
	}
	version := strings.TrimPrefix(strings.TrimSpace(string(answer)), "Version ")
	if n, _ := strconv.Atoi(major(version)); n < firstNativeTypeScript {
		return fmt.Errorf("%s is TypeScript %.40s, which has no language server; install version 7 (npm install -g typescript@7), "+
			`or use preset = "typescript-language-server"`, k.Found.Program, version)
	}
	k.Found.Compiler = k.Found.Program
	return equipNode(ctx, k, version)
}

// nativeTSC is the compiler of TypeScript 7 for this machine, within node_modules.
func nativeTSC() string {
	platform := strings.NewReplacer("amd64", "x64", "windows", "win32").Replace(runtime.GOOS + "-" + runtime.GOARCH)
	if toolchain.OnWindows {
		return "@typescript/typescript-" + platform + "/lib/tsc.exe"
	}
	return "@typescript/typescript-" + platform + "/lib/tsc"
}
