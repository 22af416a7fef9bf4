package servers_test

import "testing"

// rust-analyzer takes its section of the settings for the whole of its options.
// Left to that, it would forget those that keep the workspace's build.rs off.
func TestRustSettingsAreMergedWithThePresets(t *testing.T) {
	s := named("rust-analyzer")
	config := s.config(t)
	config.Settings = []byte(`{"rust-analyzer":{"cargo":{"features":["extra"]}}}`)
	p := s.open(t, backends[0], plant(t, "-- Cargo.toml --\n"+manifest("p")+`[features]
extra = []
-- build.rs --
fn main() { `+markerRust+` }
-- src/lib.rs --
#[cfg(feature = "extra")]
pub fn f() -> bool { 1u8 } // here
`), config)
	p.wantProblems(p.problems("src/lib.rs"), p.at("src/lib.rs", "here"))
	if p.marked() {
		t.Error("build.rs ran")
	}
}
