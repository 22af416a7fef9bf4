package navigate

import (
	"slices"

	"github.com/lspfleet/lspfleet/internal/text/position"
	"github.com/lspfleet/lspfleet/internal/tool/outline"
	"github.com/lspfleet/lspfleet/internal/tool/render"
	"github.com/lspfleet/lspfleet/messages"
)

// A list of more than shortList symbols has its signatures cut to about
// abridgedBytes after the name.
const (
	shortList     = 16
	abridgedBytes = 72
)

// symbols outlines the query's file. A symbol narrows that to the declarations
// that match it best, and their members.
func (a *attempt) symbols() (result messages.Result, err error) {
	s, err := a.source(a.file)
	if err != nil {
		return result, err
	}
	chosen := slices.DeleteFunc(slices.Clone(s.outline.Declarations), func(d *outline.Declaration) bool { return d.Minor })
	if a.query.Symbol != "" {
		chosen = narrowed(s.outline.Declarations, outline.Words(a.query.Symbol))
	}
	lines := position.NewMapper(s.Text)
	var all []messages.Symbol
	for _, d := range chosen {
		symbol := declaration{d, s}.symbol()
		if symbol.Range = lines.Clamp(symbol.Range); len(chosen) > shortList {
			symbol.Signature = outline.Abridge(symbol.Signature, d.Name, abridgedBytes)
		}
		all = append(all, symbol)
	}
	for _, other := range s.symbols {
		if a.isElsewhere(other, s) && a.paths.Of(other.URI) == "" {
			result.Omitted++
		}
	}
	result.Symbols = render.Page(&result, all, a.query.Offset, a.Config.Limits.MaxSymbols)
	return result, nil
}

func narrowed(all []*outline.Declaration, words []string) (chosen []*outline.Declaration) {
	best := partOfName
	// A member is matched by its own name, or by that of its type.
	rankOf := func(d *outline.Declaration) rank {
		r := unrelated
		for n := len(d.Names); n >= len(words) && len(words) > 0; n-- {
			if slices.Equal(d.Names[n-len(words):n-1], words[:len(words)-1]) {
				r = min(r, rankName(d.Names[n-1], words[len(words)-1]))
			}
		}
		return r
	}
	for _, d := range all {
		best = min(best, rankOf(d))
	}
	if best != sameName {
		best = partOfName
	}
	return slices.DeleteFunc(slices.Clone(all), func(d *outline.Declaration) bool { return rankOf(d) > best })
}

func (d declaration) symbol() messages.Symbol {
	symbol := render.Symbol(d.Symbol, d.Signature)
	symbol.FirstLine, symbol.LastLine = d.FirstLine, d.LastLine
	return symbol
}
