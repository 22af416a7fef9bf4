package affected

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/messages"
)

// This file joins the files of all languages. As in the import graph, a file offers keys, and sees those that offer
// a key that it needs. A file may also suspect a key, which is a need that is only possible.

// A node is one file.
type node struct {
	path string
	// rules is nil for a file that no language describes.
	rules *Rules
	Traits
	offers, needs []key
	isSource      bool
}

// A key is a name under which files are seen. One with rules holds within that language.
type key struct {
	rules *Rules
	kind  keyKind
	name  string
}

type keyKind int

const (
	// imported has a key of the import graph.
	imported keyKind = iota
	// served has a folder whose tests load the file.
	served
	// located has the file's path, or a folder above it.
	located
	// named has a word by which a string may stand for the file.
	named
	// anything is offered by every file that is not just a test.
	anything
)

// A suspect is a file that may see a key, and why.
type suspect struct {
	*node
	why string
}

type web struct {
	Question
	nodes    map[string]*node
	needers  map[key][]*node
	suspects map[key][]suspect
	// spaces has the languages of which the workspace or the change has a source.
	spaces map[*Rules]*Workspace
	// names has the last part of each file's path, and proseWords what else may stand for a changed document.
	names, proseWords map[string]bool
}

func newWeb(ctx context.Context, q Question) (*web, error) {
	w := &web{
		Question: q, nodes: map[string]*node{}, needers: map[key][]*node{}, suspects: map[key][]suspect{},
		spaces: map[*Rules]*Workspace{}, names: map[string]bool{}, proseWords: map[string]bool{},
	}
	all := slices.Concat(q.Paths, q.Changed)
	for _, file := range all {
		w.names[path.Base(file)] = true
	}
	for _, file := range q.Changed {
		if !isProse(file) {
			continue
		}
		n := w.node(file)
		for _, word := range append(strings.Split(file, "/"), path.Ext(file)) {
			w.proseWords[word] = word != ""
			n.offers = append(n.offers, key{kind: named, name: word})
		}
	}
	for _, rules := range q.Languages {
		if !slices.ContainsFunc(all, rules.Imports.IsSource) {
			continue
		}
		if err := w.addLanguage(ctx, rules); err != nil {
			return nil, err
		}
	}
	for _, file := range q.Paths {
		if w.isUnread(file) && IsForTests(file) && !isFixture(file) {
			n := w.node(file)
			n.Traits = Traits{IsTest: true, NotRun: "its runner is not known"}
			w.suspect(n, key{kind: anything}, "the imports of its language are not read")
		}
	}
	return w, nil
}

func (w *web) node(file string) *node {
	if w.nodes[file] == nil {
		w.nodes[file] = &node{path: file}
	}
	return w.nodes[file]
}

func (w *web) need(n *node, k key) {
	n.needs = append(n.needs, k)
	w.needers[k] = append(w.needers[k], n)
}

func (w *web) suspect(n *node, k key, why string) {
	w.suspects[k] = append(w.suspects[k], suspect{n, why})
}

func (w *web) addLanguage(ctx context.Context, rules *Rules) error {
	links, err := w.Graph.Links(ctx, imports.LanguageOf(rules.Imports), w.Changed)
	if err != nil {
		return err
	}
	if links == nil {
		return fail.New(messages.CodeUnavailable, "the imports of the workspace could not be read; run all of its tests")
	}
	space := &Workspace{
		Paths: w.Paths, ws: w.Workspace, links: links,
		provided: map[imports.Key]bool{}, exists: map[string]bool{}, texts: map[string]string{},
	}
	w.spaces[rules] = space
	var described []string
	for _, file := range slices.Sorted(maps.Keys(links.Files)) {
		linked := links.Files[file]
		n := w.node(file)
		for _, provided := range linked.Provides {
			space.provided[provided] = true
			n.offers = append(n.offers, key{rules, imported, string(provided)})
		}
		if linked.IsRead || rules.Imports.IsSource(file) && !space.Has(file) {
			n.isSource = true
			described = append(described, file)
		}
	}
	for _, file := range w.Paths {
		if rules.Configures != nil && rules.Configures(file) && !links.Files[file].IsRead {
			described = append(described, file)
		}
	}
	describe := rules.NewDescriber(space)
	for _, file := range described {
		if ctx.Err() != nil {
			return fail.Context(ctx)
		}
		n := w.node(file)
		n.rules = rules
		w.addFile(n, links, describe)
	}
	return nil
}

func (w *web) addFile(n *node, links *imports.Links, describe Describer) {
	linked := links.Files[n.path]
	read := imports.TextOf(w.Workspace.Read(n.path))
	text, _ := read.Content()
	n.Traits = describe(File{Path: n.path, Text: strings.ReplaceAll(text, "\r\n", "\n"), Imports: linked.Imports})
	n.IsTest = n.IsTest && !linked.IsIgnored

	needs := slices.Clone(linked.Needs)
	for _, name := range imports.SortedSet(n.Imports) {
		needs = append(needs, links.KeysOf(n.path, name)...)
	}
	for _, needed := range imports.SortedSet(needs) {
		w.need(n, key{n.rules, imported, string(needed)})
	}
	for _, name := range n.Loads {
		w.need(n, key{kind: located, name: name})
	}
	if n.Serves != "" {
		n.offers = append(n.offers, key{n.rules, served, n.Serves})
	}
	if n.IsTest {
		for dir := range imports.Ancestors(n.path) {
			w.need(n, key{n.rules, served, dir})
		}
	}

	switch {
	case !read.IsKnown(), slices.Contains(needs, imports.AnyKey):
		w.suspect(n, key{kind: anything}, "the imports of "+shown(n.path)+" cannot be read")
	case n.SeesAnyFile && n.IsTest:
		w.suspect(n, key{kind: anything}, "it runs programs or walks folders")
	case n.SeesAnyFile:
		w.suspect(n, key{kind: anything}, shown(n.path)+" runs programs or walks folders")
	case linked.IsIgnored:
		w.suspect(n, key{rules: n.rules, kind: anything}, "it uses generated code")
	case n.LoadsAnySource:
		w.suspect(n, key{rules: n.rules, kind: anything}, shown(n.path)+" may load any module")
	}
	if n.isSource {
		w.addMentions(n, text)
	}
}

// addMentions suspects the files that a source names in its strings.
func (w *web) addMentions(n *node, text string) {
	keys := map[key]bool{}
	for piece := range Strings(text) {
		if strings.Contains(piece, "://") {
			continue
		}
		name := path.Base(piece)
		if strings.Contains(name, ".") && w.names[name] {
			keys[w.mentioned(n, piece)] = true
		}
		if len(w.proseWords) == 0 {
			continue
		}
		for word := range strings.FieldsFuncSeq(piece, func(r rune) bool { return r == '/' || r == '*' || r == '}' }) {
			if w.proseWords[word] {
				keys[key{kind: named, name: word}] = true
			}
		}
	}
	for k := range keys {
		w.suspect(n, k, "a string in "+shown(n.path)+" names a file")
	}
}

// mentioned is the key of the file that a relative path leads to, or else of all with that name.
func (w *web) mentioned(n *node, name string) key {
	beside := path.Join(path.Dir(n.path), name)
	if strings.HasPrefix(name, ".") && w.spaces[n.rules].Has(beside) {
		return key{kind: located, name: beside}
	}
	return key{kind: named, name: path.Base(name)}
}

// keys are all under which a file is seen.
func (n *node) keys() []key {
	keys := append(slices.Clip(n.offers), key{kind: named, name: path.Base(n.path)})
	for name := range imports.Ancestors(n.path + "/") {
		keys = append(keys, key{kind: located, name: name})
	}
	isOnlyTest := n.IsTest && IsForTests(n.path)
	if !isOnlyTest {
		keys = append(keys, key{kind: anything}, key{rules: n.rules, kind: anything})
	}
	return keys
}

var (
	proseName   = lazy.Regexp(`(?i)\.(md|rst|adoc)$|(^|/)(licen[cs]e|copying|authors|notice|readme|changelog)(\.txt)?$`)
	fixtureName = lazy.Regexp(`(?i)(^|/)_*(test_?data|fixtures?)_*/`)
)

// isProse is true of a document, which tests read only if something names it.
func isProse(file string) bool { return proseName.MatchString(file) && !IsForTests(path.Dir(file)) }

// isFixture is true of what tests read as data, even if it is source.
func isFixture(file string) bool { return fixtureName.MatchString(file) }

// isUnread is true of a source in a language with no [Rules].
func (w *web) isUnread(file string) bool { return slices.Contains(w.Unread, imports.Extension(file)) }
