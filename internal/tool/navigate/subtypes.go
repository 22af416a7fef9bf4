package navigate

import (
	"slices"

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
	isAsked := !p.aside
	p.aside = true
	found, _, err := a.declarations(p)
	if err != nil {
		return nil, err
	}
	member := ""
	structural := false
	if len(found) > 0 {
		// For a member, it is its type whose subtypes are wanted.
		base := found[0]
		if !base.IsType() && base.Parent != nil && base.Names != nil {
			_, member = splitName(base.Names)
			base.Declaration = base.Parent
		}
		p = base.place()
		structural = isStructural(base.in.Path, base.Signature)
	}
	locations, err := a.subtypes(p)
	if err == nil && member != "" {
		locations, err = a.members(locations, member)
	}
	if isAsked && (len(locations) == 0 || structural) {
		a.note("%s finds only the types that name this one as a base, so this may be incomplete", a.Config.Name)
	}
	return locations, err
}

// subtypes looks in both ways, since a hierarchy can miss modules whose references the same server finds.
func (a *attempt) subtypes(p place) (found []lsp.Location, err error) {
	if a.Capabilities.TypeHierarchy.Offered {
		found, err = a.subtypesByHierarchy(p)
	}
	if err != nil || !a.Capabilities.References.Offered {
		return found, err
	}
	more, err := a.subtypesByUse(p)
	if err != nil {
		return nil, err
	}
	return append(found, more...), nil
}

// mustStop reports whether a search for subtypes has no room for another step.
func (a *attempt) mustStop(steps int) bool { return steps >= maxSubtypes || !a.server.HasTime() }

func (a *attempt) noteCutShort() {
	a.note("the search for subtypes was cut short, so this may be incomplete")
}

func (a *attempt) subtypesByHierarchy(p place) ([]lsp.Location, error) {
	queue, err := askAt(a, p, "textDocument/prepareTypeHierarchy", p.params(), lsp.DecodeItems)
	if err != nil {
		return nil, err
	}
	var found []lsp.Location
	for i := 0; i < len(queue); i++ {
		if a.mustStop(i) {
			a.noteCutShort()
			break
		}
		request := Request{Method: "typeHierarchy/subtypes", Params: lsp.CallsParams{Item: queue[i].Raw}}
		below, _, err := ask(a, request, lsp.DecodeItems)
		if err != nil {
			return found, err
		}
		for _, item := range below {
			if !slices.Contains(found, item.Location) {
				queue = append(queue, item)
				found = append(found, item.Location)
			}
		}
	}
	return found, nil
}

// subtypesByUse takes for a subtype each class that has the type among its bases.
func (a *attempt) subtypesByUse(p place) ([]lsp.Location, error) {
	var found []lsp.Location
	queue := []place{p}
	for i := 0; i < len(queue); i++ {
		if a.mustStop(i) {
			a.noteCutShort()
			break
		}
		uses, err := a.references(queue[i])
		if err != nil {
			return nil, err
		}
		for _, use := range uses {
			if !a.followsTypeKeyword(use) {
				continue
			}
			s, err := a.sourceAt(a.paths.Of(use.URI))
			if err != nil {
				return nil, err
			}
			if s == nil {
				continue
			}
			subtype := declaration{s.outline.Subtype(use.Range.Start), s}
			if subtype.Declaration != nil && !slices.Contains(found, subtype.location()) {
				queue = append(queue, subtype.place())
				found = append(found, subtype.location())
			}
		}
	}
	return found, nil
}

// followsTypeKeyword is a cheap test that spares the server most of the files that use a type.
func (a *attempt) followsTypeKeyword(use lsp.Location) bool {
	const headerBytes = 400
	f, err := a.sources().Load(a.paths.Of(use.URI))
	if err != nil {
		return false
	}
	at := position.NewMapper(f.Text).Offset(use.Range.Start)
	return hasTypeKeyword(f.Text[max(0, at-headerBytes):at])
}

// members finds the members of a name in some types.
func (a *attempt) members(types []lsp.Location, name string) ([]lsp.Location, error) {
	var found []lsp.Location
	for i, owner := range types {
		if a.mustStop(i) {
			a.noteCutShort()
			break
		}
		s, err := a.sourceAt(a.paths.Of(owner.URI))
		if err != nil {
			return nil, err
		}
		if s == nil {
			continue
		}
		if d := s.outline.Member(owner.Range.Start, name); d != nil {
			found = append(found, declaration{d, s}.location())
		}
	}
	return found, nil
}
