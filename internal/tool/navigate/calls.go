package navigate

import (
	"errors"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/text/position"
)

// following finds the calls in one direction.
func following(direction string) finder {
	return func(a *attempt, p place) (all []lsp.Location, err error) {
		items, err := askAt(a, p, "textDocument/prepareCallHierarchy", p.params(), lsp.DecodeItems)
		if err != nil {
			return nil, err
		}
		for _, item := range items[:min(len(items), maxTargets)] {
			// One capability stands for both directions, and a server may have one.
			r := Request{Method: "callHierarchy/" + direction, Params: lsp.CallsParams{Item: item.Raw}, Tolerates: func(code int) bool { return code == lsp.MethodNotFound }}
			found, words, err := ask(a, r, lsp.DecodeCalls)
			if errors.Is(err, ErrDeclined) {
				return nil, a.unsupported(a.query.Action)
			} else if err != nil {
				return nil, err
			}
			a.note("%s", words)
			all = append(all, found...)
		}
		return all, nil
	}
}

// callers finds the calls of a function. A call hierarchy starts from the
// declaration wherever it is asked, so from a use in another project it may still
// leave that project out. The references from there that are calls make up for it.
func (a *attempt) callers(p place) ([]lsp.Location, error) {
	found, err := following("incomingCalls")(a, p)
	answered := map[string]bool{}
	for _, l := range found {
		answered[a.paths.Of(l.URI)] = true
	}
	if err != nil || !p.aside || answered[p.file.Path] || !a.Capabilities.References.Offered {
		return found, err
	}
	uses, err := a.references(p)
	if err != nil {
		return nil, err
	}
	for _, use := range uses {
		path := a.paths.Of(use.URI)
		if answered[path] || !a.isCall(path, use) {
			continue
		}
		if a.server.HasTime() {
			s, err := a.sourceAt(path)
			if err != nil {
				return nil, err
			} else if s == nil || s.outline.At(use.Range.Start) != nil {
				continue
			}
			if d := s.outline.Around(use.Range.Start); d != nil {
				use.Name = d.Name
			}
		}
		found = append(found, use)
	}
	return found, nil
}

func (a *attempt) isCall(path string, use lsp.Location) bool {
	f, err := a.sources().Load(path)
	return err == nil && strings.HasPrefix(f.Text[position.NewMapper(f.Text).Offset(use.Range.End):], "(")
}
