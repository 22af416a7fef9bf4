package navigate

import (
	"slices"

	"github.com/lspfleet/lspfleet/internal/text/position"
	"github.com/lspfleet/lspfleet/internal/tool/outline"
	"github.com/lspfleet/lspfleet/internal/tool/render"
	"github.com/lspfleet/lspfleet/messages"
)

// This file answers the action symbols, which outlines one file.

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
		symbol.Range = lines.Clamp(symbol.Range)
		if len(chosen) > shortList {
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

// narrowed keeps the exact matches of a name or, if there are none, all that match in part.
func narrowed(all []*outline.Declaration, words []string) []*outline.Declaration {
	worstKept := partOfName
	if slices.ContainsFunc(all, func(d *outline.Declaration) bool { return rankMember(d.Names, words) == sameName }) {
		worstKept = sameName
	}
	return slices.DeleteFunc(slices.Clone(all), func(d *outline.Declaration) bool { return rankMember(d.Names, words) > worstKept })
}

// rankMember ranks a declaration by its own name or by that of a container, whichever matches best.
func rankMember(names, words []string) rank {
	if len(words) == 0 {
		return unrelated
	}
	qualifiers, wanted := splitName(words)
	best := unrelated
	for end := len(names); end >= len(words); end-- {
		containers, name := splitName(names[end-len(words) : end])
		if slices.Equal(containers, qualifiers) {
			best = min(best, rankName(name, wanted))
		}
	}
	return best
}
