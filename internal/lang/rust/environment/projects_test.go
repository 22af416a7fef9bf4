//go:build unix

package environment_test

import (
	"testing"

	"github.com/lspfleet/lspfleet/internal/lang/common/langtest"
	"github.com/lspfleet/lspfleet/internal/lang/rust/environment"
)

func TestRust(t *testing.T) {
	d := langtest.NewDisk(t, `-- Cargo.toml --
[workspace]
-- Cargo.lock --
[[package]]
name = "serde-json"
version = "1.0.0"
source = "registry+x"
-- a/Cargo.toml --
[dependencies]
serde-json = "1"
[target.'cfg(unix)'.dev-dependencies]
libc = { workspace = true }
-- b/Cargo.toml --
[dependencies]
sib = { path = "../../sib" }
-- ../cargo/registry/cache/index/other-1.0.0.crate --
`)
	r := environment.NewRust(d.View, d.Abs("../cargo"))
	d.Cures(r, "a/src/lib.rs", map[string]string{"serde_json": "`cargo fetch` in the workspace's root", "libc": "cargo fetch", "typo": "", "sib": ""})
	d.Cures(r, "b/src/lib.rs", map[string]string{"sib": "~/sib lies outside"})
	d.Notices(r, "-- ../cargo/registry/cache/index/serde-json-1.0.0.crate --")
}
