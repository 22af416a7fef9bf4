package checker

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"go/build"
	"go/version"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/lang/golang/source"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

// This file gives a job the go command as the user's terminal has it. Its settings are part
// of the keys of the build cache, so any that differed would make the cache useless.

// settings are the variables that are passed on as the user has them.
var settings = []string{
	"GOOS", "GOARCH", "GOAMD64", "GOARM", "GOARM64", "GO386", "GOEXPERIMENT", "GOFIPS140", "GOMODCACHE", "GOCACHE",
	"CGO_ENABLED", "CC", "CXX",
}

// cgoFlags are passed on too. Asked for those, go env would try the C compiler, and write
// what it learns to the user's cache.
var cgoFlags = []string{"CGO_CFLAGS", "CGO_CPPFLAGS", "CGO_CXXFLAGS", "CGO_LDFLAGS"}

// passedFlags are those of GOFLAGS that name no program and no file.
var passedFlags = []string{"tags", "trimpath", "mod", "race", "gcflags"}

// environment is what go env says, by name.
type environment map[string]string

func askEnvironment(ctx context.Context, kit *toolchain.Kit, program string) (environment, error) {
	given := []string{"GOTOOLCHAIN=local"}
	for _, name := range append(slices.Clone(settings), "GOFLAGS") {
		if value := kit.Getenv(name); value != "" {
			given = append(given, name+"="+value)
		}
	}
	args := slices.Concat([]string{"env", "-json", "GOROOT", "GOVERSION", "GOFLAGS", "GOENV"}, settings)
	answer, err := kit.Ask(ctx, given, program, args...)
	if err != nil {
		return nil, err
	}
	var env environment
	if err := json.Unmarshal(answer, &env); err != nil {
		return nil, fmt.Errorf("%s env printed no JSON (%w)", program, err)
	}
	saved, _ := os.ReadFile(env["GOENV"]) // only go env -w makes it
	for line := range strings.Lines(string(saved)) {
		if name, value, _ := strings.Cut(strings.TrimSpace(line), "="); slices.Contains(cgoFlags, name) {
			env[name] = value
		}
	}
	for _, name := range cgoFlags {
		env[name] = cmp.Or(kit.Getenv(name), env[name])
	}
	return env, nil
}

// prepare makes a module's job runnable.
func prepare(ctx context.Context, p verdict.Planning, m module, job *verdict.Job) error {
	kit := p.NewKit()
	program, err := kit.Use(cmp.Or(p.Checker.Command, "go"))
	if err != nil {
		return err
	}
	env, err := askEnvironment(ctx, kit, program)
	if err != nil {
		return err
	}
	// The go on PATH may be a version manager's shim.
	root, goVersion := m.toolchain(env)
	program, err = exec.LookPath(filepath.Join(root, "bin", "go"))
	if err != nil {
		return err
	}
	kit.Prefer(program)
	kit.Read(root, env["GOMODCACHE"])
	for _, name := range slices.Concat(settings, cgoFlags) {
		if env[name] != "" {
			kit.Setenv(name, env[name])
		}
	}
	if env["CGO_ENABLED"] == "1" {
		_, _ = kit.Use(env["CC"]) // only a package with C code needs it, and then go says so
	}
	if _, err := os.Stat(env["GOMODCACHE"]); err != nil {
		// The go command would fail to make it, and then load no package at all.
		kit.Setenv("GOMODCACHE", filepath.Join(kit.Scratch(), "tmp", "mod"))
	}
	if filepath.IsAbs(env["GOCACHE"]) {
		job.Caches = []verdict.Cache{{Path: env["GOCACHE"], Shared: true}}
	} else {
		kit.Setenv("GOCACHE", filepath.Join(kit.Scratch(), "go-build"))
	}
	flags := flagsOf(env["GOFLAGS"])
	kit.Setenv("GOFLAGS", strings.Join(flags, " "))
	kit.Setenv("GOPROXY", "off")
	kit.Setenv("GOTOOLCHAIN", "local")
	kit.Setenv("GOWORK", "off")
	if m.work != "" {
		kit.Setenv("GOWORK", p.State.Abs(m.work))
	}
	outer := m.outerWork(p.State)
	if outer != "" && !kit.CanRead(outer) {
		job.Gaps = []messages.Gap{outerWorkGap(outer, projects.ReadPathsCure(filepath.Dir(outer)))}
		return nil
	}
	if outer != "" {
		kit.Setenv("GOWORK", outer)
	}
	// With no telemetry folder to be found, it counts nothing and starts no process for that.
	kit.Setenv("XDG_CONFIG_HOME", os.DevNull)
	kit.Setenv("GO_TELEMETRY_CHILD", "2") // where that folder lies elsewhere, as on macOS

	job.Install, err = kit.Install(program, "vet")
	if err != nil {
		return err
	}
	check := &check{
		module: m, state: p.State, program: job.Install.Program, version: strings.TrimPrefix(goVersion, "go"),
		vetFlags: job.Install.Args[1:], context: buildContext(p.State, env, flags),
		suspects: m.suspectFolders(p), buildWillDo: p.FirstStepOnly, outer: outer,
	}
	job.Run = check.run
	job.IsPortable = true
	job.Pinned = []string{root, env["GOMODCACHE"]}
	return nil
}

func flagsOf(goFlags string) (flags []string) {
	for _, flag := range strings.Fields(goFlags) {
		name, _, _ := strings.Cut(strings.TrimLeft(flag, "-"), "=")
		if slices.Contains(passedFlags, name) {
			flags = append(flags, flag)
		}
	}
	return flags
}

// toolchain is the newer Go that a module asks for, if the user's go command has downloaded
// it, and otherwise the one that is installed.
func (m module) toolchain(env environment) (root, goVersion string) {
	var wanted []string
	if m.file != nil && m.file.Toolchain != nil {
		wanted = append(wanted, m.file.Toolchain.Name)
	}
	if m.file != nil && m.file.Go != nil {
		wanted = append(wanted, "go"+m.file.Go.Version, "go"+m.file.Go.Version+".0")
	}
	for _, name := range wanted {
		if !version.IsValid(name) || strings.ContainsAny(name, `/\`) || version.Compare(name, env["GOVERSION"]) <= 0 {
			continue
		}
		folder := fmt.Sprintf("toolchain@v0.0.1-%s.%s-%s", name, runtime.GOOS, runtime.GOARCH)
		dir := filepath.Join(env["GOMODCACHE"], "golang.org", folder)
		if _, err := os.Stat(filepath.Join(dir, "bin")); err == nil {
			return dir, name
		}
	}
	return env["GOROOT"], env["GOVERSION"]
}

// buildContext tells which files the build takes in.
func buildContext(state *verdict.State, env environment, flags []string) build.Context {
	c := build.Default
	c.GOOS = env["GOOS"]
	c.GOARCH = env["GOARCH"]
	c.ToolTags = source.ToolTags(env["GOEXPERIMENT"])
	c.CgoEnabled = env["CGO_ENABLED"] == "1"
	for _, flag := range flags {
		if tags, ok := strings.CutPrefix(strings.TrimLeft(flag, "-"), "tags="); ok {
			c.BuildTags = strings.Split(tags, ",")
		}
	}
	c.OpenFile = func(file string) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader(state.Text(file))), nil
	}
	return c
}
