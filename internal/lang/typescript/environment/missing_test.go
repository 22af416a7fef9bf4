//go:build unix

package environment_test

import (
	"fmt"
	"testing"

	"github.com/lspfleet/lspfleet/internal/lang/common/langtest"
	"github.com/lspfleet/lspfleet/internal/lang/typescript/environment"
)

// Each project imports lib, which is linked into node_modules and offers built files that are not there.
func TestOnlyWhatTheCompilerMissesIsMissing(t *testing.T) {
	archive := `-- pnpm-workspace.yaml --
-- base.json --
{"compilerOptions": {"paths": {"@s/lib": ["./lib/src"], "@s/lib/*": ["./lib/src/*"]}}}
-- lib/package.json --
{"exports": {".": {"source": "./src/index.ts", "types": "./dist/index.d.ts"}, "./gone": "./dist/gone.js"}}
-- lib/src/index.ts --
-- typed/package.json --
{"main": "dist/index.js", "types": "index.ts"}
-- typed/index.ts --
-- node_modules/@s/lib -> lib --
-- node_modules/typed -> typed --
-- solution/tsconfig.app.json --
{"extends": "../base.json"}
-- tools/package.json --
{"devDependencies": {"@s/lib": "workspace:*", "formatter": "1", "used": "1", "base": "1", "@types/node": "1"}}
-- tools/tsconfig.json --
{"extends": "base/tsconfig.json"}
-- tools/deep/a.ts --
const name = 'formatter', other = require("used/sub");
`
	const build = "[{[@s/lib] a package of the workspace is not built: run `pnpm run build` in lib}]"
	want := map[string]string{"tools": "[{[@types/node base used] packages are not installed"}
	for dir, c := range map[string]struct{ config, missing string }{
		"paths":      {`{"extends": "../base"}`, "[]"},
		"baseurl":    {`{"compilerOptions": {"baseUrl": "..", "paths": {"@s/*": ["*/src/index.ts"]}}}`, "[]"},
		"solution":   {`{"files": [], "references": [{"path": "./tsconfig.app.json"}]}`, "[]"},
		"references": {`{"references": [{"path": "../lib"}]}`, "[]"},
		"condition":  {`{"compilerOptions": {"customConditions": ["source"]}}`, "[]"},
		"plain":      {`{}`, build},
		"overrides":  {`{"extends": "../base.json", "compilerOptions": {"paths": {"@s/lib": ["../lib/dist"]}}}`, build},
	} {
		archive += fmt.Sprintf(`-- %[1]s/package.json --
{"dependencies": {"@s/lib": "workspace:*", "typed": "workspace:*"}}
-- %[1]s/tsconfig.json --
%[2]s
-- %[1]s/a.ts --
import '@s/lib'; import { a } from "typed";
`, dir, c.config)
		want[dir] = c.missing
	}
	d := langtest.NewDisk(t, archive)
	n := environment.Node{View: d.View}
	got := map[string]string{}
	for _, p := range n.Projects() {
		got[n.Show(p.Dir)] = fmt.Sprint(p.Missing)
	}
	for dir, missing := range want {
		d.Says(dir, got[dir], missing)
	}

	// A source that was deleted is an error of the edit's, and no build would bring it back.
	d.Cures(n, "paths/a.ts", map[string]string{"@s/lib": "", "@s/lib/gone": ""})
	d.Cures(n, "plain/a.ts", map[string]string{"@s/lib/gone": "not built", "typed": ""})
}

func TestSourceWithAPackagesNameDoesNotStandForItsParts(t *testing.T) {
	for _, options := range []string{`"baseUrl": "src"`, `"paths": {"*": ["./src/*"]}`, `"paths": {"firebase": ["./src/firebase"]}`} {
		d := langtest.NewDisk(t, `-- package.json --
{"dependencies": {"firebase": "1"}}
-- src/firebase.ts --
-- tsconfig.json --
{"compilerOptions": {`+options+`}}`)
		d.Cures(environment.Node{View: d.View}, "src/a.ts", map[string]string{"firebase": "", "firebase/auth": "not installed"})
	}
}
