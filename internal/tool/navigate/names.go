package navigate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/tool/outline"
	"github.com/lspfleet/lspfleet/messages"
)

// This file compares names. A qualified name, such as shop.Cart.Total, is a list of words: its
// qualifiers, and then its plain name.

// plainName is a name without its qualifiers.
func plainName(name string) string {
	words := outline.Words(name)
	if len(words) == 0 {
		return name
	}
	return words[len(words)-1]
}

// splitName needs at least one word.
func splitName(words []string) (qualifiers []string, name string) {
	last := len(words) - 1
	return words[:last], words[last]
}

// qualifies reports whether the qualifiers of a name that was asked for fit a declaration. They
// must end as its containers do. Any that are left over must be in its scope, in the same order.
func qualifies(wanted, containers, scope []string) bool {
	shared := min(len(wanted), len(containers))
	outer, inner := wanted[:len(wanted)-shared], wanted[len(wanted)-shared:]
	if !slices.Equal(inner, containers[len(containers)-shared:]) {
		return false
	}
	for _, word := range outer {
		i := slices.Index(scope, word)
		if i < 0 {
			return false
		}
		scope = scope[i+1:]
	}
	return true
}

// A rank says how well a name matches what was asked for. Lower is better.
type rank int

const (
	sameName rank = iota
	sameLetters
	partOfName
	unrelated
)

func rankName(name, wanted string) rank {
	lowerName, lowerWanted := strings.ToLower(name), strings.ToLower(wanted)
	switch {
	case name == wanted:
		return sameName
	case lowerName == lowerWanted:
		return sameLetters
	case strings.Contains(lowerName, lowerWanted):
		return partOfName
	}
	return unrelated
}

// Ranked orders what a search has found, exact names first. It drops the loose
// matches of a server's own guessing, unless there are no others.
func Ranked(symbols []messages.Symbol, symbol string) []messages.Symbol {
	wanted := plainName(symbol)
	ranks := map[string]rank{}
	for _, s := range symbols {
		ranks[s.Name] = rankName(plainName(s.Name), wanted)
	}
	slices.SortStableFunc(symbols, func(a, b messages.Symbol) int {
		byRank := cmp.Compare(ranks[a.Name], ranks[b.Name])
		return cmp.Or(byRank, strings.Compare(a.Path, b.Path), a.Line-b.Line, a.Column-b.Column)
	})
	firstLoose := slices.IndexFunc(symbols, func(s messages.Symbol) bool { return ranks[s.Name] == unrelated })
	if firstLoose > 0 {
		return symbols[:firstLoose]
	}
	return symbols
}
