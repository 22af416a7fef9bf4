package imports

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// Reach finds the files of a server whose errors the edits may have changed.
// The edits are on disk already, and may be of any files.
func (g *Graph) Reach(ctx context.Context, server Server, edits []Edit) (reach Reach, _ error) {
	edited := pathsOf(edits)
	g.Changed(edited...)
	edits = slices.DeleteFunc(slices.Clone(edits), func(e Edit) bool { return Contained(server.Language, e) })
	if len(edits) == 0 {
		return reach, nil
	}
	var all []string
	var ws *workspace.Workspace
	err := g.ask(ctx, server.Language, edited, func(l *listing, x *index) {
		s := newSpread(x)
		for _, file := range edited {
			s.edited[file] = true
		}
		if x == nil {
			all, ws = s.handled(l, server, func(string) bool { return true }), l.ws
			return
		}
		s.start(edits)
		s.run()
		reach = s.answer(server, edits)
	})
	if len(all) > 0 {
		return order(ctx, ws, all, edits)
	}
	return reach, err
}

// order reads the files of a language with no rules, to find the likely ones.
func order(ctx context.Context, ws *workspace.Workspace, files []string, edits []Edit) (reach Reach, _ error) {
	nodes := make([]*node, len(files))
	for i, file := range files {
		if ctx.Err() != nil {
			return reach, fail.Context(ctx)
		}
		nodes[i] = &node{path: file, src: new(source)}
		if f, err := ws.Read(file); err == nil {
			nodes[i].src.words = wordsIn(f.Text)
		}
	}
	changed := tellingWords(edits, nodes)
	for _, n := range nodes {
		if slices.ContainsFunc(changed, n.src.mentions) {
			reach.Likely = append(reach.Likely, n.path)
		} else {
			reach.Rest = append(reach.Rest, n.path)
		}
	}
	return reach, nil
}

// Sees returns those of the edits, in their order, that any of the files can
// see, now or with the edits undone. A file sees its own edit.
func (g *Graph) Sees(ctx context.Context, lang Language, files []string, among []Edit) ([]Edit, error) {
	seen := map[string]bool{}
	for _, file := range files {
		seen[file] = true
	}
	if lang != None {
		if languages[lang] == nil {
			return slices.Clone(among), nil
		}
		if err := g.ask(ctx, lang, files, func(_ *listing, x *index) { x.markSeen(seen, among) }); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(slices.Clone(among), func(e Edit) bool { return !seen[e.Path] }), nil
}

// markSeen adds to seen the edited files that those in it can see.
func (x *index) markSeen(seen map[string]bool, edits []Edit) {
	v := view{}
	for file := range seen {
		if n := x.nodes[file]; n != nil {
			x.look(v, n.needs)
		} else if !slices.Contains(pathsOf(edits), file) {
			v[anyKey] = true
		}
	}
	s := newSpread(x)
	s.load(edits)
	// An edit is seen under the keys of its versions, and any that it disturbs.
	keys, needs := make([][]key, len(edits)), make([][]need, len(edits))
	for i, r := range s.revisions {
		if x.configures(r.Path) {
			v[anyKey] = true
			break
		}
		clear(s.sent)
		s.revise(r)
		keys[i] = slices.Collect(maps.Keys(s.sent))
		for _, n := range slices.Concat(r.before, r.after) {
			keys[i], needs[i] = append(keys[i], n.offers()...), append(needs[i], n.needs...)
		}
	}
	for size := -1; size != len(v); {
		size = len(v)
		for i, e := range edits {
			if seen[e.Path] || v[anyKey] || v.hasAny(keys[i]) {
				seen[e.Path] = true
				x.look(v, needs[i])
			}
		}
	}
}

func pathsOf(edits []Edit) (paths []string) {
	for _, e := range edits {
		paths = append(paths, e.Path)
	}
	return paths
}

// handled lists the unedited files of a server that have certain extensions.
func (s *spread) handled(l *listing, server Server, wanted func(extension string) bool) (files []string) {
	for ext, group := range l.byExtension {
		if !wanted(ext) {
			continue
		}
		for file := range group {
			if !s.edited[file] && server.Handles(file) {
				files = append(files, file)
			}
		}
	}
	slices.SortFunc(files, byFolder)
	return files
}

func byFolder(a, b string) int {
	dirA, _ := path.Split(a)
	dirB, _ := path.Split(b)
	return cmp.Or(strings.Compare(dirA, dirB), strings.Compare(a, b))
}

func (s *spread) answer(server Server, edits []Edit) Reach {
	reach := Reach{Rebuild: s.rebuild}
	var affected []*node
	for n, st := range s.states {
		if st.affected && s.nodes[n.path] == n && !s.edited[n.path] && server.Handles(n.path) && (s.omits == nil || !s.omits(s.index, n)) {
			affected = append(affected, n)
		}
	}
	slices.SortFunc(affected, func(a, b *node) int { return byFolder(a.path, b.path) })
	changed := s.titles
	if server.Language != Go {
		changed = append(changed, tellingWords(edits, affected)...)
	}
	for _, n := range affected {
		likely := slices.ContainsFunc(changed, func(w word) bool {
			return n.src.mentions(w) || server.Language == Python && n.src.mentions(w.variant())
		})
		switch reason := server.Build.excludes(n); {
		case reason == "" && likely:
			reach.Likely = append(reach.Likely, n.path)
		case reason == "":
			reach.Rest = append(reach.Rest, n.path)
		case likely:
			reach.Unjudged = append(reach.Unjudged, Unjudged{n.path, reason})
		}
	}
	// A server may be given files of a kind whose imports we cannot read.
	reach.Rest = append(reach.Rest, s.handled(s.listing, server, func(ext string) bool {
		if slices.Contains(s.sources, ext) || slices.Contains(s.inputs, ext) {
			return false
		}
		for file := range s.listing.byExtension[ext] {
			return !s.isProject(file) && server.Handles(file)
		}
		return false
	})...)
	return reach
}

// tellingWords are the words of the changed lines, less those that most of the
// affected files mention. They decide only the order of the answer.
func tellingWords(edits []Edit, affected []*node) (words []word) {
	if len(affected) == 0 {
		return nil
	}
	for _, e := range edits {
		balance := map[string]int{}
		for line := range strings.Lines(e.Before.content) {
			balance[strings.TrimSpace(line)]--
		}
		for line := range strings.Lines(e.After.content) {
			balance[strings.TrimSpace(line)]++
		}
		for line, n := range balance {
			if n != 0 {
				words = append(words, wordsIn(line)...)
			}
		}
	}
	return slices.DeleteFunc(sortedSet(words), func(w word) bool {
		count := 0
		for _, n := range affected {
			if n.src.mentions(w) {
				count++
			}
		}
		return count > (len(affected)+1)/2
	})
}
