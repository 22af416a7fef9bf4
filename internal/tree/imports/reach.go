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

// This file answers which files some edits reach, and puts the likely ones first.

// A Server is what the graph needs to know of a language server.
type Server struct {
	Language Language
	// Handles reports whether the server checks a file. It must not call the graph.
	Handles func(path string) bool
	Build   Build
}

// A Build is the configuration in which a server checks files. What it means is the language's to say.
type Build struct {
	// Env is the server's environment, as NAME=value.
	Env  []string
	Tags []string
}

// A Reach is the files whose errors some edits may have changed. It leaves out the edited files. In each list, the
// files of one folder stand together.
type Reach struct {
	// Likely see a change and mention a word of it. Rest are the others.
	Likely, Rest []string
	Unjudged     []Unjudged
	// IsWholeProject is set when the lists hold whole projects, and not just the files that changed names lead to.
	IsWholeProject bool
	// Rebuild is set when the edits outdate the picture of the build that a server keeps and does not renew, as a
	// changed project file does.
	Rebuild bool
}

// An Unjudged file is affected, but lies outside the server's [Build].
type Unjudged struct {
	Path, Reason string
}

// Reach finds the files of a server whose errors the edits may have changed. The edits are on disk already, and may
// be of any files.
func (g *Graph) Reach(ctx context.Context, server Server, edits []Edit) (Reach, error) {
	paths := pathsOf(edits)
	g.Changed(paths...)
	spreading := slices.DeleteFunc(slices.Clone(edits), func(e Edit) bool { return Contained(server.Language, e) })
	if len(spreading) == 0 {
		return Reach{}, nil
	}
	q := question{Server: server, edits: spreading, edited: setOf(paths)}
	var reach Reach
	isAnswered, err := g.ask(ctx, server.Language, paths, func(x *Index) { reach = q.answer(x) })
	if isAnswered || err != nil {
		return reach, err
	}
	return g.reachAll(ctx, q)
}

type question struct {
	Server
	// edits are those that are not contained, and edited has the paths of all.
	edits  []Edit
	edited map[string]bool
}

func setOf(paths []string) map[string]bool {
	set := make(map[string]bool, len(paths))
	for _, file := range paths {
		set[file] = true
	}
	return set
}

func (q question) answer(x *Index) Reach {
	b := newBatch(x, q.edits, q.edited)
	s := spreadOf(b)
	others, isWide := b.wholeProjects()
	reach := Reach{
		IsWholeProject: isWide || s.isGlobal(),
		Rebuild:        b.reconfigures() || slices.ContainsFunc(b.revisions, func(r *Revision) bool { return r.effect.Rebuild }),
	}
	others = q.checkedAmong(x, others)
	if b.reconfigures() {
		// No import leads to a project file, and any file that it reaches may be a likely one.
		for _, f := range others {
			s.affect(f)
		}
	}

	affected := q.checkedAmong(x, slices.Collect(maps.Keys(s.affected)))
	titles := inBothForms(s.titles)
	changedWords := inBothForms(slices.Concat(s.titles, tellingWords(q.edits, affected)))
	for _, f := range affected {
		reason := q.exclusion(x, f)
		switch {
		case reason == "" && mentionsAny(f, changedWords):
			reach.Likely = append(reach.Likely, f.Path)
		case reason == "":
			reach.Rest = append(reach.Rest, f.Path)
		case mentionsAny(f, titles):
			reach.Unjudged = append(reach.Unjudged, Unjudged{Path: f.Path, Reason: reason})
		}
	}
	for _, f := range others {
		if s.affected[f] == nil && q.exclusion(x, f) == "" {
			reach.Rest = append(reach.Rest, f.Path)
		}
	}
	reach.Rest = append(reach.Rest, q.ofUnknownKinds(x)...)
	slices.SortFunc(reach.Likely, byFolder)
	slices.SortFunc(reach.Rest, byFolder)
	slices.SortFunc(reach.Unjudged, func(a, b Unjudged) int { return byFolder(a.Path, b.Path) })
	return reach
}

// checkedAmong keeps the files of the index that were not edited, and that both the server and the checker take.
func (q question) checkedAmong(x *Index, files []*File) []*File {
	return slices.DeleteFunc(files, func(f *File) bool {
		if x.files[f.Path] != f || q.edited[f.Path] || !q.Handles(f.Path) {
			return true
		}
		return x.rules.Omits != nil && x.rules.Omits(x, f)
	})
}

// exclusion says why a file is not in the server's build, or returns "".
func (q question) exclusion(x *Index, f *File) string {
	if x.rules.Excludes == nil {
		return ""
	}
	return x.rules.Excludes(q.Build, f)
}

// ofUnknownKinds lists the server's files whose imports the rules cannot read, and which may so see anything.
func (q question) ofUnknownKinds(x *Index) (files []string) {
	for extension, group := range x.listing.byExtension {
		if slices.Contains(x.rules.Sources, extension) || slices.Contains(x.rules.Inputs, extension) {
			continue
		}
		// One file stands for its kind, so that the cost does not grow with the workspace.
		for file := range group {
			if !x.rules.isProject(file) && q.Handles(file) {
				files = append(files, q.handledAmong(group)...)
			}
			break
		}
	}
	return files
}

func (q question) handledAmong(group map[string]bool) (files []string) {
	for file := range group {
		if !q.edited[file] && q.Handles(file) {
			files = append(files, file)
		}
	}
	return files
}

// reachAll answers with every file of the server. It reads them only to find the likely ones, and so out of turn.
func (g *Graph) reachAll(ctx context.Context, q question) (Reach, error) {
	var paths []string
	var ws *workspace.Workspace
	err := g.inTurn(ctx, func() error {
		ws = g.listing.ws
		for _, group := range g.listing.byExtension {
			paths = append(paths, q.handledAmong(group)...)
		}
		return nil
	})
	if err != nil {
		return Reach{}, err
	}
	slices.SortFunc(paths, byFolder)

	files := make([]*File, len(paths))
	for i, file := range paths {
		if ctx.Err() != nil {
			return Reach{}, fail.Context(ctx)
		}
		text := TextOf(ws.Read(file))
		files[i] = &File{Path: file, Source: &Source{Words: WordsIn(text.content)}}
	}
	reach := Reach{IsWholeProject: true}
	changedWords := inBothForms(tellingWords(q.edits, files))
	for _, f := range files {
		if mentionsAny(f, changedWords) {
			reach.Likely = append(reach.Likely, f.Path)
		} else {
			reach.Rest = append(reach.Rest, f.Path)
		}
	}
	return reach, nil
}

func byFolder(a, b string) int {
	dirA, _ := path.Split(a)
	dirB, _ := path.Split(b)
	return cmp.Or(strings.Compare(dirA, dirB), strings.Compare(a, b))
}

// inBothForms is the set of some words and their variants.
func inBothForms(words []Word) []Word {
	set := slices.Clone(words)
	for _, w := range words {
		set = append(set, w.Variant())
	}
	return SortedSet(set)
}

func mentionsAny(f *File, set []Word) bool {
	for range common(f.Source.Words, set) {
		return true
	}
	return false
}

// tellingWords are the words of the changed lines, less those that most of some files mention. They decide only the
// order of an answer.
func tellingWords(edits []Edit, files []*File) []Word {
	if len(files) == 0 {
		return nil
	}
	var words []Word
	for _, e := range edits {
		for _, line := range changedLines(e.Before.content, e.After.content) {
			words = append(words, WordsIn(line)...)
		}
	}
	words = SortedSet(words)
	mentions := map[Word]int{}
	for _, f := range files {
		for w := range common(f.Source.Words, words) {
			mentions[w]++
		}
	}
	return slices.DeleteFunc(words, func(w Word) bool { return mentions[w] > (len(files)+1)/2 })
}

// changedLines lists the lines that one text has more often than the other.
func changedLines(before, after string) (lines []string) {
	head, tail := CommonEnds(before, after)
	start := strings.LastIndexByte(before[:head], '\n') + 1
	_, sharedEnd, _ := strings.Cut(before[len(before)-tail:], "\n")

	balance := map[string]int{}
	for line := range strings.Lines(before[start : len(before)-len(sharedEnd)]) {
		balance[strings.TrimSpace(line)]--
	}
	for line := range strings.Lines(after[start : len(after)-len(sharedEnd)]) {
		balance[strings.TrimSpace(line)]++
	}
	for line, n := range balance {
		if n != 0 {
			lines = append(lines, line)
		}
	}
	return lines
}
