package navigate

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/text/position"
	"github.com/lspfleet/lspfleet/internal/tool/outline"
	"github.com/lspfleet/lspfleet/internal/tool/render"
	"github.com/lspfleet/lspfleet/messages"
)

// This file finds declarations by name. The server's index says where to look,
// and the outlines of those files say what is there: an index has no signatures,
// often no containers, and sometimes locals.

// A rank says how well a name matches what was asked for. Lower is better.
type rank int

const (
	sameName rank = iota
	sameLetters
	partOfName
	unrelated
)

func rankName(name, wanted string) rank {
	lower, part := strings.ToLower(name), strings.ToLower(wanted)
	switch {
	case name == wanted:
		return sameName
	case lower == part:
		return sameLetters
	case strings.Contains(lower, part):
		return partOfName
	}
	return unrelated
}

// Ranked orders what a search has found, exact names first. It drops the loose
// matches of a server's own guessing, unless there are no others.
func Ranked(symbols []messages.Symbol, symbol string) []messages.Symbol {
	wanted, ranks := lastWord(symbol), map[string]rank{}
	for _, s := range symbols {
		ranks[s.Name] = rankName(lastWord(s.Name), wanted)
	}
	slices.SortStableFunc(symbols, func(a, b messages.Symbol) int {
		return cmp.Or(cmp.Compare(ranks[a.Name], ranks[b.Name]), strings.Compare(a.Path, b.Path), a.Line-b.Line, a.Column-b.Column)
	})
	if i := slices.IndexFunc(symbols, func(s messages.Symbol) bool { return ranks[s.Name] == unrelated }); i > 0 {
		return symbols[:i]
	}
	return symbols
}

// scope lists the words that may qualify a file's declarations: its folders and
// its name, which mostly are its package and module.
func (a *attempt) scope(file string) []string {
	return outline.Words(filepath.Base(a.Workspace.Root) + "/" + file)
}

// qualifies reports whether the qualifiers of a name that was asked for fit a
// declaration's: the end of its containers, or all of them after some of its scope.
func qualifies(wanted, containers, scope []string) bool {
	shared := min(len(wanted), len(containers))
	if !slices.Equal(wanted[len(wanted)-shared:], containers[len(containers)-shared:]) {
		return false
	}
	for _, word := range wanted[:len(wanted)-shared] {
		i := slices.Index(scope, word)
		if i < 0 {
			return false
		}
		scope = scope[i+1:]
	}
	return true
}

// matching lists the declarations that a name, plain or qualified, stands for.
func (s *source) matching(words, scope []string) (found []declaration) {
	for _, d := range s.outline.Distinct() {
		if last := len(d.Names) - 1; len(words) > 0 && d.Names[last] == words[len(words)-1] && qualifies(words[:len(words)-1], d.Names[:last], scope) {
			found = append(found, declaration{d, s})
		}
	}
	return found
}

// A hunt is one search for a name, in a folder.
type hunt struct {
	*attempt
	*survey
	words        []string
	name, folder string
	// indexed is what the server's index has, by file.
	indexed  map[string][]lsp.Symbol
	withheld map[lsp.Symbol]bool
	// exact are the declarations of that very name. unseen are the files that may
	// have more.
	exact  []declaration
	unseen []string
	seen   []string
}

func (a *attempt) hunt() (h *hunt, err error) {
	h = &hunt{attempt: a, words: outline.Words(a.query.Symbol), name: lastWord(a.query.Symbol), folder: ".", indexed: map[string][]lsp.Symbol{}, withheld: map[lsp.Symbol]bool{}}
	if len(h.words) == 0 {
		h.words = []string{h.name}
	}
	if folder, ok := Folder(a.Workspace, a.query.Path); ok {
		h.folder = folder
	}
	mentioned := mentions(a.query.Query)
	if h.survey, err = a.survey(h.folder, func(_, text string) bool { return mentioned(text) }); err != nil {
		return nil, err
	}
	if err := h.askIndex(); err != nil {
		return nil, err
	}
	var listed []string
	answered := map[string]bool{}
	for file, symbols := range h.indexed {
		answered[h.partOf(file).project] = true
		if slices.ContainsFunc(symbols, func(s lsp.Symbol) bool { return lastWord(s.Name) == h.name }) {
			listed = append(listed, file)
		}
	}
	slices.Sort(listed)
	// Of a project that the index says nothing of, it may know nothing.
	silent := slices.DeleteFunc(slices.Clone(h.files), func(file string) bool { return answered[h.partOf(file).project] })
	if err := h.outlineAll(slices.Concat(h.seen, listed, silent), h.maxVisits()); err != nil || len(h.exact) > 0 {
		return h, err
	}
	// An index leaves out other build configurations, and cuts a long answer.
	h.unseen = nil
	return h, h.outlineAll(h.files, h.maxVisits())
}

// askIndex asks once from each part of the workspace that no answer has reached.
// A server looks only in the projects of its open files, or of the last one.
func (h *hunt) askIndex() error {
	if !h.Capabilities.WorkspaceSymbol.Offered {
		return nil
	}
	reached := map[part]bool{}
	for i, file := range slices.Concat([]string{h.file.Path}, h.files) {
		if reached[h.partOf(file)] {
			continue
		}
		if i > 0 && (len(h.seen) >= h.maxVisits() || !h.server.HasTime()) {
			h.unseen = append(h.unseen, file)
			continue
		}
		if _, err := h.sourceAt(file); err != nil {
			return err
		}
		symbols, words, err := ask(h.attempt, Request{Method: "workspace/symbol", Params: lsp.SearchParams{Query: h.name}}, lsp.DecodeSymbols)
		if err != nil {
			return err
		}
		h.note("%s", words)
		reached[h.partOf(file)], h.seen = true, append(h.seen, file)
		byFile := map[string][]lsp.Symbol{}
		for _, s := range symbols {
			if file := h.paths.Of(s.URI); file == "" && h.folder == "." && rankName(lastWord(s.Name), h.name) == sameName {
				h.withheld[s] = true
			} else if file != "" && inFolder(file, h.folder) && !filepath.IsAbs(file) && !isInstalled(file) {
				byFile[file] = append(byFile[file], s)
			}
		}
		for file, symbols := range byFile {
			h.indexed[file], reached[h.partOf(file)] = symbols, true
		}
	}
	return nil
}

// outlineAll adds the exact matches in some files, as far as a bound allows.
func (h *hunt) outlineAll(files []string, visits int) error {
	for _, file := range files {
		if !inFolder(file, h.folder) || slices.Contains(h.unseen, file) || !h.mayDeclare(file) {
			continue
		}
		if h.outlines[file] == nil {
			if visits--; visits < 0 || !h.server.HasTime() {
				h.unseen = append(h.unseen, file)
				continue
			}
		}
		s, err := h.sourceAt(file)
		if err != nil {
			return err
		} else if s == nil {
			continue
		}
		for _, d := range s.matching(h.words, h.scopeOf(file)) {
			if !slices.Contains(h.exact, d) {
				h.exact = append(h.exact, d)
			}
		}
	}
	return nil
}

// mayDeclare reports whether a file that mentions the name has its qualifiers too.
func (h *hunt) mayDeclare(file string) bool {
	f, err := h.Workspace.Load(file)
	if err != nil || h.query.Action == Lookup && outline.Uses(file, f.Text, h.name, 1) == nil {
		return false
	}
	return !slices.ContainsFunc(h.words[:len(h.words)-1], func(word string) bool {
		return !slices.Contains(h.scopeOf(file), word) && position.FindWord(f.Text, word) < 0
	})
}

// scopeOf has the path of the file's package too, if the index gives that.
func (h *hunt) scopeOf(file string) []string {
	scope := h.scope(file)
	if symbols := h.indexed[file]; len(symbols) > 0 && strings.Contains(symbols[0].Container, "/") {
		return append(outline.Words(symbols[0].Container), scope...)
	}
	return scope
}

// unlisted is what the index has and the outlines do not: the matches in other
// files, and what an outline lacks, such as macros. It leaves out known locals.
func (h *hunt) unlisted() (found []messages.Symbol) {
	for file, symbols := range h.indexed {
		for _, s := range symbols {
			name := lastWord(s.Name)
			if in := h.outlines[file]; in != nil {
				d := in.outline.Around(s.Selection.Start)
				isOwn := d != nil && d.Names != nil && lastWord(d.Name) == name
				if isOwn && rankName(name, h.name) != unrelated || !isOwn && d != nil && d.HasLocals() {
					continue
				}
			}
			names := slices.Concat(outline.Words(s.Container), outline.Words(s.Name))
			if qualifies(h.words[:len(h.words)-1], names[:max(0, len(names)-1)], h.scopeOf(file)) {
				symbol := render.Symbol(s, "")
				symbol.Path = file
				found = append(found, symbol)
			}
		}
	}
	return found
}

// search returns all that it finds. The caller merges that with what other
// servers find, and cuts a page.
func (a *attempt) search() (result messages.Result, err error) {
	h, err := a.hunt()
	if err != nil {
		return result, err
	}
	result.Symbols = append([]messages.Symbol{}, h.unlisted()...)
	for file, s := range a.outlines {
		if !inFolder(file, h.folder) {
			continue
		}
		for _, d := range s.outline.Distinct() {
			last := len(d.Names) - 1
			r := rankName(d.Names[last], h.name)
			if r == unrelated || !qualifies(h.words[:len(h.words)-1], d.Names[:last], h.scopeOf(file)) {
				continue
			}
			symbol := render.Symbol(d.Symbol, "")
			if r == sameName {
				symbol = declaration{d, s}.symbol()
				symbol.Signature = outline.Abridge(symbol.Signature, d.Name, abridgedBytes)
			}
			symbol.Path = file
			result.Symbols = append(result.Symbols, symbol)
		}
	}
	if result.Total, result.Omitted = len(result.Symbols), len(h.withheld); len(result.Symbols) == 0 {
		a.noteUnchecked(h.unseen, "which there was no room to check; give one as path to symbols")
	}
	return result, nil
}
