//go:build linux

package checker_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/sandbox"
	"github.com/lspfleet/lspfleet/test/kit"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A project has a session in which the real Cargo is the only judge.
type project struct {
	*testing.T
	root    string
	backend string
	checker lspfleet.CheckerConfig
	session *lspfleet.Session
}

func newProject(t *testing.T, archive string) *project {
	kit.Slow(t)
	t.Parallel()
	p := &project{T: t, root: kit.Workspace(t, archive+"-- .gitignore --\ntarget\n"), backend: kit.Backends()[0]}
	p.checker = lspfleet.CheckerConfig{Preset: "cargo", Command: kit.Program(t, "cargo"), RunWorkspaceCode: true}
	return p
}

// change reports what do does to some files.
func (p *project) change(do func(), files ...string) messages.Report {
	p.Helper()
	if p.session == nil {
		config := lspfleet.Config{
			Checkers: []lspfleet.CheckerConfig{p.checker},
			Limits:   lspfleet.Limits{TimeoutSeconds: 240, WriteWaitSeconds: 240},
			Fleet:    lspfleet.FleetConfig{ScratchDir: p.TempDir()},
			Sandbox:  lspfleet.SandboxConfig{Backend: p.backend},
		}
		if p.backend == "unconfined" {
			config.Sandbox.AcceptGaps = []sandbox.Gap{sandbox.GapWorkspaceCode}
		}
		p.session = kit.Session(p, kit.Engine(p, config), p.root)
	}
	kit.Check(p, p.session.BeforeWrite(p.Context(), files...))
	do()
	_, err := p.session.AfterWrite(p.Context(), files...)
	kit.Check(p, err)
	report, err := p.session.Review(p.Context())
	kit.Check(p, err)
	return report
}

func (p *project) write(file, text string) messages.Report {
	p.Helper()
	return p.change(func() { kit.Write(p, p.root, file, text) }, file)
}

// want checks the problems, each as "path:line:column code", and then the codes of the gaps.
func (p *project) want(report messages.Report, want ...string) {
	p.Helper()
	var got []string
	for _, d := range report.Diagnostics {
		got = append(got, strings.TrimSpace(fmt.Sprintf("%s:%d:%d %s", d.Path, d.Line, d.Column, d.Code)))
	}
	for _, gap := range report.Gaps {
		got = append(got, string(gap.Code))
	}
	if strings.Join(got, ", ") != strings.Join(want, ", ") {
		p.Fatalf("got %q, want %q in\n%s\n%+v", got, want, report, report.Gaps)
	}
}

func manifest(name string) string {
	return "[package]\nname = \"" + name + "\"\nversion = \"0.1.0\"\nedition = \"2021\"\n"
}

const (
	libA = "crates/a/src/lib.rs"
	libB = "crates/b/src/lib.rs"
)

var (
	one = "-- Cargo.toml --\n" + manifest("p") + "-- src/lib.rs --\n"
	// two is a Cargo workspace in which b depends on a.
	two = "-- Cargo.toml --\n[workspace]\nmembers = ['crates/*']\nresolver = '2'\n" +
		"-- crates/a/Cargo.toml --\n" + manifest("a") + "-- " + libA + " --\npub fn f() {}\n" +
		"-- crates/b/Cargo.toml --\n" + manifest("b") + "[dependencies]\na = { path = '../a' }\n" +
		"-- " + libB + " --\npub fn g() { a::f() }\n"
)

func TestOnlyNewErrorsCount(t *testing.T) {
	for _, backend := range []string{"namespaces", "landlock", "unconfined"} {
		t.Run(backend, func(t *testing.T) {
			p := newProject(t, two+"pub const OLD: u8 = true;\n")
			p.backend = backend
			p.want(p.write(libA, "pub fn f(_: u8) {}\n"), libB+":1:14 E0061")
			entries, err := os.ReadDir(p.root)
			kit.Check(t, err)
			kit.Equal(t, "the entries of the workspace", len(entries), 3)
		})
	}
}

func TestProblemsOfEveryTarget(t *testing.T) {
	p := newProject(t, two)
	report := p.write(libB, "\ufeffpub fn g(é: String) { drop((é, '😀')); drop(é) }\r\n#[test]\r\nfn t() { let unused = 1; }\r\n")
	p.want(report, libB+":1:45 E0382", libB+":3:14 unused_variables")
	kit.Equal(t, "the message", report.Diagnostics[0].Message, "use of moved value: `é`\nvalue used here after move")
}

func TestOldErrorHidesTheCratesThatDependOnIt(t *testing.T) {
	p := newProject(t, two)
	kit.Write(t, p.root, libA, "pub fn f() { absent }\n")
	p.want(p.write(libB, "pub const X: u8 = true;\n"), "not_judged")
}

func TestFilesThatTheCompilerDidNotRead(t *testing.T) {
	p := newProject(t, one+"#[path = \"with space.rs\"]\nmod linked;\n#[cfg(windows)]\nmod off;\n"+
		"-- src/off.rs --\n-- src/with space.rs --\n")
	read := map[string]string{
		"src/with space.rs": "\n", "build.rs": "fn main() {}\n", "tests/a-test.rs": "\n", "src/bin/b-c.rs": "fn main() {}\n",
	}
	p.want(p.change(func() {
		for file, text := range read {
			kit.Write(t, p.root, file, text)
		}
	}, "src/with space.rs", "build.rs", "tests/a-test.rs", "src/bin/b-c.rs"))
	p.write("src/off.rs", "broken")
	report := p.write("src/unlinked.rs", "broken")
	p.want(report, "not_judged")
	kit.Contains(t, report.Gaps[0].Text, "src/off.rs", "src/unlinked.rs")
}

func TestErrorsInMacrosAreAtTheirUses(t *testing.T) {
	p := newProject(t, one+`-- build.rs --
fn main() { std::fs::write(std::env::var("OUT_DIR").unwrap() + "/made.rs", "pub const X: u8 = absent;").unwrap() }
`)
	p.want(p.write("src/lib.rs", `macro_rules! wrong { () => { let _: u8 = "text"; } }
pub fn one() { wrong!(); }
pub fn two() { wrong!(); }
pub fn std() { assert_eq!(1u8 as char, ()); }
include!(concat!(env!("OUT_DIR"), "/made.rs"));
`), "src/lib.rs:1:1 E0425", "src/lib.rs:2:16 E0308", "src/lib.rs:3:16 E0308", "src/lib.rs:4:40 E0308")
}

func TestTheProjectsSettingsCount(t *testing.T) {
	p := newProject(t, "-- app/Cargo.toml --\n"+manifest("p")+"[features]\nextra = []\n-- app/src/lib.rs --\n"+
		"-- app/.cargo/config.toml --\nbuild.rustflags = ['--cfg', 'test_flag', '-Aunexpected_cfgs']\n")
	p.checker.Args = []string{"--features=extra"}
	p.want(p.write("app/src/lib.rs", "#[cfg(all(test_flag, feature = \"extra\"))]\npub const X: u8 = true;\n"), "app/src/lib.rs:2:19 E0308")
}

func TestAnEditToTheSettings(t *testing.T) {
	p := newProject(t, one+"#[cfg(test_flag)]\npub const X: u8 = true;\n")
	p.want(p.write(".cargo/config.toml", "build.rustflags = ['--cfg', 'test_flag', '-Aunexpected_cfgs']\n"), "src/lib.rs:2:19 E0308")
}

func TestOlderFileMovedIntoPlace(t *testing.T) {
	p := newProject(t, two+"-- saved.txt --\npub fn renamed() {}\n")
	p.want(p.write(libA, "\npub fn f() {}\n"))
	p.want(p.change(func() { kit.Check(t, os.Rename(p.root+"/saved.txt", p.root+"/"+libA)) }, libA), libB+":1:17 E0425")
}

func TestManifestErrors(t *testing.T) {
	p := newProject(t, two)
	const file = "crates/b/Cargo.toml"
	for _, c := range []struct{ text, at, says string }{
		{manifest("b") + "x = \n", ":5:5", "quoted"},
		{strings.Replace(manifest("b"), "2021", "2099", 1), ":1:1", "`2099`"},
		{manifest("b") + "[dependencies]\nc = { path = '../../c' }\n", ":1:1", "failed to read `c/Cargo.toml`"},
		{manifest("b") + "[dependencies]\na = { path = '../a', features = ['absent'] }\n", ":1:1", "does not have"},
		{manifest("b") + "[dependencies]\na = { path = '../a', version = '2' }\n", ":1:1", `a = "^2"`},
	} {
		report := p.write(file, c.text)
		p.want(report, file+c.at)
		kit.Contains(t, report.Diagnostics[0].Message, c.says)
	}
}

func TestDependenciesThatAreOutOfReach(t *testing.T) {
	outside := kit.Workspace(t, "-- Cargo.toml --\n"+manifest("outside")+"-- src/lib.rs --\n")
	p := newProject(t, one)
	for _, c := range []struct{ name, source, cure string }{
		{"never-downloaded", `"1"`, "cargo fetch"},
		{"never-cloned", `{ git = "file:///no/such/repository" }`, "cargo fetch"},
		{"outside", "{ path = '" + outside + "' }", "read_paths"},
	} {
		report := p.write("Cargo.toml", manifest("p")+"[dependencies]\n"+c.name+" = "+c.source+"\n")
		p.want(report, "checker_missing")
		kit.Contains(t, report.Gaps[0].Cure, c.cure)
	}
}

func TestOldErrorBehindAMissingCrateMayBeOld(t *testing.T) {
	p := newProject(t, one+"pub const OLD: u8 = true;\n")
	kit.Write(t, p.root, "Cargo.toml", manifest("p")+"[dependencies]\nnever-downloaded = '1'\n")
	p.want(p.write("Cargo.toml", manifest("p")), "src/lib.rs:1:21 E0308", "no_baseline")
}

func TestDependenciesOutsideTheRoot(t *testing.T) {
	store := kit.Workspace(t, "-- registry/local/dep/Cargo.toml --\n"+manifest("dep")+
		"-- registry/local/dep/src/lib.rs --\npub const X: u8 = 1;\n"+
		"-- registry/local/dep/.cargo-checksum.json --\n{\"files\":{}}\n"+
		"-- near/Cargo.toml --\n"+manifest("near")+"-- near/src/lib.rs --\npub const X: u8 = 1;\n")
	kit.Write(t, store, "config.toml", "[source.crates-io]\nreplace-with = 'local'\n"+
		"[source.local]\ndirectory = '"+store+"/registry/local'\n")
	p := newProject(t, "-- Cargo.toml --\n"+manifest("p")+"[dependencies]\ndep = '0.1'\nnear = { path = '"+store+"/near' }\n"+
		"-- src/lib.rs --\n")
	p.checker.Env = map[string]string{"CARGO_HOME": store}
	p.checker.ReadPaths = []string{store + "/near"}
	p.want(p.write("src/lib.rs", "pub const X: bool = dep::X;\npub const Y: bool = near::X;\n"),
		"src/lib.rs:1:21 E0308", "src/lib.rs:2:21 E0308")

	kit.Write(t, store, "near/src/lib.rs", "broken")
	report := p.write("src/lib.rs", "\n")
	kit.Contains(t, fmt.Sprint(report.Gaps), "the dependency near does not compile")
}

func TestWorkspacesThatCanSeeTheChange(t *testing.T) {
	p := newProject(t, two+"-- fuzz/Cargo.toml --\n"+manifest("fuzz")+"[workspace]\n[dependencies]\nb = { path = '../crates/b' }\n"+
		"-- fuzz/src/main.rs --\nfn main() {}\n-- fixtures/Cargo.toml --\n[workspace]\nnot TOML\n")
	kit.Equal(t, "the verdicts", len(p.write("fuzz/src/main.rs", "fn main() { b::g() }\n").Verdicts), 1)
	report := p.write(libB, "pub fn renamed() {}\n")
	p.want(report, "fuzz/src/main.rs:1:16 E0425")
	kit.Equal(t, "the verdicts", len(report.Verdicts), 2)
}

func TestBuildScriptRunsOnlyWithLeave(t *testing.T) {
	const script = "fn main() { panic!(\"no protoc\") }\n"
	t.Run("with", func(t *testing.T) {
		p := newProject(t, two)
		report := p.write("crates/a/build.rs", script)
		p.want(report, "crates/a/build.rs:1:1")
		kit.Equal(t, "the message", report.Diagnostics[0].Message, "the build script of a failed: no protoc")
	})
	t.Run("without", func(t *testing.T) {
		p := newProject(t, two)
		p.checker.RunWorkspaceCode = false
		p.want(p.write("crates/a/build.rs", script), "workspace_code")
	})
}

func TestStartsFromTheUsersBuild(t *testing.T) {
	// The build script can run only outside the sandbox, which passes on no such variable.
	p := newProject(t, one+"-- .cargo/config.toml --\nbuild.target-dir = 'target/moved'\n-- build.rs --\n"+
		"fn main() { println!(\"cargo::rerun-if-changed=build.rs\"); std::env::var(\"IN_TERMINAL\").unwrap(); }\n")
	build := exec.Command(p.checker.Command, "check", "--offline", "--all-targets")
	build.Dir = p.root
	build.Env = append(os.Environ(), "IN_TERMINAL=1")
	kit.Check(t, build.Run())
	p.want(p.write("src/lib.rs", "pub const X: u8 = true;\n"), "src/lib.rs:1:19 E0308")
}

// Scripts stand for rustup and its toolchain, since the machine may have neither.
func TestToolchainFileChoosesAmongThoseInstalled(t *testing.T) {
	home := kit.Workspace(t, "")
	install := func(name, script string) {
		kit.Write(t, home, name, "#!/bin/sh\n"+script+"\n")
		kit.Check(t, os.Chmod(filepath.Join(home, name), 0o700))
	}
	const describe = "printf 'host: some-host\\nrelease: 1.2.3\\n'"
	install("bin/rustup", describe)
	kit.Check(t, os.Symlink("rustup", home+"/bin/cargo"))
	kit.Check(t, os.Symlink("rustup", home+"/bin/rustc"))
	install("toolchains/1.2-some-host/bin/rustc", describe)
	install("toolchains/1.2-some-host/bin/cargo", `echo '{"reason": "build-finished"}'`)

	p := newProject(t, one)
	p.checker.Command = home + "/bin/cargo"
	p.checker.Env = map[string]string{"RUSTUP_HOME": home}
	report := p.write("rust-toolchain.toml", "[toolchain]\nchannel = '1.2'\n")
	p.want(report)
	kit.Equal(t, "the version", report.Verdicts[0].Version, "1.2.3")
	for _, choice := range []string{"channel = '9.9'", "channel = '../toolchains/1.2'", "path = '" + home + "/toolchains/1.2-some-host'"} {
		p.want(p.write("rust-toolchain.toml", "[toolchain]\n"+choice+"\n"), "checker_missing")
	}
}
