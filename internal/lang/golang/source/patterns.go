package source

import (
	"go/build"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// This file has two settings by which the go command leaves files out: a go.mod's ignore lines, and GOEXPERIMENT.

// Ignores reports whether a go.mod keeps a folder, relative to its own, out of the pattern ./...
func Ignores(module *modfile.File, folder string) bool {
	if module == nil {
		return false
	}
	folder = "/" + folder + "/"
	return slices.ContainsFunc(module.Ignore, func(line *modfile.Ignore) bool {
		name, isFromTop := strings.CutPrefix(line.Path, "./")
		name = "/" + strings.Trim(name, "/") + "/"
		return strings.HasPrefix(folder, name) || !isFromTop && strings.Contains(folder, name)
	})
}

// omits is true of a file in an ignored folder, unless the build has a file that imports it.
func omits(x *imports.Index, start *imports.File) bool {
	l := x.Layout().(*layout)
	for f := range x.WithImporters(start) {
		if !l.ignores(f.Path) {
			return false
		}
	}
	return true
}

func (l *layout) ignores(file string) bool {
	for dir := range imports.Ancestors(file) {
		if module, isModule := l.files[dir]; isModule {
			folder, _ := imports.Below(dir, path.Dir(file))
			return Ignores(module, folder)
		}
	}
	return false
}

// ToolTags are the build tags of the toolchain, as a value of GOEXPERIMENT changes them.
func ToolTags(experiments string) []string {
	const prefix = "goexperiment."
	tags := slices.Clone(build.Default.ToolTags)
	for name := range strings.SplitSeq(experiments, ",") {
		turnedOff, isOff := strings.CutPrefix(name, "no")
		switch {
		case name == "none":
			tags = slices.DeleteFunc(tags, func(tag string) bool { return strings.HasPrefix(tag, prefix) })
		case isOff:
			tags = slices.DeleteFunc(tags, func(tag string) bool { return tag == prefix+turnedOff })
		case name != "":
			tags = append(tags, prefix+name)
		}
	}
	return tags
}
