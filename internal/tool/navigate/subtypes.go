package navigate

import (
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/text/position"
)

// This file finds implementations. For a server that has no such request, they
// are a type's subtypes, or their members of the same name.

// maxSubtypes bounds the types that one query follows.
const maxSubtypes = 1000

func (a *attempt) implementations(p place) ([]lsp.Location, error) {
	if a.Capabilities.Implementation.Offered {
		return askAt(a, p, "textDocument/implementation", p.params(), lsp.DecodeLocations)
	}
	aside := p.aside
	p.aside = true
	found, _, err := a.declarations(p)
	if err != nil {
		return nil, err
	}
	member, structural := "", false
	if len(found) > 0 {
		d := found[0]
		if !d.IsType() && d.Parent != nil && d.Names != nil {
			member, d.Declaration = d.Names[len(d.Names)-1], d.Parent
		}
		p, structural = d.place(), position.FindWord(d.Signature, "Protocol") >= 0
	}
	var types []lsp.Location
	if a.Capabilities.TypeHierarchy.Offered {
		types, err = a.subtypesByHierarchy(p)
	}
	// A hierarchy can miss modules whose references the same server finds.
	if err == nil && a.Capabilities.References.Offered {
		types, err = a.addSubtypesByUse(types, p)
	}
	if err == nil && member != "" {
		types, err = a.members(types, member)
	}
	if !aside && (len(types) == 0 || structural) {
		a.note("%s finds only the types that name this one as a base, so this may be incomplete", a.Config.Name)
	}
	return types, err
}

// goesOn reports whether a search for subtypes may take another step.
func (a *attempt) goesOn(steps int) bool {
	if steps < maxSubtypes && a.server.HasTime() {
		return true
	}
	a.note("the search for subtypes was cut short, so this may be incomplete")
	return false
}

func (a *attempt) subtypesByHierarchy(p place) (found []lsp.Location, err error) {
	items, err := askAt(a, p, "textDocument/prepareTypeHierarchy", p.params(), lsp.DecodeItems)
	for i := 0; i < len(items) && err == nil && a.goesOn(i); i++ {
		var below []lsp.Item
		below, _, err = ask(a, Request{Method: "typeHierarchy/subtypes", Params: lsp.CallsParams{Item: items[i].Raw}}, lsp.DecodeItems)
		for _, item := range below {
			if !slices.Contains(found, item.Location) {
				items, found = append(items, item), append(found, item.Location)
			}
		}
	}
	return found, err
}

// addSubtypesByUse takes for a subtype each class that has the type among its bases.
func (a *attempt) addSubtypesByUse(known []lsp.Location, p place) ([]lsp.Location, error) {
	var found []lsp.Location
	for i, bases := 0, []place{p}; i < len(bases) && a.goesOn(i); i++ {
		uses, err := a.references(bases[i])
		if err != nil {
			return nil, err
		}
		for _, use := range uses {
			if !a.followsClassKeyword(use) {
				continue
			}
			s, err := a.sourceAt(a.paths.Of(use.URI))
			if err != nil {
				return nil, err
			} else if s == nil {
				continue
			}
			if d := (declaration{s.outline.Subtype(use.Range.Start), s}); d.Declaration != nil && !slices.Contains(found, d.location()) {
				bases, found = append(bases, d.place()), append(found, d.location())
			}
		}
	}
	return append(known, found...), nil
}

// followsClassKeyword spares the server most of the files that use a type.
func (a *attempt) followsClassKeyword(use lsp.Location) bool {
	const headerBytes = 400
	f, err := a.sources().Load(a.paths.Of(use.URI))
	if err != nil {
		return false
	}
	at := position.NewMapper(f.Text).Offset(use.Range.Start)
	before := f.Text[max(0, at-headerBytes):at]
	return slices.ContainsFunc([]string{"class ", "interface ", "struct "}, func(keyword string) bool { return strings.Contains(before, keyword) })
}

func (d declaration) location() lsp.Location {
	return lsp.Location{URI: lsp.URI(d.in.Abs), Range: d.Selection}
}

// members finds the members of a name in some types.
func (a *attempt) members(types []lsp.Location, name string) (found []lsp.Location, err error) {
	for i := 0; i < len(types) && a.goesOn(i); i++ {
		s, err := a.sourceAt(a.paths.Of(types[i].URI))
		if err != nil {
			return nil, err
		} else if s == nil {
			continue
		}
		if d := s.outline.Member(types[i].Range.Start, name); d != nil {
			found = append(found, declaration{d, s}.location())
		}
	}
	return found, nil
}
