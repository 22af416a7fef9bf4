// Package preset reads the presets of servers, and lays an operator's keys over one.
//
// A preset is a TOML file in its language's folder, below internal/lang.
package preset

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/lang"
)

// An entry is parsed when it is first needed, since the command starts anew for
// each hook, and most configurations name one or two presets.
type entry struct {
	name   string
	server func() config.Server
}

var index = sync.OnceValue(func() (list []entry) {
	for _, file := range lang.ServerFiles() {
		server := sync.OnceValue(func() config.Server { return parse(file) })
		list = append(list, entry{file.Name, server})
	}
	return list
})

func parse(file lang.ServerFile) config.Server {
	cfg, err := config.Parse(file.TOML())
	if err != nil || len(cfg.Servers) != 1 {
		panic(fmt.Sprintf("the preset %s is not a configuration with one server: %v", file.Name, err))
	}
	return cfg.Servers[0]
}

// Names lists the names of the presets. Of two for one language, the faster comes first.
func Names() (names []string) {
	for _, e := range index() {
		names = append(names, e.name)
	}
	return names
}

// All lists the presets in that order. Their lists and tables are shared, and must not be
// changed.
func All() (all []config.Server) {
	for _, e := range index() {
		all = append(all, e.server())
	}
	return all
}

// Named finds a preset by its name.
func Named(name string) (config.Server, bool) {
	for _, e := range index() {
		if e.name == name {
			return e.server(), true
		}
	}
	return config.Server{}, false
}

// ForFile finds the first preset that would navigate a file, by its extension.
func ForFile(file string) (config.Server, bool) {
	extension := strings.ToLower(strings.TrimPrefix(filepath.Ext(file), "."))
	for _, p := range All() {
		isLinter := p.DiagnosticsOnly != nil && *p.DiagnosticsOnly
		if !isLinter && slices.Contains(p.Extensions, extension) {
			return p, true
		}
	}
	return config.Server{}, false
}

// ForCommand finds the preset whose program a command names, with or without
// a folder or a version, as in /usr/bin/clangd-19. One that needs run_workspace_code
// must be named, since it would stop a server that was configured without it.
func ForCommand(command string) (config.Server, bool) {
	program := strings.TrimSuffix(filepath.Base(command), ".exe")
	program = strings.TrimRight(program, "-.0123456789")
	for _, e := range index() {
		if p := e.server(); p.Command == program && p.NeedsWorkspaceCode == nil {
			return p, true
		}
	}
	return config.Server{}, false
}
