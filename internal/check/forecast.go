package check

import (
	"slices"

	"github.com/lspfleet/lspfleet/internal/account/reported"
	"github.com/lspfleet/lspfleet/internal/lang"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

// This file holds a server's problems against what the project's checker would make of them.

// newForecast is for one check, since settings may change before the next. It is nil where
// the server is its own judge, or nothing is known.
func newForecast(s *Setting) verdict.Forecast {
	checkers := s.Catalog.Plannings(s.Config, s.Workspace, s.variables)
	if checkers == nil {
		return nil
	}
	return lang.NewForecast(s.Config.Imports, s.Config.PresetName, checkers)
}

// applyForecast takes out of a diagnosis what the project has excused, and marks the rest.
func applyForecast(s *Setting, forecast verdict.Forecast, d *diagnosis) {
	if forecast == nil || d.File == nil || len(d.list) == 0 || !s.Config.Handles(d.Path) {
		return
	}
	d.agreements = map[messages.Diagnostic]reported.Agreement{}
	for i, agreement := range forecast(d.Path, d.File.Text, d.list) {
		d.agreements[d.list[i]] = agreement
	}
	isExcused := func(problem messages.Diagnostic) bool { return d.agreements[problem] == reported.Excused }
	d.list = slices.DeleteFunc(slices.Clone(d.list), isExcused)
}
