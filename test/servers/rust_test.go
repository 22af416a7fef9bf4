package servers_test

import (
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
	config.RunWorkspaceCode = true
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
