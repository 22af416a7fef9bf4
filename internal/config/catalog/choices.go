package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/lang"
)

// This file checks the keys whose value is one of a few names. The languages add names to some.

// A choice is such a key. The first of its names is its default.
type choice struct {
	key   string
	value *string
	names []string
}

// choices lists the keys by which s chooses how it is dealt with.
func (s *Server) choices() []choice {
	diagnostics := slices.Concat(
		[]string{config.DiagnosticsAuto, config.DiagnosticsPull, config.DiagnosticsPullChanged, config.DiagnosticsPush},
		lang.DiagnosticsChoices(),
		[]string{config.DiagnosticsBarrier, config.DiagnosticsQuiet})
	ready := []string{config.ReadyProgress, config.ReadyIndexing, config.ReadyServerStatus, config.ReadyFirstAnswer, config.ReadyNone}
	checkers := []string{config.CheckerProject, config.CheckerServer}
	for _, p := range lang.Checkers() {
		if p.TakesWritesWith != "" {
			checkers = append(checkers, p.Name)
		}
	}
	var toolchains []string
	for _, rule := range lang.Toolchains() {
		toolchains = append(toolchains, rule.Name)
	}
	return []choice{
		{"lifetime", &s.Lifetime, []string{config.LifetimeSession, config.LifetimeQuery}},
		{"diagnostics", &s.Diagnostics, diagnostics},
		{"reopen", &s.Reopen, []string{config.ReopenSilent, config.ReopenIncludes, config.ReopenAlways, config.ReopenNever}},
		{"ready", &s.Ready, ready},
		{"project_reload", &s.ProjectReload, []string{config.ReloadRestart, config.ReloadSources, config.ReloadNotify}},
		{"other_files", &s.OtherFiles, []string{config.OtherFilesOpen, config.OtherFilesClosed, config.OtherFilesPackage}},
		{"checker", &s.Checker, checkers},
		{"imports", &s.Imports, append([]string{config.ImportsAll, config.ImportsNone}, lang.ImportsChoices()...)},
		{"toolchain", &s.Toolchain, toolchains},
	}
}

func (s *Server) checkChoices() error {
	for _, c := range s.choices() {
		if err := Choose(c.key, c.value, c.names...); err != nil {
			return err
		}
	}
	for _, p := range lang.Checkers() {
		takesWrites := s.Checker == p.Name && s.RunWorkspaceCode
		if takesWrites && s.Toolchain != p.TakesWritesWith {
			return fmt.Errorf(`checker = %q needs toolchain = %q; set that, or checker = "server"`, p.Name, p.TakesWritesWith)
		}
	}
	return nil
}

// Choose checks a key that names a choice, in any letter case, and gives an
// empty one the first.
func Choose(key string, value *string, choices ...string) error {
	chosen := strings.ToLower(cmp.Or(*value, choices[0]))
	if !slices.Contains(choices, chosen) {
		return fmt.Errorf("%s is %q; choose from %s", key, *value, strings.Join(choices, ", "))
	}
	*value = chosen
	return nil
}
