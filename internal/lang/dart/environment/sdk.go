// Package environment finds the Dart SDK, and the packages that its analyzer may read.
package environment

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
)

// Toolchains are the language's rules.
var Toolchains = []toolchain.Rule{{Name: "dart", Equip: equipServer}}

// An SDK is an installation of Dart.
type SDK struct {
	Program string
	// Version is "" if the SDK has no file that gives it. Its analyzer then does not start.
	Version string
}

func (s SDK) isAtLeast(version string) bool { return semver.Compare("v"+s.Version, "v"+version) >= 0 }

// CanRefusePlugins reports whether the analyzer has a flag against plugins. They are the workspace's
// code, and the analyzer downloads what they need each time that it has a new home.
func (s SDK) CanRefusePlugins() bool { return s.isAtLeast("3.12.0") }

// AnalyzerArgs adds the flags against analytics and plugins to a command of the analyzer's, as far
// as the SDK knows them. It refuses to start with one that it does not know.
func (s SDK) AnalyzerArgs(command ...string) (args []string) {
	if s.isAtLeast("3.0.0") {
		args = append(args, "--suppress-analytics")
	}
	args = append(args, command...)
	if s.CanRefusePlugins() {
		args = append(args, "--no-plugins")
	}
	return args
}

func equipServer(_ context.Context, k *toolchain.Kit) error {
	sdk, err := UseSDK(k, k.Found.Program)
	if err != nil {
		return err
	}
	k.Found.Program = sdk.Program
	if slices.Contains(k.Keys.Args, "language-server") {
		k.Keys.Args = sdk.AnalyzerArgs(k.Keys.Args...)
	}
	return nil
}

// UseSDK makes one of the operator's SDKs runnable, with the packages that pub and Flutter have fetched.
func UseSDK(k *toolchain.Kit, command string) (SDK, error) {
	program, err := k.Use(command)
	if err != nil {
		return SDK{}, err
	}
	// Flutter's dart is a script, which takes a lock and may download an SDK.
	if flutter := flutterAround(program); flutter != "" {
		program, err = k.Use(filepath.Join(flutter, "bin", "cache", "dart-sdk", "bin", "dart"))
		if err != nil {
			return SDK{}, fmt.Errorf("%w; run `flutter doctor`, which fetches it", err)
		}
		readFlutter(k, flutter)
	} else if other, err := k.LookPath("flutter"); err == nil {
		readFlutter(k, flutterAround(other))
	}
	if dir := toolchain.OwnFolder(program); dir != "" {
		k.Read(dir)
	}
	readPubCache(k)
	k.StayOffline()
	return SDK{Program: program, Version: strings.TrimSpace(projects.Read(prefixOf(program), "version"))}, nil
}

func prefixOf(program string) string { return filepath.Dir(filepath.Dir(projects.Real(program))) }

// flutterAround is the folder of the Flutter that a program belongs to, or "".
func flutterAround(program string) string {
	if dir := prefixOf(program); projects.Has(dir, "packages/flutter") {
		return dir
	}
	return ""
}

func readFlutter(k *toolchain.Kit, dir string) {
	if dir != "" {
		k.Read(filepath.Join(dir, "packages"), filepath.Join(dir, "bin", "cache", "pkg"))
	}
}

// readPubCache leaves out the user's tokens, and the bare clones, whose addresses may hold more.
func readPubCache(k *toolchain.Kit) {
	cache := k.HomeDir("PUB_CACHE", ".pub-cache")
	if cache == "" {
		return
	}
	for _, dir := range append(projects.Glob(cache, "git/*-*"), filepath.Join(cache, "hosted")) {
		if !k.IsUntrusted(dir) {
			k.Read(dir)
		}
	}
}
