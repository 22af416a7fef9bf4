package environment

import (
	"context"
	"fmt"
	"html"
	"path/filepath"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file is for a server that wants to write its project's files and classes beside the
// sources. It is given a stand-in project instead, which links to the workspace's sources,
// and to a folder in the scratch for its output.

func equipEclipse(ctx context.Context, k *toolchain.Kit) error {
	if err := equipJVM(ctx, k); err != nil {
		return err
	}
	if workspace.Within(k.Place.Root, k.Scratch()) {
		return fmt.Errorf("its project must lie outside the workspace, and the scratch %s does not; "+
			"choose another fleet.scratch_dir", k.Scratch())
	}
	java := NewJava(k.View, UseRepositories(k))
	k.Found.Environment = java

	dir := k.NewStandInName()
	k.StandIn(dir+"/.project", projectFile(java, filepath.Join(k.TempDir(), "classes")))
	k.StandIn(dir+"/.classpath", classpathFile(java))
	k.StandIn(dir+"/.settings/org.eclipse.core.resources.prefs", preferencesHeader+"encoding/<project>=UTF-8\n")
	k.StandIn(dir+"/.settings/org.eclipse.jdt.core.prefs", compilerPreferences(java))
	k.Found.Options = toolchain.Object("workspaceFolders", []string{lsp.URI(k.StandInPath(dir))})
	return nil
}

const (
	xmlHeader         = `<?xml version="1.0" encoding="UTF-8"?>` + "\n"
	preferencesHeader = "eclipse.preferences.version=1\n"
)

// projectFile links to the output folder, and to each source folder.
func projectFile(java *Java, output string) string {
	link := func(name, dir string) string {
		return fmt.Sprintf("<link><name>%s</name><type>2</type><location>%s</location></link>\n", name, html.EscapeString(dir))
	}
	var text strings.Builder
	text.WriteString(xmlHeader + "<projectDescription><name>workspace</name>\n")
	text.WriteString("<natures><nature>org.eclipse.jdt.core.javanature</nature></natures>\n<linkedResources>\n")
	text.WriteString(link("classes", output))
	for i, source := range java.Sources {
		text.WriteString(link(fmt.Sprint("sources", i), source))
	}
	text.WriteString("</linkedResources></projectDescription>\n")
	return text.String()
}

func classpathFile(java *Java) string {
	var text strings.Builder
	text.WriteString(xmlHeader + "<classpath>\n")
	for i, source := range java.Sources {
		// One project can be only one module, and a file can be in only one of its folders.
		excluded := []string{"module-info.java"}
		for _, inner := range java.Sources {
			rel, err := filepath.Rel(source, inner)
			if err == nil && inner != source && filepath.IsLocal(rel) {
				excluded = append(excluded, filepath.ToSlash(rel)+"/")
			}
		}
		excluding := html.EscapeString(strings.Join(excluded, "|"))
		fmt.Fprintf(&text, `<classpathentry kind="src" path="sources%d" excluding="%s"/>`+"\n", i, excluding)
	}
	text.WriteString(`<classpathentry kind="con" path="org.eclipse.jdt.launching.JRE_CONTAINER"/>` + "\n")
	for _, jar := range java.Jars {
		fmt.Fprintf(&text, `<classpathentry kind="lib" path="%s"/>`+"\n", html.EscapeString(jar))
	}
	text.WriteString(`<classpathentry kind="output" path="classes"/></classpath>` + "\n")
	return text.String()
}

// oldestRelease is the oldest version of Java that Eclipse compiles.
const oldestRelease = 8

func compilerPreferences(java *Java) string {
	// javac says nothing of these.
	settings := []string{"taskTags=", "problem.forbiddenReference=ignore", "problem.missingSerialVersion=ignore"}
	if java.Release != 0 {
		release := fmt.Sprint(java.Release)
		if java.Release <= oldestRelease {
			release = "1.8"
		}
		settings = append(settings, "compliance="+release, "source="+release, "codegen.targetPlatform="+release)
		if java.Strict {
			settings = append(settings, "release=enabled")
		}
	}
	text := preferencesHeader
	for _, setting := range settings {
		text += "org.eclipse.jdt.core.compiler." + setting + "\n"
	}
	return text
}
