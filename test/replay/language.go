package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/test/kit"
)

// A checker runs a language's own checker on one commit's tree. edited is the file
// that differs from that commit, or "".
type checker func(ctx context.Context, edited string) (verdict, error)

// A language is how one preset is replayed.
type language struct {
	// extensions are those of the files to edit.
	extensions []string
	// declaration can end any source file, and does no harm there.
	declaration string
	// settings are further keys for the server.
	settings string
	// warms says that the server's caches on disk serve later sessions.
	warms bool

	newChecker func(ctx context.Context, t tree, program string) (checker, error)
	program    string
	// incremental says that the checker starts from its last run, so that it must
	// see an edit undone before it is timed on the next.
	incremental bool
}

var languages = map[string]language{
	"gopls": {extensions: []string{"go"}, declaration: "func ReplayWarmUp() {}", warms: true, newChecker: goChecker},
	"clangd": {
		extensions: []string{"c", "h", "cc", "cpp", "cxx", "hh", "hpp", "hxx"}, declaration: "extern int replay_warm_up;",
		newChecker: clangChecker,
	},
	"pyright": {
		extensions: []string{"py", "pyi"}, declaration: "replay_warm_up = 0",
		newChecker: pyrightChecker, program: pinned("node/node_modules/.bin/pyright"),
	},
	"typescript":                 typescript(pinned("bin/tsc")),
	"typescript-language-server": typescript(pinned("node/node_modules/.bin/tsc")),
	"rust-analyzer": {
		extensions: []string{"rs"}, declaration: "pub const REPLAY_WARM_UP: u8 = 0;", settings: "run_workspace_code = true",
		newChecker: cargoChecker, program: "cargo", incremental: true,
	},
}

func typescript(tsc string) language {
	return language{
		extensions: []string{"ts", "tsx", "mts", "cts"}, declaration: "export const replayWarmUp: number = 0;",
		newChecker: tscChecker, program: tsc, incremental: true,
	}
}

func presetNames() string { return strings.Join(slices.Sorted(maps.Keys(languages)), ", ") }

func languageOf(preset string) (language, error) {
	l, ok := languages[preset]
	if !ok {
		return l, fmt.Errorf("there is no checker for the preset %q; give -preset one of %s", preset, presetNames())
	}
	return l, nil
}

// pinned is a program that .ci/install has installed, or else its bare name.
func pinned(file string) string {
	if program, err := exec.LookPath(filepath.Join(kit.ToolsDir(), file)); err == nil {
		return program
	}
	return filepath.Base(file)
}

func pinnedServer(preset string) string {
	all := lspfleet.Presets()
	return pinned("bin/" + all[slices.IndexFunc(all, func(p lspfleet.Preset) bool { return p.Name == preset })].Command)
}

// failure is the error of a checker's run, unless it only says by its exit status
// that it found the problems that it printed.
func failure(err error, found []problem) error {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() && len(found) > 0 {
		return nil
	}
	return err
}

// number reads digits that a pattern has matched.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
