// Package environment finds the operator's Python, and a workspace's Python projects with
// their virtualenvs.
//
// A virtualenv is only read: its interpreter, and the code that its .pth files hold, may be
// the repository's.
package environment

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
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

	found := NewPython(k.View, k.Keys.Env["VIRTUAL_ENV"], Active(k.Place.Root, k.Place.Variables)...)
	found.Added = slices.Concat(FoldersIn(k, "MYPYPATH"), FoldersIn(k, "PYTHONPATH"))
	if slices.ContainsFunc(found.Folders, func(f *PythonFolder) bool { return f.Virtualenvs == nil }) {
		found.Machine = own.packages(k)
	}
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
		for n, v := range folder.Virtualenvs {
			folder.Virtualenvs[n] = useVirtualenv(k, v, own)
		}
		paths := found.SearchPath(folder)
		environments := found.environments(folder)
		settings := config.Merge(tySettings(k, environments, paths), pyrightSettings(k, own, environments, paths))
		if version := found.versionForMypy(folder); version != "" {
			settings = config.Merge(settings, toolchain.Object("ty.configuration.environment.python-version", version))
		}
		if i == 0 {
			k.Found.Settings = settings
		} else {
			k.Found.Folders = append(k.Found.Folders, lsp.FolderSettings{Dir: folder.Dir, Settings: settings})
		}
	}
	if root := found.Folders[0]; len(found.Folders) == 1 && root.Virtualenvs != nil {
		if v := root.Virtualenvs[0]; !v.isConda && v.Hidden(k) == "" {
			k.Setenv("VIRTUAL_ENV", v.Dir)
		}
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

// tySettings give ty a folder's environments.
func tySettings(k *toolchain.Kit, environments []Virtualenv, paths []string) json.RawMessage {
	var settings json.RawMessage
	extra := slices.Clone(paths)
	if environments != nil {
		first := environments[0]
		dir, more := first.forTy(k, canStandIn(k) && !toolchain.OnWindows)
		if dir != "" {
			settings = toolchain.Object("ty.configuration.environment.python", dir)
		}
		extra = slices.DeleteFunc(extra, func(dir string) bool {
			return slices.Contains(first.Sites, dir) || slices.Contains(first.Editable, dir)
		})
		extra = append(extra, more...)
	}
	if extra = readable(k, extra); len(extra) > 0 {
		settings = config.Merge(settings, toolchain.Object("ty.configuration.environment.extra-paths", extra))
	}
	return settings
}

// forTy returns the folder to name as ty's Python, if any, and the packages that it would not find from there.
func (v Virtualenv) forTy(k *toolchain.Kit, mayStandIn bool) (dir string, more []string) {
	isWhole := v.Hidden(k) == "" && !toolchain.Exists(v.UserSite)
	switch {
	case !mayStandIn:
		return v.Dir, []string{v.UserSite}
	case !isWhole:
		return standInListing(k, v), nil
	case v.Dir != "" && !k.CanRead(v.Home):
		return standInVirtualenv(k, v), nil
	}
	return v.Dir, nil
}

// Hidden returns where a virtualenv lies if a program cannot read its packages, and otherwise "".
func (v Virtualenv) Hidden(k *toolchain.Kit) string {
	isHidden := func(site string) bool { return workspace.Within(v.Dir, site) && !k.CanRead(site) }
	if v.Dir == "" || !slices.ContainsFunc(v.Sites, isHidden) {
		return ""
	}
	return projects.Real(v.Dir)
}

// pyrightSettings give pyright a folder's environments.
func pyrightSettings(k *toolchain.Kit, own ownPython, environments []Virtualenv, paths []string) json.RawMessage {
	extra := readable(k, paths)
	interpreter := own.Executable
	if environments != nil && canStandIn(k) && canRunScripts(k.Scratch()) {
		interpreter = standInInterpreter(k, environments[0], slices.Concat(own.Library, paths))
		// pyright never checks a file that it first met on the interpreter's search
		// path, so the workspace's own code must be found before that.
		extra = slices.DeleteFunc(extra, func(dir string) bool {
			isInstalled := slices.ContainsFunc(environments, func(v Virtualenv) bool { return v.Dir != "" && workspace.Within(v.Dir, dir) })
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
	answer := config.Merge(toolchain.Object("path", paths), toolchain.Object("prefix", cmp.Or(v.Dir, "/")))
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

// standInListing adds a virtualenv that only lists the folders of v. ty passes over one that it
// cannot see, and looks in them after the project's own code, which it does not with extra paths.
func standInListing(k *toolchain.Kit, v Virtualenv) string {
	dir := k.NewStandInName()
	k.StandIn(dir+"/pyvenv.cfg", "home = /usr/bin\nversion = "+v.Version+"\n")
	k.StandIn(dir+"/lib/python"+v.Version+"/site-packages/all.pth", strings.Join(slices.Concat(v.Sites, v.Editable), "\n")+"\n")
	return k.StandInPath(dir)
}
