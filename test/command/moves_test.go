//go:build linux

package command_test

import (
	"testing"

	"github.com/lspfleet/lspfleet/test/kit"
)

// In these tests the branch "broken" has another author's errors: it changes the
// line that declares Total, and adds a file that does not compile.
const brokenBranch = "git checkout -qb broken; " + addTax + `
printf 'package main\n\nvar theirs = missing\n' >theirs.go
git add .; git commit -qm theirs; git checkout -q main`

func TestCommittedCodeIsNotTheAgents(t *testing.T) {
	t.Parallel()
	const (
		// rename edits the same line as the branch does, and breaks nothing.
		rename   = "sed -i 's/items/list/' cart/cart.go"
		breakIt  = "sed -i 's/func Total/func Sum/' cart/cart.go"
		addValue = "echo 'const Value = 1' >>cart/cart.go"
		commit   = "; git commit -qam mine"
	)
	for name, c := range map[string]struct {
		// own is the agent's earlier work, and stands an error of it that the move keeps.
		own, move, stands string
	}{
		"checkout":                    {"true", "git checkout -q broken", ""},
		"checkout, over a clean edit": {rename + commit, "git checkout -q broken", ""},
		"checkout, over an error":     {breakIt + commit, "git checkout -q broken", ""},
		"stash and checkout":          {breakIt, "git stash -q; git checkout -q broken", ""},
		"reset":                       {breakIt, "git reset -q --hard broken", ""},
		"pull":                        {addValue + commit, "git pull -q --no-rebase --no-edit . broken", ""},
		"pull, beside an error":       {"echo 'var Mine = wrong' >>cart/cart.go" + commit, "git pull -q --rebase . broken", "undefined: wrong"},
		"checkout, with a new file":   {`printf 'package main\n\nvar mine = wrong\n' >mine.go`, "git checkout -q broken", "undefined: wrong"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := shopper(t, patient+goplsTable)
			u.commit()
			kit.Check(t, u.sh(u.workspace, brokenBranch))
			a := u.agent("one")
			a.shell(c.own)
			lacks(t, a.shell(c.move), "error:", "NOT")
			kit.Check(t, u.sh(u.workspace, "grep -q tax cart/cart.go"))

			back := a.stop("Stop", false)
			lacks(t, back.Reason, "not enough arguments", "missing", "cart.Total")
			kit.Contains(t, back.Reason, c.stands)
			kit.Equal(t, "it is sent back", back != stopReply{}, c.stands != "")

			told := a.shell("echo 'var Later = later' >>cart/cart.go")
			kit.Contains(t, told, "1 new problem", "undefined: later")
			lacks(t, told, "not enough arguments", "missing")
		})
	}
}
