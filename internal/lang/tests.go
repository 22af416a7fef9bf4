package lang

import (
	"strings"

	"github.com/lspfleet/lspfleet/internal/tree/affected"
)

// This file says whose tests can be found, and whose cannot.

// Tests returns the rules of each language whose tests are known.
func Tests() (rules []*affected.Rules) {
	for i := range languages {
		if languages[i].Tests != nil {
			rules = append(rules, languages[i].Tests)
		}
	}
	return rules
}

// UnreadTests lists the extensions of other languages in which programs have tests.
func UnreadTests() []string {
	return strings.Fields(`.bash .bats .c .cc .clj .cpp .cs .cxx .dart .erl .ex .exs .fs .groovy .h .hpp .hs .java .jl .kt .lua .m
		.ml .nim .php .pl .ps1 .r .rb .scala .sh .swift .zig`)
}
