package imports

import (
	"path"
	"slices"
	"strings"
)

// rules are all that is particular to a language.
type rules struct {
	// sources and inputs are extensions, and projects are patterns of names.
	sources, inputs, projects []string
	// includesAnyFile is set if a file of any name may be included as source.
	includesAnyFile bool
	// searchesAbove is set if an import may start with the name of the root.
	searchesAbove bool
	contained     func(file, before, after string) bool
	parse         func(file, text string) *source
	// layout is given the project files in order. It may read other files too.
	layout func(projects []string, read func(file string) string) layout
	// waits, if set, overrules which files are read only once they are imported.
	// Otherwise they are the ignored ones.
	waits func(file string, ignored bool) bool
	// omits, if set, is true of the files that the language's checker leaves out.
	omits func(x *index, n *node) bool
	// review, if set, adds what an edit does beyond changing declarations.
	review func(s *spread, r *revision)
}

// A layout knows a workspace's projects, and so where an import leads.
type layout interface {
	// provides is also asked about files that were not read, whose src is nil.
	provides(file string, src *source) []key
	needs(file string, src *source) []need
	// governs is the folder whose files depend on a project file.
	governs(project string) string
}

var languages = map[Language]*rules{
	Go: {
		sources:   []string{".go"},
		inputs:    cgoExtensions,
		projects:  strings.Fields("go.mod go.sum go.work go.work.sum modules.txt"),
		contained: goContained, parse: parseGo, layout: newGoLayout, waits: goWaits, review: reviewGo,
	},
	TypeScript: {
		sources:   strings.Fields(".ts .tsx .mts .cts .js .jsx .mjs .cjs .vue .svelte .astro"),
		inputs:    []string{".json"},
		projects:  strings.Fields("tsconfig*.json jsconfig*.json package.json"),
		contained: tsContained, parse: parseTS, layout: newTSLayout, waits: tsWaits, omits: tsOmits, review: reviewTS,
	},
	Python: {
		sources:       strings.Fields(".py .pyi"),
		projects:      strings.Fields("pyproject.toml pyrightconfig.json ty.toml py.typed"),
		searchesAbove: true,
		contained:     pythonContained, parse: parsePython, layout: newPythonLayout, review: reviewPython,
	},
	C: {
		sources:         strings.Fields(".c .cc .cpp .cxx .c++ .cppm .ixx .m .mm .cu .h .hh .hpp .hxx .h++ .cuh"),
		inputs:          strings.Fields(".inl .ipp .tpp .tcc .inc .def"),
		projects:        strings.Fields("compile_commands.json compile_flags.txt .clangd"),
		includesAnyFile: true, searchesAbove: true,
		contained: cContained, parse: parseC, layout: newCLayout,
	},
	Rust: {
		sources:   []string{".rs"},
		projects:  strings.Fields("cargo.toml cargo.lock"),
		contained: rustContained, parse: parseRust, layout: newRustLayout, review: reviewRust,
	},
}

func (r *rules) isSource(file string) bool { return slices.Contains(r.sources, extension(file)) }

func (r *rules) isProject(file string) bool {
	name := strings.ToLower(path.Base(file))
	return slices.ContainsFunc(r.projects, func(pattern string) bool {
		_, matches := matchStar(pattern, name)
		return matches
	})
}
