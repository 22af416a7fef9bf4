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

// scope lists the words that may qualify a file's declarations: its folders and
// its name, which mostly are its package and module.
func (a *attempt) scope(file string) []string {
	return outline.Words(filepath.Base(a.Workspace.Root) + "/" + file)
}

// A nameSearch is one search for a name, in a folder.
type nameSearch struct {
	*attempt
	*survey
	// words are the query's qualifiers, and then name.
	words  []string
	name   string
	folder string
	// indexed is what the server's index has, by file.
	indexed map[string][]lsp.Symbol
	// withheld is what the index has of that name in files that may not be shown.
	withheld map[lsp.Symbol]bool
	// askedFrom are the files that were open when the index was asked.
	askedFrom []string
	// exact are the declarations of that very name.
	exact []declaration
	// unseen are the files that may have more, and that there was no room to check.
	unseen []string
}

// findName searches for the query's symbol.
func (a *attempt) findName() (*nameSearch, error) {
	n, err := a.newNameSearch()
	if err != nil {
		return nil, err
	}
	if err := n.askIndex(); err != nil {
		return nil, err
	}
	if err := n.outlineAll(n.likelyFiles()); err != nil {
		return nil, err
	}
	if len(n.exact) > 0 {
		return n, nil
	}
	// An index leaves out other build configurations, and cuts a long answer.
	n.unseen = nil
	return n, n.outlineAll(n.files)
}

// newNameSearch starts with the files that mention the name.
func (a *attempt) newNameSearch() (n *nameSearch, err error) {
	n = &nameSearch{
		attempt:  a,
		words:    outline.Words(a.query.Symbol),
		name:     plainName(a.query.Symbol),
		folder:   ".",
		indexed:  map[string][]lsp.Symbol{},
		withheld: map[lsp.Symbol]bool{},
	}
	if len(n.words) == 0 {
		n.words = []string{n.name}
	}
	if folder, ok := Folder(a.Workspace, a.query.Path); ok {
		n.folder = folder
	}
	mentioned := mentions(a.query.Query)
	n.survey, err = a.surveyFolder(n.folder, func(_, text string) bool { return mentioned(text) })
	return n, err
}

func (n *nameSearch) qualifiers() []string { return n.words[:len(n.words)-1] }

// likelyFiles lists the files to outline first, once the index has been asked.
func (n *nameSearch) likelyFiles() []string {
	hasTheName := func(s lsp.Symbol) bool { return plainName(s.Name) == n.name }
	var listed []string
	indexedProjects := map[string]bool{}
	for file, symbols := range n.indexed {
		indexedProjects[n.partOf(file).project] = true
		if slices.ContainsFunc(symbols, hasTheName) {
			listed = append(listed, file)
		}
	}
	slices.Sort(listed)
	likely := slices.Concat(n.askedFrom, listed)
	// If the index says nothing of a project, it may know nothing of it.
	for _, file := range n.files {
		if !indexedProjects[n.partOf(file).project] {
			likely = append(likely, file)
		}
	}
	return likely
}

// askIndex asks once from each part of the workspace that no answer has reached.
// A server looks only in the projects of its open files, or of the last one.
func (n *nameSearch) askIndex() error {
	if !n.Capabilities.WorkspaceSymbol.Offered {
		return nil
	}
	reached := map[part]bool{}
	for i, file := range slices.Concat([]string{n.file.Path}, n.files) {
		if reached[n.partOf(file)] {
			continue
		}
		if i > 0 && (len(n.askedFrom) >= n.maxVisits() || !n.server.HasTime()) {
			n.unseen = append(n.unseen, file)
			continue
		}
		symbols, err := n.askIndexFrom(file)
		if err != nil {
			return err
		}
		reached[n.partOf(file)] = true
		n.recordWithheld(symbols)
		for file, own := range n.byOwnFile(symbols) {
			n.indexed[file] = own
			reached[n.partOf(file)] = true
		}
	}
	return nil
}

// askIndexFrom shows the server a file, so that it loads that file's project, and then asks.
func (n *nameSearch) askIndexFrom(file string) ([]lsp.Symbol, error) {
	if _, err := n.sourceAt(file); err != nil {
		return nil, err
	}
	request := Request{Method: "workspace/symbol", Params: lsp.SearchParams{Query: n.name}}
	symbols, words, err := ask(n.attempt, request, lsp.DecodeSymbols)
	if err != nil {
		return nil, err
	}
	n.note("%s", words)
	n.askedFrom = append(n.askedFrom, file)
	return symbols, nil
}

// recordWithheld records the matches that may not be shown. They matter only to a search of the whole workspace.
func (n *nameSearch) recordWithheld(symbols []lsp.Symbol) {
	if n.folder != "." {
		return
	}
	for _, s := range symbols {
		if n.paths.Of(s.URI) == "" && plainName(s.Name) == n.name {
			n.withheld[s] = true
		}
	}
}

// byOwnFile groups the symbols that are in the folder's own files, and drops the others. Those in
// another server's files are that one's to list.
func (n *nameSearch) byOwnFile(symbols []lsp.Symbol) map[string][]lsp.Symbol {
	byFile := map[string][]lsp.Symbol{}
	for _, s := range symbols {
		file := n.paths.Of(s.URI)
		if isOwn(file) && inFolder(file, n.folder) && cmp.Or(n.Catalog.Navigator(file), n.Config) == n.Config {
			byFile[file] = append(byFile[file], s)
		}
	}
	return byFile
}

// outlineAll adds the exact matches in some files, as far as [attempt.maxVisits] allows.
func (n *nameSearch) outlineAll(files []string) error {
	visits := 0
	for _, file := range files {
		if !inFolder(file, n.folder) || slices.Contains(n.unseen, file) || !n.mayDeclare(file) {
			continue
		}
		if n.outlines[file] == nil {
			visits++
			if visits > n.maxVisits() || !n.server.HasTime() {
				n.unseen = append(n.unseen, file)
				continue
			}
		}
		s, err := n.sourceAt(file)
		if err != nil {
			return err
		}
		if s == nil {
			continue
		}
		for _, d := range s.matching(n.words, n.scopeOf(file)) {
			n.exact = appendOnce(n.exact, d)
		}
	}
	return nil
}

// mayDeclare reports whether a file that mentions the name has its qualifiers too.
func (n *nameSearch) mayDeclare(file string) bool {
	f, err := n.Workspace.Load(file)
	if err != nil {
		return false
	}
	if n.query.Action == Lookup && outline.Uses(file, f.Text, n.name, 1) == nil {
		return false
	}
	for _, word := range n.qualifiers() {
		if !slices.Contains(n.scopeOf(file), word) && position.FindWord(f.Text, word) < 0 {
			return false
		}
	}
	return true
}

// scopeOf is [attempt.scope] with the path of the file's package, if the index gives that.
func (n *nameSearch) scopeOf(file string) []string {
	scope := n.scope(file)
	if symbols := n.indexed[file]; len(symbols) > 0 && strings.Contains(symbols[0].Container, "/") {
		return append(outline.Words(symbols[0].Container), scope...)
	}
	return scope
}

// onlyIndexed is what the index has and the outlines do not: the matches in other
// files, and what an outline lacks, such as macros. It leaves out known locals.
func (n *nameSearch) onlyIndexed() (found []messages.Symbol) {
	for file, symbols := range n.indexed {
		for _, s := range symbols {
			if n.isOutlinedOrLocal(file, s) {
				continue
			}
			names := slices.Concat(outline.Words(s.Container), outline.Words(s.Name))
			containers := names[:max(0, len(names)-1)]
			if qualifies(n.qualifiers(), containers, n.scopeOf(file)) {
				symbol := render.Symbol(s, "")
				symbol.Path = file
				found = append(found, symbol)
			}
		}
	}
	return found
}

// isOutlinedOrLocal reports whether a file's outline has a symbol of the index as a match, or shows
// that it is a local.
func (n *nameSearch) isOutlinedOrLocal(file string, s lsp.Symbol) bool {
	in := n.outlines[file]
	if in == nil {
		return false
	}
	around := in.outline.Around(s.Selection.Start)
	if around == nil {
		return false
	}
	name := plainName(s.Name)
	if around.Names != nil && plainName(around.Name) == name {
		return rankName(name, n.name) != unrelated
	}
	return around.HasLocals()
}

// outlined lists the matches in one outline, exact or not. Only the exact ones have signatures.
func (n *nameSearch) outlined(file string, s *source) (found []messages.Symbol) {
	for _, d := range s.outline.Distinct() {
		containers, name := splitName(d.Names)
		match := rankName(name, n.name)
		if match == unrelated || !qualifies(n.qualifiers(), containers, n.scopeOf(file)) {
			continue
		}
		symbol := render.Symbol(d.Symbol, "")
		if match == sameName {
			symbol = declaration{d, s}.symbol()
			symbol.Signature = outline.Abridge(symbol.Signature, d.Name, abridgedBytes)
		}
		symbol.Path = file
		found = append(found, symbol)
	}
	return found
}

// search returns all that it finds. The caller merges that with what other
// servers find, and cuts a page.
func (a *attempt) search() (messages.Result, error) {
	n, err := a.findName()
	if err != nil {
		return messages.Result{}, err
	}
	symbols := append([]messages.Symbol{}, n.onlyIndexed()...)
	for file, s := range a.outlines {
		if inFolder(file, n.folder) {
			symbols = append(symbols, n.outlined(file, s)...)
		}
	}
	if len(symbols) == 0 {
		a.noteUnchecked(n.unseen, "which there was no room to check; give one as path to symbols")
	}
	return messages.Result{Symbols: symbols, Total: len(symbols), Omitted: len(n.withheld)}, nil
}
