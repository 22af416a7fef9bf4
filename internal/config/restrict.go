package config

import (
	"cmp"
	"errors"
	"slices"

	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/messages"
)

// This file lays a project's own file over the operator's. A repository writes that file, so
// it can only take away.

// Restrict adds a project's own, untrusted, configuration. That can lower
// limits, switch off one server or checker (a table with its name and enabled = false) or
// switch off all (enabled = false under [capabilities.lsp]). Anything else is
// dropped with a warning. After an error c is unchanged.
func (c *Config) Restrict(project []byte) error {
	limits, err := FillLimits(c.Limits)
	if err != nil {
		return Error("configuration", err)
	}
	layer, err := decode(project, limits.MaxConfigBytes)
	if err == nil {
		_, err = FillLimits(layer.Limits)
	}
	if err != nil {
		return Error("project configuration", err)
	}

	var raised []string
	c.Limits, raised = Lower(limits, layer.Limits)
	for _, key := range raised {
		c.warn("project configuration: limits.%s is ignored, since a project can only lower a limit", key)
	}
	for _, key := range []string{"safety", "extra_actions", "report_hints", "library_locations", "allow_hardlinks", "fleet", "sandbox"} {
		if layer.defines(key) {
			c.warn("project configuration: %s is ignored, since only the operator can set it", key)
		}
	}
	c.restrictServers(layer)
	c.restrictCheckers(layer)
	return nil
}

func (c *Config) restrictServers(layer *file) {
	tables := layer.List
	for _, name := range layer.serverNames() {
		table := layer.Capabilities.LSP.Servers[name]
		table.Name = name
		tables = append(tables, table)
	}
	off := map[string]bool{}
	for _, table := range tables {
		if table.off() {
			off[Name(table.Server)] = true
		}
	}
	if i := slices.IndexFunc(tables, func(t serverTable) bool { return t.off() && !c.has(Name(t.Server)) }); i >= 0 {
		c.warn("project configuration: it switches off %.64q, but no server has that name", Name(tables[i].Server))
	}
	if i := slices.IndexFunc(tables, func(t serverTable) bool { return !t.off() }); i >= 0 {
		c.warn("project configuration: its server tables, such as %.64q, are dropped, since only the operator can configure a server",
			Name(tables[i].Server))
	}

	// A server's own bounds override the limits, so they are lowered too.
	l := layer.Limits
	c.Servers = slices.Clone(c.Servers)
	for i := range c.Servers {
		s := &c.Servers[i]
		s.Disabled = s.Disabled || layer.switchedOff() || off[Name(*s)]
		for _, timeout := range []int{l.TimeoutSeconds, l.SlotWaitSeconds, l.StartTimeoutSeconds, l.QueryTimeoutSeconds} {
			s.TimeoutSeconds = min(s.TimeoutSeconds, cmp.Or(timeout, s.TimeoutSeconds))
		}
		s.MemoryLimitMB = min(s.MemoryLimitMB, cmp.Or(l.MemoryLimitMB, s.MemoryLimitMB))
	}
}

// restrictCheckers also takes the name of a preset that a server brings, for which the
// operator has no table.
func (c *Config) restrictCheckers(layer *file) {
	c.Checkers = slices.Clone(c.Checkers)
	for _, table := range layer.CheckerList {
		name := CheckerName(table.Checker)
		i := slices.IndexFunc(c.Checkers, func(own Checker) bool { return CheckerName(own) == name })
		switch {
		case !table.off():
			c.warn("project configuration: its checker %.64q is dropped, since only the operator can configure one", name)
		case i >= 0:
			c.Checkers[i].Disabled = true
		default:
			c.Checkers = append(c.Checkers, Checker{Name: name, Disabled: true})
		}
	}
	l := layer.Limits
	for i := range c.Checkers {
		own := &c.Checkers[i]
		own.Disabled = own.Disabled || layer.switchedOff()
		own.TimeoutSeconds = min(own.TimeoutSeconds, cmp.Or(l.CheckerTimeoutSeconds, l.TimeoutSeconds, own.TimeoutSeconds))
		own.MemoryLimitMB = min(own.MemoryLimitMB, cmp.Or(l.MemoryLimitMB, own.MemoryLimitMB))
	}
}

func (c *Config) has(name string) bool {
	return slices.ContainsFunc(c.Servers, func(s Server) bool { return Name(s) == name })
}

// Error gives a fault in a configuration its code, and says where it is.
func Error(where string, err error) error {
	code := messages.CodeInvalidArgument
	if errors.Is(err, ErrTooLarge) {
		code = messages.CodeLimitExceeded
	}
	return fail.New(code, "%s: %w", where, err)
}
