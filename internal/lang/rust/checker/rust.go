// Package checker knows the checker of Rust, which is cargo check.
//
// It runs once for each Cargo workspace, with the user's toolchain, flags and target
// folder, so that it builds no more than it would in their terminal.
package checker

import (
	"cmp"
	"context"
	"encoding/json"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/lang/rust/environment"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

// Presets are the language's checkers.
var Presets = []verdict.Preset{{
	Name:              "cargo",
	Servers:           []string{"rust-analyzer"},
	Extensions:        []string{"rs"},
	UsesWorkspaceCode: true,
	// rust-analyzer misses too much to judge a write.
	TakesWritesWith: "rust",
	Plan:            plan,
}}

var checkArgs = []string{"check", "--quiet", "--offline", "--workspace", "--all-targets", "--keep-going", "--message-format=json"}

func plan(ctx context.Context, p verdict.Planning) ([]verdict.Job, error) {
	var holding, others []verdict.Job
	crates := findCrates(p.State)
	for _, root := range crates.roots() {
		sees := crates.sight(root, p.Changed)
		if !slices.ContainsFunc(p.Changed, sees) {
			continue
		}
		job := newJob(ctx, p, crates, root, sees)
		if slices.ContainsFunc(p.Changed, func(file string) bool { return crates.rootOf(file) == root }) {
			holding = append(holding, job)
		} else {
			others = append(others, job)
		}
	}
	return append(holding, others...), nil
}

func newJob(ctx context.Context, p verdict.Planning, crates crates, root string, sees func(string) bool) verdict.Job {
	job := verdict.Job{Project: path.Join(root, manifestName), Sees: sees}
	if !p.Checker.RunWorkspaceCode {
		// The gap is not worth telling after every change to a document.
		job.Sees = func(file string) bool { return sees(file) && (path.Ext(file) == ".rs" || isProjectFile(file)) }
		job.Gaps = []messages.Gap{verdict.WorkspaceCodeGap("cargo check, which runs build scripts and macros,")}
		return job
	}

	kit := p.NewKit()
	cargo, err := environment.UseCargo(ctx, kit, cargoCommand(p, kit), channel(p.State, root))
	if err != nil {
		return unavailable(job, err)
	}
	options := readOptions(p)
	for name, value := range options.Cargo.ExtraEnv {
		kit.Setenv(name, value)
	}
	target := targetFolder(p.State, root, kit, cargo)
	kit.Setenv("CARGO_TARGET_DIR", target)
	kit.Setenv("CARGO_BUILD_BUILD_DIR", target)
	kit.Setenv("CARGO_TERM_COLOR", "never")
	job.Install, err = kit.Install(cargo.Program, slices.Concat(checkArgs, options.featureFlags())...)
	if err != nil {
		return unavailable(job, err)
	}
	job.RunsWorkspaceCode = true
	job.Caches = []verdict.Cache{{Path: target}}
	work := check{crates: crates, root: root, target: target, install: job.Install, version: cargo.Version, isBaseline: p.Suspects != nil}
	job.Run = work.run
	return job
}

func unavailable(job verdict.Job, err error) verdict.Job {
	job.Gaps = []messages.Gap{{
		Code: messages.GapCheckerMissing,
		Text: err.Error(),
		Cure: "install the project's Rust toolchain, as with `rustup toolchain install`",
	}}
	return job
}

// cargoCommand is the operator's choice, or the Cargo on PATH, or else the one that came with the server.
func cargoCommand(p verdict.Planning, kit *toolchain.Kit) string {
	if p.Checker.Command != "" || p.Server == nil {
		return cmp.Or(p.Checker.Command, "cargo")
	}
	return environment.CargoNear(kit, p.Server.Command)
}

// options are those of rust-analyzer's that say how Cargo is run, so that both see the same build.
type options struct {
	Cargo struct {
		// Features is a list, or "all".
		Features          json.RawMessage
		NoDefaultFeatures bool
		ExtraEnv          map[string]string
	}
}

func readOptions(p verdict.Planning) (o options) {
	if p.Server != nil {
		_ = json.Unmarshal(p.Server.InitializationOptions, &o) // the server reports one of the wrong type
	}
	return o
}

func (o options) featureFlags() (flags []string) {
	var list []string
	_ = json.Unmarshal(o.Cargo.Features, &list) // it may be a word
	if len(list) > 0 {
		flags = append(flags, "--features="+strings.Join(list, ","))
	}
	if string(o.Cargo.Features) == `"all"` {
		flags = append(flags, "--all-features")
	}
	if o.Cargo.NoDefaultFeatures {
		flags = append(flags, "--no-default-features")
	}
	return flags
}

// channel is what the nearest toolchain file asks for, or "".
func channel(state *verdict.State, root string) string {
	for dir := range upward(root) {
		text := cmp.Or(state.Text(path.Join(dir, "rust-toolchain")), state.Text(path.Join(dir, "rust-toolchain.toml")))
		if strings.ContainsAny(text, "[=") {
			chosen := decode[struct {
				Toolchain struct{ Channel, Path string }
			}](text).Toolchain
			return cmp.Or(chosen.Channel, chosen.Path)
		} else if text != "" {
			return strings.TrimSpace(text)
		}
	}
	return ""
}

// targetFolder is where the user's Cargo builds. A repository may move it only within the workspace.
func targetFolder(state *verdict.State, root string, kit *toolchain.Kit, cargo environment.Cargo) string {
	if chosen := cmp.Or(kit.Getenv("CARGO_TARGET_DIR"), kit.Getenv("CARGO_BUILD_TARGET_DIR")); chosen != "" {
		return absolute(state.Abs(root), chosen)
	}
	for dir := range upward(root) {
		chosen := configuredTarget(cmp.Or(state.Text(path.Join(dir, ".cargo/config")), state.Text(path.Join(dir, ".cargo/config.toml"))))
		inside, err := state.Workspace.Resolve(absolute(state.Abs(dir), chosen))
		if chosen != "" && err == nil && !verdict.Within(cmp.Or(inside, "."), root) {
			return state.Abs(inside)
		}
	}
	if chosen := configuredTarget(cargo.Settings); filepath.IsAbs(chosen) {
		return chosen
	}
	usual := path.Join(root, "target")
	if inside, err := state.Workspace.Resolve(usual); err == nil {
		return state.Abs(inside)
	}
	return filepath.Join(kit.Scratch(), "target") // the usual one is a link that leads out
}

func configuredTarget(settings string) string {
	return decode[struct {
		Build struct {
			TargetDir string `toml:"target-dir"`
		}
	}](settings).Build.TargetDir
}

// absolute resolves a path that is relative to dir, or is absolute already.
func absolute(dir, file string) string {
	if filepath.IsAbs(file) {
		return filepath.Clean(file)
	}
	return filepath.Join(dir, file)
}
