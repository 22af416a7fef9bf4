package cargo

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// metadata is what cargo metadata says of a Cargo workspace's own packages.
type metadata struct {
	Root     string `json:"workspace_root"`
	Packages []member
}

type member struct {
	Name, Version string
	Manifest      string `json:"manifest_path"`
	Targets       []target
}

type target struct {
	Name   string
	Kind   []string
	Source string `json:"src_path"`
	// Test says that it is also built as a test.
	Test             bool
	RequiredFeatures []string `json:"required-features"`
}

func (t target) isBuildScript() bool { return slices.Contains(t.Kind, "custom-build") }

// An event is a line that cargo check prints.
type event struct {
	Reason   string
	Manifest string `json:"manifest_path"`
	Target   target
	Profile  struct{ Test bool }
	Message  diagnostic
	// Package starts with "path+" unless it was downloaded.
	Package   string `json:"package_id"`
	Filenames []string
}

// A unit is a target of a package.
type unit struct{ manifest, name, kind string }

func unitOf(manifest string, t target) unit { return unit{manifest, t.Name, strings.Join(t.Kind, " ")} }

// An outcome is how far the compiler got with a unit.
type outcome struct{ compiled, compiledAsTest, failed bool }

// A build is one run of cargo check.
type build struct {
	*check
	metadata
	outcomes map[unit]outcome
	// firstFailure names the first target that had an error.
	firstFailure string
	// lists are globs of the files in which the compiler says what it read.
	lists map[string]listOf
}

// checkWorkspace checks the Cargo workspace that the manifest in dir belongs to, and
// returns the folders of its manifests.
func (c *check) checkWorkspace(ctx context.Context, dir string) (covered []string, err error) {
	b := &build{check: c, outcomes: map[unit]outcome{}, lists: map[string]listOf{}}
	complaint, err := c.cargo(ctx, dir, func(line []byte) { _ = json.Unmarshal(line, &b.metadata) },
		"metadata", "--offline", "--no-deps", "--format-version=1")
	if err != nil {
		return nil, err
	}
	if complaint != "" || b.Root == "" {
		c.result.Crates = append(c.result.Crates, Crate{Dir: dir, Unchecked: c.explainRefusal(dir, complaint)})
		return nil, nil
	}
	// Cargo reads the settings of the folders above the one that it is run in.
	if root, inside := c.relative(b.Root); inside {
		dir = root
	}
	args := []string{"check", "--quiet", "--offline", "--workspace", "--all-targets", "--keep-going", "--message-format=json"}
	if complaint, err = c.cargo(ctx, dir, b.read, append(args, c.options().featureFlags()...)...); err != nil {
		return nil, err
	}
	b.readLists()
	c.result.Built = c.result.Built || len(b.outcomes) > 0
	reason := b.explain(dir, complaint)
	for _, m := range b.Packages {
		if manifest, inside := c.relative(m.Manifest); inside {
			covered = append(covered, path.Dir(manifest))
			c.result.Crates = append(c.result.Crates, b.crate(m, path.Dir(manifest), reason))
		}
	}
	if !slices.Contains(covered, dir) { // it only lists its members
		if len(b.outcomes) > 0 {
			reason = ""
		}
		c.result.Crates = append(c.result.Crates, Crate{Dir: dir, Unchecked: reason})
	}
	return append(covered, dir), nil
}

// relative turns an absolute path of Cargo's into one of the workspace that may be shown.
func (c *check) relative(abs string) (rel string, inside bool) {
	rel, err := c.Workspace.Resolve(filepath.Clean(c.shadow.original(abs)))
	return cmp.Or(rel, "."), err == nil
}

func (b *build) read(line []byte) {
	var e event
	if json.Unmarshal(line, &e) != nil { // a macro can print what it likes
		return
	}
	key := unitOf(e.Manifest, e.Target)
	o := b.outcomes[key]
	switch e.Reason {
	case "compiler-artifact":
		o.compiled, o.compiledAsTest = true, o.compiledAsTest || e.Profile.Test
	case "compiler-message":
		// An error that has no place in the workspace leaves its crate unchecked.
		shown := b.addDiagnostic(e)
		if o.failed = o.failed || shown && e.Message.isError(); e.Message.isError() {
			b.firstFailure = cmp.Or(b.firstFailure, e.Target.Name)
		}
	default:
		return
	}
	b.noteList(e)
	if slices.ContainsFunc(b.Packages, func(m member) bool { return m.Manifest == e.Manifest }) {
		b.outcomes[key] = o
	}
}

// explain says why a run may have left targets out, or returns "" if it left none.
func (b *build) explain(dir, complaint string) string {
	if complaint == "" {
		return ""
	}
	if script := b.addBuildScriptFailures(complaint); script != "" {
		return script
	}
	if b.firstFailure != "" {
		return fmt.Sprintf("%.200s does not compile, so cargo check did not get to what depends on it; mend that first", b.firstFailure)
	}
	return b.explainRefusal(dir, complaint)
}

func (b *build) crate(m member, dir, reason string) Crate {
	crate := Crate{Name: m.Name, Dir: dir}
	for _, t := range m.Targets {
		o := b.outcomes[unitOf(m.Manifest, t)]
		crate.Failed = crate.Failed || o.failed
		// Cargo passes over a target whose features are off, even when all is well.
		if whole := o.failed || o.compiledAsTest || o.compiled && !t.Test; !whole && len(t.RequiredFeatures) == 0 {
			crate.Unchecked = reason
		}
	}
	return crate
}
