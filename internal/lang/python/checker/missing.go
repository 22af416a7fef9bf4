package checker

// This file tells a missing package from a wrong import.
//
// A checker says the same of a package that is not installed and of one that was made up.
// The first is declared by the project, and is a gap. The second stays an error.

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/lspfleet/lspfleet/internal/check/unresolved"
	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
	"github.com/lspfleet/lspfleet/internal/lang/python/environment"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

// importRules takes a pattern for "CODE: message" whose group is a missing module, and
// those of the errors that follow from one. It compiles them on first use, since a hook needs none.
func importRules(sign string, effects ...string) func() unresolved.Rules {
	return sync.OnceValue(func() unresolved.Rules {
		rules, err := unresolved.NewRules(config.Server{UnresolvedImports: []string{sign}, UnresolvedEffects: effects})
		if err != nil {
			panic(err) // The patterns are constants.
		}
		return rules
	})
}

// blameEnvironment turns the errors that come of missing packages into gaps.
func (s *setup) blameEnvironment(answer *verdict.Answer, readPaths []string) {
	root := s.State.Abs(".")
	folder := &environment.PythonFolder{Dir: root}
	installed := &environment.Python{View: &projects.View{Root: root, ReadPaths: readPaths}, Folders: []*environment.PythonFolder{folder}}
	installed.Added = slices.Concat(environment.FoldersIn(s.kit, "MYPYPATH"), s.python.Added)
	if s.env.Dir == "" {
		installed.Machine = s.python.Virtualenv
	} else {
		folder.Virtualenvs = []environment.Virtualenv{s.python.Virtualenv}
	}

	byFile := map[string][]messages.Diagnostic{}
	for _, d := range answer.Problems {
		byFile[d.Path] = append(byFile[d.Path], d)
	}
	// Finding a cure reads the manifests, so the files of one folder share the answer.
	cures := map[[2]string]string{}
	missing := map[string][]string{}
	answer.Problems = nil
	for _, file := range slices.Sorted(maps.Keys(byFile)) {
		abs := s.State.Abs(file)
		cure := func(module string) string {
			key := [2]string{filepath.Dir(abs), module}
			if _, known := cures[key]; !known {
				cures[key] = installed.Cure(abs, module)
			}
			return cures[key]
		}
		kept, modules, _ := s.checker.imports().Sift(unresolved.File{Diagnostics: byFile[file], Cure: cure})
		answer.Problems = append(answer.Problems, kept...)
		for _, module := range modules {
			top, _, _ := strings.Cut(module, ".")
			missing[cure(module)] = append(missing[cure(module)], top)
		}
	}
	// Settings may have a checker say nothing of an import that it cannot find.
	if hidden := s.python.Hidden(s.kit); hidden != "" && len(missing) == 0 {
		answer.Gaps = append(answer.Gaps, hiddenGap("the project's virtualenv", hidden))
	}
	for _, cure := range slices.Sorted(maps.Keys(missing)) {
		modules := slices.Compact(slices.Sorted(slices.Values(missing[cure])))
		answer.Gaps = append(answer.Gaps, messages.Gap{
			Code: messages.GapUnresolved,
			Text: "it cannot import packages that the project declares\n" + strings.Join(modules, ", "),
			Cure: cure,
		})
	}
}
