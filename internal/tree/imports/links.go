package imports

import (
	"context"
	"slices"
)

// This file copies a language's links out of the graph, for a question that follows whole files and takes long.

// Links say which files of one language see which. They never change.
type Links struct {
	// Files have the sources, and those of the files that were asked about.
	Files  map[string]LinkedFile
	layout Layout
}

// A LinkedFile is one file with its keys.
type LinkedFile struct {
	Provides, Needs []Key
	// Imports are as they are written.
	Imports []string
	// IsRead is false for a file that is absent, is no source, or waits to be imported.
	IsRead, IsIgnored bool
}

// Links returns those of a language, with the keys of some more files, which need not exist. It returns nil if the
// language has no rules, or they panicked.
func (g *Graph) Links(ctx context.Context, language Language, more []string) (*Links, error) {
	links := &Links{Files: map[string]LinkedFile{}}
	isAnswered, err := g.ask(ctx, language, nil, func(x *Index) {
		links.layout = x.layout
		for _, file := range more {
			links.Files[file] = x.linked(x.resolve(&File{Path: file}, x.layout))
		}
		for file, f := range x.files {
			links.Files[file] = x.linked(f)
		}
	})
	if !isAnswered {
		return nil, err
	}
	return links, nil
}

func (x *Index) linked(f *File) LinkedFile {
	return LinkedFile{
		Provides: slices.Clone(f.Provides), Needs: neededKeys(f.Needs), Imports: importNames(f.Source),
		IsRead: f.Source != nil, IsIgnored: x.IsIgnored(f.Path),
	}
}

// KeysOf returns the keys that a file would need if it had one import.
func (l *Links) KeysOf(file, imported string) []Key {
	return neededKeys(l.layout.Needs(file, &Source{Imports: []Import{{Name: imported}}}))
}

func neededKeys(needs []Need) []Key {
	keys := make([]Key, len(needs))
	for i, need := range needs {
		keys[i] = need.Key
	}
	return SortedSet(keys)
}
