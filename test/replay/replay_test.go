//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/test/kit"
)

// shopHistory makes a module that imports nothing, so that it is checked quickly.
// After the first, each commit renames a function and its use, or moves, adds or
// deletes a file.
const shopHistory = `
git init -q
commit() { git add -A; git -c user.name=a -c user.email=a@example.com -c commit.gpgsign=false commit -q -m "$1"; }
printf 'module shop\n\ngo 1.21\n' >go.mod
for p in cart tax mail; do
	mkdir -p $p cmd/$p
	printf 'package %s\n\nfunc OldName() int { return 1 }\n' $p >$p/$p.go
	printf 'package main\n\nimport "shop/%s"\n\nfunc main() { println(%s.OldName()) }\n' $p $p >cmd/$p/main.go
done
printf 'package cart\n\nvar Spare = OldName()\n' >cart/spare.go
commit start
rm cart/spare.go; commit delete
for p in cart tax mail; do sed -i s/OldName/NewName/ $p/$p.go cmd/$p/main.go; commit rename; done
sed -i s/1.21/1.22/ go.mod; commit upgrade
mv mail/mail.go mail/send.go; commit move
echo Shop >README; commit describe
printf 'package tax\n\nconst Rate = 7\n' >tax/rate.go; commit add
`

func shop(t *testing.T) options {
	t.Helper()
	kit.Slow(t)
	o := options{checkout: t.TempDir(), check: "go vet ./...", seed: 5}
	script := exec.Command("sh", "-ec", shopHistory)
	script.Dir = o.checkout
	if out, err := script.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return o
}

// results plays a replay, and sees that it restores the checkout.
func results(t *testing.T, o options) (list []string, output string) {
	t.Helper()
	var out strings.Builder
	outcomes, err := run(t.Context(), o, &out)
	t.Log(out.String())
	kit.Check(t, err)
	_, err = openCheckout(o.checkout)
	kit.Check(t, err)
	for _, played := range outcomes {
		list = append(list, string(played.result))
	}
	return list, out.String() + summarize(outcomes).String()
}

func TestReplayOfTheCommand(t *testing.T) {
	o := shop(t)
	o.program = filepath.Join(t.TempDir(), "lspfleet")
	kit.Check(t, kit.BuildCommand(o.program))
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	// With no other server on PATH, init has only one to try.
	bin := t.TempDir()
	for _, name := range []string{"go", "gopls", "git", "sh"} {
		kit.Check(t, os.Symlink(kit.Program(t, name), filepath.Join(bin, name)))
	}
	if kit.Unconfined() {
		o.initFlags = "--unconfined"
	} else {
		kit.Check(t, os.Symlink(kit.Program(t, "bwrap"), filepath.Join(bin, "bwrap")))
	}
	t.Setenv("PATH", bin)

	o.turns = 4
	got, output := results(t, o)
	kit.Equal(t, "half-done turns", fmt.Sprint(got), "[caught caught sound caught]")
	kit.Contains(t, output, "1 were handed some", "Missed 0, false 0, gaps 0")

	o.forward, o.busy = true, 1
	got, output = results(t, o)
	kit.Contains(t, output, "Beside 1 busy processes: 4 of 4 turns got their verdict, and 0 programs were discarded")
	kit.Equal(t, "merged commits", fmt.Sprint(got), "[sound sound sound sound]")
}

// A replay that could not fail would prove nothing.
func TestReplayCatchesACommandThatIsWrong(t *testing.T) {
	o := shop(t)
	o.program = filepath.Join(t.TempDir(), "wrong")
	answerStop := func(reply string) {
		script := fmt.Sprintf("#!/bin/sh\n[ $1 != status ] || exit 2\nif grep -q '\"Stop\"'; then echo '%s'; fi\n", reply)
		kit.Check(t, os.WriteFile(o.program, []byte(script), 0o755))
	}

	answerStop(`{"systemMessage":"NOT fully checked"}`)
	o.turns, o.only, o.handed = 4, 4, 1
	_, output := results(t, o)
	kit.Contains(t, output, "Missed 1, false 0, gaps 1", "-seed 5 -turns 4 -only 4 -handed 1")

	answerStop(`{"decision":"block","reason":"cart/cart.go:1:1: error: none"}`)
	o.forward, o.only, o.handed = true, 3, 0
	_, output = results(t, o)
	kit.Contains(t, output, "Missed 0, false 1, gaps 0", "-seed 5 -turns 4 -only 3 -forward")
}

func TestEachPassageOfACommitIsAnEdit(t *testing.T) {
	o := shop(t)
	c := &checkout{root: o.checkout}
	between := strings.Repeat("// A line that stays.\n", 10)
	text := func(first, last string) string { return "package tax\n" + first + between + last }
	for _, version := range []string{text("", ""), text("var A int\n", "var B int\n")} {
		kit.Write(t, o.checkout, "tax/rate.go", version)
		_, err := c.git(strings.Fields("-c user.name=a -c user.email=a@example.com -c commit.gpgsign=false commit -am rate")...)
		kit.Check(t, err)
	}
	o.turns, o.hunks = 1, true
	turns, _, err := planForward(c, o)
	kit.Check(t, err)
	steps := turns[0].steps()
	kit.Equal(t, "uses of a tool", len(steps), 2)
	kit.Equal(t, "the first text", string(steps[0][0].text), text("var A int\n", ""))
	kit.Equal(t, "the last text", string(steps[1][0].text), text("var A int\n", "var B int\n"))
}

func TestEveryKindOfTurnIsPlannedAndUndone(t *testing.T) {
	o := shop(t)
	kit.Write(t, o.checkout, "tax/rates.csv", "7\n")
	kit.Write(t, o.checkout, "tax/table.go", "package tax\n\nimport _ \"embed\"\n\n//go:embed rates.csv\nvar table string\n")
	_, err := openCheckout(o.checkout)
	kit.Contains(t, fmt.Sprint(err), "has changes", "rates.csv")
	for _, args := range []string{"add -A", "-c user.name=a -c user.email=a@example.com -c commit.gpgsign=false commit -m embed"} {
		_, err = (&checkout{root: o.checkout}).git(strings.Fields(args)...)
		kit.Check(t, err)
	}
	c, err := openCheckout(o.checkout)
	kit.Check(t, err)

	o.turns = 9
	turns, err := planTurns(c, o)
	kit.Check(t, err)
	var plan string
	for _, planned := range turns {
		plan += planned.String() + "\n"
		kit.Check(t, c.apply(planned.edits...))
		_, err = openCheckout(o.checkout)
		kit.Contains(t, fmt.Sprint(err), "has changes")
		kit.Check(t, c.restore())
		_, err = openCheckout(o.checkout)
		kit.Check(t, err)
	}
	for _, k := range kinds {
		kit.Contains(t, plan, k.name)
	}
	kit.Contains(t, plan, "go.mod", "mail/send.go -> mail/mail.go", "tax/rates.csv", "cart/spare.go")
}
