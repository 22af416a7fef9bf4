package toolchain

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
)

// placeholder matches the names of places that a configuration cannot know. Any
// other ${name} is left for the server, which may have some of its own.
var placeholder = lazy.Regexp(`\$\{(scratch|root|root_uri|package:[\w@./-]+)\}`)

// expand fills in the placeholders in a server's arguments, variables and tables.
func (s *search) expand(server config.Server) (_ config.Server, err error) {
	fill := func(text string, quote func(string) string) string {
		return placeholder.ReplaceAllStringFunc(text, func(match string) string {
			place, missing := s.place(match[len("${") : len(match)-len("}")])
			if missing != nil {
				err = missing
			}
			return quote(place)
		})
	}
	asIs := func(text string) string { return text }
	args, env := server.Args, server.Env
	server.Args, server.Env = nil, map[string]string{}
	for _, arg := range args {
		server.Args = append(server.Args, fill(arg, asIs))
	}
	for name, value := range env {
		server.Env[name] = fill(value, asIs)
	}
	for _, table := range []*json.RawMessage{&server.InitializationOptions, &server.Settings} {
		if *table != nil {
			*table = json.RawMessage(fill(string(*table), withinJSONString))
		}
	}
	return server, err
}

func withinJSONString(text string) string {
	quoted, _ := json.Marshal(text) // a string always encodes
	return string(quoted[1 : len(quoted)-1])
}

func (s *search) place(name string) (string, error) {
	switch name {
	case "scratch":
		return s.Scratch, nil
	case "root":
		return s.Root, nil
	case "root_uri":
		return lsp.URI(s.Root), nil
	}
	name = strings.TrimPrefix(name, "package:")
	manifest := packageFile(s.Program, name+"/package.json")
	if manifest == "" {
		return "", fmt.Errorf("the package %s %w beside %s", name, ErrNotFound, s.Program)
	}
	dir := filepath.Dir(manifest)
	s.ReadPaths = append(append(s.ReadPaths, dir), installation(manifest)...)
	return dir, nil
}

// useHelpers makes the programs that a server runs runnable. Without them most
// servers start all the same, and call every file clean.
func (s *search) useHelpers() error {
	for _, helper := range s.server.Helpers {
		// A server that is given by its path often has them beside it.
		if beside := filepath.Join(filepath.Dir(s.Program), helper); exists(beside) && !s.untrusted(beside) {
			helper = beside
		}
		if _, err := s.use(helper); err != nil {
			return fmt.Errorf("it checks nothing without its helper: %w", err)
		}
	}
	return nil
}
