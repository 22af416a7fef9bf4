package checker_test

import "testing"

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
