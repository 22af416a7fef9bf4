package checker

// This file finds the signs that javac, run directly, sees less than the real build does. Its errors
// could then be false ones, so only those of syntax count.

import (
	"path"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

var (
	// otherSourceFolder matches a file that a plugin may compile, or generate sources from.
	otherSourceFolder = lazy.Regexp(`(?:^|/)src/(?:main|test)/([^/]+)/`)
	otherLanguage     = lazy.Regexp(`\.(?:kt|scala|groovy)$`)
	absentPackage     = lazy.Regexp(`^package (\S+) does not exist`)
)

// inertFolders are those beside src/main/java from which no class comes.
var inertFolders = []string{"java", "resources", "webapp", "javadoc", "docker", "assembly"}

func (c *compilation) doubtFromFiles() string {
	if file := c.unusualFile(); file != "" {
		return file + " changes how sources are compiled"
	}
	if c.tool != nil && c.apart != nil {
		return "two modules have the same class"
	}
	for _, root := range c.roots {
		if c.tool != nil && !c.isModule(path.Join(root, "../../..")) {
			return "the build may leave out " + root
		}
	}
	for _, file := range c.contents {
		folder := otherSourceFolder.FindStringSubmatch(file)
		isInRoot := func(root string) bool { return verdict.Within(root, file) }
		isInOtherFolder := folder != nil && !slices.Contains(inertFolders, folder[1])
		if isInOtherFolder || otherLanguage.MatchString(file) && slices.ContainsFunc(c.roots, isInRoot) {
			return "classes may also come from " + file
		}
	}
	return ""
}

// doubtFromErrors returns nil if a group's errors can be believed.
func (c *compilation) doubtFromErrors(problems []messages.Diagnostic, lines lineReader) *messages.Gap {
	isOwn := map[string]bool{}
	for _, d := range problems {
		name := absentPackage.FindStringSubmatch(d.Message)
		// Outside an import, javac takes any unknown name before two dots for a package.
		isImport := name != nil && strings.HasPrefix(strings.TrimSpace(lines.line(d)), "import ")
		if isImport && !isOwn[name[1]] {
			if !c.ownsPackage(name[1]) {
				return new(libraryGap("nothing here has the package " + name[1]))
			}
			isOwn[name[1]] = true
		}
		isUnknownName := strings.HasPrefix(d.Code, "cant.resolve") || name != nil
		switch {
		case d.Code == "cant.access" && strings.Contains(d.Message, "not found"):
			return new(libraryGap(d.Message))
		case d.Code == "duplicate.class" && len(c.roots) > 1, isUnknownName && c.apart != nil && !c.standsApart(d.Path):
			return new(onlySyntaxGap("it cannot tell which folders are compiled together"))
		case c.tool != nil && newerJava.MatchString(d.Code) && !c.knowsRelease:
			return new(onlySyntaxGap("the build may take a newer JDK"))
		}
	}
	return nil
}

var newerJava = lazy.Regexp(`^(?:feature\.not\.supported|preview\.feature|is\.preview)`)

// ownsPackage reports whether a package is Java's, or has or had a source here.
func (c *compilation) ownsPackage(name string) bool {
	folder := "/" + strings.ReplaceAll(name, ".", "/")
	isInIt := func(file string) bool { return isSource(file) && strings.HasSuffix("/"+path.Dir(file), folder) }
	isGone := func(file string) bool { return isInIt(file) && !c.state.Lists(file) }
	hasIt := func(group []string) bool { return slices.ContainsFunc(group, isInIt) }
	return strings.HasPrefix(name, "java.") || slices.ContainsFunc(c.groups, hasIt) || slices.ContainsFunc(c.changed, isGone)
}

func libraryGap(reason string) messages.Gap {
	return messages.Gap{
		Code: messages.GapUnresolved, Text: "only syntax was judged: " + reason,
		Cure: "check the name, and put its jar in lib/; or the operator can add that to the checker's read_paths, and to CLASSPATH in its env",
	}
}

func onlySyntaxGap(reason string) messages.Gap {
	return messages.Gap{
		Code: messages.GapNotJudged, Text: "only syntax was judged: " + reason,
		Cure: "run the project's own build yourself; the operator can name it as a checker",
	}
}
