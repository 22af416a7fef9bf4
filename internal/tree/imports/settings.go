package imports

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/tailscale/hujson"
)

// inertKeys are the settings of a project file that no type checker reads.
var inertKeys = map[string][]string{
	"package.json": strings.Fields(`scripts version description keywords author contributors license homepage bugs repository
		funding files private publishConfig engines packageManager prettier eslintConfig jest lint-staged`),
	"pyproject.toml": strings.Fields(`project.version project.description project.readme project.authors project.maintainers
		project.license project.keywords project.classifiers project.urls project.scripts
		tool.ruff tool.black tool.isort tool.pytest tool.coverage`),
	"cargo.toml": strings.Fields(`package.description package.authors package.keywords package.categories package.homepage
		package.repository package.documentation badges`),
}

// settings is the digest of what a project file tells a checker. It reports
// false for a syntax error.
func settings(file, text string) (digest, bool) {
	if problems, _ := ProjectProblems(file, text); len(problems) > 0 {
		return 0, false
	}
	switch name := strings.ToLower(path.Base(file)); {
	case name == "go.mod" || name == "go.work":
		var d digest
		for line := range strings.Lines(text) {
			if code, _, _ := strings.Cut(line, "//"); strings.TrimSpace(code) != "" {
				d = d.with(strings.Join(strings.Fields(code), " "))
			}
		}
		return d, true
	case extension(name) == ".toml":
		// Its shape is its author's to choose.
		var table map[string]any
		_, err := toml.Decode(text, &table)
		for _, dotted := range inertKeys[name] {
			outer, inner, isNested := strings.Cut(dotted, ".")
			if nested, _ := table[outer].(map[string]any); isNested {
				if delete(nested, inner); len(nested) > 0 {
					continue
				}
			}
			delete(table, outer)
		}
		canonical, encodingErr := json.Marshal(table)
		return digestOf(string(canonical)), err == nil && encodingErr == nil
	case extension(name) == ".json" && name != "compile_commands.json":
		// The order of keys stays, as it decides among a package's exports.
		value, err := hujson.Parse([]byte(text + "\n"))
		object, isObject := value.Value.(*hujson.Object)
		if err != nil || !isObject {
			return 0, false
		}
		object.Members = slices.DeleteFunc(object.Members, func(m hujson.ObjectMember) bool {
			key, _ := m.Name.Value.(hujson.Literal)
			return slices.Contains(inertKeys[name], key.String())
		})
		value.Minimize()
		return digestOf(value.String()), true
	}
	return digestOf(text), true
}
