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

// This file fills in the names of places that a configuration cannot know, such as ${scratch}.

// placeholder matches those names. Any other ${name} is left for the server, which may
// have some of its own.
var placeholder = lazy.Regexp(`\$\{(scratch|root|root_uri|package:[\w@./-]+)\}`)

// expand fills in the placeholders in a server's arguments, variables and tables.
func (k *Kit) expand(keys config.Server) (config.Server, error) {
	var failure error
	fill := func(text string, quote func(string) string) string {
		return placeholder.ReplaceAllStringFunc(text, func(match string) string {
			name := match[len("${") : len(match)-len("}")]
			place, err := k.placeNamed(name)
			if err != nil {
				failure = err
			}
			return quote(place)
		})
	}
	asIs := func(text string) string { return text }

	filled := keys
	filled.Args = nil
	for _, arg := range keys.Args {
		filled.Args = append(filled.Args, fill(arg, asIs))
	}
	filled.Env = map[string]string{}
	for name, value := range keys.Env {
		filled.Env[name] = fill(value, asIs)
	}
	for _, table := range []*json.RawMessage{&filled.InitializationOptions, &filled.Settings} {
		if *table != nil {
			*table = json.RawMessage(fill(string(*table), withinJSONString))
		}
	}
	return filled, failure
}

func withinJSONString(text string) string {
	quoted, _ := json.Marshal(text) // a string always encodes
	return string(quoted[1 : len(quoted)-1])
}

func (k *Kit) placeNamed(name string) (string, error) {
	switch name {
	case "scratch":
		return k.Place.Scratch, nil
	case "root":
		return k.Place.Root, nil
	case "root_uri":
		return lsp.URI(k.Place.Root), nil
	}
	name = strings.TrimPrefix(name, "package:")
	manifest := PackageFile(k.Found.Program, name+"/package.json")
	if manifest == "" {
		return "", fmt.Errorf("the package %s %w beside %s", name, ErrNotFound, k.Found.Program)
	}
	dir := filepath.Dir(manifest)
	k.Read(dir)
	k.Read(Installation(manifest)...)
	return dir, nil
}
