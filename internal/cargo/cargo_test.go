//go:build linux

package cargo_test

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/internal/cargo"
	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/sandbox"
	"github.com/lspfleet/lspfleet/test/kit"
)

func TestProblemsOfEveryTarget(t *testing.T) {
	for name, backend := range map[string]sandbox.Backend{"namespaces": sandbox.Namespaces{}, "landlock": sandbox.Landlock{}} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, two)
			r.Backend = backend
			r.want(r.check())

			r.write(libB, "\ufeffpub fn g(é: String) { drop(é); drop(é) }\r\n#[test]\r\nfn t() { let unused = 1; }\r\n")
			result := r.check(libB)
			r.want(result, libB+":1:37 E0382", libB+":3:14 unused_variables")
			kit.Equal(t, "the error", result.Problems[libB][0], messages.Diagnostic{
				Path: libB, Range: messages.Range{Line: 1, Column: 37, EndLine: 1, EndColumn: 38}, Severity: messages.SeverityError,
				Source: "rustc", Code: "E0382", Message: "use of moved value: `é`\nvalue used here after move",
			})
			kit.Equal(t, "the warning", result.Problems[libB][1].Severity, messages.SeverityWarning)
			kit.Equal(t, "the crates", fmt.Sprint(result.Crates), "[{a crates/a false } {b crates/b true } { . false }]")

			r.write(libA, "pub fn f() -> u8 { true }\n")
			result = r.check(libA)
			r.want(result, libA+":1:20 E0308", "unchecked crates/b")
			kit.Contains(t, result.Unchecked(libB), "a does not compile")
			kit.Equal(t, "the failed crate", result.Unchecked(libA), "")
			if entries, _ := os.ReadDir(r.root); len(entries) != 2 {
				t.Errorf("the workspace now has %v", entries)
			}
		})
	}
}

func TestErrorsInMacrosAreAtTheirUses(t *testing.T) {
	r := newRig(t, "-- Cargo.toml --\n"+manifest("p")+`-- src/lib.rs --
macro_rules! wrong { () => { let _: u8 = "text"; } }
pub fn one() { wrong!(); }
pub fn two() { wrong!(); }
pub fn std() { assert_eq!(1u8 as char, ()); }
include!(concat!(env!("OUT_DIR"), "/made.rs"));
-- build.rs --
fn main() { std::fs::write(std::env::var("OUT_DIR").unwrap() + "/made.rs", "pub const X: u8 = absent;").unwrap() }
`)
	r.want(r.check(), "src/lib.rs:1:1 E0425", "src/lib.rs:2:16 E0308", "src/lib.rs:3:16 E0308", "src/lib.rs:4:40 E0308")
}

func TestUnstableCodeIsRefusedAndTheProjectsSettingsCount(t *testing.T) {
	r := newRig(t, "-- app/Cargo.toml --\n"+manifest("p")+`[features]
extra = []
-- app/.cargo/config.toml --
build.rustflags = ["--cfg", "test_flag", "-Aunexpected_cfgs"]
-- app/src/lib.rs --
#![feature(never_type)]
#[cfg(all(test_flag, feature = "extra"))]
pub const X: u8 = true;
`, func(s *config.Server) { s.Settings = []byte(`{"rust-analyzer":{"cargo":{"features":["extra"]}}}`) })
	r.want(r.check(), "app/src/lib.rs:1:1 E0554", "app/src/lib.rs:3:19 E0308")
}

func TestEarlierState(t *testing.T) {
	r := newRig(t, two)
	const broken = "pub fn f(_: u8) {}\n"
	r.write(libA, broken)
	current := r.check(libA)
	r.want(current, libB+":1:14 E0061")
	r.want(r.earlier(map[string]*string{libA: new("pub fn f() {}\n")}, libA))
	// The file is older than the build from its overlay.
	if again := r.earlier(map[string]*string{}, libA); !reflect.DeepEqual(again, current) {
		t.Fatalf("with no overlay: %+v, want %+v", again, current)
	}

	// The crate b did not exist, and a had a module that is now gone.
	r.want(r.earlier(map[string]*string{
		libB: nil, "crates/b/Cargo.toml": nil,
		libA: new("pub mod gone;\n"), "crates/a/src/gone/mod.rs": new("pub const X: u8 = true;\n"),
	}, libA), "crates/a/src/gone/mod.rs:1:19 E0308")
	r.want(r.earlier(map[string]*string{}, libA), libB+":1:14 E0061")
}

func TestOlderFileMovedIntoPlace(t *testing.T) {
	r := newRig(t, two+"-- saved.txt --\npub fn renamed() {}\n")
	r.want(r.check())
	kit.Check(t, os.Rename(r.root+"/saved.txt", r.root+"/"+libA))
	r.want(r.check(libA), libB+":1:17 E0425")
}

func TestManifestErrors(t *testing.T) {
	r := newRig(t, two)
	const file = "crates/b/Cargo.toml"
	for _, c := range []struct{ text, at, says string }{
		{manifest("b") + "x = \n", ":5:5", "quoted"},
		{strings.Replace(manifest("b"), "2021", "2099", 1), ":1:1", "`2099`"},
		{manifest("b") + "[dependencies]\nc = { path = '../../c' }\n", ":1:1", "failed to read `c/Cargo.toml`"},
		{manifest("b") + "[dependencies]\na = { path = '../a', features = ['absent'] }\n", ":1:1", "does not have"},
		{manifest("b") + "[dependencies]\na = { path = '../a', version = '2' }\n", ":1:1", `a = "^2"`},
	} {
		r.write(file, c.text)
		result := r.check(libA)
		list := result.Problems[file]
		if len(result.Problems) != 1 || len(list) != 1 || fmt.Sprintf(":%d:%d", list[0].Line, list[0].Column) != c.at || !strings.Contains(list[0].Message, c.says) || result.Unresolved != nil {
			t.Errorf("%s: got %+v", c.text, result)
		}
		kit.Contains(t, result.Unchecked(libA), file+" has an error")
	}
}

func TestDependencyThatIsNotOnTheMachine(t *testing.T) {
	r := newRig(t, two)
	for name, source := range map[string]string{"never-downloaded": `"1"`, "never-cloned": `{ git = "file:///no/such/repository" }`} {
		r.write("crates/b/Cargo.toml", manifest("b")+"[dependencies]\n"+name+" = "+source+"\n")
		result := r.check(libA)
		r.want(result, "unchecked crates/a", "unchecked crates/b", "unchecked .")
		kit.Equal(t, "unresolved", fmt.Sprint(result.Unresolved), "["+name+"]")
		kit.Contains(t, result.Unchecked(libA), name, "cargo fetch")
	}
}

func TestOutdatedLockAndDependenciesOutsideTheRoot(t *testing.T) {
	var store string
	const lock = "version = 4\n[[package]]\nname = \"p\"\nversion = \"0.1.0\"\n"
	r := newRig(t, "-- Cargo.toml --\n-- Cargo.lock --\n"+lock+"-- src/lib.rs --\npub const X: bool = dep::X;\npub const Y: bool = sib::X;\n", func(s *config.Server) {
		store = kit.Workspace(t, "-- registry/local/dep/Cargo.toml --\n"+manifest("dep")+"-- registry/local/dep/src/lib.rs --\npub const X: u8 = 1;\n"+
			"-- registry/local/dep/.cargo-checksum.json --\n{\"files\":{}}\n-- sib/Cargo.toml --\n"+manifest("sib")+"-- sib/src/lib.rs --\npub const X: u8 = 1;\n")
		kit.Write(t, store, "config.toml", "[source.crates-io]\nreplace-with = 'local'\n[source.local]\ndirectory = '"+store+"/registry/local'\n")
		s.Env, s.ReadPaths = map[string]string{"CARGO_HOME": store}, []string{store + "/sib"}
	})
	r.write("Cargo.toml", manifest("p")+"[dependencies]\ndep = '0.1'\nsib = { path = '.."+store[strings.LastIndex(store, "/"):]+"/sib' }\n")
	r.want(r.check(), "src/lib.rs:1:21 E0308", "src/lib.rs:2:21 E0308")
	after, err := os.ReadFile(r.root + "/Cargo.lock")
	kit.Check(t, err)
	kit.Equal(t, "the lock file", string(after), lock)

	kit.Write(t, store, "sib/src/lib.rs", "broken")
	result := r.check()
	r.want(result, "unchecked .")
	kit.Contains(t, result.Unchecked("src/lib.rs"), "sib does not compile")
}

func TestWorkspacesThatCanSeeTheChange(t *testing.T) {
	r := newRig(t, two+"-- fuzz/Cargo.toml --\n"+manifest("fuzz")+`[workspace]
[dependencies]
b = { path = "../crates/b" }
-- fuzz/src/main.rs --
fn main() { b::absent() }
-- fixtures/broken/Cargo.toml --
not TOML
`)
	result := r.check("fuzz/src/main.rs")
	kit.Equal(t, "the crates", fmt.Sprint(result.Crates), "[{fuzz fuzz true }]")
	kit.Contains(t, result.Unchecked("elsewhere.rs"), "no Cargo package")
	r.want(r.check(libA), "fuzz/src/main.rs:1:16 E0425")
}

func TestFailedBuildScript(t *testing.T) {
	r := newRig(t, two+"-- crates/a/build.rs --\nfn main() { panic!(\"no protoc\") }\n")
	result := r.check()
	r.want(result, "crates/a/build.rs:1:1", "unchecked crates/a", "unchecked crates/b")
	kit.Equal(t, "the message", result.Problems["crates/a/build.rs"][0].Message, "the build script of a failed: no protoc")
}

func TestFilesThatTheCompilerDidNotRead(t *testing.T) {
	r := newRig(t, "-- Cargo.toml --\n"+manifest("p")+`-- build.rs --
fn main() {}
-- src/lib.rs --
#[path = "with space.rs"]
mod linked;
#[cfg(windows)]
mod off;
-- src/with space.rs --
-- src/off.rs --
-- src/unlinked.rs --
-- tests/t.rs --
`)
	unchecked := func() string {
		result, files := r.check(), []string{"Cargo.toml", "build.rs", "src/lib.rs", "src/with space.rs", "src/off.rs", "src/unlinked.rs", "tests/t.rs"}
		return strings.Join(slices.DeleteFunc(files, func(f string) bool { return result.Unchecked(f) == "" }), ", ")
	}
	kit.Equal(t, "when all compiles", unchecked(), "src/off.rs, src/unlinked.rs")
	r.write("src/with space.rs", "const _: u8 = true;\n")
	kit.Equal(t, "with a type error", unchecked(), "src/off.rs, src/unlinked.rs, tests/t.rs")
	r.write("src/lib.rs", "fn {\n")
	kit.Equal(t, "with a syntax error", unchecked(), "src/with space.rs, src/off.rs, src/unlinked.rs, tests/t.rs")
}

func TestCargoRunsAgainOnlyAfterAChange(t *testing.T) {
	r := newRig(t, two+"-- .gitignore --\nmade/\n-- crates/a/src/made/x.rs --\npub fn f() {}\n")
	r.write(libA, "include!(\"made/x.rs\");\n")
	r.write(libB, "pub fn g() { a::f(1) }\n")
	ran := false
	r.Progress = func() { ran = true }
	expect := func(runs bool, result cargo.Result, want ...string) {
		t.Helper()
		r.want(result, want...)
		kit.Equal(t, "whether Cargo ran", ran, runs)
		ran = false
	}
	earlier := map[string]*string{libB: new("")}
	expect(true, r.check(libA), libB+":1:14 E0061")
	expect(true, r.earlier(earlier, libB))
	expect(false, r.check(libB), libB+":1:14 E0061")
	r.write(libB, "pub fn g() { a::h(1) }\n")
	expect(true, r.check(libB), libB+":1:17 E0425")
	expect(false, r.earlier(earlier, libB))
	r.write("crates/a/src/made/x.rs", "pub fn h(_: u8) {}\n")
	expect(true, r.check(libB))
}
