// Package environment finds the operator's Python, and a workspace's Python projects with
// their virtualenvs.
//
// A virtualenv is only read: its interpreter, and the code that its .pth files hold, may be
// the repository's.
package environment

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// Toolchains are the rules that a server can name.
var Toolchains = []toolchain.Rule{{Name: "python", Equip: equip}}

// earlyTy matches the versions before 0.0.33.
var earlyTy = lazy.Regexp(`^ty 0\.0\.(?:[12]?\d|3[0-2])\b`)

// equip gives a server the operator's Python and the packages of each project's virtualenv.
func equip(ctx context.Context, k *toolchain.Kit) error {
	if err := k.PreferRealNode(ctx); err != nil {
		return err
	}
	// A type checker runs Python in the workspace, to ask for its search path.
	k.Setenv("PYTHONSAFEPATH", "1")
	own, err := useOwnPython(ctx, k)
	if err != nil {
		return err
	}

	found := NewPython(k.View, k.Keys.Env["VIRTUAL_ENV"], os.Getenv("VIRTUAL_ENV"))
	found.Machine = own.Sites
	found.IgnoresPyright = !slices.Contains(k.Keys.ProjectFiles, "pyrightconfig.json")
	if len(found.Folders) > 1 && filepath.Base(k.Found.Program) == "ty" {
		answer, err := k.Ask(ctx, nil, k.Found.Program, "--version")
		if err != nil {
			return err
		}
		found.MisplacesFiles = earlyTy.Match(answer)
	}
	k.Found.Environment = found

	for i, folder := range found.Folders {
		for _, v := range folder.Virtualenvs {
			allowVirtualenv(k, v, own)
		}
		paths := found.SearchPath(folder)
		settings := config.Merge(tySettings(k, folder, paths), pyrightSettings(k, own, folder, paths))
		if i == 0 {
			k.Found.Settings = settings
		} else {
			k.Found.Folders = append(k.Found.Folders, lsp.FolderSettings{Dir: folder.Dir, Settings: settings})
		}
	}
	if root := found.Folders[0]; len(found.Folders) == 1 && root.Virtualenvs != nil {
		k.Setenv("VIRTUAL_ENV", root.Virtualenvs[0].Dir)
	}
	return nil
}

// readable leaves out the folders that the server cannot see. ty refuses those.
func readable(k *toolchain.Kit, dirs []string) []string {
	return slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool { return !k.CanRead(dir) })
}

// canStandIn is false for a scratch in the workspace. That is hidden from servers, with
// all that lies beside it.
func canStandIn(k *toolchain.Kit) bool { return !workspace.Within(k.Place.Root, k.Scratch()) }

// tySettings give ty a folder's environment.
func tySettings(k *toolchain.Kit, folder *PythonFolder, paths []string) json.RawMessage {
	var settings json.RawMessage
	extra := readable(k, paths)
	if folder.Virtualenvs != nil {
		first := folder.Virtualenvs[0]
		dir := first.Dir
		if canStandIn(k) && !k.CanRead(first.Home) {
			dir = standInVirtualenv(k, first)
		}
		settings = toolchain.Object("ty.configuration.environment.python", dir)
		extra = slices.DeleteFunc(extra, func(dir string) bool {
			return slices.Contains(first.Sites, dir) || slices.Contains(first.Editable, dir)
		})
	}
	if len(extra) > 0 {
		settings = config.Merge(settings, toolchain.Object("ty.configuration.environment.extra-paths", extra))
	}
	return settings
}

// pyrightSettings give pyright a folder's environment.
func pyrightSettings(k *toolchain.Kit, own ownPython, folder *PythonFolder, paths []string) json.RawMessage {
	extra := readable(k, paths)
	interpreter := own.Executable
	if folder.Virtualenvs != nil && canStandIn(k) && canRunScripts(k.Scratch()) {
		interpreter = standInInterpreter(k, folder.Virtualenvs[0], slices.Concat(own.Library, paths))
		// pyright never checks a file that it first met on the interpreter's search
		// path, so the workspace's own code must be found before that.
		extra = slices.DeleteFunc(extra, func(dir string) bool {
			isInstalled := slices.ContainsFunc(folder.Virtualenvs, func(v Virtualenv) bool { return workspace.Within(v.Dir, dir) })
			return isInstalled || !workspace.Within(k.Place.Root, dir)
		})
	}
	var settings json.RawMessage
	if interpreter != "" {
		settings = toolchain.Object("python.pythonPath", interpreter)
	}
	if len(extra) > 0 {
		settings = config.Merge(settings, toolchain.Object("python.analysis.extraPaths", extra))
	}
	return settings
}

// standInInterpreter adds a script that answers for a virtualenv's Python. pyright asks
// one for its version and its search path, and has no setting for the first.
func standInInterpreter(k *toolchain.Kit, v Virtualenv, paths []string) string {
	script := "#!/bin/sh\ncase $* in\n"
	if v.Version != "" {
		script += `*version_info*) echo '[` + strings.Replace(v.Version, ".", ",", 1) + `,0,"final",0]' ;;` + "\n"
	}
	answer := config.Merge(toolchain.Object("path", paths), toolchain.Object("prefix", v.Dir))
	// In JSON a quote has an escape, and so no name can end the shell's quoting.
	quoted := strings.ReplaceAll(string(answer), "'", `\u0027`)
	script += `*prefix*) printf %s '` + quoted + "' ;;\n*) exit 1 ;;\nesac\n"
	return k.StandIn(k.NewStandInName(), script)
}

// standInVirtualenv adds one with the packages of v, and a home that can be seen. Without
// that, ty drops the virtualenv and all of the project's settings.
func standInVirtualenv(k *toolchain.Kit, v Virtualenv) string {
	dir := k.NewStandInName()
	k.StandIn(dir+"/pyvenv.cfg", "home = /usr/bin\nversion = "+v.Version+"\n")
	k.StandInLink(dir+"/lib", filepath.Join(v.Dir, "lib"))
	return k.StandInPath(dir)
}
