package environment

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/filename"
	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
)

// This file lists what a project lacks. A package.json also asks for commands and plugins, which the
// compiler never misses. So a package counts only if something imports it.

var scriptExtensions = strings.Fields("ts tsx mts cts js jsx mjs cjs vue svelte astro")

func isScript(file string) bool { return slices.Contains(scriptExtensions, filename.Extension(file)) }

// missing groups by their cure the packages that a folder asks for, needs, and cannot reach.
func (n Node) missing(dir string) []projects.Gap {
	cures := map[string]string{}
	var doubted []string
	for _, name := range manifest(dir).required() {
		cure := n.lack(dir, name)
		if strings.HasPrefix(name, "@types/") {
			cures[name] = cure // the compiler loads these with no import
		} else if cure != "" || n.ownPackage(dir, name) != "" {
			doubted = append(doubted, name)
		}
	}
	below := projects.View{Root: dir, Foreign: n.Foreign}
	for folder, files := range below.Walk() {
		if len(doubted) == 0 {
			break
		}
		for _, name := range importsIn(folder, files, doubted) {
			pkg := packageName.FindString(name)
			if cures[pkg] != "" || n.declarer(folder, pkg) != dir {
				continue // a project below that asks for it too answers for its own files
			}
			if cure := n.Cure(filepath.Join(folder, "package.json"), name); cure != "" {
				cures[pkg] = cure
				doubted = slices.DeleteFunc(doubted, func(other string) bool { return other == pkg })
			}
		}
	}
	return projects.Gaps(manifest(dir).required(), func(name string) string { return cures[name] })
}

// importsIn lists, once each, the imports of some packages in a folder's sources, and their names in its tsconfig.
func importsIn(folder string, files, packages []string) (names []string) {
	for _, file := range files {
		isConfig := strings.HasPrefix(file, "tsconfig") && filename.Extension(file) == "json"
		if !isConfig && !isScript(file) {
			continue
		}
		text := projects.Read(folder, file)
		for _, pkg := range packages {
			names = append(names, importsOf(text, pkg, isConfig)...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// importWords come before the name of a module.
var importWords = []string{"from", "import", "require", "types="}

// importsOf finds the strings that name a package, or a path in it. In a source they must follow a word that imports.
func importsOf(text, pkg string, isConfig bool) (names []string) {
	for start := 0; ; start += len(pkg) {
		at := strings.Index(text[start:], pkg)
		if at < 0 {
			return names
		}
		start += at
		if start == 0 || !strings.ContainsRune(`"'`, rune(text[start-1])) {
			continue
		}
		name, _, _ := strings.Cut(text[start:], text[start-1:start])
		before := strings.TrimRight(text[:start-1], " \t\r\n(")
		isImport := slices.ContainsFunc(importWords, func(word string) bool { return strings.HasSuffix(before, word) })
		if (isConfig || isImport) && packageName.FindString(name) == pkg {
			names = append(names, name)
		}
	}
}
