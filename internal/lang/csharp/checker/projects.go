package checker

// This file finds the projects, the files that each can see, and the references between them.
//
// It evaluates nothing: every condition counts as true, and a property that it does not know may be
// anything. So it errs towards building too much. MSBuild then says what was really compiled.

import (
	"encoding/xml"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/filename"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/verdict"
)

type project struct {
	file, dir string
	// items are the paths that it names, and references are those of them that are projects.
	items, references []pattern
	// uses are the workspace's projects that the references may lead to.
	uses projects
}

type projects []*project

func hasExtension(file string, extensions ...string) bool {
	return slices.Contains(extensions, filename.Extension(file))
}

// isImport reports whether a file is of a kind that projects import.
func isImport(file string) bool { return hasExtension(file, "props", "targets", "projitems") }

// isSetting reports whether a file is of a kind that holds for the projects below its folder.
func isSetting(file string) bool {
	name := strings.ToLower(path.Base(file))
	return isImport(file) || slices.Contains([]string{"global.json", ".editorconfig", ".globalconfig", "directory.build.rsp"}, name)
}

// nearest finds a file in a folder or above it, or returns "".
func nearest(state *verdict.State, dir, name string) string {
	for ; !state.Exists(path.Join(dir, name)); dir = path.Dir(dir) {
		if dir == "." {
			return ""
		}
	}
	return path.Join(dir, name)
}

// findProjects lists those of F# and Visual Basic too, since a reference may lead through one.
func findProjects(state *verdict.State) (all projects) {
	r := reader{state: state, entries: map[string][]entry{}}
	for _, file := range state.Files() {
		if hasExtension(file, "csproj", "fsproj", "vbproj") {
			all = append(all, &project{file: file, dir: path.Dir(file)})
		} else if isImport(file) {
			r.imports = append(r.imports, file)
		}
	}
	for _, p := range all {
		r.read(p)
		p.uses = all.where(func(other *project) bool { return matchAny(p.references, other.file) })
	}
	return all
}

func (p *project) sees(file string) bool {
	switch {
	case p.hasBuilt(file):
		// Where Git does not ignore these, they must not count as left out.
		return hasExtension(file, "cs")
	case isImport(file) && !strings.HasPrefix(path.Base(file), "Directory."):
		return true
	case isSetting(file) && verdict.Within(path.Dir(file), p.dir):
		return true
	case verdict.Within(p.dir, file) && !hasExtension(file, "md"):
		return true
	}
	return matchAny(p.items, file)
}

// hasBuilt reports whether a file is a product of the user's own build.
func (p *project) hasBuilt(file string) bool {
	return verdict.Within(path.Join(p.dir, "obj"), file) || verdict.Within(path.Join(p.dir, "bin"), file)
}

func (all projects) where(passes func(*project) bool) projects {
	return slices.DeleteFunc(slices.Clone(all), func(p *project) bool { return !passes(p) })
}

func (all projects) has(p *project) bool { return slices.Contains(all, p) }

func (all projects) sees(file string) bool {
	return slices.ContainsFunc(all, func(p *project) bool { return p.sees(file) })
}

func (all projects) seeing(files []string) projects {
	return all.where(func(p *project) bool { return slices.ContainsFunc(files, p.sees) })
}

func (all projects) withDependents(some projects) projects {
	return all.closure(some, func(found, next *project) bool { return next.uses.has(found) })
}

func (all projects) withReferences(some projects) projects {
	return all.closure(some, func(found, next *project) bool { return found.uses.has(next) })
}

func (all projects) closure(some projects, leads func(found, next *project) bool) projects {
	found := slices.Clone(some)
	for i := 0; i < len(found); i++ {
		found = append(found, all.where(func(next *project) bool { return leads(found[i], next) && !found.has(next) })...)
	}
	return found
}

// A reader parses each of MSBuild's files once.
type reader struct {
	state   *verdict.State
	imports []string
	entries map[string][]entry
}

// An entry is one path in one of those files, as it is written, and the name of its element.
type entry struct{ element, value string }

// read gathers the paths in a project's file, and in all that it may import.
func (r reader) read(p *project) {
	files := []string{p.file}
	for _, file := range r.imports {
		if strings.HasPrefix(path.Base(file), "Directory.") && verdict.Within(path.Dir(file), p.dir) {
			files = append(files, file)
		}
	}
	for i := 0; i < len(files); i++ {
		if _, isParsed := r.entries[files[i]]; !isParsed {
			r.entries[files[i]] = parseEntries(r.state.Text(files[i]))
		}
		for _, e := range r.entries[files[i]] {
			named := e.pattern(path.Dir(files[i]), p.dir)
			if e.element == "ProjectReference" {
				p.references = append(p.references, named)
			}
			if e.element != "Import" {
				p.items = append(p.items, named)
				continue
			}
			for _, file := range r.imports {
				if named.matches(file) && !slices.Contains(files, file) {
					files = append(files, file)
					p.items = append(p.items, pattern{dir: path.Dir(file), name: path.Base(file)})
				}
			}
		}
	}
}

// parseEntries reads as far as the first syntax error, which is MSBuild's to report.
func parseEntries(text string) (entries []entry) {
	decoder := xml.NewDecoder(strings.NewReader(text))
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	add := func(element, list string) {
		for value := range strings.SplitSeq(list, ";") {
			if strings.TrimSpace(value) != "" {
				entries = append(entries, entry{element, strings.TrimSpace(value)})
			}
		}
	}
	var element string
	for {
		token, err := decoder.Token()
		if err != nil {
			return entries
		}
		switch token := token.(type) {
		case xml.StartElement:
			element = token.Name.Local
			for _, attribute := range token.Attr {
				if attribute.Name.Local == "Include" || attribute.Name.Local == "Project" {
					add(element, attribute.Value)
				}
			}
		case xml.CharData:
			if slices.Contains([]string{"HintPath", "CodeAnalysisRuleSet", "AssemblyOriginatorKeyFile"}, element) {
				add(element, string(token))
			}
		}
	}
}

// A pattern stands for the files in a folder whose names match a glob, in any letter case.
type pattern struct {
	dir, name string
	// isDeep takes in the folders below dir.
	isDeep bool
}

// expression matches a property, an item list or metadata.
var expression = lazy.Regexp(`[$@%]\([^()]*(?:\(.*\))?\)`)

// pattern resolves an entry of a file in the folder own, as the project in projectDir reads it.
func (e entry) pattern(own, projectDir string) pattern {
	value := strings.ReplaceAll(e.value, `\`, "/")
	base := projectDir
	if e.element == "Import" {
		base = own
	}
	if rest, found := strings.CutPrefix(value, "$(MSBuildThisFileDirectory)"); found {
		base, value = own, "./"+rest
	} else if rest, found := strings.CutPrefix(value, "$(MSBuildProjectDirectory)"); found {
		base, value = projectDir, "./"+rest
	}
	// Many other items are names, such as $(AssemblyName).Tests.
	isPath := strings.Contains(value, "/") || slices.Contains([]string{"Compile", "Import", "ProjectReference"}, e.element)
	const unknown = "\x00"
	value = expression.ReplaceAllStringFunc(value, func(string) string { return unknown })
	folder, name := path.Split(value)
	named := pattern{dir: ".", name: strings.ReplaceAll(name, unknown, "*"), isDeep: true}
	if isPath && (strings.HasPrefix(value, unknown) || strings.Contains(folder, unknown) || path.IsAbs(value)) {
		return named
	}
	wildcard := strings.IndexAny(folder, "*?")
	if wildcard >= 0 {
		folder, _ = path.Split(folder[:wildcard])
	}
	named.dir = path.Join(base, folder)
	named.isDeep = wildcard >= 0 || name == "**"
	return named
}

func (p pattern) matches(file string) bool {
	dir := path.Dir(file)
	if !strings.EqualFold(p.dir, dir) && (!p.isDeep || !verdict.Within(strings.ToLower(p.dir), strings.ToLower(dir))) {
		return false
	}
	glob := strings.ReplaceAll(strings.ToLower(p.name), "[", `\[`)
	isMatch, _ := path.Match(glob, strings.ToLower(path.Base(file))) // no other character can spoil a glob
	return isMatch
}

func matchAny(patterns []pattern, file string) bool {
	return slices.ContainsFunc(patterns, func(p pattern) bool { return p.matches(file) })
}
