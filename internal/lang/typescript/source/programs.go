package source

import (
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// This file is about which files a program has: those that its project lists, and all that they import. The global
// declarations of each apply to the whole program, and a file that no program has is not checked.

// review finds the edits that may change which global declarations a program has.
func review(b *imports.Batch, r *imports.Revision) imports.Effect {
	if !r.IsSource() {
		return imports.Effect{}
	}
	if r.IsInDoubt() || strings.Contains("/"+r.Path, "/node_modules/") {
		return imports.Effect{IsWide: true}
	}
	l := b.Layout().(*layout)
	isWide := slices.ContainsFunc(r.ChangedImports(), func(name string) bool { return l.mayBringGlobals(b, r.Path, name) })
	return imports.Effect{IsWide: isWide}
}

// mayBringGlobals reports whether a program may have some global declarations only because of one import.
func (l *layout) mayBringGlobals(b *imports.Batch, file, name string) bool {
	keys := l.keysOf(file, name, l.projectsOf(file))
	// A program has the imported file in any case if it lists one of the holders: that file, or another importer.
	var holders []string
	isInWorkspace := false
	for _, key := range keys {
		isProvided := false
		for f := range b.Providers(key) {
			isProvided = true
			holders = append(holders, f.Path)
		}
		if isProvided || key == libraryKey(name) {
			holders = append(holders, b.UneditedNeeders(key)...)
		}
		isInWorkspace = isInWorkspace || isProvided
	}
	switch {
	case l.allProgramsList(file, holders):
		return false
	case isInWorkspace:
		return slices.ContainsFunc(keys, func(key imports.Key) bool { return leadsToGlobals(b, key) })
	}
	// What a library declares is not known.
	return !isRelative(name) && !strings.HasPrefix(name, "node:")
}

// allProgramsList reports whether some project lists a file, and each that does also lists one of some others.
func (l *layout) allProgramsList(file string, others []string) bool {
	isListed := false
	for _, p := range l.projectsOf(file) {
		if !p.lists(file) {
			continue
		}
		if !slices.ContainsFunc(others, p.lists) {
			return false
		}
		isListed = true
	}
	return isListed
}

func leadsToGlobals(b *imports.Batch, key imports.Key) bool {
	seen := b.ViewThrough(key)
	for f := range b.Providers(imports.GlobalKey) {
		if seen.HasAny(f.Provides) {
			return true
		}
	}
	return false
}

// omits is true of build output, and of a file below a configuration that no project lists or imports.
func omits(x *imports.Index, f *imports.File) bool {
	l := x.Layout().(*layout)
	switch {
	case x.IsIgnored(f.Path) && (isDeclarationFile(f.Path) || isJavaScript(f.Path)):
		return true
	case isComponent(f.Path) || l.isUnparsed(f.Path):
		return false
	}
	isConfigured := slices.ContainsFunc(l.projectsOf(f.Path), func(p *project) bool { return imports.IsBelow(p.dir, f.Path) })
	return isConfigured && !l.isInProgram(x, f)
}

// isInProgram reports whether a project lists a file, or one that imports it, directly or not.
func (l *layout) isInProgram(x *imports.Index, start *imports.File) bool {
	for f := range x.WithImporters(start) {
		if slices.ContainsFunc(l.projectsOf(f.Path), func(p *project) bool { return p.lists(f.Path) }) {
			return true
		}
	}
	return false
}

// enters finds a file of the first project that has this one, unless a server will find a project by itself: it
// tries only those in the folders above.
func enters(x *imports.Index, start *imports.File) imports.Entrance {
	l := x.Layout().(*layout)
	entrance := imports.Entrance{HasProjects: len(l.loadable) > 0}
	if !entrance.HasProjects {
		return entrance
	}
	// Each project that has the file, with the nearest of its listed files that leads there.
	listed := map[*project]string{}
	for f := range x.WithImporters(start) {
		for _, p := range l.projectsOf(f.Path) {
			if listed[p] != "" || !slices.Contains(l.loadable, p) || !p.lists(f.Path) {
				continue
			}
			if imports.IsBelow(p.dir, start.Path) {
				return entrance
			}
			listed[p] = f.Path
		}
	}
	for _, p := range l.loadable {
		switch {
		case listed[p] == "":
			continue
		case imports.IsBelow(p.dir, listed[p]) && !isComponent(listed[p]):
			entrance.Through = listed[p]
		default:
			entrance.Through = p.firstOwnFile(x)
		}
		if entrance.Through != "" {
			break
		}
	}
	return entrance
}

// firstOwnFile is a script that a project lists in its own folder, or "".
func (p *project) firstOwnFile(x *imports.Index) (first string) {
	for file := range x.Paths() {
		isCandidate := (first == "" || file < first) && imports.IsBelow(p.dir, file)
		if isCandidate && scriptExtensions.Has(imports.Extension(file)) && p.lists(file) {
			first = file
		}
	}
	return first
}
