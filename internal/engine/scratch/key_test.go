//go:build unix

package scratch

import (
	"maps"
	"testing"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/config/catalog"
)

const plainServer = "name = 's', command = 's', files = ['s']"

func keyFor(t *testing.T, keys, program string) Key {
	t.Helper()
	cfg, err := config.Parse([]byte("lsp_servers = [{" + keys + "}]"))
	must(t, err)
	c, err := catalog.Build(cfg)
	must(t, err)
	return KeyFor(c.Servers[0], program)
}

// The archive and the hashes in these two tests were made by the code of 8bf81dd,
// for a program that does not exist. They must never be made anew.

func TestReleasedTemplateOpens(t *testing.T) {
	s := open(t, t.TempDir(), "testdata")
	_, template := prepared(t, s, keyFor(t, "preset = 'gopls'", ""), false)
	if template == "" || !maps.Equal(contents(t, template), warmed) {
		t.Errorf("the template is %q", template)
	}
	if _, template := prepared(t, s, keyFor(t, "preset = 'gopls', env.A = 'b'", ""), false); template != "" {
		t.Error("it also serves another environment")
	}
}

func TestReleasedLabelsAreKnown(t *testing.T) {
	for keys, hash := range map[string]string{
		"preset = 'gopls'":                      "3e79b6ffe739a9c2836f64ddec38207db2a428e807f944e5eb38a22c2e651a6b",
		"preset = 'clangd'":                     "454daf8bdcf18d425312e5e888f41880099149f251af8f975fe833664abb036f",
		"preset = 'pyright'":                    "4207310bdf2bd4d6c95d47dcb26017fd87a8846023d1875fed845c6f7f59ccd3",
		"preset = 'ty'":                         "65c6c37d23e6a5292c9e2e9d08fd02e895c80c129157eb23165700f3ac1cd236",
		"preset = 'ruff'":                       "96895d14725e21c7060d84e607958c09055240b46d3b39c6a866e301ce07c4de",
		"preset = 'typescript-language-server'": "a2f921bf8dcbdb8e623e50b5d9f8b291be3ab0dce9de394f86c9f27d33fda2d3",
		"preset = 'typescript'":                 "4965e4dd9de0178761ae6fd38c5fe63b263390cff2df9ccec7e44c409a92faf2",
		"preset = 'rust-analyzer'":              "d8bc0ae2d624b07bca27cbefed9dcec9cbfe4a876828a8e5cc32cdc130bb74a2",
		"name = 'go', command = '/bin/gopls'":   "3e79b6ffe739a9c2836f64ddec38207db2a428e807f944e5eb38a22c2e651a6b",
		"preset = 'gopls', env.GOFLAGS = '-tags=a', initialization_options.analyses.S1000 = true": "3e3ddbf7aa15b2c2fd3df126e95ccbe785c182e55e05ea1db7257e8e253bce65",
		"preset = 'clangd', args = ['--log=info']":                                                "5786b491e18af2c1db0364b892c9e03fcae357b2511f7fa3bb8d33972ad25a1b",
		"preset = 'rust-analyzer', settings.rust-analyzer.cargo.features = 'all'":                 "bcf9f6c6c08a31f54f3e8fd64869de4b09d5a34038d43c2282d2023d758c4e84",
		"name = 'x', command = 'x', files = ['x'], settings.a = '<b>'":                            "8814bfce1f85409bb278336b517437276d7b6fc2470874e07624deec0b32eab0",
	} {
		if got := keyFor(t, keys, "").firstLabel; got != "lspfleet template 1 "+hash {
			t.Errorf("%s: got %s, want %s", keys, got, hash)
		}
	}
}

func TestLabelFollowsOnlyWhatShapesTheCache(t *testing.T) {
	const gopls = "name = 'gopls', command = 'gopls', extensions = ['go']"
	for keys, same := range map[string]bool{
		"preset = 'none'": true, "initialization_options.a = 1": true, "settings.a = 1": true, "timeout_seconds = 1": true,
		"args = []": true, "env = {}": true, "args = ['-a']": false, "env.GOFLAGS = '-tags=a'": false, "run_workspace_code = true": false,
	} {
		if got := keyFor(t, gopls+", "+keys, "").label == keyFor(t, gopls, "").label; got != same {
			t.Errorf("%s: keeps the label: %t, want %t", keys, got, same)
		}
	}
}
