package environment

import (
	"encoding/json"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"github.com/lspfleet/lspfleet/internal/lang/common/projectfile"
)

// This file says which packages one install covers. A repository often has others, such as
// examples, which are installed by themselves and get their dependencies from the registry.

// IsMember reports whether an install in some folder covers the package at a path below it.
// read gives the text of a file in that folder, or "".
func IsMember(read func(name string) string, below string) bool {
	isMember := below == "."
	for _, pattern := range memberPatterns(read) {
		glob, isExcluded := strings.CutPrefix(pattern, "!")
		if doublestar.MatchUnvalidated(path.Clean(glob), below) {
			isMember = !isExcluded
		}
	}
	return isMember
}

// memberPatterns gathers them from each place where a package manager looks. What cannot be
// decoded has none.
func memberPatterns(read func(name string) string) []string {
	var pnpm, yarn struct{ Packages []string }
	_ = yaml.Unmarshal([]byte(read("pnpm-workspace.yaml")), &pnpm)

	var manifest struct{ Workspaces json.RawMessage }
	projectfile.DecodeCommentedJSON(read("package.json"), &manifest)
	if json.Unmarshal(manifest.Workspaces, &yarn.Packages) != nil {
		_ = json.Unmarshal(manifest.Workspaces, &yarn)
	}
	return append(pnpm.Packages, yarn.Packages...)
}
