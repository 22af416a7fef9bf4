package environment

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file tells the packages that a project takes from their sources. Those need not be built,
// or even installed.

// A resolution is what a tsconfig, with all that it extends, says of where imports lead.
type resolution struct {
	// dir is the tsconfig's folder. pathsDir is that of the file which gave paths.
	dir, pathsDir, baseURL string
	paths                  map[string][]string
	conditions             []string
	// references are the absolute paths of the projects that tsc builds first.
	references []string
}

// resolutionsAt reads the nearest tsconfig, and those beside it that it only gathers.
func (n Node) resolutionsAt(dir string) (all []*resolution) {
	home := n.Nearest(dir, "tsconfig.json", "jsconfig.json")
	if home == "" {
		return nil
	}
	files := []string{filepath.Join(home, "tsconfig.json"), filepath.Join(home, "jsconfig.json")}
	for i := 0; i < len(files); i++ {
		r := &resolution{dir: home}
		r.read(files[i], map[string]bool{})
		all = append(all, r)
		for _, reference := range r.references {
			if filepath.Dir(reference) == home && filepath.Ext(reference) == ".json" && !slices.Contains(files, reference) {
				files = append(files, reference)
			}
		}
	}
	return all
}

// read lays a file over the files that it extends.
func (r *resolution) read(file string, seen map[string]bool) {
	file = projects.Real(file)
	if seen[file] {
		return
	}
	seen[file] = true
	dir := filepath.Dir(file)
	config := projects.ReadJSON[struct {
		Extends         json.RawMessage
		References      []struct{ Path string }
		CompilerOptions struct {
			BaseURL          string
			Paths            map[string][]string
			CustomConditions []string
		}
	}](file)
	bases := []string{""}
	if json.Unmarshal(config.Extends, &bases[0]) != nil {
		_ = json.Unmarshal(config.Extends, &bases)
	}
	for _, name := range bases {
		if base := resolveBase(dir, name); base != "" {
			for _, suffix := range []string{"/tsconfig.json", ".json", ""} {
				r.read(base+suffix, seen)
			}
		}
	}

	options := config.CompilerOptions
	if options.BaseURL != "" {
		r.baseURL = r.locate(dir, options.BaseURL)
	}
	if options.Paths != nil {
		r.paths, r.pathsDir = options.Paths, dir
	}
	if options.CustomConditions != nil {
		r.conditions = options.CustomConditions
	}
	r.references = nil // they are not inherited
	for _, reference := range config.References {
		r.references = append(r.references, r.locate(dir, reference.Path))
	}
}

func (r *resolution) locate(dir, path string) string {
	if rest, ok := strings.CutPrefix(path, "${configDir}"); ok {
		return filepath.Join(r.dir, rest)
	}
	return projects.From(dir, path)
}

// moduleEndings are what the compiler tries after a path.
var moduleEndings = strings.Fields(".ts .tsx .mts .cts .d.ts .js .jsx /index.ts /index.tsx /index.d.ts /index.js")

// maps reports whether paths or baseUrl lead an import to a file.
func (r *resolution) maps(name string) bool {
	var places []string
	if r.baseURL != "" {
		places = append(places, filepath.Join(r.baseURL, name))
	}
	for pattern, targets := range r.paths {
		star, matches := imports.MatchStar(pattern, name)
		for _, target := range targets {
			if matches {
				places = append(places, r.locate(cmp.Or(r.baseURL, r.pathsDir), strings.Replace(target, "*", star, 1)))
			}
		}
	}
	return slices.ContainsFunc(places, func(place string) bool {
		exists := func(ending string) bool { return projects.Has(place+ending, ".") }
		return isScript(place) && exists("") || slices.ContainsFunc(moduleEndings, exists)
	})
}

// aliases reports whether an entry of paths is meant for a name. Neither baseUrl nor "*" is, since a
// source there may only share its name with a package.
func (r *resolution) aliases(name string) bool {
	for pattern := range r.paths {
		if _, matches := imports.MatchStar(pattern, name); matches && !strings.HasPrefix(pattern, "*") {
			return true
		}
	}
	return false
}

// builds reports whether tsc builds the package in a folder as a part of this project.
func (r *resolution) builds(dir string) bool {
	return slices.ContainsFunc(r.references, func(reference string) bool { return workspace.Within(dir, reference) })
}

// conditionalFile matches a condition of a package's exports, and its file.
var conditionalFile = lazy.Regexp(`"([^"]+)"\s*:\s*"([^"]+)"`)

// hasTypes reports whether an entry of the package in a folder has a file that the compiler prefers to the built one.
func hasTypes(dir string, entry []byte, all []*resolution) bool {
	return slices.ContainsFunc(conditionalFile.FindAllStringSubmatch(string(entry), -1), func(match []string) bool {
		isCustom := slices.ContainsFunc(all, func(r *resolution) bool { return slices.Contains(r.conditions, match[1]) })
		return (match[1] == "types" || isCustom) && projects.Has(dir, match[2])
	})
}
