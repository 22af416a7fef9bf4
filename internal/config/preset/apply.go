package preset

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/config"
)

// This file lays an operator's keys over a preset's.

// Apply fills in what the operator's s leaves out from the preset p. Every
// pointer of the result is set, and it shares no memory with s or p.
func Apply(s, p config.Server) config.Server {
	s.Name = config.Name(s)
	applyProgram(&s, p)
	applyRoutes(&s, p)
	applyOptions(&s, p)

	s.Diagnostics = cmp.Or(s.Diagnostics, p.Diagnostics)
	s.Barrier = cmp.Or(s.Barrier, p.Barrier)
	s.BarrierParams = cmp.Or(s.BarrierParams, p.BarrierParams)
	s.QuietMillis = cmp.Or(s.QuietMillis, p.QuietMillis)
	s.ReadyAfter = cmp.Or(s.ReadyAfter, p.ReadyAfter)
	s.Reopen = cmp.Or(s.Reopen, p.Reopen)
	s.Ready = cmp.Or(s.Ready, p.Ready)
	s.Imports = cmp.Or(s.Imports, p.Imports)
	s.OtherFiles = cmp.Or(s.OtherFiles, p.OtherFiles)
	s.Checker = cmp.Or(s.Checker, p.Checker)
	s.ProjectReload = cmp.Or(s.ProjectReload, p.ProjectReload)
	s.ProjectFiles = lowered(listOr(s.ProjectFiles, p.ProjectFiles))
	s.IndexesOnce = valueOr(s.IndexesOnce, p.IndexesOnce)
	s.EmptyErrors = listOr(s.EmptyErrors, p.EmptyErrors)

	s.UncheckedErrors = listOr(s.UncheckedErrors, p.UncheckedErrors)
	s.UncheckedCodes = listOr(s.UncheckedCodes, p.UncheckedCodes)
	s.UncheckedReason = cmp.Or(s.UncheckedReason, p.UncheckedReason)
	s.PlantedFault = valueOr(s.PlantedFault, p.PlantedFault)
	s.MissesUnresolved = valueOr(s.MissesUnresolved, p.MissesUnresolved)
	s.Caveat = valueOr(s.Caveat, p.Caveat)
	s.UnresolvedImports = listOr(s.UnresolvedImports, p.UnresolvedImports)
	s.UnresolvedEffects = listOr(s.UnresolvedEffects, p.UnresolvedEffects)
	s.UnresolvedWarning = cmp.Or(s.UnresolvedWarning, p.UnresolvedWarning)
	s.UnresolvedCure = cmp.Or(s.UnresolvedCure, p.UnresolvedCure)
	s.RefusesEncodings = listOr(s.RefusesEncodings, p.RefusesEncodings)

	s.Lifetime = cmp.Or(s.Lifetime, p.Lifetime)
	return s
}

func applyProgram(s *config.Server, p config.Server) {
	s.Command = cmp.Or(s.Command, p.Command)
	s.Install = cmp.Or(s.Install, p.Install)
	s.Helpers = listOr(s.Helpers, p.Helpers)
	s.NeedsWorkspaceCode = valueOr(s.NeedsWorkspaceCode, p.NeedsWorkspaceCode)
	s.Toolchain = cmp.Or(s.Toolchain, p.Toolchain)
	s.ReadPaths = slices.Concat(p.ReadPaths, s.ReadPaths)
	s.Args = listOr(s.Args, p.Args)
	s.RequiredArgs = listOr(s.RequiredArgs, p.RequiredArgs)
	for _, flag := range s.RequiredArgs {
		if !slices.ContainsFunc(s.Args, func(arg string) bool { return flagName(arg) == flagName(flag) }) {
			s.Args = append(s.Args, flag)
		}
	}
	env := map[string]string{}
	maps.Copy(env, p.Env)
	maps.Copy(env, s.Env)
	s.Env = env
}

func applyRoutes(s *config.Server, p config.Server) {
	if len(s.Extensions)+len(s.Files) == 0 {
		s.Extensions, s.Files = p.Extensions, p.Files
	}
	s.Extensions = lowered(s.Extensions)
	s.Files = lowered(s.Files)
	s.ExceptFiles = lowered(listOr(s.ExceptFiles, p.ExceptFiles))
	s.DiagnosticsOnly = valueOr(s.DiagnosticsOnly, p.DiagnosticsOnly)
	ids := map[string]string{}
	if s.LanguageID == "" {
		s.LanguageID = p.LanguageID
		maps.Copy(ids, p.LanguageIDs)
	}
	for extension, id := range s.LanguageIDs {
		ids[strings.ToLower(strings.TrimPrefix(extension, "."))] = id
	}
	s.LanguageIDs = ids
}

// applyOptions merges the tables that go to the server. Whatever the operator
// wrote wins over whatever the preset has.
func applyOptions(s *config.Server, p config.Server) {
	s.DynamicRegistration = valueOr(s.DynamicRegistration, p.DynamicRegistration)
	s.OptionsSection = cmp.Or(s.OptionsSection, p.OptionsSection)
	presetOptions, presetSettings := tables(p, s.RunWorkspaceCode, s.OptionsSection)
	options, settings := tables(*s, s.RunWorkspaceCode, s.OptionsSection)
	s.InitializationOptions = slices.Clone(config.Merge(presetOptions, options))
	s.Settings = slices.Clone(config.Merge(presetSettings, settings))
	s.WorkspaceCodeOptions = slices.Clone(config.Merge(p.WorkspaceCodeOptions, s.WorkspaceCodeOptions))
}

// tables gathers all that s says of its options, and returns them with what is
// left of its settings.
func tables(s config.Server, runWorkspaceCode bool, section string) (options, settings json.RawMessage) {
	options, settings = s.InitializationOptions, s.Settings
	var sections map[string]json.RawMessage
	if section != "" && json.Unmarshal(settings, &sections) == nil && sections[section] != nil {
		options = config.Merge(options, sections[section])
		delete(sections, section)
		settings, _ = json.Marshal(sections) // every value has just been decoded
	}
	if runWorkspaceCode {
		options = config.Merge(options, s.WorkspaceCodeOptions)
	}
	return options, settings
}

func flagName(arg string) string {
	name, _, _ := strings.Cut(strings.TrimLeft(arg, "-"), "=")
	return name
}

// valueOr points to a copy of the first value that is set, or to a zero.
func valueOr[T any](value, fallback *T) *T { return new(*cmp.Or(value, fallback, new(T))) }

func listOr(list, fallback []string) []string {
	if len(list) == 0 {
		list = fallback
	}
	return slices.Clone(list)
}

func lowered(list []string) (out []string) {
	for _, s := range list {
		out = append(out, strings.ToLower(s))
	}
	return out
}
