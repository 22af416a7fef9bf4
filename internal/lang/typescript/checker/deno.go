package checker

// This file keeps tsc's word out of Deno's projects. A tsconfig.json above one may take its files in,
// but knows neither their global names nor their imports.

import (
	"path"
	"path/filepath"
	"slices"

	"github.com/lspfleet/lspfleet/internal/lang/typescript/environment"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

func isDeno(state *verdict.State, file string) bool {
	has := func(dir string, names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return state.Lists(path.Join(dir, name)) })
	}
	return filepath.IsLocal(file) && environment.IsDeno(upward(path.Dir(file)), has)
}

func withoutDeno(state *verdict.State, answer verdict.Answer) verdict.Answer {
	if state.Named("deno.json") == nil && state.Named("deno.jsonc") == nil {
		return answer
	}
	answer.Problems = slices.DeleteFunc(answer.Problems, func(d messages.Diagnostic) bool { return isDeno(state, d.Path) })
	covers := answer.Covers
	answer.Covers = func(file string) verdict.Coverage {
		if isDeno(state, file) {
			return verdict.LeftOut
		}
		return covers(file)
	}
	return answer
}
