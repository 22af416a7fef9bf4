// Package checker knows the type checkers of Python: mypy, pyright, basedpyright, ty and pyrefly.
//
// They share all but their options and their output. So one plan finds the projects
// (project.go), chooses the checkers of each (choose.go) and makes their jobs (job.go), and
// each checker has a file that says how it is run and read.
package checker

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/check/unresolved"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

// A checker is what sets one type checker apart.
type checker struct {
	// name is that of its preset, its program and its package.
	name       string
	extensions []string
	// configs are the files that may hold its settings, in the order in which it tries them.
	configs []configFile
	// imports tells which of its errors are about a package that may be missing.
	imports func() unresolved.Rules
	// prepare says how to run it on one project.
	prepare func(*setup) (invocation, error)
	// foresee reads from one project's settings what it will say.
	foresee func(*setup) stance
}

// An invocation is the part of a job that differs between checkers.
type invocation struct {
	args   []string
	caches []verdict.Cache
	// run runs the command, which has those arguments, and reads its output.
	run func(context.Context, verdict.Runner, verdict.Command) (verdict.Answer, error)
}

var (
	sources             = []string{"py", "pyi"}
	sourcesAndNotebooks = []string{"py", "pyi", "ipynb"}
)

var checkers = []*checker{mypy, pyright, basedpyright, ty, pyrefly}

// servers are the presets that bring them.
var servers = []string{"ty", "pyright", "basedpyright"}

// Presets are the language's checkers.
var Presets = presets()

func presets() (list []verdict.Preset) {
	for _, c := range checkers {
		list = append(list, verdict.Preset{
			Name:              c.name,
			Servers:           servers,
			Extensions:        c.extensions,
			UsesWorkspaceCode: true,
			Plan:              c.plan,
			LeavesOutUsers:    true,
		})
	}
	return list
}

// missingModule matches the words of pyright and of ty for a module that they cannot find.
var missingModule = lazy.Regexp("^(?:Import \"|Cannot resolve imported module `)\\.*([\\w.]+)")

// mayFollowFrom rules out a missing module that no changed file can have been. Tests often
// import from folders that they put on the search path only when they run.
func mayFollowFrom(changed []string, d messages.Diagnostic) bool {
	match := missingModule.FindStringSubmatch(d.Message)
	if match == nil || slices.Contains(changed, d.Path) {
		return true
	}
	folders := "/" + strings.ReplaceAll(match[1], ".", "/") + "/"
	return slices.ContainsFunc(changed, func(file string) bool {
		return strings.Contains("/"+strings.TrimSuffix(file, path.Ext(file))+"/", folders)
	})
}
