package environment

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
)

// This file finds where each source file's compiler flags come from, and says so where they are guessed.

// C is the C and C++ projects of a workspace.
type C struct {
	*projects.View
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
func NewC(view *projects.View) C {
	c := C{View: view}
	var includes, found []string
	hasCpp := false
	for dir, files := range view.Walk() {
		if slices.Contains(files, "compile_commands.json") {
			found = append(found, dir)
		}
		if filepath.Base(dir) == "include" && len(includes) < maxGuessedFolders {
			includes = append(includes, "-I"+dir)
		}
		// CMake tries both compilers out on sources of its own, and Go builds those
		// in its packages.
		isCMakes := strings.Contains(filepath.ToSlash(dir[len(view.Root):]), "/CMakeFiles")
		if isCMakes || slices.ContainsFunc(files, isGo) {
			continue
		}
		hasCpp = hasCpp || slices.ContainsFunc(files, isCpp)
		if slices.ContainsFunc(files, isSource) {
			c.sources = append(c.sources, dir)
			if home := c.projectOf(dir); !slices.Contains(c.dirs, home) {
				c.dirs = append(c.dirs, home)
			}
		}
	}
	c.Guessed = includes
	// With no flags, clangd takes every .h file for C++.
	if !hasCpp && c.dirs != nil {
		c.Guessed = append(c.Guessed, "-xc")
	}
	if len(found) == 0 || len(c.dirs) != 1 {
		return c
	}
	serverFindsOne := view.Nearest(c.dirs[0], databases...) != "" || slices.ContainsFunc(found, isBuildFolder)
	if !serverFindsOne {
		c.Database = found[0]
	}
	return c
}

func isGo(name string) bool { return filepath.Ext(name) == ".go" }

func isCpp(name string) bool {
	return slices.Contains([]string{".cc", ".cpp", ".cxx", ".c++", ".hh", ".hpp", ".hxx", ".mm"}, strings.ToLower(filepath.Ext(name)))
}

func isSource(name string) bool { return isCpp(name) || filepath.Ext(name) == ".c" }

func isBuildFolder(dir string) bool {
	return filepath.Base(dir) == "build" && projects.Has(filepath.Dir(dir), "CMakeLists.txt", "meson.build")
}

// CompilationDatabases lists the compile_commands.json files of a workspace, nearest first.
func CompilationDatabases(view *projects.View) (files []string) {
	for _, dir := range view.With(databases[0]) {
		files = append(files, filepath.Join(dir, databases[0]))
	}
	return files
}

// projectOf returns the outermost folder above dir with the best kind of build
// file that any has, or else the root.
func (c C) projectOf(dir string) (home string) {
	for _, g := range generators {
		for at := range c.Upward(dir) {
			if projects.Has(at, g.file) {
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
	for at := range c.Upward(dir) {
		for _, name := range databases {
			if projects.Has(at, name) {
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
	if flags := c.flags(dir); flags != "" {
		hidden := c.Hidden(flags)
		if hidden == "" {
			return ""
		}
		return "the compiler's flags are guessed, since " + projects.ReadPathsCure(filepath.Dir(hidden))
	}
	home := c.projectOf(dir)
	for _, g := range generators {
		if projects.Has(home, g.file) {
			return "the compiler's flags are guessed, as there is no compile_commands.json: run `" + g.command + "` in " + c.Show(home)
		}
	}
	return "the compiler's flags are guessed: have the build write a compile_commands.json, or list them in compile_flags.txt"
}

// Cure implements [projects.Environment]. Guessed flags are to blame for a header that the
// project has somewhere, or has a template for.
func (c C) Cure(file, name string) string {
	cure := c.guessing(filepath.Dir(file))
	if cure == "" {
		return ""
	}
	base := filepath.Base(name)
	for dir, files := range c.Walk() {
		there := slices.Contains(files, base) && strings.HasSuffix(filepath.ToSlash(filepath.Join(dir, base)), "/"+name)
		if there || projects.ContainsAny(files, []string{base + ".in", base + ".cmake", base + ".cmakein"}) {
			return cure
		}
	}
	return ""
}

// Caveats implements [projects.Environment].
func (c C) Caveats(file string) []string {
	if cure := c.guessing(filepath.Dir(file)); cure != "" {
		return []string{cure}
	}
	return nil
}

// Inputs implements [projects.Environment].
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

// Projects implements [projects.Environment].
func (c C) Projects() (list []projects.Project) {
	for _, dir := range c.dirs {
		p := projects.Project{Dir: dir, Summary: "flags from " + c.Show(c.flags(dir))}
		// Without a build of its own for them, a few sources may do well on guesses.
		cure := c.guessing(dir)
		switch {
		case cure == "":
		case projects.Has(dir, "CMakeLists.txt", "meson.build"):
			p.Summary = "guessed flags"
			p.Missing = []projects.Gap{{Cure: cure}}
		default:
			p.Summary = "guessed flags"
			p.Caveats = []string{cure}
		}
		list = append(list, p)
	}
	return list
}
