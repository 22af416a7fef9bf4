package source

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/build"
	"go/token"
	"io"
	"path"
	"runtime"
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// This file reads what the go command, as against the compiler, takes from a file, and says which builds have it.

type header struct {
	packageName string
	// constraints are the build constraints, a line each.
	constraints string
	embeds      []string
	// cgo is zero, or the digest of the preamble and the C names in use.
	cgo imports.Digest
	// hidesBuiltin is set if the file declares a name such as len.
	hidesBuiltin bool
}

// headerOf is empty for a file that is absent or could not be read.
func headerOf(src *imports.Source) header {
	if src != nil {
		if h, ok := src.Details.(*header); ok {
			return *h
		}
	}
	return header{}
}

func (h *header) surface() imports.Digest {
	return imports.DigestOf(h.packageName, h.constraints).Mix(h.cgo)
}

var embedPattern = lazy.Regexp("\"[^\"]*\"|`[^`]*`|\\S+")

func readHeader(file *ast.File, text string) *header {
	h := &header{packageName: file.Name.Name, cgo: cgoDigest(file, text)}
	for _, group := range file.Comments {
		for _, comment := range group.List {
			if patterns, ok := strings.CutPrefix(comment.Text, "//go:embed"); ok {
				for _, pattern := range embedPattern.FindAllString(patterns, -1) {
					h.embeds = append(h.embeds, strings.TrimPrefix(strings.Trim(pattern, "\"`"), "all:"))
				}
			} else if comment.Pos() < file.Package && isConstraint(comment.Text) {
				h.constraints += comment.Text + "\n"
			}
		}
	}
	return h
}

func cgoDigest(file *ast.File, text string) (d imports.Digest) {
	for _, declaration := range file.Decls {
		group, isGroup := declaration.(*ast.GenDecl)
		if !isGroup || group.Tok != token.IMPORT {
			break
		}
		for _, spec := range group.Specs {
			imported, isImport := spec.(*ast.ImportSpec)
			if !isImport || imported.Path.Value != `"C"` {
				continue
			}
			d = d.Mix(imports.DigestOf(cgoNames(text)...))
			preamble := cmp.Or(imported.Doc, group.Doc, &ast.CommentGroup{})
			for _, comment := range preamble.List {
				d = d.With(comment.Text)
			}
		}
	}
	return d
}

// excludes says why a file is not in a build, or returns "".
func excludes(b imports.Build, f *imports.File) string {
	h := headerOf(f.Source)
	c := build.Default
	c.GOOS = cmp.Or(lookUp(b.Env, "GOOS"), runtime.GOOS)
	c.GOARCH = cmp.Or(lookUp(b.Env, "GOARCH"), runtime.GOARCH)
	c.CgoEnabled = lookUp(b.Env, "CGO_ENABLED") != "0"
	c.BuildTags = b.Tags
	c.ToolTags = ToolTags(lookUp(b.Env, "GOEXPERIMENT"))
	if h.cgo != 0 && !c.CgoEnabled {
		return "it needs cgo, which is off"
	}
	c.OpenFile = func(string) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader(h.constraints + "\npackage p\n")), nil
	}
	if matches, err := c.MatchFile("", path.Base(f.Path)); matches || err != nil {
		return ""
	}
	cause := "its name"
	if line, _, ok := strings.Cut(h.constraints, "\n"); ok {
		cause = fmt.Sprintf("%.100q", line)
	}
	return fmt.Sprintf("%s keeps it out of the build for %s/%s", cause, c.GOOS, c.GOARCH)
}

// lookUp returns the last value of a variable.
func lookUp(environment []string, name string) (value string) {
	prefix := name + "="
	for _, entry := range environment {
		if rest, ok := strings.CutPrefix(entry, prefix); ok {
			value = rest
		}
	}
	return value
}
