package checker

// This file finds a build tool. A project's wrapper would download one, so it is never run. It only
// chooses among those that the user's own runs of a wrapper have installed.

import (
	"path"
	"path/filepath"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/verdict"
)

// distribution finds the name of a wrapper's archive. One that matches cannot lead out of a folder, nor act as a pattern.
var distribution = lazy.Regexp(`(?m)^\s*distributionUrl\s*[=:].*/((?:apache-maven|gradle)-\d[\w.-]*?)(?:-bin|-all)?\.zip\s*$`)

// A wrapper says where a tool's wrappers keep their settings and their downloads.
type wrapper struct {
	// program is the tool's name on PATH.
	program string
	// settings is relative to the build's folder, and home is the user's folder for the tool.
	settings, home string
}

// use takes the operator's program, or else the wrapper's, or else the one on PATH.
func (w wrapper) use(p verdict.Planning, kit *toolchain.Kit, b *build) (string, error) {
	if p.Checker.Command != "" {
		return kit.Use(p.Checker.Command)
	}
	match := distribution.FindStringSubmatch(b.state.Text(path.Join(path.Dir(b.file), w.settings)))
	if match == nil || w.home == "" {
		return kit.Use(w.program)
	}
	name := match[1]
	for _, layout := range []string{"NAME-bin/*/NAME/bin", "NAME-all/*/NAME/bin", "NAME/*/bin", "NAME-bin/*/bin"} {
		for _, bin := range projects.Glob(filepath.Join(w.home, "wrapper", "dists"), strings.ReplaceAll(layout, "NAME", name)) {
			if !kit.IsUntrusted(bin) {
				return kit.Use(filepath.Join(bin, w.program))
			}
		}
	}
	return kit.Use(w.program)
}
