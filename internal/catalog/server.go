package catalog

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/preset"
	"github.com/lspfleet/lspfleet/internal/toolchain"
)

// A Server is an enabled server with every key filled in. Its extensions and
// globs are in lower case.
type Server struct {
	config.Server
	// Index is its place in the catalog.
	Index  int
	Limits config.Limits
	// Known is its preset, which is empty if it has none.
	Known preset.Preset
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
	s := &Server{Server: overlay(written, p), Known: p}
	s.Limits, err = config.ServerLimits(limits, written)
	if runtime.GOOS == "windows" {
		s.Lifetime = cmp.Or(s.Lifetime, config.LifetimeQuery)
	}
	return s, cmp.Or(err, s.checkProgram(), s.checkRoutes(),
		checkObject("initialization_options", written.InitializationOptions), checkObject("settings", written.Settings),
		Choose("lifetime", &s.Lifetime, config.LifetimeSession, config.LifetimeQuery),
		Choose("diagnostics", &s.Diagnostics, config.DiagnosticsAuto, config.DiagnosticsPull, config.DiagnosticsPush, config.DiagnosticsTSServer),
		Choose("reopen", &s.Reopen, config.ReopenSilent, config.ReopenIncludes, config.ReopenNever),
		Choose("ready", &s.Ready, config.ReadyProgress, config.ReadyIndexing, config.ReadyServerStatus, config.ReadyFirstAnswer, config.ReadyNone),
		Choose("project_reload", &s.ProjectReload, config.ReloadRestart, config.ReloadNotify),
		Choose("toolchain", &s.Toolchain, toolchain.Names()...))
}

// presetOf also puts the name in s in lower case.
func presetOf(s *config.Server) (preset.Preset, error) {
	if s.Preset == "" {
		p, _ := preset.ForCommand(s.Command)
		return p, nil
	}
	names := []string{config.NoPreset}
	for _, p := range preset.All() {
		names = append(names, p.Name)
	}
	err := Choose("preset", &s.Preset, names...)
	p, _ := preset.Named(s.Preset)
	return p, err
}

// overlay fills in s from p. The result shares no memory with the host's
// configuration.
func overlay(s config.Server, p preset.Preset) config.Server {
	s.Name = config.Name(s)
	s.Command = cmp.Or(s.Command, p.Command)
	s.Args = listOr(s.Args, p.Args)
	for _, flag := range p.Flags {
		if !slices.ContainsFunc(s.Args, func(arg string) bool { return flagName(arg) == flagName(flag) }) {
			s.Args = append(s.Args, flag)
		}
	}
	if len(s.Extensions)+len(s.Files) == 0 {
		s.Extensions, s.Files = p.Extensions, p.Files
	}
	s.Extensions, s.Files = lowered(s.Extensions), lowered(s.Files)
	s.ProjectFiles = lowered(listOr(s.ProjectFiles, p.ProjectFiles))
	s.EmptyErrors = listOr(s.EmptyErrors, p.EmptyErrors)
	s.ReadPaths = slices.Concat(p.ReadPaths, s.ReadPaths)

	env, ids := map[string]string{}, map[string]string{}
	maps.Copy(env, p.Env)
	maps.Copy(env, s.Env)
	if s.LanguageID == "" {
		s.LanguageID = p.LanguageID
		maps.Copy(ids, p.LanguageIDs)
	}
	for extension, id := range s.LanguageIDs {
		ids[strings.ToLower(strings.TrimPrefix(extension, "."))] = id
	}
	s.Env, s.LanguageIDs = env, ids

	s.InitializationOptions = slices.Clone(preset.Merge(p.InitializationOptions, s.InitializationOptions))
	s.Settings = slices.Clone(preset.Merge(p.Settings, s.Settings))
	s.DynamicRegistration = new(*cmp.Or(s.DynamicRegistration, p.DynamicRegistration, new(false)))
	s.DiagnosticsOnly = new(*cmp.Or(s.DiagnosticsOnly, p.DiagnosticsOnly, new(false)))
	s.Toolchain = cmp.Or(s.Toolchain, p.Toolchain)
	s.Diagnostics = cmp.Or(s.Diagnostics, p.Diagnostics)
	s.Reopen = cmp.Or(s.Reopen, p.Reopen)
	s.Ready = cmp.Or(s.Ready, p.Ready)
	s.ProjectReload = cmp.Or(s.ProjectReload, p.ProjectReload)
	return s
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
		if s.Command, err = AbsolutePath("command", s.Command); err != nil {
			return err
		}
	}
	for i, path := range s.ReadPaths {
		if s.ReadPaths[i], err = AbsolutePath("read_paths", path); err != nil {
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
	if slices.Contains(s.EmptyErrors, "") {
		return errors.New("empty_errors has an empty entry, which would match every error; remove it")
	}
	return cmp.Or(checkGlobs("files", s.Files), checkGlobs("project_files", s.ProjectFiles))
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

func flagName(arg string) string {
	name, _, _ := strings.Cut(strings.TrimLeft(arg, "-"), "=")
	return name
}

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
