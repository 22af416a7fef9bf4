package cargo

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/workspace"
)

const (
	manifestName = "Cargo.toml"
	lockName     = "Cargo.lock"
	// maxWorkspaces bounds the runs of one check.
	maxWorkspaces = 16
)

// projects chooses the manifests to run Cargo on. Each is named by its folder.
type projects struct {
	// refers has what each manifest names by path.
	refers map[string][]string
	// reached are the changed files, and the folders of packages that can see them.
	reached map[string]bool
	// checked are the packages that a run has covered.
	checked map[string]bool
	runs    int
}

// pathKey finds the paths of dependencies and targets, even in a manifest that
// does not parse. A match too many costs only a run.
var pathKey = regexp.MustCompile(`\bpath\s*=\s*["']([^"'\n]+)`)

func (c *check) findProjects() *projects {
	p := &projects{refers: map[string][]string{}, reached: map[string]bool{}, checked: map[string]bool{}}
	for _, file := range c.files {
		dir := path.Dir(file)
		if path.Base(file) != manifestName || c.exists(path.Join(dir, ".cargo-checksum.json")) { // a vendored crate has that
			continue
		}
		if c.exists(file) {
			p.refers[dir] = []string{}
			for _, match := range pathKey.FindAllStringSubmatch(c.text(file), -1) {
				p.refers[dir] = append(p.refers[dir], path.Join(dir, match[1]))
			}
		}
	}
	everything := len(c.Paths) == 0
	for _, file := range c.Paths {
		if p.reached[file] = true; path.Base(file) == manifestName {
			p.reached[path.Dir(file)] = true // it may be gone
		}
		dir, found := p.above(file)
		// Any crate may take in a file that lies in none.
		p.reached[dir], everything = p.reached[dir] || found, everything || !found
	}
	for dir := range p.refers {
		if _, nested := p.above(dir); everything && !nested {
			p.reached[dir] = true
		}
	}
	return p
}

// above finds the nearest manifest in a folder above name.
func (p *projects) above(name string) (dir string, found bool) {
	for dir = name; dir != path.Dir(dir); {
		if dir = path.Dir(dir); p.refers[dir] != nil {
			return dir, true
		}
	}
	return "", false
}

// waiting lists the manifests that can see a change and are not yet covered,
// outermost first.
func (p *projects) waiting() []string {
	dirs := slices.DeleteFunc(slices.Sorted(maps.Keys(p.refers)), func(dir string) bool {
		return p.checked[dir] || !p.reached[dir] && !slices.ContainsFunc(p.refers[dir], func(to string) bool { return p.reached[to] })
	})
	slices.SortStableFunc(dirs, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	return dirs
}

func (p *projects) next() (dir string, ok bool) {
	dirs := p.waiting()
	if len(dirs) == 0 || p.runs == maxWorkspaces {
		return "", false
	}
	p.runs++
	p.done(dirs[:1])
	return dirs[0], true
}

// done records the members of a Cargo workspace. Any of them may pass a change on.
func (p *projects) done(members []string) {
	for _, dir := range members {
		p.checked[dir], p.reached[dir] = true, true
	}
}

// exists reports whether a file is there in the state that is checked.
func (c *check) exists(file string) bool {
	if text, overlaid := c.Overlays[file]; overlaid {
		return text != nil
	}
	_, err := workspace.Lstamp(c.Workspace.Abs(file))
	return err == nil
}

// text is a file's text in that state, or "" if it cannot be read.
func (c *check) text(file string) string {
	if text := c.Overlays[file]; text != nil {
		return *text
	}
	if f, err := c.Workspace.Load(file); err == nil {
		return f.Text
	}
	return ""
}
