//go:build linux

package checker_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/sandbox"
	"github.com/lspfleet/lspfleet/test/kit"
)

// A project has a session in which the real analyzer judges.
type project struct {
	*testing.T
	root    string
	backend string
	checker lspfleet.CheckerConfig
	servers []lspfleet.ServerConfig
	session *lspfleet.Session
}

func newProject(t *testing.T, archive string) *project {
	dart := kit.Program(t, "../languages/bin/dart")
	t.Parallel()
	root := kit.Workspace(t, archive+"-- .gitignore --\n.dart_tool\n*.g.dart\n")
	return &project{T: t, root: root, backend: kit.Backends()[0], checker: lspfleet.CheckerConfig{Preset: "dart", Command: dart}}
}

func (p *project) pubGet(dir string) {
	p.Helper()
	get := exec.CommandContext(p.Context(), p.checker.Command, "--suppress-analytics", "pub", "get", "--offline")
	get.Dir = filepath.Join(p.root, dir)
	get.Env = []string{"HOME=" + p.TempDir()}
	if output, err := get.CombinedOutput(); err != nil {
		p.Fatalf("%v: %s", err, output)
	}
}

// write takes pairs of a file and its text, and ends the turn.
func (p *project) write(pairs ...string) messages.Report {
	p.Helper()
	if p.session == nil {
		config := lspfleet.Config{
			Checkers: []lspfleet.CheckerConfig{p.checker},
			Servers:  p.servers,
			Limits:   lspfleet.Limits{TimeoutSeconds: 240, WriteWaitSeconds: 240},
			Sandbox:  lspfleet.SandboxConfig{Backend: p.backend},
		}
		if p.backend == "unconfined" {
			config.Sandbox.AcceptGaps = []sandbox.Gap{sandbox.GapWorkspaceCode}
		}
		p.session = kit.Session(p, kit.Engine(p, config), p.root)
	}
	var files []string
	for pair := range slices.Chunk(pairs, 2) {
		files = append(files, pair[0])
		kit.Check(p, p.session.BeforeWrite(p.Context(), pair[0]))
		kit.Write(p, p.root, pair[0], pair[1])
	}
	_, err := p.session.AfterWrite(p.Context(), files...)
	kit.Check(p, err)
	report, err := p.session.Review(p.Context())
	kit.Check(p, err)
	return report
}

// want checks the problems, each as "path:line code", and then the codes of the gaps. It returns their cures.
func (p *project) want(report messages.Report, want ...string) (cures string) {
	p.Helper()
	var got []string
	for _, d := range report.Diagnostics {
		got = append(got, fmt.Sprintf("%s:%d %s", d.Path, d.Line, d.Code))
	}
	for _, gap := range report.Gaps {
		got = append(got, string(gap.Code))
		cures += gap.Cure + "\n"
	}
	if !slices.Equal(got, want) {
		p.Fatalf("got %q, want %q in\n%s\n%+v", got, want, report, report.Gaps)
	}
	return cures
}

func pubspec(dir, name string, lines ...string) string {
	const format = "-- %s/pubspec.yaml --\nname: %s\npublish_to: none\nenvironment: {sdk: ^3.6.0}\n%s\n"
	return fmt.Sprintf(format, dir, name, strings.Join(lines, "\n"))
}

func TestSignatureBreaksAnIgnoredPart(t *testing.T) {
	for _, backend := range append(kit.Backends(), "unconfined") {
		t.Run(backend, func(t *testing.T) {
			p := newProject(t, pubspec(".", "shop", "workspace: [app, price]")+
				pubspec("price", "price", "resolution: workspace")+
				pubspec("app", "app", "resolution: workspace", "dependencies: {price: any}")+`
-- price/lib/a.dart --
part 'a.g.dart';
int price(int a) => a;
-- price/lib/a.g.dart --
part of 'a.dart';
final made = price(1);
-- app/lib/main.dart --
import 'package:price/a.dart';
final total = price(2);
const String old = 1;
`)
			p.backend = backend
			p.pubGet(".")
			p.want(p.write("price/lib/a.dart", "\ufeffpart 'a.g.dart';\r\nint price(int a, int b) => a + b;\r\n"),
				"app/lib/main.dart:2 not_enough_positional_arguments", "price/lib/a.g.dart:2 not_enough_positional_arguments")
		})
	}
}

func TestChangeReachesWhatDependsOnItByPath(t *testing.T) {
	p := newProject(t, pubspec("price", "price")+pubspec("other", "other")+
		pubspec("app", "app", "dependencies: {price: {path: ../price}}")+`
-- price/lib/a.dart --
const a = 1;
-- app/lib/main.dart --
import 'package:price/a.dart';
const int total = a;
`)
	p.want(p.write("price/lib/a.dart", "const a = '';\n"), "unresolved")
	p.pubGet("app")
	report, err := p.session.Review(p.Context())
	kit.Check(t, err)
	p.want(report, "app/lib/main.dart:2 invalid_assignment")
	kit.Equal(t, "the projects that were judged", len(report.Verdicts), 2)
}

func TestUnfetchedPackageIsAGapAndAnInventedOneAnError(t *testing.T) {
	p := newProject(t, pubspec(".", "app", "dependencies: {flutter: {sdk: flutter}}")+`
-- lib/page.dart --
import 'package:flutter/widgets.dart';
class Page extends StatelessWidget {}
`)
	p.want(p.write("lib/alone.dart", "import 'package:invented/a.dart';\n"), "lib/alone.dart:1 uri_does_not_exist")
	report := p.write("lib/alone.dart", "", "lib/user.dart", "import 'page.dart';\nfinal key = Page().key;\nfinal broken = 1\n")
	kit.Contains(t, p.want(report, "lib/user.dart:3 expected_token", "unresolved"), "flutter pub get")
}

// The user's packages lie in the pub cache, beside it, and in a Flutter whose dart is a script.
func TestAnalyzerReadsOnlyPackages(t *testing.T) {
	for _, backend := range kit.Backends() {
		t.Run(backend, func(t *testing.T) {
			home := kit.Workspace(t, `
-- cache/hosted/site/hosted-1.0.0/lib/a.dart --
-- cache/git/cloned-1a2b/lib/a.dart --
-- cache/git/cache/bare-1a2b/lib/a.dart --
-- cache/lib/a.dart --
-- flutter/packages/flutter/lib/a.dart --
-- flutter/bin/cache/stamp --
`)
			var entries, imports []string
			for name, dir := range map[string]string{
				"hosted": "cache/hosted/site/hosted-1.0.0", "cloned": "cache/git/cloned-1a2b", "flutter": "flutter/packages/flutter",
				"bare": "cache/git/cache/bare-1a2b", "tokens": "cache",
			} {
				entries = append(entries, fmt.Sprintf(`{"name": %q, "rootUri": "file://%s/%s", "packageUri": "lib/"}`, name, home, dir))
				imports = append(imports, "export 'package:"+name+"/a.dart';")
			}
			p := newProject(t, pubspec(".", "app")+"-- .dart_tool/package_config.json --\n"+
				`{"configVersion": 2, "packages": [`+strings.Join(entries, ",")+"]}\n")
			script := filepath.Join(home, "flutter/bin/dart")
			kit.Check(t, os.WriteFile(script, []byte("#!/bin/sh\nexit 9\n"), 0o755))
			kit.Check(t, os.Symlink(filepath.Dir(filepath.Dir(p.checker.Command)), filepath.Join(home, "flutter/bin/cache/dart-sdk")))
			p.backend, p.checker.Command = backend, script
			p.checker.Env = map[string]string{"PUB_CACHE": filepath.Join(home, "cache")}
			cures := p.want(p.write("lib/a.dart", strings.Join(imports, "\n")), "unresolved", "unresolved")
			kit.Contains(t, cures, home+"/cache lies outside", "bare-1a2b lies outside")
		})
	}
}

func TestOptionsHoldAndPluginsDoNotRun(t *testing.T) {
	p := newProject(t, pubspec(".", "app")+`
-- analysis_options.yaml --
include: [base.yaml]
-- base.yaml --
analyzer: {exclude: ["**.made.dart", "**/*.kept.dart"]}
`)
	// Warnings fail dart analyze.
	report := p.write("lib/a.made.dart", "int a = '';\n", "a.kept.dart", "import 'dart:io';\n")
	p.want(report, "a.kept.dart:1 unused_import", "not_judged")
	kit.Contains(t, report.Gaps[0].Text, "lib/a.made.dart")

	report = p.write("lib/a.made.dart", "", "a.kept.dart", "", "analysis_options.yaml", "plugins: {own: {path: own}}\n")
	kit.Contains(t, p.want(report, "not_judged"), "dart analyze")
	p.want(p.write("analysis_options.yaml", "analyzer: [\n"), "analysis_options.yaml:2 parse_error")
}

func TestLintOfBothServerAndCheckerIsListedOnce(t *testing.T) {
	p := newProject(t, pubspec(".", "app")+"-- analysis_options.yaml --\nlinter: {rules: [avoid_print]}\n")
	p.servers = []lspfleet.ServerConfig{{Preset: "dart", Command: p.checker.Command}}
	p.want(p.write("lib/a.dart", "void main() => print(1);\nint a = '';\n"), "lib/a.dart:2 invalid_assignment", "lib/a.dart:1 avoid_print")
}

func TestOlderSDKNeedsLeave(t *testing.T) {
	p := newProject(t, pubspec(".", "app"))
	sdk := kit.Workspace(t, "-- version --\n3.9.4\n-- bin/dart --\n")
	p.checker.Command = filepath.Join(sdk, "bin/dart")
	kit.Check(t, os.Chmod(p.checker.Command, 0o755))
	kit.Contains(t, p.want(p.write("lib/a.dart", ""), "workspace_code"), "3.12")
}
