package imports

import (
	"context"
	"slices"
)

// Edges lists all that the index of a language holds.
func (g *Graph) Edges(ctx context.Context, language Language) (edges []string, err error) {
	_, err = g.ask(ctx, language, nil, func(x *Index) {
		for verb, files := range map[string]filesByKey{" needs ": x.needers, " provides ": x.providers} {
			for key := range files {
				for f := range files[key] {
					edges = append(edges, f.Path+verb+string(key))
				}
			}
		}
	})
	slices.Sort(edges)
	return edges, err
}
