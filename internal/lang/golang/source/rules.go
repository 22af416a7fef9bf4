// Package source reads the sources of Go, to find which files can see an edit.
package source

import (
	"errors"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// Rules are those of the language.
var Rules = &imports.Rules{
	Sources:   []string{".go"},
	Inputs:    cgoExtensions,
	Projects:  []string{"go.mod", "go.sum", "go.work", "go.work.sum", "modules.txt"},
	Contained: contained,
	Problems:  problems,
	Settings:  settings,
	Parse:     parse,
	Layout:    newLayout,
	Waits:     waits,
	IsLeaf:    isTest,
	Omits:     omits,
	Excludes:  excludes,
	Review:    review,
}

// cgoExtensions are those of the files that the go command compiles or links into a package beside its Go files.
var cgoExtensions = []string{".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx", ".m", ".s", ".syso"}

func problems(name, text string) (list []imports.Problem, checked bool) {
	var err error
	switch name {
	case "go.mod":
		_, err = modfile.Parse(name, []byte(text), nil)
	case "go.work":
		_, err = modfile.ParseWork(name, []byte(text), nil)
	default:
		return nil, false
	}
	errs, _ := errors.AsType[modfile.ErrorList](err)
	for _, e := range errs {
		position := e.Pos
		// Its message would repeat these.
		e.Filename = ""
		e.Pos = modfile.Position{}
		list = append(list, imports.Problem{Line: max(position.Line, 1), Column: max(position.LineRune, 1), Message: e.Error()})
	}
	return list, true
}

// settings leaves out the comments and the spacing of a go.mod or go.work.
func settings(name, text string) (d imports.Digest, ok bool) {
	if name != "go.mod" && name != "go.work" {
		return 0, false
	}
	for line := range strings.Lines(text) {
		code, _, _ := strings.Cut(line, "//")
		if words := strings.Fields(code); len(words) > 0 {
			d = d.With(strings.Join(words, " "))
		}
	}
	return d, true
}
