package imports

import (
	"context"
	"iter"
	"slices"
	"strings"
)

// This file answers how a file comes into a build that does not name it: a header, or a module that is only imported.
// A server knows such a file's settings only once it has seen a file that the build does name.

// An Entrance is the way by which a file comes into a build.
type Entrance struct {
	// Through is the file to open first. It is "" if there is no need for one, or no build has the file.
	Through string
	// HasProjects says that the workspace has projects, so that its checker never reads a file which is in none.
	HasProjects bool
}

// Entrance finds that of a file, which need not exist.
func (g *Graph) Entrance(ctx context.Context, language Language, file string) (entrance Entrance, err error) {
	if !language.HasRules() || language.rules.Enters == nil {
		return Entrance{}, nil
	}
	_, err = g.ask(ctx, language, nil, func(x *Index) {
		f := x.files[file]
		if f == nil {
			f = x.resolve(&File{Path: file}, x.layout)
		}
		entrance = x.rules.Enters(x, f)
	})
	return entrance, err
}

// WithImporters yields a file, and then all that import it, directly or not. The nearest come first, in a fixed order.
func (x *Index) WithImporters(start *File) iter.Seq[*File] {
	return func(yield func(*File) bool) {
		visited := map[*File]bool{start: true}
		for queue := []*File{start}; len(queue) > 0 && yield(queue[0]); queue = queue[1:] {
			known := len(queue)
			for _, key := range queue[0].Provides {
				for importer := range x.needers[key] {
					if !visited[importer] {
						visited[importer] = true
						queue = append(queue, importer)
					}
				}
			}
			slices.SortFunc(queue[known:], func(a, b *File) int { return strings.Compare(a.Path, b.Path) })
		}
	}
}
