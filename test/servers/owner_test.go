package servers_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

// This file holds that a file is judged by the project that owns it, whatever else the server has loaded.

func (p *project) replace(file, old, now string) messages.Report {
	p.t.Helper()
	text, err := os.ReadFile(filepath.Join(p.root, file))
	kit.Check(p.t, err)
	kit.Contains(p.t, string(text), old)
	return p.writeText(file, strings.Replace(string(text), old, now, 1))
}

// owned has a lax project, tools, which imports from two strict ones and lacks their globals. Only its file names
// the types that change, so it is checked first, and is up to date when the others are.
const owned = `
-- base.json --
{"compilerOptions": {"lib": ["es5"], "types": [], "module": "preserve", "skipLibCheck": true, "noEmit": true, "strict": true}}
-- tsconfig.json --
{"extends": "./base.json", "include": ["lib"]}
-- lib/globals.d.ts --
declare const LIMIT: number;
-- lib/shape.ts --
export interface Shape { size: number }
export declare function shape(): Shape;
-- lib/a.ts --
import { shape } from "./shape";
export const a = (): number => shape().size + LIMIT;
-- lib/b.ts --
import { shape } from "./shape";
export const b = (): number => shape().size + LIMIT;
-- lib/c.ts --
import { shape } from "./shape";
export const c = (): number => shape().size + LIMIT;
-- tools/tsconfig.json --
{"extends": "../base.json", "compilerOptions": {"strict": false}}
-- tools/main.ts --
import "../lib/a";
import "../lib/b";
import "../lib/c";
import "../web/src/a";
import "../web/src/b";
export const version = 1;
export let shape: import("../lib/shape").Shape;
export let box: import("../web/src/box").Box;
-- web/tsconfig.json --
{"files": [], "references": [{"path": "tsconfig.app.json"}]}
-- web/tsconfig.app.json --
{"extends": "../base.json", "include": ["src"]}
-- web/src/globals.d.ts --
declare const WIDTH: number;
-- web/src/box.ts --
export interface Box { size: number }
export declare function box(): Box;
-- web/src/a.ts --
import { box } from "./box";
export const a = (): number => box().size + WIDTH;
-- web/src/b.ts --
import { box } from "./box";
export const b = (): number => box().size + WIDTH;
-- worker/tsconfig.json --
{"extends": "../base.json"}
-- worker/globals.d.ts --
declare const QUEUE: string;
-- worker/main.ts --
import "../shared/name";
-- shared/name.ts --
export const name: string = "";
`

func TestTypeScriptFileIsJudgedByItsOwner(t *testing.T) {
	for _, name := range []string{"typescript", "typescript-language-server"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := named(name).open(t, backends[0], kit.Workspace(t, owned))
			p.wantNew(p.replace("tools/main.ts", "1", "2"))

			// Only the owner has the globals, and only it finds that a value may be undefined.
			p.wantNew(p.replace("lib/shape.ts", "number", "number; label?: string"))
			p.wantNew(p.replace("lib/shape.ts", "size:", "size?:"), spot{"lib/a.ts", 2}, spot{"lib/b.ts", 2}, spot{"lib/c.ts", 2})
			p.wantNew(p.replace("lib/shape.ts", "size?:", "size:"))

			// The same below a configuration that only refers to the owner.
			p.wantNew(p.replace("web/src/box.ts", "number", "number; label?: string"))
			p.wantNew(p.replace("web/src/box.ts", "size:", "size?:"), spot{"web/src/a.ts", 2}, spot{"web/src/b.ts", 2})
			p.wantNew(p.replace("web/src/box.ts", "size?:", "size:"))

			// No configuration above this file has it. One that is not loaded imports it.
			report := p.writeText("shared/name.ts", "export const name: string = QUEUE;\nexport const size: number = QUEUE;\n")
			p.wantNew(report, spot{"shared/name.ts", 2})
			kit.Equal(t, "the errors", len(errorSpots(report)), 1)

			// No project has this one.
			report = p.writeText("scripts/run.ts", "export const n: number = LIMIT;\nexport const s: string = 1;\nexport const t = ;\n")
			p.wantNew(report, spot{"scripts/run.ts", 2}, spot{"scripts/run.ts", 3})
			kit.Equal(t, "the errors", spotList(errorSpots(report)), "1 lines scripts/run.ts:3")
			kit.Contains(t, report.String(), "no tsconfig.json includes or imports")
			p.wantStarts(1)
		})
	}
}

func TestGoFileIsJudgedByThisSystemsBuild(t *testing.T) {
	t.Parallel()
	p := named("gopls").open(t, backends[0], kit.Workspace(t, "-- go.mod --\n"+goMod+`-- lib/lib.go --
package lib

type Handle = int
-- use/use.go --
package use

import "example.com/p/lib"

var H lib.Handle = handle
-- use/a.go --
package use

import "example.com/p/lib"

var A lib.Handle
-- use/handle_linux.go --
package use

var handle int
-- use/handle_windows.go --
package use

var handle int
`))
	p.wantNew(p.replace("use/handle_windows.go", "int", "int // open"))
	p.wantNew(p.change(func() {
		kit.Write(t, p.root, "lib/lib.go", "package lib\n\ntype Handle = uint\n")
		kit.Write(t, p.root, "use/handle_linux.go", "package use\n\nvar handle uint\n")
	}, "lib/lib.go", "use/handle_linux.go"))
}

// The names of the files would have clangd take the header's flags from other/size.c.
func TestHeaderIsJudgedWithItsIncludersFlags(t *testing.T) {
	t.Parallel()
	root := kit.Workspace(t, `
-- include/size.h --
int size(void);
-- app/main.c --
#include "../include/size.h"
-- app/flags.rsp --
-DWIDE=long
-- other/size.c --
int other;
`)
	kit.Write(t, root, "compile_commands.json", strings.ReplaceAll(`[
		{"directory": "$ROOT/app", "file": "main.c", "command": "cc @flags.rsp -c main.c"},
		{"directory": "$ROOT/other", "file": "size.c", "command": "cc -c size.c"}]`, "$ROOT", root))
	p := named("clangd").open(t, backends[0], root)
	p.wantNew(p.replace("include/size.h", "int", "WIDE"))
	p.wantNew(p.writeText("app/flags.rsp", "-DNARROW=int\n"), spot{"app/main.c", 1}, spot{"include/size.h", 1})
}
