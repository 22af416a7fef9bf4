package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/config/preset"
	"github.com/lspfleet/lspfleet/internal/lang"
	"github.com/lspfleet/lspfleet/internal/verdict"
)

// This file resolves the checkers: those of the [[checkers]] tables, and those that the
// servers' presets bring. A table with a preset takes the place of one that is brought, unless
// it is optional (optional.go).

func (c *Catalog) addCheckers(tables []config.Checker) error {
	var named []string
	for i, table := range tables {
		name := config.CheckerName(table)
		// A table that only switches off a preset needs no other key.
		if table.Disabled && table.Command == "" {
			named = append(named, name, strings.ToLower(table.Preset))
			continue
		}
		checker, err := c.resolveChecker(table)
		if err == nil && !table.Disabled && c.checkerNamed(name) != nil {
			err = errors.New("two checkers have this name; rename one")
		}
		if err != nil {
			return inTable("checker", i, name, err)
		}
		named = append(named, name, checker.Preset)
		switch {
		case table.Disabled:
		case table.Optional && checker.Preset != "":
			c.addOptional(checker)
		default:
			c.Checkers = append(c.Checkers, checker)
		}
	}
	for _, p := range lang.Checkers() {
		if brought := c.brought(p); brought != nil && !slices.Contains(named, p.Name) {
			c.Checkers = append(c.Checkers, brought)
		}
	}

	for _, s := range c.Servers {
		// The key names a checker only if that can take over the writes.
		s.leavesWrites = s.RunWorkspaceCode && c.checkerOfPreset(s.Checker) != nil
	}
	for _, checker := range c.Checkers {
		checker.AtWrites = !slices.ContainsFunc(c.Servers, func(s *Server) bool { return s.ChecksWrites() && s.IsJudgedBy(checker) })
	}
	return nil
}

// brought makes a preset's checker, or returns nil if no server brings it. It gets what the operator has
// given the server of the same preset, or else the first of those.
func (c *Catalog) brought(p verdict.Preset) *verdict.Checker {
	bringers := slices.DeleteFunc(slices.Clone(c.Servers), func(s *Server) bool {
		return s.Checker != p.Name && (s.Checker == config.CheckerServer || !slices.Contains(p.Servers, s.PresetName))
	})
	if len(bringers) == 0 {
		return nil
	}
	var servers []*config.Server
	for _, s := range bringers {
		server := s.Server
		server.Preset = s.PresetName
		servers = append(servers, &server)
	}
	isProjectFile := func(file string) bool {
		return slices.ContainsFunc(bringers, func(s *Server) bool { return s.IsProjectFile(file) })
	}
	s := bringers[0]
	if i := slices.IndexFunc(bringers, func(s *Server) bool { return s.PresetName == p.Name }); i >= 0 {
		s = bringers[i]
	}
	keys := config.Checker{
		Name: p.Name, Preset: p.Name, Extensions: p.Extensions,
		Env: s.Written.Env, ReadPaths: s.ReadPaths, RunWorkspaceCode: s.RunWorkspaceCode,
	}
	keys.Optional = p.HasServerlessProjects
	limits := c.Limits
	limits.MemoryLimitMB = s.Limits.MemoryLimitMB
	// Server stays the first, by which a language's checkers agree on who judges a project that names none.
	return &verdict.Checker{
		Checker: keys, Rules: p, Limits: limits, Server: servers[0], Servers: servers,
		Handles: routesOf(keys).Handles, IsProjectFile: isProjectFile,
	}
}

// routesOf matches a checker's files as a server's are matched.
func routesOf(keys config.Checker) *Server {
	return &Server{Server: config.Server{Extensions: keys.Extensions, Files: keys.Files}}
}

func (c *Catalog) resolveChecker(keys config.Checker) (*verdict.Checker, error) {
	keys.Name = config.CheckerName(keys)
	keys.Args = slices.Clone(keys.Args)
	keys.Env = maps.Clone(keys.Env)
	keys.Extensions = lowered(keys.Extensions)
	keys.Files = lowered(keys.Files)
	keys.Markers = lowered(keys.Markers)

	rules, err := rulesOf(&keys)
	if err != nil {
		return nil, err
	}
	// The keys that it shares with a server are checked as a server's.
	shared := routesOf(keys)
	shared.Name = keys.Name
	shared.Command = cmp.Or(keys.Command, keys.Preset)
	shared.Env = keys.Env
	shared.ReadPaths = slices.Clone(keys.ReadPaths)
	if err := cmp.Or(shared.checkProgram(), shared.checkRoutes(), checkGlobs("markers", keys.Markers)); err != nil {
		return nil, err
	}
	keys.ReadPaths = shared.ReadPaths
	if keys.Command != "" {
		keys.Command = shared.Command
	}
	limits, err := config.CheckerLimits(c.Limits, keys)
	shared.ProjectFiles = projectFilesOf(keys, rules)
	return &verdict.Checker{Checker: keys, Rules: rules, Limits: limits, Handles: shared.Handles, IsProjectFile: shared.IsProjectFile}, err
}

// projectFilesOf are a checker's markers, or those of the servers that could have brought it.
func projectFilesOf(keys config.Checker, rules verdict.Preset) []string {
	globs := slices.Clone(keys.Markers)
	for _, name := range rules.Servers {
		server, _ := preset.Named(name)
		globs = append(globs, lowered(server.ProjectFiles)...)
	}
	return globs
}

// rulesOf finds a table's preset, and fills in the keys that come from it.
func rulesOf(keys *config.Checker) (verdict.Preset, error) {
	if keys.Preset == "" {
		markers := keys.Markers
		return verdict.Custom(*keys, func(file string) bool { return matchAny(markers, strings.ToLower(file)) })
	}
	presets := lang.Checkers()
	var names []string
	for _, p := range presets {
		names = append(names, p.Name)
	}
	if err := Choose("preset", &keys.Preset, names...); err != nil {
		return verdict.Preset{}, err
	}
	if keys.Pattern != "" || keys.Format != "" || len(keys.Markers)+len(keys.Extensions)+len(keys.Files) > 0 {
		return verdict.Preset{}, errors.New(
			"a preset knows its own pattern, format, markers, extensions and files; remove those keys, or the preset")
	}
	p := presets[slices.Index(names, keys.Preset)]
	keys.Extensions = p.Extensions
	return p, nil
}

func lowered(list []string) (out []string) {
	for _, text := range list {
		out = append(out, strings.ToLower(text))
	}
	return out
}

func (c *Catalog) checkerNamed(name string) *verdict.Checker {
	if i := slices.IndexFunc(c.Checkers, func(k *verdict.Checker) bool { return k.Name == name }); i >= 0 {
		return c.Checkers[i]
	}
	return nil
}

func (c *Catalog) checkerOfPreset(preset string) *verdict.Checker {
	if i := slices.IndexFunc(c.Checkers, func(k *verdict.Checker) bool { return k.Preset == preset }); i >= 0 {
		return c.Checkers[i]
	}
	return nil
}

// EnabledChecker finds the keys of the checker that has some preset.
func (c *Catalog) EnabledChecker(preset string) (config.Checker, bool) {
	if checker := c.checkerOfPreset(preset); checker != nil {
		return checker.Checker, true
	}
	return config.Checker{}, false
}

// narrowCheckers is the checkers' part of [Catalog.Narrow].
func (c *Catalog) narrowCheckers(parent *Catalog) error {
	identity := func(k config.Checker) config.Checker {
		k.TimeoutSeconds, k.MemoryLimitMB = 0, 0
		return k
	}
	// What a server brings is the parent's to switch off.
	c.Checkers = slices.DeleteFunc(c.Checkers, func(k *verdict.Checker) bool {
		return k.Server != nil && parent.checkerNamed(k.Name) == nil
	})
	for _, checker := range c.Checkers {
		inherited := parent.checkerNamed(checker.Name)
		switch {
		case checker.Server != nil, checker.Optional && inherited != nil && inherited.Optional:
			checker.Checker, checker.Server, checker.Servers = inherited.Checker, inherited.Server, inherited.Servers
		case inherited == nil || !reflect.DeepEqual(identity(checker.Checker), identity(inherited.Checker)):
			return fmt.Errorf("checker %q is not configured as in the parent session; a child can only leave checkers out or lower limits",
				checker.Name)
		}
		checker.Limits, _ = config.Lower(inherited.Limits, checker.Limits)
	}
	return nil
}

// IsEmpty reports whether nothing is enabled.
func (c *Catalog) IsEmpty() bool { return len(c.Servers)+len(c.Checkers) == 0 }

// ChecksWrites is false for a server that only navigates, and leaves writes to a checker.
func (s *Server) ChecksWrites() bool { return !s.leavesWrites }

// IsJudgedBy reports whether a checker judges the language that a server navigates. A
// linter is its own judge.
func (s *Server) IsJudgedBy(checker *verdict.Checker) bool {
	sharesExtension := slices.ContainsFunc(s.Extensions, func(extension string) bool { return checker.Handles("a." + extension) })
	sharesGlob := slices.ContainsFunc(s.Files, func(glob string) bool { return slices.Contains(checker.Files, glob) })
	return !s.Companion() && (sharesExtension || sharesGlob)
}

// Checks reports whether a server checks a file, or a checker in place of one. Of an optional
// checker, only a plan can tell.
func (c *Catalog) Checks(path string) bool {
	standsIn := func(checker *verdict.Checker) bool { return !checker.Optional && c.LeavesTo(checker, path) }
	return c.ServersFor(path) != nil || slices.ContainsFunc(c.Checkers, standsIn)
}
