package toolchain

import (
	"context"
	"fmt"
	"html"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// systemMavenRepository is where Debian installs Java libraries.
const systemMavenRepository = "/usr/share/maven-repo"

// eclipseToolchain is for a server that wants to write its project's files and classes
// beside the sources. It is given a stand-in project instead, which links to the
// workspace's sources, and to a folder in the scratch for its output.
func eclipseToolchain(ctx context.Context, s *search) error {
	if err := jvmToolchain(ctx, s); err != nil {
		return err
	}
	if workspace.Within(s.Root, s.Scratch) {
		return fmt.Errorf("its project must lie outside the workspace, and the scratch %s does not; choose another fleet.scratch_dir", s.Scratch)
	}
	// The folders above these hold credentials.
	repositories := slices.DeleteFunc([]string{
		filepath.Join(s.homeDir("MAVEN_USER_HOME", ".m2"), "repository"),
		filepath.Join(s.homeDir("GRADLE_USER_HOME", ".gradle"), "caches", "modules-2", "files-2.1"),
	}, func(dir string) bool { return !filepath.IsAbs(dir) })
	s.ReadPaths = append(s.ReadPaths, repositories...)
	java := projects.NewJava(s.view, slices.Concat(s.server.ReadPaths, repositories, []string{systemMavenRepository}))
	dir := s.StandIns.eclipseProject(java, filepath.Join(s.env["TMPDIR"], "classes"))
	s.Environment, s.Options = java, object("workspaceFolders", []string{lsp.URI(dir)})
	return nil
}

// eclipseProject adds a project, and returns its folder.
func (s *StandIns) eclipseProject(java *projects.Java, output string) string {
	var links, entries strings.Builder
	link := func(name, dir string) {
		fmt.Fprintf(&links, "<link><name>%s</name><type>2</type><location>%s</location></link>\n", name, html.EscapeString(dir))
	}
	link("classes", output)
	for i, source := range java.Sources {
		// One project can be only one module, and a file can be in only one of its folders.
		excluded := []string{"module-info.java"}
		for _, inner := range java.Sources {
			if rel, err := filepath.Rel(source, inner); err == nil && inner != source && filepath.IsLocal(rel) {
				excluded = append(excluded, filepath.ToSlash(rel)+"/")
			}
		}
		link(fmt.Sprint("sources", i), source)
		fmt.Fprintf(&entries, `<classpathentry kind="src" path="sources%d" excluding="%s"/>`+"\n", i, html.EscapeString(strings.Join(excluded, "|")))
	}
	entries.WriteString(`<classpathentry kind="con" path="org.eclipse.jdt.launching.JRE_CONTAINER"/>` + "\n")
	for _, jar := range java.Jars {
		fmt.Fprintf(&entries, `<classpathentry kind="lib" path="%s"/>`+"\n", html.EscapeString(jar))
	}

	const header = `<?xml version="1.0" encoding="UTF-8"?>` + "\n"
	dir := s.newPath()
	s.files = append(s.files,
		standIn{path: filepath.Join(dir, ".project"), text: header + "<projectDescription><name>workspace</name>\n" +
			"<natures><nature>org.eclipse.jdt.core.javanature</nature></natures>\n<linkedResources>\n" + links.String() + "</linkedResources></projectDescription>\n"},
		standIn{path: filepath.Join(dir, ".classpath"), text: header + "<classpath>\n" + entries.String() + `<classpathentry kind="output" path="classes"/></classpath>` + "\n"},
		standIn{path: filepath.Join(dir, ".settings", "org.eclipse.core.resources.prefs"), text: "eclipse.preferences.version=1\nencoding/<project>=UTF-8\n"},
		standIn{path: filepath.Join(dir, ".settings", "org.eclipse.jdt.core.prefs"), text: compilerPreferences(java)})
	return dir
}

// oldestRelease is the oldest version of Java that Eclipse compiles.
const oldestRelease = 8

func compilerPreferences(java *projects.Java) string {
	const prefix = "org.eclipse.jdt.core.compiler."
	// javac says nothing of these.
	text := "eclipse.preferences.version=1\n" + prefix + "taskTags=\n" + prefix + "problem.forbiddenReference=ignore\n" + prefix + "problem.missingSerialVersion=ignore\n"
	if java.Release == 0 {
		return text
	}
	release := fmt.Sprint(java.Release)
	if java.Release <= oldestRelease {
		release = "1.8"
	}
	for _, key := range []string{"compliance", "source", "codegen.targetPlatform"} {
		text += prefix + key + "=" + release + "\n"
	}
	if java.Strict {
		text += prefix + "release=enabled\n"
	}
	return text
}
