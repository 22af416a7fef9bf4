package navigate

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/text/plain"
	"github.com/lspfleet/lspfleet/internal/text/position"
	"github.com/lspfleet/lspfleet/internal/tool/outline"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// This file turns a name into a position.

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
	h, err := a.hunt()
	if err != nil {
		return result, err
	}
	found, err := a.distinct(withoutFields(h.exact, h.words))
	if err != nil {
		return result, err
	}
	if result.Symbols = named(found); len(found) == 0 {
		result.Symbols = slices.DeleteFunc(h.unlisted(), func(s messages.Symbol) bool { return lastWord(s.Name) != h.name })
	}
	if len(result.Symbols) == 0 {
		if result.Symbols, err = h.libraryUses(); len(result.Symbols) > 0 {
			h.unseen = nil
		}
	}
	a.noteUnchecked(h.unseen, "which there was no room to check; give one as path")
	result.Total = len(result.Symbols)
	return result, err
}

// withoutFields drops the fields of a name, if something has that name by itself. A
// field is often named after its type, and is seldom what a plain name means.
func withoutFields(list []declaration, words []string) []declaration {
	if !slices.ContainsFunc(list, func(d declaration) bool { return len(d.Names) <= len(words) }) {
		return list
	}
	return slices.DeleteFunc(list, func(d declaration) bool {
		return len(d.Names) > len(words) && d.Is("field", "property", "variable") && !d.HasLocals() && (d.Parent == nil || !d.Parent.Is("namespace", "module"))
	})
}

// maxCompared bounds the declarations of one name that may prove to be one.
const maxCompared = 12

// distinct lists once what is declared in several places: a prototype and its
// function, a stub and its source, a re-export and what it exports.
func (a *attempt) distinct(list []declaration) (kept []declaration, err error) {
	if len(list) < 2 || len(list) > maxCompared {
		return list, nil
	}
	// Declarations are one if they have the same group.
	group := make([]int, len(list))
	for i := range group {
		group[i] = i
	}
	pointedAt := make([]bool, len(list))
	for i, d := range list {
		definitions, err := a.definitions(d.place())
		if err != nil {
			return nil, err
		}
		for j, other := range list {
			leads := j != i && !d.isApartFrom(other) && slices.ContainsFunc(definitions, func(l lsp.Location) bool { return lineOf(l) == lineOf(other.location()) })
			pointedAt[j] = pointedAt[j] || leads
			if leads || isTwin(d.in.Path, other.in.Path) && slices.Equal(d.Names, other.Names) {
				for k, from, to := 0, group[j], group[i]; k < len(group); k++ {
					if group[k] == from {
						group[k] = to
					}
				}
			}
		}
	}
	for g := range list {
		var same []declaration
		for i, d := range list {
			if group[i] == g && pointedAt[i] {
				same = slices.Insert(same, 0, d)
			} else if group[i] == g {
				same = append(same, d)
			}
		}
		if same != nil {
			kept = append(kept, fullest(same))
		}
	}
	return kept, nil
}

func named(list []declaration) []messages.Symbol {
	symbols := []messages.Symbol{}
	for _, d := range list {
		s := d.symbol()
		s.Name, s.Path = plain.Line(strings.Join(d.Names, "."), candidateChars), d.in.Path
		symbols = append(symbols, s)
	}
	return symbols
}

// libraryUses finds one use of each library declaration that the name stands for,
// in the first few files that have it as it was written.
func (h *hunt) libraryUses() (found []messages.Symbol, err error) {
	const maxFiles = 4
	known, files := map[string]bool{}, 0
	for _, file := range h.files {
		f, unreadable := h.Workspace.Load(file)
		if unreadable != nil {
			continue
		}
		uses := outline.Uses(file, f.Text, h.query.Symbol, maxUses)
		if uses == nil {
			continue
		}
		if files++; files > maxFiles || !h.server.HasTime() {
			break
		}
		lines := position.NewMapper(f.Text)
		for _, offset := range uses {
			at := lines.Position(offset + position.LastName(h.query.Symbol))
			definitions, err := h.definitions(place{f, at, true})
			if err != nil {
				return nil, err
			}
			if len(definitions) == 0 {
				continue
			}
			// Files are compared, since each of a function's overloads has its own line.
			target := h.paths.Of(definitions[0].URI)
			isNew := !slices.ContainsFunc(definitions, func(l lsp.Location) bool { return known[l.URI] })
			if isNew && (target == "" || filepath.IsAbs(target) || isInstalled(target)) {
				found = append(found, messages.Symbol{Name: plain.Line(h.query.Symbol, candidateChars), Kind: kindUse, Path: file, Range: messages.Range{Line: int(at.Line) + 1, Column: int(at.Character) + 1}})
			}
			for _, l := range definitions {
				known[l.URI] = true
			}
		}
	}
	return found, nil
}

// Choose returns q with the position of the one declaration that a [Lookup] found.
// Otherwise its error lists them.
func Choose(q messages.Query, found messages.Result) (messages.Query, error) {
	matches := slices.DeleteFunc(slices.Clone(found.Symbols), func(s messages.Symbol) bool { return s.Kind == kindUse })
	if len(matches) == 0 {
		matches = found.Symbols
	}
	slices.SortStableFunc(matches, func(a, b messages.Symbol) int {
		return cmp.Or(strings.Count(a.Name, ".")-strings.Count(b.Name, "."), strings.Compare(a.Path, b.Path), a.Line-b.Line)
	})
	note := ""
	if found.Note != "" {
		note = " (" + found.Note + ")"
	}
	switch len(matches) {
	case 0:
		return q, invalid("symbol %.200q names no declaration in %s%s; check its spelling, or give the path and line of a use", q.Symbol, cmp.Or(plain.Path(q.Path), "the workspace"), note)
	case 1:
		if q.Action == messages.Definition && matches[0].Kind != kindUse {
			q.Action = declared
		}
		return messages.Query{Action: q.Action, Path: matches[0].Path, Line: matches[0].Line, Column: matches[0].Column, Offset: q.Offset}, nil
	}
	return q, invalid("symbol %.200q names %d declarations; qualify it, or give the path and line of one: %s%s", q.Symbol, len(matches), candidates(matches, true), note)
}

// How many candidates an error lists, and how much of each name.
const (
	shownCandidates = 20
	candidateChars  = 80
)

func candidates(list []messages.Symbol, withPaths bool) string {
	if len(list) == 0 {
		return "(the file declares nothing)"
	}
	var texts []string
	for _, s := range list[:min(len(list), shownCandidates)] {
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
