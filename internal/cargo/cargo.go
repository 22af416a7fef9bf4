// Package cargo runs cargo check on a workspace, offline and in the sandbox, and
// reads its findings. That runs the workspace's build scripts and macros, so it is
// only for a server with run_workspace_code.
//
// Cargo wants to write Cargo.lock beside the manifest, and the workspace is
// read-only. So it works on a shadow of the workspace, made of links, in the
// scratch. A second shadow, with a build folder of its own, holds earlier texts in
// place of some files, so that checking both states in turn keeps both warm.
package cargo

import (
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/sweep"
	"github.com/lspfleet/lspfleet/internal/toolchain"
	"github.com/lspfleet/lspfleet/internal/workspace"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/sandbox"
)

// A Request says what to check, and under whose policy.
type Request struct {
	Workspace *workspace.Workspace
	// Install, Limits, Backend and Secrets are the server's. The install is one of
	// the rust toolchain.
	Install toolchain.Install
	Limits  config.Limits
	Backend sandbox.Backend
	Secrets []sandbox.Secret
	// Scratch is a sandbox's scratch that serves nothing else. Cargo's builds are
	// kept there.
	Scratch string

	// Paths are the files that changed. They choose the Cargo workspaces: their
	// own, and those that depend on these. With none, the outermost are checked.
	Paths []string
	// Overlays, if not nil, ask for an earlier state: these texts in place of the
	// files. A nil text is a file that did not exist.
	Overlays map[string]*string
	// Progress, if set, is called for each line that Cargo prints.
	Progress func()
}

// A Result is what Cargo found. Its paths are relative to the root.
type Result struct {
	// Problems has the compiler's, and Cargo's own with a manifest, in order of
	// position. No message depends on which state was checked.
	Problems map[string][]messages.Diagnostic
	// Crates are the packages of the Cargo workspaces that were chosen.
	Crates []Crate
	// Unresolved names dependencies that are not on this machine.
	Unresolved []string
	// Built reports that the compiler ran on some crate.
	Built bool
	// Truncated reports that there were too many problems to keep, or too many
	// Cargo workspaces to check.
	Truncated bool

	// read has the absolute paths of the files that the compiler took in.
	read map[string]bool
	root string
}

// A Crate is a package, with all of its targets.
type Crate struct {
	// Name is empty for a manifest that does not load. Dir is "." for the root.
	Name, Dir string
	// Failed reports errors in it. The compiler stops at the first stage that has
	// any, so the findings of later ones are hidden.
	Failed bool
	// Unchecked says why Cargo did not get to some of its targets, or is empty.
	Unchecked string
}

// Unchecked says why a source or a manifest was not checked, or returns "" if it was.
func (r Result) Unchecked(file string) string {
	if r.Problems[file] != nil || r.read[filepath.Join(r.root, file)] {
		return ""
	}
	for dir := path.Dir(file); ; dir = path.Dir(dir) {
		switch i := slices.IndexFunc(r.Crates, func(c Crate) bool { return c.Dir == dir }); {
		case i < 0 && dir == path.Dir(dir):
			return "it is in no Cargo package; add a Cargo.toml above it"
		case i < 0:
		case path.Ext(file) != ".rs" && (r.Crates[i].Failed || r.Crates[i].Unchecked == ""):
			return ""
		case r.Crates[i].Unchecked != "":
			return r.Crates[i].Unchecked
		case r.Crates[i].Failed:
			return "its crate does not compile, and the compiler did not get to it; mend that first"
		default:
			return "no mod line reaches it, or a cfg or a feature turns it off; declare it"
		}
	}
}

// A Checker serves one scratch, for one server. The zero value is ready, and is
// safe for concurrent use.
type Checker struct {
	mu sync.Mutex
	// last has the latest run on each shadow. Cargo remembers no failure, and would
	// compile a broken crate anew for every question about it.
	last map[string]*run
}

// A check is one call of [Checker.Check].
type check struct {
	Request
	shadow *shadow
	// files are those of the workspace that Git does not ignore, with Paths and Overlays.
	files  []string
	result Result
	seen   map[messages.Diagnostic]bool
	count  map[messages.Severity]int
}

// Check runs cargo check on every target, unless nothing has changed since it last
// did. Trouble with the code or its manifests is in the result, which must not be
// changed. After an error, as after the end of ctx, no process is left.
func (k *Checker) Check(ctx context.Context, r Request) (Result, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	c := &check{Request: r, seen: map[messages.Diagnostic]bool{}, count: map[messages.Severity]int{}}
	c.result = Result{Problems: map[string][]messages.Diagnostic{}, read: map[string]bool{}, root: r.Workspace.Root}
	if err := k.check(ctx, c); ctx.Err() != nil {
		return Result{}, fail.Context(ctx)
	} else if err != nil {
		return Result{}, fail.From(err, messages.CodeUnavailable)
	}
	return k.last[c.shadow.name].result, nil
}

func (k *Checker) check(ctx context.Context, c *check) error {
	files, err := sweep.Files(ctx, c.Workspace.Root, c.Limits.MaxWorkspaceEntries)
	if err != nil {
		return err
	}
	files = slices.Concat(files, c.Paths, slices.Collect(maps.Keys(c.Overlays)))
	files = slices.DeleteFunc(files, func(f string) bool { return c.Workspace.Protects(c.Workspace.Abs(f)) })
	slices.Sort(files)
	c.files = slices.Compact(files)
	c.shadow = newShadow(c.Request, c.files)

	last, now := k.last[c.shadow.name], c.begin()
	delete(k.last, c.shadow.name)
	if err := c.shadow.update(ctx); err != nil {
		return fmt.Errorf("the workspace cannot be laid out for cargo check (%w); free space in fleet.scratch_dir", err)
	}
	projects := c.findProjects()
	if last != nil && !c.shadow.rewritten && last.answers(now, projects.waiting()) {
		now = last
	} else if err := c.checkAll(ctx, projects); err != nil {
		return err
	} else {
		now.result, now.checked = c.result, projects.checked
	}
	if k.last == nil {
		k.last = map[string]*run{}
	}
	k.last[c.shadow.name] = now
	return nil
}

func (c *check) checkAll(ctx context.Context, projects *projects) error {
	for dir, ok := projects.next(); ok; dir, ok = projects.next() {
		members, err := c.checkWorkspace(ctx, dir)
		if err != nil {
			return err
		}
		projects.done(members)
	}
	for _, dir := range projects.waiting() {
		c.result.Truncated = true
		c.result.Crates = append(c.result.Crates, Crate{Dir: dir, Unchecked: fmt.Sprintf("the change reaches more than %d Cargo workspaces; run cargo check there", maxWorkspaces)})
	}
	for _, list := range c.result.Problems {
		slices.SortStableFunc(list, byPosition)
	}
	return nil
}
