package catalog

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/check/unresolved"
	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/config/preset"
	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file fills in one server's keys from its preset, and checks them.

// A Server is an enabled server with every key filled in. Its extensions and
// globs are in lower case.
type Server struct {
	config.Server
	// Index is its place in the catalog.
	Index  int
	Limits config.Limits
	// PresetName is the preset that was named or inferred, or "".
	PresetName string
	// Written has what the operator gave for the keys that tell one warm template
	// from another, with nothing filled in.
	Written config.Server
	// Unresolved is the keys of that name, compiled.
	Unresolved unresolved.Rules
	// ReadySign is ready_after, compiled, or nil.
	ReadySign *regexp.Regexp
	// GuessesFault says that the planted fault is the generic one, which a server
	// may miss in a file that it does check.
	GuessesFault bool

	// choice has the rules that say which projects it suits, or is nil. hosted are the extensions that it
	// takes beside its own, in a project with its components.
	choice *projects.Choice
	hosted []string
	// writtenExtensions are those that the operator gave. No project rules one out.
	writtenExtensions []string
	// namedLanguages are the keys of language_ids that are globs, in order.
	namedLanguages []string
	// leavesWrites says that a checker finds the problems of its writes.
	leavesWrites bool
}

// Companion reports whether s gives diagnostics only.
func (s *Server) Companion() bool { return *s.DiagnosticsOnly }

// identity is all that a child session may not change.
func (s *Server) identity() config.Server {
	c := s.Server
	c.TimeoutSeconds, c.MemoryLimitMB = 0, 0
	return c
}

func resolve(written config.Server, limits config.Limits) (*Server, error) {
	p, err := presetOf(&written)
	if err != nil {
		return nil, err
	}
	s := &Server{Server: preset.Apply(written, p), PresetName: p.Name}
	s.Written = config.Server{
		Args:                  slices.Clone(written.Args),
		Env:                   maps.Clone(written.Env),
		InitializationOptions: slices.Clone(written.InitializationOptions),
		Settings:              slices.Clone(written.Settings),
	}
	s.Limits, err = config.ServerLimits(limits, written)
	if err != nil {
		return nil, err
	}
	if runtime.GOOS == "windows" {
		s.Lifetime = cmp.Or(s.Lifetime, config.LifetimeQuery)
	}
	s.writtenExtensions = lowered(written.Extensions)
	s.joinChoice()
	s.GuessesFault = p.Name == "" && written.PlantedFault == nil
	if s.GuessesFault {
		s.PlantedFault = new(genericFault)
	}
	s.UncheckedReason = cmp.Or(s.UncheckedReason, "its settings or the project's may leave the file out; run the language's own checker on it")
	// Each check also fills in defaults, and the first fault is the one that is reported.
	return s, cmp.Or(
		s.checkProgram(),
		s.checkRoutes(),
		s.checkTables(written),
		s.checkEnvironment(),
		s.checkChoices(),
		s.checkWaits(written))
}

// genericFault is a syntax error in nearly every language.
const genericFault = ")]} lspfleet ([{ \"\n"

const defaultQuietMillis, maxQuietMillis = 1000, 60_000

// checkWaits checks the keys that say when the server has had its say.
func (s *Server) checkWaits(written config.Server) (err error) {
	barrier := s.Diagnostics == config.DiagnosticsBarrier
	switch {
	case barrier && s.Barrier == "":
		return errors.New(`diagnostics = "barrier" needs the request to wait for; give its method, such as barrier = "textDocument/hover"`)
	case !barrier && written.Barrier+written.BarrierParams != "":
		return errors.New(`barrier and barrier_params need diagnostics = "barrier"; set that, or remove them`)
	case s.BarrierParams != "" && !json.Valid([]byte(s.BarrierParams)):
		return errors.New("barrier_params is not JSON; correct it")
	case written.QuietMillis != 0 && s.Diagnostics != config.DiagnosticsQuiet:
		return errors.New(`quiet_ms needs diagnostics = "quiet"; set that, or remove it`)
	case s.QuietMillis < 0 || s.QuietMillis > maxQuietMillis:
		return fmt.Errorf("quiet_ms is %d; give 1 to %d", s.QuietMillis, maxQuietMillis)
	}
	s.QuietMillis = cmp.Or(s.QuietMillis, defaultQuietMillis)
	if s.ReadyAfter == "" {
		return nil
	}
	s.ReadySign, err = regexp.Compile(s.ReadyAfter)
	if err != nil {
		return fmt.Errorf("ready_after is %q (%w); correct it", s.ReadyAfter, err)
	}
	return nil
}

// presetOf also puts the name in s in lower case.
func presetOf(s *config.Server) (config.Server, error) {
	if s.Preset == "" {
		p, _ := preset.ForCommand(s.Command)
		return p, nil
	}
	err := Choose("preset", &s.Preset, append([]string{config.NoPreset}, preset.Names()...)...)
	p, _ := preset.Named(s.Preset)
	return p, err
}

func (s *Server) checkProgram() (err error) {
	switch {
	case s.Name == "":
		return errors.New(`it has no name; give name = "…", or a preset`)
	case len(s.Name) > 64 || strings.Trim(strings.ToLower(s.Name), "abcdefghijklmnopqrstuvwxyz0123456789._+#-") != "":
		return errors.New("its name must be at most 64 letters, digits and . _ + # -; rename it")
	case s.Command == "":
		return errors.New(`it has no command; give command = "…", or a preset`)
	case filepath.Base(s.Command) != s.Command:
		s.Command, err = AbsolutePath("command", s.Command)
		if err != nil {
			return err
		}
	}
	for i, helper := range s.Helpers {
		if filepath.Base(helper) != helper {
			s.Helpers[i], err = AbsolutePath("helpers", helper)
			if err != nil {
				return err
			}
		}
	}
	for i, path := range s.ReadPaths {
		s.ReadPaths[i], err = AbsolutePath("read_paths", path)
		if err != nil {
			return err
		}
	}
	for name, value := range s.Env {
		if name == "" || strings.ContainsAny(name, "=\x00") || strings.Contains(value, "\x00") {
			return fmt.Errorf(`env has the entry %q; give it as NAME = "value"`, name)
		}
	}
	return nil
}

func (s *Server) checkRoutes() error {
	if len(s.Extensions)+len(s.Files) == 0 {
		return errors.New(`it handles no files; give extensions, such as ["go"], or files`)
	}
	for _, extension := range s.Extensions {
		if bare := strings.TrimLeft(extension, "*."); bare != extension && bare != "" {
			return fmt.Errorf("extensions has %q; write it without the leading dot, as %q", extension, bare)
		}
		if strings.Trim(extension, ".") == "" || strings.ContainsAny(extension, `/\*?, `) {
			return fmt.Errorf(`extensions has %q; give one extension an entry, such as "go", and put globs under files`, extension)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(s.LanguageIDs)) {
		if strings.ContainsAny(key, "*/") {
			s.namedLanguages = append(s.namedLanguages, key)
		}
	}
	return cmp.Or(
		checkGlobs("language_ids", s.namedLanguages),
		checkGlobs("files", s.Files),
		checkGlobs("except_files", s.ExceptFiles),
		checkGlobs("project_files", s.ProjectFiles),
		checkEntries("empty_errors", s.EmptyErrors),
		checkEntries("unchecked_errors", s.UncheckedErrors),
		checkEntries("unchecked_codes", s.UncheckedCodes))
}

func (s *Server) checkEnvironment() (err error) {
	s.UnresolvedCure = cmp.Or(s.UnresolvedCure, "install the project's packages, or have the operator add their folder to read_paths")
	s.Unresolved, err = unresolved.NewRules(s.Server)
	for i := range s.RefusesEncodings {
		err = cmp.Or(err, Choose("refuses_encodings", &s.RefusesEncodings[i], string(workspace.Legacy), string(workspace.UTF16)))
	}
	return err
}

func checkEntries(key string, list []string) error {
	if slices.Contains(list, "") {
		return fmt.Errorf("%s has an empty entry, which would match too much; remove it", key)
	}
	return nil
}

func (s *Server) checkTables(written config.Server) error {
	var sections map[string]json.RawMessage
	if s.OptionsSection != "" {
		_ = json.Unmarshal(written.Settings, &sections) // checked below
	}
	return cmp.Or(checkObject("initialization_options", written.InitializationOptions),
		checkObject("workspace_code_options", written.WorkspaceCodeOptions),
		checkObject("settings", written.Settings), checkObject("settings."+s.OptionsSection, sections[s.OptionsSection]))
}

func checkObject(key string, raw json.RawMessage) error {
	// A null would wipe out the preset's options, which keep the server safe.
	var object *struct{}
	if raw != nil && (json.Unmarshal(raw, &object) != nil || object == nil) {
		return fmt.Errorf("%s is not a JSON object; correct it", key)
	}
	return nil
}

// AbsolutePath expands a leading ~ in the value of key, and refuses a relative
// path: it would mean something else in each workspace.
func AbsolutePath(key, path string) (string, error) {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("%s has %q, but %w; give an absolute path", key, path, err)
		}
		path = filepath.Join(home, rest)
	}
	if !filepath.IsAbs(path) {
		return "", fmt.Errorf("%s has the relative path %q; give an absolute one, or start it with ~/", key, path)
	}
	return filepath.Clean(path), nil
}
