package projects

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

// C is the C and C++ projects of a workspace.
type C struct {
	*View
	// Database is the folder of a compilation database that clangd would not find
	// by itself, if the workspace has no other.
	Database string
	// Guessed are the flags for a file that no database covers.
	Guessed []string
	dirs    []string
	// sources are the folders that hold some.
	sources []string
}

// databases are where clangd looks for flags, in a file's folder and above it.
var databases = []string{"compile_commands.json", "build/compile_commands.json", "compile_flags.txt"}

// generators tells the command that writes a database by a project's files.
var generators = []struct{ file, command string }{
	{"CMakeLists.txt", "cmake -B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON"},
	{"meson.build", "meson setup build"},
	{"Makefile", "bear -- make"},
}

// maxGuessedFolders bounds the include folders among guessed flags.
const maxGuessedFolders = 32

// NewC finds the projects: the outermost folders with a build file above sources.
func NewC(view *View) C {
	c := C{View: view}
	var includes, found []string
	cpp := false
	for dir, files := range view.folders() {
		if slices.Contains(files, "compile_commands.json") {
			found = append(found, dir)
		}
		if filepath.Base(dir) == "include" && len(includes) < maxGuessedFolders {
			includes = append(includes, "-I"+dir)
		}
		// CMake tries both compilers out on sources of its own, and Go builds those
		// in its packages.
		isGo := func(name string) bool { return filepath.Ext(name) == ".go" }
		if strings.Contains(filepath.ToSlash(dir[len(view.Root):]), "/CMakeFiles") || slices.ContainsFunc(files, isGo) {
			continue
		}
		isCpp := func(name string) bool {
			return slices.Contains([]string{".cc", ".cpp", ".cxx", ".c++", ".hh", ".hpp", ".hxx", ".mm"}, strings.ToLower(filepath.Ext(name)))
		}
		cpp = cpp || slices.ContainsFunc(files, isCpp)
		if slices.ContainsFunc(files, func(name string) bool { return isCpp(name) || filepath.Ext(name) == ".c" }) {
			c.sources = append(c.sources, dir)
			if home := c.projectOf(dir); !slices.Contains(c.dirs, home) {
				c.dirs = append(c.dirs, home)
			}
		}
	}
	// With no flags, clangd takes every .h file for C++.
	if c.Guessed = includes; !cpp && c.dirs != nil {
		c.Guessed = append(c.Guessed, "-xc")
	}
	if len(found) > 0 && len(c.dirs) == 1 && view.nearest(c.dirs[0], databases...) == "" && !slices.ContainsFunc(found, func(dir string) bool {
		return filepath.Base(dir) == "build" && has(filepath.Dir(dir), "CMakeLists.txt", "meson.build")
	}) {
		c.Database = found[0]
	}
	return c
}

// CompilationDatabases lists the compile_commands.json files below a root, nearest first.
func CompilationDatabases(root string) (files []string) {
	view := View{Root: root}
	for _, dir := range view.with(databases[0]) {
		files = append(files, filepath.Join(dir, databases[0]))
	}
	return files
}

// projectOf returns the outermost folder above dir with the best kind of build
// file that any has, or else the root.
func (c C) projectOf(dir string) (home string) {
	for _, g := range generators {
		for at := range c.upward(dir) {
			if has(at, g.file) {
				home = at
			}
		}
		if home != "" {
			break
		}
	}
	return cmp.Or(home, c.Root)
}

// flags returns the file that the flags for dir come from, or "".
func (c C) flags(dir string) string {
	if c.Database != "" {
		return filepath.Join(c.Database, databases[0])
	}
	for at := range c.upward(dir) {
		for _, name := range databases {
			if has(at, name) {
				return filepath.Join(at, name)
			}
		}
	}
	return ""
}

// OnlyDatabase returns the compilation database that all the sources take their
// flags from, or "" if there is no such one.
func (c C) OnlyDatabase() (database string) {
	for _, dir := range c.sources {
		flags := c.flags(dir)
		if filepath.Base(flags) != databases[0] || cmp.Or(database, flags) != flags {
			return ""
		}
		database = flags
	}
	return database
}

// guessing returns the cure if the flags for dir are guessed.
func (c C) guessing(dir string) string {
	if flags := c.flags(dir); flags != "" && c.Hidden(flags) != "" {
		return "the compiler's flags are guessed, since " + readPathsCure(filepath.Dir(c.Hidden(flags)))
	} else if flags != "" {
		return ""
	}
	home := c.projectOf(dir)
	for _, g := range generators {
		if has(home, g.file) {
			return "the compiler's flags are guessed, as there is no compile_commands.json: run `" + g.command + "` in " + c.name(home)
		}
	}
	return "the compiler's flags are guessed: have the build write a compile_commands.json, or list them in compile_flags.txt"
}

// Cure implements [Environment]. Guessed flags are to blame for a header that the
// project has somewhere, or has a template for.
func (c C) Cure(file, name string) string {
	cure := c.guessing(filepath.Dir(file))
	if cure == "" {
		return ""
	}
	base := filepath.Base(name)
	for dir, files := range c.folders() {
		there := slices.Contains(files, base) && strings.HasSuffix(filepath.ToSlash(filepath.Join(dir, base)), "/"+name)
		if there || containsAny(files, []string{base + ".in", base + ".cmake", base + ".cmakein"}) {
			return cure
		}
	}
	return ""
}

// Caveats implements [Environment].
func (c C) Caveats(file string) []string {
	if cure := c.guessing(filepath.Dir(file)); cure != "" {
		return []string{cure}
	}
	return nil
}

// Inputs implements [Environment].
func (c C) Inputs() (paths []string) {
	for _, dir := range append([]string{c.Root}, c.dirs...) {
		for _, name := range databases {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	if c.Database != "" {
		paths = append(paths, filepath.Join(c.Database, databases[0]))
	}
	return paths
}

// Projects implements [Environment].
func (c C) Projects() (list []Project) {
	for _, dir := range c.dirs {
		p := Project{Dir: dir, Summary: "flags from " + c.name(c.flags(dir))}
		// Without a build of its own for them, a few sources may do well on guesses.
		if cure := c.guessing(dir); cure != "" && has(dir, "CMakeLists.txt", "meson.build") {
			p.Summary, p.Missing = "guessed flags", []Gap{{Cure: cure}}
		} else if cure != "" {
			p.Summary, p.Caveats = "guessed flags", []string{cure}
		}
		list = append(list, p)
	}
	return list
}
