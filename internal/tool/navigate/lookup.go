package navigate

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/text/plain"
	"github.com/lspfleet/lspfleet/internal/text/position"
	"github.com/lspfleet/lspfleet/internal/tool/outline"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// This file turns a name into a position, for a query that gives no line. [Lookup] lists the
// declarations of that name, and [Choose] takes the only one, or else asks the caller to choose.

// Folder resolves a query's path, if it names a folder of the workspace. No path
// is the root.
func Folder(w *workspace.Workspace, path string) (string, bool) {
	folder, err := w.Resolve(cmp.Or(path, "."))
	if err != nil {
		return "", false
	}
	info, err := os.Stat(w.Abs(folder))
	return folder, err == nil && info.IsDir()
}

// kindUse marks a match that is no declaration, but a use of a library's.
const kindUse = "use"

// lookup lists the declarations that the query's symbol stands for, under their
// qualified names. If there is none, the name may be a library's, and it lists
// where that is used.
func (a *attempt) lookup() (result messages.Result, err error) {
	n, err := a.findName()
	if err != nil {
		return result, err
	}
	found, err := a.distinct(withoutFields(n.exact, n.words))
	if err != nil {
		return result, err
	}
	result.Symbols = named(found)
	if len(result.Symbols) == 0 {
		hasOtherName := func(s messages.Symbol) bool { return plainName(s.Name) != n.name }
		result.Symbols = slices.DeleteFunc(n.onlyIndexed(), hasOtherName)
	}
	if len(result.Symbols) == 0 {
		result.Symbols, err = n.libraryUses()
		if len(result.Symbols) > 0 {
			n.unseen = nil
		}
	}
	a.noteUnchecked(n.unseen, "which there was no room to check; give one as path")
	result.Total = len(result.Symbols)
	return result, err
}

// withoutFields drops the fields of a name, if something has that name by itself. A
// field is often named after its type, and is seldom what a plain name means.
func withoutFields(list []declaration, words []string) []declaration {
	isWhole := func(d declaration) bool { return !d.isDeeperThan(words) }
	if !slices.ContainsFunc(list, isWhole) {
		return list
	}
	return slices.DeleteFunc(list, func(d declaration) bool { return d.isDeeperThan(words) && d.isField() })
}

// maxCompared bounds the declarations of one name that may prove to be one.
const maxCompared = 12

// distinct lists once what is declared in several places: a prototype and its
// function, a stub and its source, a re-export and what it exports.
func (a *attempt) distinct(list []declaration) ([]declaration, error) {
	if len(list) < 2 || len(list) > maxCompared {
		return list, nil
	}
	// Declarations are one if they have the same group. Each starts in a group of its own.
	groups := make([]int, len(list))
	for i := range groups {
		groups[i] = i
	}
	isTarget := make([]bool, len(list))
	for i, d := range list {
		definitions, err := a.definitions(d.place())
		if err != nil {
			return nil, err
		}
		for j, other := range list {
			leadsThere := j != i && !d.isApartFrom(other) && other.isAmong(definitions)
			if leadsThere {
				isTarget[j] = true
			}
			isStub := isStubPair(d.in.Path, other.in.Path) && slices.Equal(d.Names, other.Names)
			if leadsThere || isStub {
				mergeGroups(groups, groups[j], groups[i])
			}
		}
	}
	return fullestOfEach(list, groups, isTarget), nil
}

func mergeGroups(groups []int, from, into int) {
	for i, group := range groups {
		if group == from {
			groups[i] = into
		}
	}
}

// fullestOfEach keeps one declaration of each group. In a tie, the target of a definition wins.
func fullestOfEach(list []declaration, groups []int, isTarget []bool) []declaration {
	members := make([][]declaration, len(list))
	for i, d := range list {
		group := groups[i]
		if isTarget[i] {
			members[group] = slices.Insert(members[group], 0, d)
		} else {
			members[group] = append(members[group], d)
		}
	}
	var kept []declaration
	for _, same := range members {
		if same != nil {
			kept = append(kept, fullest(same))
		}
	}
	return kept
}

// named converts declarations to symbols with qualified names.
func named(list []declaration) []messages.Symbol {
	symbols := []messages.Symbol{}
	for _, d := range list {
		s := d.symbol()
		s.Name = plain.Line(strings.Join(d.Names, "."), candidateChars)
		s.Path = d.in.Path
		symbols = append(symbols, s)
	}
	return symbols
}

// libraryUses finds one use of each library declaration that the name stands for,
// in the first few files that have it as it was written.
func (n *nameSearch) libraryUses() ([]messages.Symbol, error) {
	const maxFiles = 4
	var found []messages.Symbol
	knownTargets := map[string]bool{}
	files := 0
	for _, file := range n.files {
		f, err := n.Workspace.Load(file)
		if err != nil {
			continue
		}
		offsets := outline.Uses(file, f.Text, n.query.Symbol, maxUses)
		if offsets == nil {
			continue
		}
		files++
		if files > maxFiles || !n.server.HasTime() {
			break
		}
		lines := position.NewMapper(f.Text)
		for _, offset := range offsets {
			at := lines.Position(offset + position.LastName(n.query.Symbol))
			definitions, err := n.definitions(place{file: f, at: at, aside: true})
			if err != nil {
				return nil, err
			}
			// Files are compared, since each of a function's overloads has its own line.
			isKnown := slices.ContainsFunc(definitions, func(l lsp.Location) bool { return knownTargets[l.URI] })
			if len(definitions) > 0 && !isKnown && !isOwn(n.paths.Of(definitions[0].URI)) {
				found = append(found, useOf(n.query.Symbol, file, at))
			}
			for _, l := range definitions {
				knownTargets[l.URI] = true
			}
		}
	}
	return found, nil
}

func useOf(name, file string, at lsp.Position) messages.Symbol {
	return messages.Symbol{
		Name:  plain.Line(name, candidateChars),
		Kind:  kindUse,
		Path:  file,
		Range: messages.Range{Line: int(at.Line) + 1, Column: int(at.Character) + 1},
	}
}

// Choose returns q with the position of the one declaration that a [Lookup] found.
// Otherwise its error lists them.
func Choose(q messages.Query, found messages.Result) (messages.Query, error) {
	matches := slices.DeleteFunc(slices.Clone(found.Symbols), func(s messages.Symbol) bool { return s.Kind == kindUse })
	if len(matches) == 0 {
		matches = found.Symbols
	}
	slices.SortStableFunc(matches, func(a, b messages.Symbol) int {
		byDepth := strings.Count(a.Name, ".") - strings.Count(b.Name, ".")
		return cmp.Or(byDepth, strings.Compare(a.Path, b.Path), a.Line-b.Line)
	})
	note := ""
	if found.Note != "" {
		note = " (" + found.Note + ")"
	}
	if len(matches) == 0 {
		where := cmp.Or(plain.Path(q.Path), "the workspace")
		return q, invalid("symbol %.200q names no declaration in %s%s; check its spelling, or give the path and line of a use",
			q.Symbol, where, note)
	}
	if len(matches) > 1 {
		return q, invalid("symbol %.200q names %d declarations; qualify it, or give the path and line of one: %s%s",
			q.Symbol, len(matches), candidates(matches, true), note)
	}
	only := matches[0]
	if q.Action == messages.Definition && only.Kind != kindUse {
		q.Action = declared
	}
	return messages.Query{Action: q.Action, Path: only.Path, Line: only.Line, Column: only.Column, Offset: q.Offset}, nil
}

// How many candidates an error lists, and how much of each name.
const (
	shownCandidates = 20
	candidateChars  = 80
)

// candidates lists declarations for an error, so that the caller can choose one.
func candidates(list []messages.Symbol, withPaths bool) string {
	if len(list) == 0 {
		return "(the file declares nothing)"
	}
	var texts []string
	for _, s := range atMost(shownCandidates, list) {
		where := "line "
		if withPaths {
			where = plain.Path(s.Path) + ":"
		}
		texts = append(texts, fmt.Sprintf("%s (%s%d)", s.Name, where, s.Line))
	}
	if len(list) > shownCandidates {
		texts = append(texts, fmt.Sprintf("and %d more", len(list)-shownCandidates))
	}
	return strings.Join(texts, ", ")
}
