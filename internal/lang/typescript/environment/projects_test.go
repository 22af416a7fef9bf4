//go:build unix

package environment_test

import (
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/internal/lang/common/langtest"
	"github.com/lspfleet/lspfleet/internal/lang/typescript/environment"
)

func TestNode(t *testing.T) {
	d := langtest.NewDisk(t, `-- pnpm-workspace.yaml --
packages: [app, "./l*/"]
-- example/package.json --
{"dependencies": {"absent": "1"}}
-- package.json --
`+"\ufeff"+`{"devDependencies": {"@types/node": "1", "@types/typed": "1", "typescript": "^5.4.0"}}
-- app/package.json --
{"dependencies": {"absent": "1", "@s/absent": "1", "there": "1", "linked": "link:../../linked", "@s/lib": "workspace:*"}}
-- app/node_modules/there/index.js --
-- ../linked/index.js --
-- app/node_modules/linked -> ../linked --
-- lib/package.json --
{"exports": {".": {"types": "./dist/index.d.ts"}, "./extra": "./dist/extra.js", "./source": "./src/a.js"}}
-- lib/src/a.js --
-- app/node_modules/@s/lib -> lib --
`)
	n := environment.Node{View: d.View, TypeScript: "7.1.2"}
	const install, build = "run `pnpm install` in the workspace's root", "run `pnpm run build` in lib"
	d.Cures(n, "app/src/a.ts", map[string]string{
		"absent": install, "@s/absent/sub": install, "typed": install, "node:fs": install, "fs/promises": install, "@types/node": install,
		"linked": "~/linked lies outside", "@s/lib": build, "@s/lib/extra": build,
		"absnet": "", "there/typo": "", "@s/lib/typo": "", "@s/lib/source": "", "./absent": "", "@/alias": "",
	})
	d.Cures(n, "example/a.ts", map[string]string{"absent": "run `npm install` in example"})
	d.Says("the caveats", strings.Join(n.Caveats(d.Abs("app/a.ts")), ""), "has TypeScript 5.4, but is checked with 7.1")
	d.Says("the caveats", strings.Join(environment.Node{View: d.View, TypeScript: "5.9.3"}.Caveats(d.Abs("app/a.ts")), ""), "")
	d.Says("the caveats", strings.Join(n.Caveats(d.Abs("lib/a.ts")), ""), install)
	d.Notices(n, "-- app/node_modules/absent/index.js --")
	d.Add("-- .pnp.cjs --")
	d.Cures(n, "app/a.ts", map[string]string{"@s/absent": "nodeLinker node-modules", "absnet": ""})
}

func TestSkipLibCheck(t *testing.T) {
	d := langtest.NewDisk(t, `-- base.json --
{"compilerOptions": {"skipLibCheck": true /* faster */,}}
-- node_modules/@tsconfig/strict/tsconfig.json --
{"compilerOptions": {"skipLibCheck": true}}
-- inherits/tsconfig.json --
{"extends": "../base"}
-- package/tsconfig.json --
{"extends": ["@tsconfig/strict"]}
-- node_modules/settings/package.json --
{"tsconfig": "lax.json"}
-- node_modules/settings/lax.json --
{"compilerOptions": {"skipLibCheck": true}}
-- field/tsconfig.json --
{"extends": "settings"}
-- refers/tsconfig.json --
{"references": [{"path": "../inherits"}]}
-- overrides/tsconfig.json --
{"extends": "../base.json", "compilerOptions": {"skipLibCheck": false}}
-- loop/tsconfig.json --
{"extends": "./tsconfig.json"}
`)
	for file, want := range map[string]string{
		"inherits/a.d.ts": "skipLibCheck", "package/a.d.mts": "skipLibCheck", "refers/a.d.ts": "skipLibCheck",
		"field/a.d.ts": "skipLibCheck", "inherits/a.ts": "", "overrides/a.d.ts": "", "loop/a.d.ts": "", "a.d.ts": "",
	} {
		d.Says(file, strings.Join(environment.Node{View: d.View}.Caveats(d.Abs(file)), ""), want)
	}
}
