package environment

import (
	"cmp"
	"encoding/xml"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file reads pom.xml files, and finds the libraries that they name in local repositories.

// An artifact is a library, as a build file names it.
type artifact struct {
	Group      string `xml:"groupId"`
	Name       string `xml:"artifactId"`
	Version    string `xml:"version"`
	Classifier string `xml:"classifier"`
	Type       string `xml:"type"`
	Scope      string `xml:"scope"`
	Optional   string `xml:"optional"`
}

func (a artifact) id() string { return a.Group + ":" + a.Name }

// A pom is what matters of a pom.xml. Once loaded, it has what it inherits too.
type pom struct {
	artifact
	Parent struct {
		artifact
		Path *string `xml:"relativePath"`
	} `xml:"parent"`
	settings
	Profiles []profile `xml:"profiles>profile"`

	values map[string]string
}

// settings are the part of a pom that a profile can add to.
type settings struct {
	Properties struct {
		All []struct {
			XMLName xml.Name
			Value   string `xml:",chardata"`
		} `xml:",any"`
	} `xml:"properties"`
	Needs    []artifact `xml:"dependencies>dependency"`
	Managed  []artifact `xml:"dependencyManagement>dependencies>dependency"`
	Releases []string   `xml:"build>plugins>plugin>configuration>release"`
	Levels   []string   `xml:"build>plugins>plugin>configuration>source"`
}

type profile struct {
	settings
	IsDefault string `xml:"activation>activeByDefault"`
}

// addDefaultProfiles lays the profiles that are active by default over the pom's own settings.
func (p *pom) addDefaultProfiles() {
	for _, active := range p.Profiles {
		if strings.TrimSpace(active.IsDefault) != "true" {
			continue
		}
		// Of two properties the later one wins, and of all else the earlier.
		p.Properties.All = append(p.Properties.All, active.Properties.All...)
		p.Needs = slices.Concat(active.Needs, p.Needs)
		p.Managed = slices.Concat(active.Managed, p.Managed)
		p.Releases = slices.Concat(active.Releases, p.Releases)
		p.Levels = slices.Concat(active.Levels, p.Levels)
	}
}

var property = lazy.Regexp(`\$\{[^}]*\}`)

// maxValueBytes keeps properties that name each other from growing without end.
const maxValueBytes = 256

func (p *pom) fill(text string) string {
	for i := 0; i < 8 && strings.Contains(text, "${") && len(text) <= maxValueBytes; i++ {
		text = property.ReplaceAllStringFunc(text, func(name string) string { return p.values[name[2:len(name)-1]] })
	}
	return strings.TrimSpace(text)
}

func (p *pom) filled(a artifact) artifact {
	for _, field := range []*string{&a.Group, &a.Name, &a.Version, &a.Classifier, &a.Type, &a.Scope, &a.Optional} {
		*field = p.fill(*field)
	}
	return a
}

// A javaStore finds libraries in local repositories.
type javaStore struct {
	*projects.View
	repositories []string
	poms         map[string]*pom
	// awaited are the places where missing libraries would arrive.
	awaited []string
	// hasGuessed says that a library was taken in the newest of several versions, for want of the one that is meant.
	hasGuessed bool
}

// maxPoms bounds the files that are read for one workspace.
const maxPoms = 10_000

// load reads a pom with its parents. One that is missing or broken says nothing.
func (s *javaStore) load(path string) *pom {
	if p := s.poms[path]; p != nil {
		return p
	}
	p := &pom{values: map[string]string{}}
	if path == "" || len(s.poms) >= maxPoms {
		return p
	}
	s.poms[path] = p // this also ends a cycle of parents
	decoder := xml.NewDecoder(strings.NewReader(projects.Read(path)))
	// Names and versions are ASCII in any encoding.
	decoder.Strict = false
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	_ = decoder.Decode(p)
	p.addDefaultProfiles()

	parent := s.parent(path, p)
	p.Group = cmp.Or(p.Group, p.Parent.Group)
	p.Version = cmp.Or(p.Version, p.Parent.Version)
	p.Needs = slices.Concat(p.Needs, parent.Needs)
	p.Managed = slices.Concat(p.Managed, parent.Managed)
	p.Releases = slices.Concat(p.Releases, parent.Releases)
	p.Levels = slices.Concat(p.Levels, parent.Levels)
	maps.Copy(p.values, parent.values)
	for _, v := range p.Properties.All {
		p.values[v.XMLName.Local] = v.Value[:min(len(v.Value), maxValueBytes)]
	}
	p.values["project.groupId"] = p.Group
	p.values["project.version"] = p.Version
	p.values["project.parent.version"] = p.Parent.Version
	return p
}

func (s *javaStore) parent(path string, p *pom) *pom {
	if p.Parent.Name == "" {
		return new(pom)
	}
	near := projects.From(filepath.Dir(path), *cmp.Or(p.Parent.Path, new("..")))
	if filepath.Ext(near) != ".xml" {
		near = filepath.Join(near, "pom.xml")
	}
	if near != path && workspace.Within(s.Root, projects.Real(near)) && s.load(near).Name == p.Parent.Name {
		return s.load(near)
	}
	file, _ := s.find(p.Parent.artifact, ".pom")
	return s.load(file)
}

// managed gives the versions and scopes that a pom lays down, its own first.
func (s *javaStore) managed(p *pom, into map[string]artifact, seen map[*pom]bool) {
	if seen[p] {
		return
	}
	seen[p] = true
	var imported []artifact
	for _, a := range p.Managed {
		a = p.filled(a)
		if a.Scope == "import" {
			imported = append(imported, a)
		} else if _, ok := into[a.id()]; !ok {
			into[a.id()] = a
		}
	}
	for _, a := range imported {
		file, _ := s.find(a, ".pom")
		s.managed(s.load(file), into, seen)
	}
}

// needs lists the libraries that code is compiled against.
func (s *javaStore) needs(p *pom) (list []artifact) {
	managed := map[string]artifact{}
	s.managed(p, managed, map[*pom]bool{})
	for _, a := range p.Needs {
		a = p.filled(a)
		a.Version = cmp.Or(a.Version, managed[a.id()].Version)
		a.Scope = cmp.Or(a.Scope, managed[a.id()].Scope, "compile")
		if a.Type == "test-jar" {
			a.Classifier = "tests"
		}
		if a.Scope != "runtime" && a.Scope != "system" {
			list = append(list, a)
		}
	}
	return list
}

func (s *javaStore) mavenBuild(dir string) javaBuild {
	p := s.load(filepath.Join(dir, "pom.xml"))
	b := javaBuild{self: p.filled(p.artifact), needs: s.needs(p)}
	strict := append(slices.Clip(p.Releases), "${maven.compiler.release}")
	for i, text := range slices.Concat(strict, p.Levels, []string{"${maven.compiler.source}", "${java.version}"}) {
		b.release = javaRelease(p.fill(text))
		if b.release != 0 {
			b.strict = i < len(strict)
			break
		}
	}
	return b
}

// resolve finds the jars that some modules need, and notes in each what it lacks. Of
// two versions of a library, the one that is named nearer to a module wins.
func (s *javaStore) resolve(modules []javaModule) (jars []string) {
	own, taken := map[string]bool{}, map[string]bool{}
	for _, m := range modules {
		own[m.self.id()] = true
	}
	var queue []artifact
	for i := range modules {
		m := &modules[i]
		for _, a := range m.needs {
			file, version := s.find(a, ".pom")
			switch {
			case own[a.id()]:
			case file == "" || a.Type != "pom" && s.jar(a) == "" && !strings.Contains(projects.Read(file), "<packaging>pom<"):
				m.missing = append(m.missing, a.id())
				s.await(a)
			case exactVersion.MatchString(a.Version) && version != a.Version:
				m.others = append(m.others, a.Name+" "+version+" for "+a.Version)
				s.await(a)
			}
		}
		slices.Sort(m.missing)
		m.missing = slices.Compact(m.missing)
		queue = append(queue, m.needs...)
	}
	for ; len(queue) > 0; queue = queue[1:] {
		a := queue[0]
		if own[a.id()] || taken[a.id()+a.Classifier] {
			continue
		}
		taken[a.id()+a.Classifier] = true
		if jar := s.jar(a); jar != "" {
			jars = append(jars, jar)
		}
		file, version := s.find(a, ".pom")
		if version != a.Version && s.hasSeveralVersions(a) {
			s.hasGuessed = true
		}
		for _, next := range s.needs(s.load(file)) {
			if next.Scope == "compile" && next.Optional != "true" {
				queue = append(queue, next)
			}
		}
	}
	return jars
}

func (s *javaStore) jar(a artifact) string {
	file, _ := s.find(a, strings.TrimSuffix("-"+a.Classifier, "-")+".jar")
	return file
}

var (
	// A name that matches cannot lead out of a repository, nor act as a pattern.
	exactVersion = lazy.Regexp(`^\w[\w.-]*$`)
	digits       = lazy.Regexp(`\d+`)
)

// versionFolders are those that may hold the versions of a library.
func (s *javaStore) versionFolders(a artifact) (dirs []string) {
	if !exactVersion.MatchString(a.Group) || !exactVersion.MatchString(a.Name) {
		return nil
	}
	for _, repository := range s.repositories {
		inMavens := filepath.Join(repository, strings.ReplaceAll(a.Group, ".", "/"), a.Name)
		inGradles := filepath.Join(repository, a.Group, a.Name)
		dirs = append(dirs, inMavens, inGradles)
	}
	return dirs
}

func (s *javaStore) hasSeveralVersions(a artifact) bool {
	versions := map[string]bool{}
	for _, dir := range s.versionFolders(a) {
		for _, place := range projects.Glob(dir, "[0-9]*") {
			versions[filepath.Base(place)] = true
		}
	}
	return len(versions) > 1
}

func (s *javaStore) await(a artifact) {
	if len(s.awaited) < 4*projects.MaxAwaited {
		s.awaited = append(s.awaited, s.versionFolders(a)...)
	}
}

// find returns a library's file with some ending: of its version if that is there,
// and otherwise of the newest that is.
func (s *javaStore) find(a artifact, ending string) (file, version string) {
	for _, dir := range s.versionFolders(a) {
		for _, place := range projects.Glob(dir, "*") {
			v := filepath.Base(place)
			name := a.Name + "-" + v + ending
			// Gradle keeps each file in a folder that is named for its checksum.
			for _, folder := range append([]string{place}, projects.Glob(place, "[0-9a-f]*")...) {
				switch {
				case strings.ContainsAny(ending, `/\`) || !projects.Has(folder, name):
				case v == a.Version:
					return filepath.Join(folder, name), v
				case file == "" || slices.Compare(numbersIn(v), numbersIn(version)) > 0:
					file = filepath.Join(folder, name)
					version = v
				}
			}
		}
	}
	return file, version
}

func numbersIn(version string) (numbers []int) {
	for _, text := range digits.FindAllString(version, -1) {
		n, _ := strconv.Atoi(text)
		numbers = append(numbers, n)
	}
	return numbers
}
