package checker

// This file finds the units that can see a change. It errs on the side of too many: an #include
// stands for every file of that base name, whatever the #ifdefs and the search path say.

import (
	"os"
	"path"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/lazy"
)

// anyFile is what a computed #include names.
const anyFile = "*"

// A graph has every file that some unit may read. Its names are base names, in lower case,
// since some file systems ignore case.
type graph struct {
	db *database
	// includes has the names in each file, and includers has the files in which each name stands.
	includes, includers map[string][]string
	// files has the files of each name.
	files map[string][]string
	// folders are those of the workspace that some unit searches.
	folders  []string
	listings map[string]map[string]bool
	searched map[string]bool
}

func nameOf(file string) string {
	return strings.ToLower(path.Base(strings.ReplaceAll(file, `\`, "/")))
}

func followIncludes(db *database) *graph {
	g := &graph{
		db: db, includes: map[string][]string{}, includers: map[string][]string{}, files: map[string][]string{},
		listings: map[string]map[string]bool{}, searched: map[string]bool{},
	}
	for _, file := range db.state.Files() {
		g.files[nameOf(file)] = append(g.files[nameOf(file)], file)
	}
	folders := map[string]bool{}
	for _, u := range db.units {
		for _, dir := range u.values(folderFlags...) {
			folders[absolute(u.dir, dir)] = true
		}
	}
	for dir := range folders {
		if rel := db.relative(dir); rel != "" {
			g.folders = append(g.folders, rel)
		}
	}
	for _, u := range db.units {
		g.visit(u.source)
		for _, forced := range u.values(forcingFlags...) {
			g.follow(u.source, ".", forced)
			g.addFile(db.relative(absolute(u.dir, forced)))
		}
		for _, name := range slices.Concat(u.responses, u.values("-include-pch")) {
			g.follow(u.source, ".", strings.TrimSuffix(name, ".pch"))
		}
	}
	return g
}

func (g *graph) visit(file string) {
	if _, visited := g.includes[file]; visited {
		return
	}
	g.includes[file] = nil
	for _, included := range includedBy(g.db.state.Text(file)) {
		g.follow(file, path.Dir(file), included)
	}
}

// follow records that a file in dir includes another, and visits all that this may be.
func (g *graph) follow(file, dir, included string) {
	name := nameOf(included)
	g.includes[file] = append(g.includes[file], name)
	g.includers[name] = append(g.includers[name], file)

	// Generated files are ignored, so they are found only where the compiler would look.
	g.lookIn(dir, included)
	if !g.searched[included] {
		g.searched[included] = true
		g.addFile(g.db.relative(absolute(g.db.state.Workspace.Root, included)))
		for _, folder := range g.folders {
			g.lookIn(folder, included)
		}
	}
	for _, candidate := range g.files[name] {
		g.visit(candidate)
	}
}

func (g *graph) lookIn(dir, included string) {
	if g.listings[dir] == nil {
		g.listings[dir] = map[string]bool{".": true, "..": true}
		entries, _ := os.ReadDir(g.db.state.Abs(dir))
		for _, entry := range entries {
			g.listings[dir][entry.Name()] = true
		}
	}
	first, _, _ := strings.Cut(included, "/")
	if g.listings[dir][first] {
		g.addFile(path.Join(dir, included))
	}
}

func (g *graph) addFile(file string) {
	name := nameOf(file)
	if file != "" && !slices.Contains(g.files[name], file) && g.db.state.Exists(file) {
		g.files[name] = append(g.files[name], file)
		g.visit(file)
	}
}

// names reports whether some unit may include a path.
func (g *graph) names(file string) bool {
	return g.includers[nameOf(file)] != nil || g.includers[anyFile] != nil
}

// reaching tells which units can see some of the changed paths.
func (g *graph) reaching(changed []string) func(*unit) bool {
	reached := map[string]bool{}
	var reach func(file string)
	reach = func(file string) {
		if !reached[file] {
			reached[file] = true
			for _, includer := range g.includers[nameOf(file)] {
				reach(includer)
			}
		}
	}
	for _, file := range slices.Concat(changed, g.includers[anyFile]) {
		reach(file)
	}
	// A library's header may include one of the project's, such as its settings.
	isUnnamed := func(file string) bool {
		return isHeader(file) && g.includers[nameOf(file)] == nil && slices.Contains(g.folders, path.Dir(file))
	}
	mayHaveNewFlags := slices.Contains(changed, g.db.file) || slices.ContainsFunc(changed, g.db.isBuildFile)
	all := mayHaveNewFlags || slices.ContainsFunc(changed, isUnnamed)
	return func(u *unit) bool { return all || reached[u.source] }
}

// below adds a file, and all that it may include, to a set.
func (g *graph) below(file string, set map[string]bool) {
	if set[file] {
		return
	}
	set[file] = true
	for _, name := range g.includes[file] {
		for _, included := range g.files[name] {
			g.below(included, set)
		}
	}
}

const blanks = `(?:\s|/\*.*?\*/)*`

var (
	includeLine = lazy.Regexp(`^` + blanks + `#` + blanks + `(?:include|include_next|import|embed)\b` + blanks +
		`(?:["<]([^">]+)|[A-Z_]|\w+\s*(?:$|[(/]))`)
	includeTest = lazy.Regexp(`__has_(?:include|include_next|embed)\s*\(\s*["<]([^">]+)`)
)

// includedBy lists the paths that a text includes, or tests for.
func includedBy(text string) (paths []string) {
	text = strings.ReplaceAll(text, "\\\r\n", "")
	text = strings.ReplaceAll(text, "\\\n", "")
	for line := range strings.Lines(text) {
		if !mayInclude(line) {
			continue
		}
		if match := includeLine.FindStringSubmatch(line); match != nil && match[1] == "" {
			paths = append(paths, anyFile)
		} else if match != nil {
			paths = append(paths, match[1])
		} else if strings.Contains(line, "__has_") {
			for _, test := range includeTest.FindAllStringSubmatch(line, -1) {
				paths = append(paths, test[1])
			}
		}
	}
	return paths
}

// mayInclude spares most lines the regular expressions, which are slow.
func mayInclude(line string) bool {
	_, directive, _ := strings.Cut(line, "#")
	return strings.Contains(directive, "include") || strings.Contains(directive, "import") || strings.Contains(directive, "embed")
}
