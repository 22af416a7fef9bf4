// Package catalog turns a configuration into what a session works from: its
// enabled servers and checkers with their presets and limits filled in, and the routes from
// files to them. A catalog never changes once it is built, but for which server suits a project.
package catalog

import (
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

var (
	basicActions = []messages.Action{
		messages.Status, messages.Symbols, messages.Definition, messages.References,
		messages.Hover, messages.Diagnostics, messages.Stop,
	}
	extraActions = []messages.Action{
		messages.Search, messages.Implementation, messages.Callers, messages.Callees, messages.Read, messages.Tests,
	}
)

// A Catalog is the fixed part of a session.
type Catalog struct {
	Servers          []*Server
	Checkers         []*verdict.Checker
	Limits           config.Limits
	Actions          []messages.Action
	Strict           bool
	ReportHints      bool
	LibraryLocations bool
	AllowHardlinks   []string

	// choices are the rules of the servers' languages. chooser is nil until [Catalog.In] has named a workspace.
	choices []*projects.Choice
	chooser *chooser
}

// Build checks cfg and resolves it.
func Build(cfg config.Config) (*Catalog, error) {
	limits, err := config.FillLimits(cfg.Limits)
	if err != nil {
		return nil, err
	}
	if err := Choose("safety", &cfg.Safety, config.SafetyStandard, config.SafetyStrict); err != nil {
		return nil, err
	}
	if err := checkGlobs("allow_hardlinks", cfg.AllowHardlinks); err != nil {
		return nil, err
	}
	c := &Catalog{
		Limits:           limits,
		Actions:          slices.Clone(basicActions),
		Strict:           cfg.Safety == config.SafetyStrict,
		ReportHints:      cfg.ReportHints,
		LibraryLocations: cfg.LibraryLocations,
		AllowHardlinks:   slices.Clone(cfg.AllowHardlinks),
	}
	var chosen []messages.Action
	for _, written := range cfg.ExtraActions {
		action := messages.Action(strings.ToLower(string(written)))
		if !IsExtra(action) {
			return nil, fmt.Errorf("extra_actions has %q; choose from %v", written, extraActions)
		}
		chosen = append(chosen, action)
	}
	for _, action := range extraActions {
		if slices.Contains(chosen, action) {
			c.Actions = append(c.Actions, action)
		}
	}
	for i, written := range cfg.Servers {
		s, err := resolve(written, limits)
		if err == nil && !s.Disabled {
			err = c.add(s)
		}
		if err != nil {
			return nil, inTable("server", i, config.Name(written), err)
		}
	}
	if err := c.addCheckers(cfg.Checkers); err != nil {
		return nil, err
	}
	return c, nil
}

// inTable says which table has a fault: by its name, or else by its place.
func inTable(kind string, index int, name string, err error) error {
	if name == "" {
		return fmt.Errorf("%s %d: %w", kind, index+1, err)
	}
	return fmt.Errorf("%s %q: %w", kind, name, err)
}

// IsExtra reports whether action is one that needs opting in to.
func IsExtra(action messages.Action) bool { return slices.Contains(extraActions, action) }

func (c *Catalog) add(s *Server) error {
	for _, other := range c.Servers {
		if other.Name == s.Name {
			return fmt.Errorf("two servers have this name; rename one")
		}
		if s.Companion() || other.Companion() {
			continue
		}
		for _, claim := range slices.Concat(s.Extensions, s.Files) {
			isShared := slices.Contains(other.Extensions, claim) || slices.Contains(other.Files, claim)
			if isShared && !s.canBeToldFrom(other, claim) {
				return fmt.Errorf("server %q also handles %q; disable one, or give one diagnostics_only = true", other.Name, claim)
			}
		}
	}
	if s.choice != nil && !slices.Contains(c.choices, s.choice) {
		c.choices = append(c.choices, s.choice)
	}
	s.Index = len(c.Servers)
	c.Servers = append(c.Servers, s)
	return nil
}

// Narrow makes c, which nothing uses yet, no wider than its parent's catalog.
func (c *Catalog) Narrow(parent *Catalog) error {
	for _, s := range c.Servers {
		inherited := parent.Named(s.Name)
		if inherited == nil || !reflect.DeepEqual(s.identity(), inherited.identity()) {
			return fmt.Errorf("server %q is not configured as in the parent session; a child can only leave servers out or lower limits", s.Name)
		}
		s.Limits, _ = config.Lower(inherited.Limits, s.Limits)
	}
	c.Limits, _ = config.Lower(parent.Limits, c.Limits)
	c.Strict = c.Strict || parent.Strict
	c.LibraryLocations = c.LibraryLocations && parent.LibraryLocations
	c.Actions = slices.DeleteFunc(c.Actions, func(a messages.Action) bool { return !slices.Contains(parent.Actions, a) })
	c.AllowHardlinks = slices.DeleteFunc(c.AllowHardlinks, func(g string) bool { return !slices.Contains(parent.AllowHardlinks, g) })
	return c.narrowCheckers(parent)
}

// Named finds an enabled server, or returns nil.
func (c *Catalog) Named(name string) *Server {
	if i := slices.IndexFunc(c.Servers, func(s *Server) bool { return s.Name == name }); i >= 0 {
		return c.Servers[i]
	}
	return nil
}

// Navigator is the server that answers navigation for a file, or nil.
func (c *Catalog) Navigator(path string) *Server {
	var rivals []*Server
	bestFit := 1
	for _, s := range c.Servers {
		fit := s.fit(path)
		if s.Companion() || fit < bestFit {
			continue
		}
		if fit > bestFit {
			rivals, bestFit = nil, fit
		}
		rivals = append(rivals, s)
	}
	switch {
	case rivals == nil:
		return nil
	case bestFit == globFit:
		return rivals[0] // the operator has chosen
	}
	return c.choose(rivals, path)
}

// ServersFor lists the servers that report on a file: its navigator, then its
// companions.
func (c *Catalog) ServersFor(path string) (servers []*Server) {
	if s := c.Navigator(path); s != nil {
		servers = append(servers, s)
	}
	for _, s := range c.Servers {
		if s.Companion() && s.Handles(path) {
			servers = append(servers, s)
		}
	}
	return servers
}

func checkGlobs(key string, globs []string) error {
	for _, glob := range globs {
		// A path has no empty, . or .. element, so such a glob would match nothing.
		if !fs.ValidPath(glob) || !doublestar.ValidatePattern(glob) {
			return fmt.Errorf(`%s has %q; give a glob relative to the root, such as "vendor/**"`, key, glob)
		}
	}
	return nil
}

// Patient returns a copy whose servers have the longest time-outs, and stay
// between calls: for filling an empty cache.
func (c *Catalog) Patient() *Catalog {
	patient := *c
	patient.Servers = nil
	for _, s := range c.Servers {
		server := *s
		server.Lifetime = config.LifetimeSession
		server.Limits, _ = config.ServerLimits(s.Limits, config.Server{TimeoutSeconds: config.MaxTimeoutSeconds})
		patient.Servers = append(patient.Servers, &server)
	}
	return &patient
}
