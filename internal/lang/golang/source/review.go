package source

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// This file finds the edits that change what the go command has said of a package: whether its embedded files exist,
// whether it is in an import cycle, and what cgo generates. gopls does not ask again, so it must be started anew.

func review(b *imports.Batch, r *imports.Revision) imports.Effect {
	if changesEmbedding(b, r) || changesCycle(b, r) {
		return imports.Effect{IsWide: true, Rebuild: true}
	}
	return imports.Effect{Rebuild: changesCgo(b, r)}
}

func changesCgo(b *imports.Batch, r *imports.Revision) bool {
	if isCgoInput(r.Path) {
		return b.IsNeeded(cgoKey) || r.ComesOrGoes() && b.IsNeeded(folderKey(path.Dir(r.Path)))
	}
	var old header
	if r.Before.IsKnown() {
		old = headerOf(r.Old)
	}
	now := headerOf(r.New)
	return old.cgo != now.cgo || now.cgo != 0 && old.constraints != now.constraints
}

// changesCycle reports whether an import that an edit adds or removes leads back to the edited package.
func changesCycle(b *imports.Batch, r *imports.Revision) bool {
	changed := r.ChangedImports()
	isExternalTest := isTest(r.Path) && strings.HasSuffix(headerOf(cmp.Or(r.New, r.Old)).packageName, "_test")
	if len(changed) == 0 || isExternalTest {
		return false
	}
	dir := path.Dir(r.Path)
	own, _ := b.Layout().(*layout).importKeys(dir)
	return slices.ContainsFunc(changed, func(name string) bool {
		seen := b.ViewThrough(importKey(name))
		return seen[folderKey(dir)] || seen.HasAny(own)
	})
}

// changesEmbedding reports whether a file that comes or goes is all that some pattern matches. A pattern is an error
// only if it matches nothing.
func changesEmbedding(b *imports.Batch, r *imports.Revision) bool {
	if !r.ComesOrGoes() {
		return false
	}
	for name := range imports.Ancestors(r.Path + "/") {
		for f := range b.Needers(imports.KeyOf("embed", name)) {
			for _, pattern := range headerOf(f.Source).embeds {
				if embedsOnly(b, path.Join(path.Dir(f.Path), pattern), r.Path) {
					return true
				}
			}
		}
	}
	return false
}

// embedsOnly reports whether a pattern matches a file, and no unedited one beside it.
func embedsOnly(b *imports.Batch, pattern, file string) bool {
	if !embeds(pattern, file) {
		return false
	}
	dir := path.Dir(file)
	for other := range b.Paths() {
		isSibling := path.Dir(other) == dir && !b.IsEdited(other) && !isHidden(path.Base(other))
		if isSibling && embeds(pattern, other) {
			return false
		}
	}
	return true
}

func embeds(pattern, file string) bool {
	for name := range imports.Ancestors(file + "/") {
		if matches, err := path.Match(pattern, name); matches || err != nil || name == pattern {
			return true
		}
	}
	return false
}
