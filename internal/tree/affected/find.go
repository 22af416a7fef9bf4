package affected

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/plain"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// This file follows a change to the tests: first along the links that are certain, and then along all.

// A Question asks which tests can see some changed files.
type Question struct {
	Workspace *workspace.Workspace
	// Graph has heard of every change.
	Graph     *imports.Graph
	Languages []*Rules
	// Unread are the extensions of sources in other languages, in lower case and with the dot.
	Unread []string
	// Paths are the files that are not ignored. Like Changed, they are in order, and none is protected.
	Paths, Changed []string
	// MaxCommandBytes is the length beyond which a command runs whole suites, and does not list their files.
	MaxCommandBytes int
}

// A route is how a change comes to a file.
type route struct {
	*node
	changed string
	steps   int
	unsure  string
}

// A search has the files that the change has come to, in the order in which it did.
type search struct {
	*web
	routes  []route
	reached map[*node]bool
}

// Find answers a question.
func Find(ctx context.Context, q Question) (messages.AffectedTests, error) {
	w, err := newWeb(ctx, q)
	if err != nil {
		return messages.AffectedTests{}, err
	}
	s := &search{web: w, reached: map[*node]bool{}}
	for _, file := range q.Changed {
		s.reach(route{node: w.node(file), changed: file})
	}
	s.spread(false)
	s.reachProjects()
	s.spread(true)
	return s.answer(), nil
}

func (s *search) reach(r route) {
	if !s.reached[r.node] {
		s.reached[r.node] = true
		s.routes = append(s.routes, r)
	}
}

func (s *search) spread(withSuspects bool) {
	followed := map[key]bool{}
	for i := 0; i < len(s.routes); i++ {
		from := s.routes[i]
		for _, k := range from.keys() {
			if followed[k] {
				continue
			}
			followed[k] = true
			for _, n := range s.needers[k] {
				s.reach(route{n, from.changed, from.steps + 1, from.unsure})
			}
			if !withSuspects {
				continue
			}
			for _, other := range s.suspects[k] {
				s.reach(route{other.node, from.changed, from.steps + 1, cmp.Or(from.unsure, other.why)})
			}
		}
	}
}

// reachProjects takes each change that imports do not account for to all files of the projects around it.
func (s *search) reachProjects() {
	tested := s.seenByTests()
	wide := map[key]route{}
	for _, file := range s.Changed {
		n := s.nodes[file]
		for rules, space := range s.spaces {
			why := whyWide(n, rules, space.Has(file), tested[n])
			dir, _ := space.Nearest(file, rules.Markers...)
			project := key{rules, located, dir}
			if why != "" && wide[project].changed == "" {
				wide[project] = route{changed: file, steps: 1, unsure: shown(file) + " " + why}
			}
		}
	}
	for _, file := range slices.Sorted(maps.Keys(s.nodes)) {
		n := s.nodes[file]
		for dir := range imports.Ancestors(file) {
			if r, isWide := wide[key{n.rules, located, dir}]; isWide {
				r.node = n
				s.reach(r)
			}
		}
	}
}

// whyWide says why a changed file reaches its whole project in some language, or returns "".
func whyWide(n *node, rules *Rules, exists, isTested bool) string {
	switch {
	case isProse(n.path):
		return ""
	case !n.isSource, isFixture(n.path):
		return "may be read as data or settings"
	case n.rules != rules, n.IsTest:
		return ""
	case !exists:
		return "was deleted"
	case !isTested && !rules.IsStatic:
		return "may be loaded with no import"
	}
	return ""
}

// seenByTests has the files to which certain links lead from a test.
func (w *web) seenByTests() map[*node]bool {
	providers := map[key][]*node{}
	seen := map[*node]bool{}
	var queue []*node
	for _, n := range w.nodes {
		for _, k := range n.keys() {
			if len(w.needers[k]) > 0 {
				providers[k] = append(providers[k], n)
			}
		}
		if n.IsTest {
			queue = append(queue, n)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		n := queue[0]
		if seen[n] {
			continue
		}
		seen[n] = true
		for _, k := range n.needs {
			queue = append(queue, providers[k]...)
			delete(providers, k)
		}
	}
	return seen
}

func (s *search) answer() messages.AffectedTests {
	var suite []*node
	for _, file := range s.Paths {
		if n := s.nodes[file]; n != nil && n.IsTest && s.exists(n) {
			suite = append(suite, n)
		}
	}
	tests := slices.DeleteFunc(s.routes, func(r route) bool { return !r.IsTest || !s.exists(r.node) })
	slices.SortFunc(tests, byNearness)
	answer := messages.AffectedTests{
		Files: []messages.TestFile{}, Command: command(tests, suite, s.MaxCommandBytes),
		Changed: len(s.Changed), Suite: len(suite), Gaps: s.gaps(len(suite)),
	}
	for _, r := range tests {
		answer.Files = append(answer.Files, messages.TestFile{Path: r.path, Sees: r.changed, Steps: r.steps, Unsure: r.unsure, NotRun: r.NotRun})
	}
	return answer
}

func (w *web) exists(n *node) bool { return n.rules == nil || w.spaces[n.rules].Has(n.path) }

func byNearness(a, b route) int {
	return cmp.Or(
		cmp.Compare(min(len(a.unsure), 1), min(len(b.unsure), 1)),
		cmp.Compare(a.steps, b.steps),
		cmp.Compare(b.likeness(), a.likeness()),
		strings.Compare(a.unsure, b.unsure),
		strings.Compare(a.path, b.path),
	)
}

// likeness counts the folders that a test shares with the changed file, and adds one if it is named after that.
func (r route) likeness() (likeness int) {
	for dir := range imports.Ancestors(r.changed) {
		if imports.IsBelow(dir, r.path) {
			likeness++
		}
	}
	stem, _, _ := strings.Cut(path.Base(r.changed), ".")
	if strings.Contains(path.Base(r.path), stem) {
		likeness++
	}
	return likeness
}

func (w *web) gaps(suite int) (gaps []string) {
	var extensions []string
	for _, file := range w.Changed {
		if w.isUnread(file) && !isFixture(file) {
			extensions = append(extensions, imports.Extension(file))
		}
	}
	if extensions != nil {
		list := strings.Join(imports.SortedSet(extensions), ", ")
		gaps = append(gaps, fmt.Sprintf("the tests of %s files are known only by their paths; run their project's whole suite", list))
	}
	if suite == 0 && len(w.Changed) > 0 {
		gaps = append(gaps, "no test file was recognised in the workspace; if it has tests, run them all")
	}
	return gaps
}

// maxShownChars bounds a path in a reason.
const maxShownChars = 120

func shown(file string) string { return plain.Line(plain.Path(file), maxShownChars) }
