package imports

import (
	"context"
	"slices"
)

// This file finds the names by which a text imports some files. With an alias, those are not in the files' paths.

// NamesOf lists the imports of a file's text that lead to any of the targets, which need not exist.
func (g *Graph) NamesOf(ctx context.Context, language Language, file, text string, targets []string) (names []string, err error) {
	_, err = g.ask(ctx, language, nil, func(x *Index) {
		source := x.rules.Parse(file, text)
		if source == nil {
			return
		}
		needsWith := func(imports ...Import) []Need {
			part := *source
			part.Imports = imports
			return x.layout.Needs(file, &part)
		}
		provided := View{}
		for _, target := range targets {
			for _, key := range x.layout.Provides(target, nil) {
				provided[key] = true
			}
		}
		// Some files are seen with no import, such as those of the same package.
		for _, need := range needsWith() {
			delete(provided, need.Key)
		}
		for _, imported := range source.Imports {
			if slices.ContainsFunc(needsWith(imported), func(need Need) bool { return provided[need.Key] }) {
				names = append(names, imported.Name)
			}
		}
	})
	return names, err
}
