package servers_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

// generatedRust has a method from a derive, and a constant from a build script.
var generatedRust = "-- Cargo.toml --\n" + manifest("p") + `[dependencies]
macros = { path = "macros" }
-- build.rs --
fn main() {
    ` + markerRust + `
    std::fs::write(std::env::var("OUT_DIR").unwrap() + "/made.rs", "pub const MADE: u8 = 1;").unwrap();
}
-- macros/Cargo.toml --
` + manifest("macros") + `[lib]
proc-macro = true
-- macros/src/lib.rs --
#[proc_macro_derive(Size)]
pub fn size(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
    "impl Thing { pub fn size(&self) -> u8 { 1 } }".parse().unwrap()
}
-- src/lib.rs --
include!(concat!(env!("OUT_DIR"), "/made.rs"));
#[derive(macros::Size)]
pub struct Thing;
pub mod user;
-- src/user.rs --
pub fn total() -> u8 { crate::Thing.size() + crate::MADE }
`

func openRunningRust(t *testing.T, backend, archive string) *project {
	s := named("rust-analyzer")
	config := s.config(t)
	config.RunWorkspaceCode, config.Checker = true, ""
	return s.open(t, backend, kit.Workspace(t, archive), config)
}

func TestRustAnalyzerSeesGeneratedCodeWhenItMayRun(t *testing.T) {
	t.Parallel()
	onBackends(t, func(t *testing.T, backend string) {
		p := openRunningRust(t, backend, generatedRust)
		use := p.at("src/user.rs", "total")
		p.wantProblems(p.problems(use.file))
		kit.Contains(t, p.ask(use.query(messages.Hover, "size")).Hover, "fn size(&self) -> u8")
		kit.Contains(t, p.ask(use.query(messages.Hover, "MADE")).Hover, "const MADE: u8")
		// This also shows that the marker, whose absence other tests rely on, works.
		kit.Equal(t, "whether build.rs ran", p.marked(), true)
	})
}

// settled is all that a session has caused and not mended.
func (p *project) settled() messages.Report {
	p.t.Helper()
	report, err := p.session.Review(p.t.Context())
	kit.Check(p.t, err)
	return report
}

// wantWhole is wantNew for a report that leaves nothing out.
func (p *project) wantWhole(report messages.Report, want ...spot) {
	p.t.Helper()
	p.wantNew(report, want...)
	if !report.Complete() {
		p.t.Errorf("the report is not complete:\n%s", report)
	}
}

func TestRustReportsAreCargos(t *testing.T) {
	t.Parallel()
	p := openRunningRust(t, backends[0], generatedRust+"-- src/unlinked.rs --\n")
	const user, derived = "src/user.rs", "pub fn total() -> u8 { crate::Thing.size() }\n"

	report := p.writeText(user, derived)
	p.wantWhole(report)
	kit.Equal(t, "the note on a clean write", report.Note, "")

	report = p.writeText(user, derived+"pub fn twice(s: String) { drop(s); drop(s) }\n")
	p.wantNew(report, p.at(user, "twice"))
	kit.Contains(t, report.String(), "E0382", "use of moved value")
	p.wantProblems(p.problems(user), p.at(user, "twice"))
	p.wantWhole(p.writeText(user, derived))

	// Only running the macro shows what this edit of its body breaks.
	const macro = "macros/src/lib.rs"
	text, err := os.ReadFile(filepath.Join(p.root, macro))
	kit.Check(t, err)
	p.wantWhole(p.writeText(macro, strings.Replace(string(text), "fn size(&self)", "fn length(&self)", 1)), p.at(user, "total"))
	p.wantWhole(p.writeText(macro, string(text)))
	p.wantWhole(p.settled())

	report = p.writeText("src/unlinked.rs", brokenRust)
	kit.Equal(t, "the status of a file that no mod line reaches", report.Status, messages.Unavailable)
	kit.Contains(t, report.String(), "leaves out src/unlinked.rs")
	_, err = p.session.Query(t.Context(), messages.Query{Action: messages.Diagnostics, Path: "src/unlinked.rs"})
	kit.Equal(t, "the code of a query about it", kit.Code(err), messages.CodeUnavailable)
	// The server is needed only to navigate.
	p.wantStarts(0)
}

func TestCargoTakesTheServersFeaturesAndRefusesUnstableCode(t *testing.T) {
	t.Parallel()
	s := named("rust-analyzer")
	config := s.config(t)
	config.RunWorkspaceCode, config.Checker = true, ""
	config.Settings = []byte(`{"rust-analyzer": {"cargo": {"features": ["extra"]}}}`)
	root := kit.Workspace(t, "-- Cargo.toml --\n"+manifest("p")+"[features]\nextra = []\n-- src/lib.rs --\n")
	p := s.open(t, backends[0], root, config)
	report := p.writeText("src/lib.rs", "#![feature(never_type)]\n#[cfg(feature = \"extra\")]\npub const X: u8 = true;\n")
	p.wantNew(report, spot{"src/lib.rs", 1}, spot{"src/lib.rs", 3})
}

func TestRustAcrossCrates(t *testing.T) {
	t.Parallel()
	const lib, user, old = "a/src/lib.rs", "b/src/lib.rs", "pub fn old() { let unused = 1; }\n"
	p := openRunningRust(t, backends[len(backends)-1], "-- Cargo.toml --\n[workspace]\nmembers = [\"a\", \"b\"]\nresolver = \"2\"\n"+
		"-- a/Cargo.toml --\n"+manifest("a")+"-- a/src/lib.rs --\npub fn f(_: &String) {}\n"+old+
		"-- b/Cargo.toml --\n"+manifest("b")+"[dependencies]\na = { path = \"../a\" }\n"+
		"-- b/src/lib.rs --\npub fn g(s: String) { a::f(&s) } // here\npub const OLD: u8 = true;\n")

	// An error in the body hides what the new signature breaks, until it is mended.
	p.writeText(lib, "pub fn f(_: u8) { missing_x }\n"+old)
	report := p.settled()
	p.wantWhole(report, p.at(lib, "missing_x"))
	p.wantWhole(p.writeText(lib, "pub fn f(_: u8) { }\n"+old), p.at(user, "here"))
	p.wantNew(p.writeText(lib, "pub fn f(_: &String) {}\n"+old))
	p.wantWhole(p.settled())
	p.wantNew(p.writeText(lib, "pub fn f(_name: &String) {}\n"+old))
	report = p.settled()
	p.wantNew(report)
	kit.Contains(t, report.String(), "errors that were there before hide some files")

	report = p.writeText("a/Cargo.toml", strings.Replace(manifest("a"), "edition = \"", "edition = \"9", 1))
	p.wantNew(report, spot{"a/Cargo.toml", 1})
	kit.Contains(t, report.String(), "edition")

	report = p.writeText("a/Cargo.toml", manifest("a")+"[dependencies]\nnever-downloaded = \"1\"\n")
	kit.Equal(t, "whether a report with a missing crate is complete", report.Complete(), false)
	kit.Contains(t, report.String(), "never-downloaded", "cargo fetch")
	p.writeText("a/Cargo.toml", manifest("a"))
	p.wantNew(p.settled())
}
