package environment

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/text/plain"
)

// This file gathers the source folders and libraries of all modules, and says which are missing.

// Java is a workspace's Java sources and libraries, taken as one project. Maven and
// Gradle cannot be asked for them: both run the workspace's code, download what they
// lack, and write beside the sources. So their files are read instead.
type Java struct {
	*projects.View
	// Sources are the folders in which packages start.
	Sources []string
	// Jars are the libraries that were found.
	Jars []string
	// Release is the newest version of Java that a module asks for, or 0. Strict
	// says that it also limits the standard library, as javac's --release does.
	Release int
	Strict  bool

	modules []javaModule
	awaited []string
	// hasGuessed is that of the [javaStore].
	hasGuessed bool
}

// A javaModule is a folder with a build file.
type javaModule struct {
	dir, tool string
	javaBuild
	// missing are its dependencies that are in no repository, and others those that
	// are there only in another version.
	missing, others []string
}

// A javaBuild is what a build file says.
type javaBuild struct {
	self    artifact
	needs   []artifact
	release int
	strict  bool
}

var (
	gradleFiles = []string{"build.gradle", "build.gradle.kts"}
	// usualSources count even while they are empty.
	usualSources = []string{"src/main/java", "src/test/java"}
	// madeSources hold what a build has generated, and jarFolders libraries that no build file names.
	madeSources = []string{"target/generated-sources/*", "target/generated-test-sources/*", "build/generated/sources/*/*/*"}
	jarFolders  = []string{"lib/*.jar", "libs/*.jar"}
)

// NewJava reads a workspace. Its dependencies are looked for in some local
// repositories, with Maven's layout or that of Gradle's cache.
func NewJava(v *projects.View, repositories []string) *Java {
	j := &Java{View: v}
	store := &javaStore{View: v, repositories: repositories, poms: map[string]*pom{}}
	for dir, files := range v.Walk() {
		switch {
		case inResources(v.Show(dir)):
			continue
		case slices.Contains(files, "pom.xml"):
			j.modules = append(j.modules, javaModule{dir: dir, tool: "Maven", javaBuild: store.mavenBuild(dir)})
		case projects.ContainsAny(files, gradleFiles):
			j.modules = append(j.modules, javaModule{dir: dir, tool: "Gradle", javaBuild: gradleBuild(v, dir)})
		case dir == v.Root:
			j.modules = append(j.modules, javaModule{dir: dir})
		}
		if source := sourceFolder(dir, files); source != "" {
			j.Sources = append(j.Sources, source)
		}
	}
	for _, m := range j.modules {
		j.addModule(m)
	}
	// A link in the workspace may lead where the server cannot follow.
	hidden := func(path string) bool { return v.Hidden(path) != "" }
	j.Sources = slices.DeleteFunc(j.Sources, hidden)
	slices.Sort(j.Sources)
	j.Sources = slices.Compact(j.Sources)
	j.Jars = slices.DeleteFunc(j.Jars, hidden)
	j.Jars = append(j.Jars, store.resolve(j.modules)...)
	j.awaited = append(j.awaited, store.awaited...)
	j.hasGuessed = store.hasGuessed
	return j
}

var resourceFolder = lazy.Regexp(`(?:^|/)src/[^/]+/resources(?:/|$)`)

// inResources is true where a Java file is data, which no build compiles.
func inResources(dir string) bool { return resourceFolder.MatchString(dir) }

func (j *Java) addModule(m javaModule) {
	if m.release > j.Release {
		j.Release, j.Strict = m.release, m.strict
	}
	for _, name := range usualSources {
		if dir := filepath.Join(m.dir, name); projects.Has(dir, ".") {
			j.Sources = append(j.Sources, dir)
		} else {
			j.awaited = append(j.awaited, dir)
		}
	}
	for _, pattern := range madeSources {
		j.Sources = append(j.Sources, projects.Glob(m.dir, pattern)...)
	}
	for _, pattern := range jarFolders {
		j.Jars = append(j.Jars, projects.Glob(m.dir, pattern)...)
	}
}

var packageLine = lazy.Regexp(`(?m)^\s*package\s+([\p{L}\p{N}_$.]+)\s*;`)

// sourceFolder is where the package of a folder's Java files starts, or "".
func sourceFolder(dir string, files []string) string {
	i := slices.IndexFunc(files, func(name string) bool { return strings.HasSuffix(name, ".java") && name != "module-info.java" })
	if i < 0 {
		return ""
	}
	match := packageLine.FindStringSubmatch(projects.Read(dir, files[i]))
	if match == nil {
		// Below a usual folder, this is a file that lacks its package line.
		if strings.Contains(filepath.ToSlash(dir), "/java/") {
			return ""
		}
		return dir
	}
	if source, ok := strings.CutSuffix(dir, filepath.FromSlash("/"+strings.ReplaceAll(match[1], ".", "/"))); ok {
		return source
	}
	return ""
}

// javaRelease reads a version such as 17 or 1.8.
func javaRelease(text string) int {
	n, _ := strconv.Atoi(strings.TrimPrefix(strings.TrimSpace(text), "1."))
	return n
}

func (m javaModule) cure(v *projects.View) string {
	command := "mvn dependency:resolve"
	if m.tool == "Gradle" {
		command = "gradle testClasses"
	}
	return fmt.Sprintf("dependencies are not downloaded: run `%s` in %s, or have the operator add their repository to read_paths",
		command, v.Show(m.dir))
}

// Projects implements [projects.Environment].
func (j *Java) Projects() (list []projects.Project) {
	for _, m := range j.modules {
		if m.tool == "" && j.Sources == nil {
			continue
		}
		p := projects.Project{Dir: m.dir, Summary: cmp.Or(m.tool, "no build file"), Caveats: m.caveats()}
		if j.Release != 0 {
			p.Summary += fmt.Sprintf(", Java %d", j.Release)
		}
		if m.missing != nil {
			p.Missing = []projects.Gap{{Names: m.missing, Cure: m.cure(j.View)}}
		}
		list = append(list, p)
	}
	return list
}

// Inputs implements [projects.Environment].
func (j *Java) Inputs() []string { return j.awaited }

// around lists the modules that a file lies in, the nearest first. An outer one may
// give dependencies to those below it.
func (j *Java) around(file string) (modules []javaModule) {
	for dir := range j.Upward(filepath.Dir(file)) {
		if i := slices.IndexFunc(j.modules, func(m javaModule) bool { return m.dir == dir }); i >= 0 {
			modules = append(modules, j.modules[i])
		}
	}
	return modules
}

// Cure implements [projects.Environment]. Nothing says which packages a missing library has,
// so it is blamed for any import that is neither Java's own nor the workspace's.
func (j *Java) Cure(file, name string) string {
	parts := strings.Split(name, ".")
	for n := len(parts); n >= max(1, len(parts)-1); n-- {
		folder := filepath.Join(parts[:n]...)
		hasPackage := func(source string) bool { return projects.Glob(filepath.Join(source, folder), "*.java") != nil }
		if parts[0] == "java" || slices.ContainsFunc(j.Sources, hasPackage) {
			return ""
		}
	}
	for _, m := range slices.Concat(j.around(file), j.modules) {
		if m.missing != nil {
			return m.cure(j.View)
		}
	}
	return ""
}

// Caveats implements [projects.Environment].
func (j *Java) Caveats(file string) []string {
	if around := j.around(file); around != nil {
		return around[0].caveats()
	}
	return nil
}

func (m javaModule) caveats() (notes []string) {
	if m.others != nil {
		others := plain.Line(strings.Join(m.others, ", "), 300)
		notes = append(notes, "checked with other versions than the build asks for, which are not downloaded: "+others)
	}
	if slices.ContainsFunc(m.needs, func(a artifact) bool { return a.Name == "lombok" }) {
		notes = append(notes, "what Lombok generates is reported as missing, "+
			"unless the operator gives the server --jvm-arg=-javaagent: with the path of lombok.jar")
	}
	return notes
}
