package checker_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/test/kit"
)

func TestFileOfDenosIsNotJudged(t *testing.T) {
	t.Parallel()
	p := newTrial(t, `
-- tsconfig.json --
{"compilerOptions": {OPTIONS}}
-- a.ts --
export const a: number = 1;
-- edge/deno.json --
{}
-- edge/main.ts --
export const args = [];
`)
	p.start("", p.operatorsTSC("ts7"))
	p.edit("edge/main.ts", "[]", "Deno.args")
	p.edit("a.ts", "1", "'1'")
	p.want("a.ts:1 2322", "not_judged")
}

// fetched makes a registry with a package of JSR's and one of npm's, has Deno fetch both, and
// returns a checker that has them. requests counts what the registry is asked after that.
func fetched(t *testing.T) (checker lspfleet.CheckerConfig, requests *atomic.Int64) {
	deno := kit.Program(t, "deno")
	const module = "export function tax(amount: number): number { return amount; }\n"
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	packed := tar.NewWriter(zipped)
	kit.Check(t, packed.AddFS(fstest.MapFS{
		"package/package.json": {Data: []byte(`{"name": "pad", "version": "1.0.0", "type": "module", "main": "index.js"}`), Mode: 0o644},
		"package/index.js":     {Data: []byte("export const pad = (text) => text;"), Mode: 0o644},
		"package/index.d.ts":   {Data: []byte("export function pad(text: string): string;"), Mode: 0o644},
	}))
	kit.Check(t, errors.Join(packed.Close(), zipped.Close()))

	requests = new(atomic.Int64)
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		body, found := map[string]string{
			"/jsr/@shop/tax/meta.json": `{"versions": {"1.0.0": {}}}`,
			"/jsr/@shop/tax/1.0.0_meta.json": fmt.Sprintf(`{"exports": {".": "./mod.ts"},
				"manifest": {"/mod.ts": {"size": %d, "checksum": "sha256-%x"}}}`, len(module), sha256.Sum256([]byte(module))),
			"/jsr/@shop/tax/1.0.0/mod.ts": module,
			"/npm/pad": fmt.Sprintf(`{"name": "pad", "dist-tags": {"latest": "1.0.0"},
				"versions": {"1.0.0": {"version": "1.0.0", "dist": {"tarball": "http://%s/npm/pad.tgz"}}}}`, r.Host),
			"/npm/pad.tgz": archive.String(),
		}[r.URL.Path]
		if !found {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(registry.Close)

	home := kit.Workspace(t, "-- location_data/stored.ts --\nexport const token = 'secret';\n")
	env := map[string]string{"DENO_DIR": home, "JSR_URL": registry.URL + "/jsr/", "NPM_CONFIG_REGISTRY": registry.URL + "/npm/"}
	checker = lspfleet.CheckerConfig{Preset: "deno", Command: deno, Env: env}
	fetchIn(t, t.TempDir(), checker)
	requests.Store(0)
	return checker, requests
}

func fetchIn(t *testing.T, dir string, checker lspfleet.CheckerConfig) {
	fetch := exec.CommandContext(t.Context(), checker.Command, "cache", "--allow-import", "jsr:@shop/tax@1", "npm:pad@1")
	fetch.Dir = dir
	fetch.Env = []string{"DENO_NO_UPDATE_CHECK=1", "HOME=" + t.TempDir()}
	for name, value := range checker.Env {
		fetch.Env = append(fetch.Env, name+"="+value)
	}
	if output, err := fetch.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
}

// denoShop has an old error of each kind that stops Deno, in files that nothing imports.
const denoShop = `
-- deno.jsonc --
{
  // Left to itself, Deno would fill node_modules.
  "nodeModulesDir": "auto",
  "workspace": ["./price"],
  "imports": {"@shop/tax": "jsr:@shop/tax@1", "pad": "npm:pad@1", "later": "jsr:@shop/later@1"},
  "exclude": ["made"],
}
-- price/deno.json --
{"name": "@shop/price", "exports": "./mod.ts"}
-- price/mod.ts --
export function price(item: string) { return item.length; }
-- main.ts --
import { price } from "@shop/price";
import { tax } from "@shop/tax";
import { pad } from "pad";
tax(price(pad(Deno.args[0])));
export const old: string = 1;
-- made/wrong.ts --
import { price } from "@shop/price";
price("tea");
-- site/tsconfig.json --
{}
-- site/main.ts --
import { price } from "../price/mod.ts";
price("tea");
-- tools/[draft].ts --
export const = 1;
-- tools/later.ts --
import "later";
`

func TestDenoFindsOnlyNewErrors(t *testing.T) {
	t.Parallel()
	checker, requests := fetched(t)
	for _, backend := range append(kit.Backends(), "unconfined") {
		t.Run(backend, func(t *testing.T) {
			p := newTrial(t, denoShop)
			p.start(backend, checker)
			p.edit("price/mod.ts", "item: string", "item: string, count: number")
			report := p.want("main.ts:4 2554")
			kit.Equal(t, "the message", report.Diagnostics[0].Message, "Expected 2 arguments, but got 1.")
			kit.Equal(t, "the requests to the registry", requests.Load(), 0)
			entries, err := os.ReadDir(p.root)
			kit.Check(t, err)
			kit.Equal(t, "the entries of the workspace", len(entries), 6)
		})
	}
}

func TestDenoUsesVendoredAndInstalledPackages(t *testing.T) {
	t.Parallel()
	checker, _ := fetched(t)
	p := newTrial(t, `
-- .gitignore --
node_modules
-- deno.json --
{"vendor": true, "imports": {"@shop/tax": "jsr:@shop/tax@1", "pad": "npm:pad@1"}}
-- main.ts --
import { tax } from "@shop/tax";
import { pad } from "pad";
tax(pad("tea").length);
`)
	fetchIn(t, p.root, checker)
	checker.Env["DENO_DIR"] = t.TempDir()
	p.start(kit.Backends()[len(kit.Backends())-1], checker)
	p.edit("main.ts", "tea", "coffee")
	kit.Equal(t, "the verdicts", len(p.want().Verdicts), 1)
}

func TestDenoTellsGapsFromErrors(t *testing.T) {
	t.Parallel()
	checker, _ := fetched(t)
	p := newTrial(t, `
-- deno.json --
{"imports": {"later": "jsr:@shop/later@1"}}
-- a.ts --
export {};
-- b.ts --
export {};
-- c.ts --
export {};
`)
	p.start(defaultBackend, checker)
	p.edit("a.ts", "export {}", `import "later"`)
	p.edit("b.ts", "export {}", `import "invented"`)
	p.edit("c.ts", "export {}", "export const = 1")
	report := p.want("b.ts:1 2307", "c.ts:1", "unresolved")
	kit.Contains(t, report.Gaps[0].Text+report.Gaps[0].Cure, `"later"`, "deno install")

	p = newTrial(t, "-- deno.json --\n{}\n-- a.ts --\nexport {};\n")
	p.start(defaultBackend, checker)
	p.edit("deno.json", "{}", "{")
	p.want("deno.json:1")
}

func TestDenoReadsOnlyModulesOfItsUser(t *testing.T) {
	t.Parallel()
	if kit.Unconfined() {
		return
	}
	checker, _ := fetched(t)
	for _, backend := range kit.Backends() {
		p := newTrial(t, "-- deno.json --\n{}\n-- a.ts --\nexport {};\n")
		p.start(backend, checker)
		p.edit("a.ts", "{}", `{ token } from "file://`+checker.Env["DENO_DIR"]+`/location_data/stored.ts"`)
		kit.Contains(t, p.want("unresolved").Gaps[0].Cure, "read_paths")
	}
}

func TestOldSyntaxErrorHidesOnlyItsImportersFromDeno(t *testing.T) {
	t.Parallel()
	p := newTrial(t, `
-- deno.json --
{"imports": {"@/": "./lib/"}}
-- lib/draft.ts --
export const = 1;
-- main.ts --
import "@/draft.ts";
export const size: number = 1;
`)
	p.start(defaultBackend, lspfleet.CheckerConfig{Preset: "deno", Command: kit.Program(t, "deno")})
	p.edit("main.ts", "1", "'1'")
	p.want("not_judged")
}

func TestWhichProjectsAreDenos(t *testing.T) {
	root := kit.Workspace(t, `
-- tsconfig.json --
-- package.json --
-- deno.json --
-- src/a.ts --
-- packages/published/package.json --
-- packages/published/deno.json --
-- packages/edge/package.json --
-- packages/edge/deno.json --
-- packages/edge/deno.lock --
-- functions/shared/a.ts --
import "./b.ts";
-- functions/one/deno.json --
-- functions/one/main.ts --
import "../shared/a.ts";
-- functions/two/deno.jsonc --
{"links": ["../linked"], "workspace": {"members": ["./*"]}}
-- functions/two/member/deno.json --
-- test/fixtures/deno.json --
`)
	for changed, want := range map[string]string{
		"src/a.ts":                  "",
		"packages/published/a.ts":   "",
		"packages/edge/a.ts":        "packages/edge/deno.json",
		"functions/shared/b.ts":     "functions/one/deno.json",
		"functions/shared/c.ts":     "",
		"functions/one/README.md":   "",
		"functions/linked/a.ts":     "functions/two/deno.jsonc",
		"functions/two/member/a.ts": "functions/two/deno.jsonc",
		"test/fixtures/a.ts":        "",
	} {
		keys := config.Checker{Preset: "deno", Command: filepath.Join(root, "absent")}
		kit.Equal(t, "the projects that see "+changed, folders(planFor(t, keys, root, changed)), want)
	}
}

func TestDenoJudgesAgainOnceItsPackagesAreFetched(t *testing.T) {
	t.Parallel()
	checker, _ := fetched(t)
	checker.Env["DENO_DIR"] = t.TempDir()
	p := newTrial(t, "-- deno.json --\n{}\n-- a.ts --\nimport { tax } from 'jsr:@shop/tax@1';\ntax(0);\n")
	p.start(defaultBackend, checker)
	p.edit("a.ts", "(0)", "('0')")
	p.want("unresolved")
	fetchIn(t, t.TempDir(), checker)
	p.want("a.ts:2 2345")
}

func TestDenoNeverFillsNodeModules(t *testing.T) {
	keys := config.Checker{Preset: "deno", Command: kit.Program(t, "deno")}
	for files, want := range map[string]string{
		`{}`:                           "none",
		`{nodeModulesDir: 'auto'}`:     "none",
		`{"nodeModulesDir": "auto"}`:   "none",
		`{"nodeModulesDir": "manual"}`: "manual",
		"{}\n-- package.json --":       "manual",
		`{"vendor": true}` + "\n-- node_modules/a/a.js --":    "manual",
		`{"nodeModulesDir": "none"}` + "\n-- package.json --": "none",
	} {
		jobs := planFor(t, keys, kit.Workspace(t, "-- deno.json --\n"+files+"\n"), "a.ts")
		kit.Contains(t, strings.Join(jobs[0].Install.Args, " "), "--node-modules-dir="+want)
	}
}
