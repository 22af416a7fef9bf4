package navigate

import (
	"errors"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/text/position"
)

// This file finds the callers and the callees of a function, with the server's call hierarchy.

// calls finds the calls in one direction, which method names.
func (a *attempt) calls(p place, method string) ([]lsp.Location, error) {
	items, err := askAt(a, p, "textDocument/prepareCallHierarchy", p.params(), lsp.DecodeItems)
	if err != nil {
		return nil, err
	}
	// One capability stands for both directions, and a server may have only one of them.
	isMissing := func(code int) bool { return code == lsp.MethodNotFound }
	var all []lsp.Location
	for _, item := range atMost(maxTargets, items) {
		request := Request{Method: method, Params: lsp.CallsParams{Item: item.Raw}, Tolerates: isMissing}
		found, words, err := ask(a, request, lsp.DecodeCalls)
		if errors.Is(err, ErrDeclined) {
			return nil, a.unsupported(a.query.Action)
		}
		if err != nil {
			return nil, err
		}
		a.note("%s", words)
		all = append(all, found...)
	}
	return all, nil
}

func (a *attempt) callees(p place) ([]lsp.Location, error) {
	return a.calls(p, "callHierarchy/outgoingCalls")
}

// callers finds the calls of a function. A call hierarchy starts from the
// declaration wherever it is asked, so from a use in another project it may still
// leave that project out. The references from there that are calls make up for it. So they
// do for components, some of whose calls it misses.
func (a *attempt) callers(p place) ([]lsp.Location, error) {
	found, err := a.calls(p, "callHierarchy/incomingCalls")
	if err != nil {
		return nil, err
	}
	hasComponents := slices.ContainsFunc(a.Config.Extensions, isOfComponents)
	answered := map[string]bool{}
	for _, l := range found {
		answered[a.paths.Of(l.URI)] = true
		hasComponents = hasComponents || lang.ComponentOf(l.URI) != nil
	}
	isLeftOut := p.aside && !answered[p.file.Path]
	if !isLeftOut && !hasComponents || !a.Capabilities.References.Offered {
		return found, nil
	}
	// A component may have no outline to tell its declarations by.
	var declared []lsp.Location
	if hasComponents {
		declared, err = a.definitions(place{file: p.file, at: p.at, aside: true})
		if err != nil {
			return nil, err
		}
	}
	known := slices.Concat(found, declared)
	mayBeMissing := func(path string, use lsp.Location) bool {
		if lang.ComponentOf(path) == nil {
			return isLeftOut && !answered[path]
		}
		return !slices.ContainsFunc(known, func(l lsp.Location) bool { return lineOf(l) == lineOf(use) && l.Range.End == use.Range.End })
	}
	more, err := a.callsAmongReferences(p, mayBeMissing)
	if err != nil {
		return nil, err
	}
	return append(found, more...), nil
}

func isOfComponents(extension string) bool { return lang.FileType(extension).Component != nil }

// callsAmongReferences lists the references that are calls, and that pass a test.
// While there is time, it gives each the name of the function that it is in.
func (a *attempt) callsAmongReferences(p place, passes func(path string, use lsp.Location) bool) ([]lsp.Location, error) {
	uses, err := a.references(p)
	if err != nil {
		return nil, err
	}
	var found []lsp.Location
	for _, use := range uses {
		path := a.paths.Of(use.URI)
		if !passes(path, use) || !a.isCall(path, use) {
			continue
		}
		if a.server.HasTime() {
			s, err := a.sourceAt(path)
			if err != nil {
				return nil, err
			}
			// A parenthesis follows the name in a declaration too.
			if s == nil || s.outline.At(use.Range.Start) != nil {
				continue
			}
			if caller := s.outline.Around(use.Range.Start); caller != nil {
				use.Name = caller.Name
			}
		}
		found = append(found, use)
	}
	return found, nil
}

// isCall reports whether a parenthesis follows a use of a name.
func (a *attempt) isCall(path string, use lsp.Location) bool {
	f, err := a.sources().Load(path)
	if err != nil {
		return false
	}
	end := position.NewMapper(f.Text).Offset(use.Range.End)
	return strings.HasPrefix(f.Text[end:], "(")
}
