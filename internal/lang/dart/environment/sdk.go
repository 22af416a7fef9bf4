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

// NoPlugins is the analyzer's flag against plugins. They are the workspace's code, and the
// analyzer downloads what they need each time that it has a new home.
const NoPlugins = "--no-plugins"

// CanRefusePlugins reports whether the SDK knows [NoPlugins].
func (s SDK) CanRefusePlugins() bool { return semver.Compare("v"+s.Version, "v3.12.0") >= 0 }

func equipServer(_ context.Context, k *toolchain.Kit) error {
	sdk, err := UseSDK(k, k.Found.Program)
	k.Found.Program = sdk.Program
	if sdk.CanRefusePlugins() && slices.Contains(k.Keys.Args, "language-server") {
		k.Keys.Args = append(slices.Clip(k.Keys.Args), NoPlugins)
	}
	return err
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
