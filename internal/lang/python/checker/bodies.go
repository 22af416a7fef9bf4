package checker

// This file says which projects can notice an edit in the body of a function with no declared result.
// mypy takes that result for Any. The other checkers are taken to infer it.

import (
	"path"
	"slices"

	"github.com/lspfleet/lspfleet/internal/lang/python/source"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/internal/verdict"
)

// NoticesBodyEdits implements the language's NoticesBodyEdits.
func NoticesBodyEdits(judges []verdict.Planning, edits []imports.Edit) func(file string) bool {
	for _, edit := range edits {
		if !source.Results.Hides(edit) && !source.AttributesIfAnnotated.Hides(edit) {
			return nil
		}
	}
	isOperators := func(p verdict.Planning) bool {
		return !slices.ContainsFunc(checkers, func(known *checker) bool { return known.name == p.Checker.Preset })
	}
	if slices.ContainsFunc(judges, isOperators) {
		return func(string) bool { return true }
	}

	c := forecast{checkers: judges, stances: map[string][]stance{}}
	// The folders of one project share their stances, and so their answer.
	answers := map[*stance]bool{}
	return func(file string) bool {
		stances := c.stancesIn(path.Dir(file))
		if stances == nil {
			return true
		}
		notices, isKnown := answers[&stances[0]]
		if !isKnown {
			notices = slices.ContainsFunc(stances, func(s stance) bool { return s.notices(edits) })
			answers[&stances[0]] = notices
		}
		return notices
	}
}

func (s stance) notices(edits []imports.Edit) bool {
	return s.inference == nil || slices.ContainsFunc(edits, func(edit imports.Edit) bool {
		text, _ := edit.After.Content()
		return !s.inference(edit.Path, text).Hides(edit)
	})
}
