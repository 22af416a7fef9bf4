package checker

// This file guesses which sources are compiled together, where no build tool says so.

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/verdict"
)

// A layout has a build's sources in groups: the main code, then the tests, and then each folder that
// has a class of the same name as another folder's, as a set of exercises does. Each sees only the first.
type layout struct {
	groups [][]string
	// roots are the folders in which packages start.
	roots []string
	// apart are the roots of main code that is not in the first group.
	apart []string
}

const (
	moduleInfo  = "module-info.java"
	packageInfo = "package-info.java"
)

var (
	usualRoot   = lazy.Regexp(`^((?:.*?/)?src/(?:main|test)/java)/`)
	testFolder  = lazy.Regexp(`(?i)(?:^|/)(?:tests?|javatests)(?:/java)?$`)
	packageLine = lazy.Regexp(`(?m)^\s*package\s+([\p{L}\p{N}_$.]+)\s*;`)
)

// layoutOf leaves out the folders that stand apart from all that has changed, so that their old errors hide nothing.
func layoutOf(b *build, changed []string) layout {
	sources := sourcesByRoot(b)
	l := layout{roots: slices.Sorted(maps.Keys(sources)), groups: make([][]string, 2)}
	hasRival := rivals(sources)
	for _, root := range l.roots {
		if hasRival[root] && !testFolder.MatchString(root) {
			l.apart = append(l.apart, root)
		}
	}
	for _, root := range l.roots {
		isSeen := func(file string) bool { return b.sees(file) && (verdict.Within(root, file) || !l.standsApart(file)) }
		if hasRival[root] && !slices.ContainsFunc(changed, isSeen) {
			continue
		}
		files := sources[root]
		isTest := testFolder.MatchString(root)
		isOtherMain := func(other string) bool { return other != root && !testFolder.MatchString(other) }
		if b.tool != nil || isTest || slices.ContainsFunc(l.roots, isOtherMain) {
			// One run of javac compiles one module, and this may be several.
			files = slices.DeleteFunc(files, func(file string) bool { return path.Base(file) == moduleInfo })
		}
		switch {
		case hasRival[root]:
			l.groups = append(l.groups, files)
		case isTest:
			l.groups[1] = append(l.groups[1], files...)
		default:
			l.groups[0] = append(l.groups[0], files...)
		}
	}
	return l
}

func (l layout) standsApart(file string) bool {
	return slices.ContainsFunc(l.apart, func(root string) bool { return verdict.Within(root, file) })
}

// sourcesByRoot takes only the usual folders of a build that has a tool.
func sourcesByRoot(b *build) map[string][]string {
	sources, rootOfFolder := map[string][]string{}, map[string]string{}
	for _, file := range b.contents {
		if !isSource(file) || sampleFolder.MatchString(file) {
			continue
		}
		dir := path.Dir(file)
		if usual := usualRoot.FindStringSubmatch(file); usual != nil {
			rootOfFolder[dir] = usual[1]
		} else if b.tool != nil {
			continue
		}
		if rootOfFolder[dir] == "" {
			rootOfFolder[dir] = rootOf(dir, b.state.Text(file))
		}
		sources[rootOfFolder[dir]] = append(sources[rootOfFolder[dir]], file)
	}
	return sources
}

// rootOf is the folder itself, unless it ends in the package of a source.
func rootOf(dir, source string) string {
	match := packageLine.FindStringSubmatch(source)
	if match == nil {
		return dir
	}
	return path.Join(".", strings.TrimSuffix("/"+dir, "/"+strings.ReplaceAll(match[1], ".", "/")))
}

// rivals finds the roots that have the same file as another of their kind. A test's class may replace a main one.
func rivals(sources map[string][]string) map[string]bool {
	type class struct {
		name   string
		isTest bool
	}
	hasRival, rootOfClass := map[string]bool{}, map[class]string{}
	for root, files := range sources {
		isTest := testFolder.MatchString(root)
		for _, file := range files {
			c := class{strings.TrimPrefix(file, root+"/"), isTest}
			if other := rootOfClass[c]; other != "" && path.Base(file) != moduleInfo && path.Base(file) != packageInfo {
				hasRival[root], hasRival[other] = true, true
			}
			rootOfClass[c] = root
		}
	}
	return hasRival
}
