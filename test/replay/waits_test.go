//go:build linux

package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/lspfleet/lspfleet/test/kit"
)

// silent is a command that never has anything to say.
func silent(t *testing.T) string {
	program := filepath.Join(t.TempDir(), "silent")
	kit.Check(t, os.WriteFile(program, []byte("#!/bin/sh\n[ $1 != status ]\n"), 0o755))
	return program
}

// examplePeer reads the example of a peer, with one text replaced.
func examplePeer(t *testing.T, old, replacement string) (peer, error) {
	example, err := os.ReadFile("testdata/gopls.toml")
	kit.Check(t, err)
	dir := t.TempDir()
	kit.Write(t, dir, "peer.toml", strings.Replace(string(example), old, replacement, 1))
	return readPeer(filepath.Join(dir, "peer.toml"))
}

func TestThePlainHookChecksEachStateOnceAndElsewhere(t *testing.T) {
	o := shop(t)
	log := filepath.Join(t.TempDir(), "log")
	o.check = fmt.Sprintf(`echo "$PWD $(git status --porcelain | wc -l)" >>%q`, log)
	o.program, o.plain = silent(t), true
	r := &replay{options: o, out: io.Discard}
	var err error
	r.checkout, err = openCheckout(o.checkout)
	kit.Check(t, err)
	r.agent, err = newAgent(r.checkout, o.program)
	kit.Check(t, err)
	edits := []edit{{path: "a", text: []byte("a")}, {path: "b", text: []byte("b")}, {path: "c", text: []byte("c")}}
	turns := []turn{{number: 1, tool: "Write", edits: edits[:2]}, {number: 2, tool: "Bash", edits: edits}}
	kit.Check(t, r.playSession(t.Context(), turns, nil))
	kit.Check(t, r.removeCopy())

	runs, err := os.ReadFile(log)
	kit.Check(t, err)
	got := strings.NewReplacer(r.checkout.root, "checkout", r.plain.root, "copy", "\n", ", ").Replace(string(runs))
	kit.Equal(t, "where the check ran, and on how many changes", got, "checkout 0, copy 0, copy 1, copy 2, copy 3, ")
	twoWrites, command := r.outcomes[0].waits, r.outcomes[1].waits
	kit.Equal(t, "two checks take longer than the last of them", twoWrites[1].took > twoWrites[2].took, true)
	kit.Equal(t, "the hooks' waits for one tool", command[1].took, command[2].took)
	kit.Equal(t, "lspfleet's hook is timed", command[0].took > 0, true)
}

func TestPlainRefusesAProjectThatFailsInACopy(t *testing.T) {
	o := shop(t)
	o.program, o.plain, o.turns = silent(t), true, 1
	o.check = fmt.Sprintf("[ . -ef %q ]", o.checkout)
	_, err := run(t.Context(), o, io.Discard)
	kit.Contains(t, fmt.Sprint(err), "works at another path")
}

func TestAPeerPlaysTheSameTurns(t *testing.T) {
	o := shop(t)
	gopls, err := examplePeer(t, `["gopls"`, fmt.Sprintf("[%q", kit.Program(t, "gopls")))
	kit.Check(t, err)
	o.program, o.plain, o.turns, o.peers = silent(t), true, 1, []peer{gopls}
	outcomes, err := run(t.Context(), o, io.Discard)
	kit.Check(t, err)
	got := regexp.MustCompile(` +[\d.]+ s  ratio +[\d.]+ `).ReplaceAllString(describeWaits(outcomes), "")
	kit.Contains(t, got, "lspfleet missed 1 of 1 breaking turns", "gopls mcp missed 0 of 1 breaking turns")
}

func TestAPeerThatDoesNotStartIsQuoted(t *testing.T) {
	o := shop(t)
	broken, err := examplePeer(t, `["gopls", "mcp"]`, `["sh", "-c", "echo no such server >&2"]`)
	kit.Check(t, err)
	o.program, o.check, o.plain, o.turns, o.peers = silent(t), "true", true, 1, []peer{broken}
	_, err = run(t.Context(), o, io.Discard)
	kit.Contains(t, fmt.Sprint(err), "gopls mcp: ", "no such server")
}

func TestABadPeerIsRefused(t *testing.T) {
	for old, c := range map[string]struct{ replacement, want string }{
		"name =":    {"title =", "no key title"},
		"files =":   {"# files =", "needs name, command, files"},
		"([^`]+)":   {".*", "needs one group"},
		`\[Error\]`: {"(", "missing closing )"},
	} {
		_, err := examplePeer(t, old, c.replacement)
		kit.Contains(t, fmt.Sprint(err), c.want)
	}
}

func TestWaitsAreAddedUp(t *testing.T) {
	gopls, err := examplePeer(t, "", "")
	kit.Check(t, err)
	shown := gopls.filesWithErrors("1: [Error] x\nFile `/r/b` has:\n1: [Hint] x\nFile `/r/c` has:\n1: [Error] x\n", "/r", "a")
	kit.Equal(t, "files with errors", fmt.Sprint(shown), "[a c]")

	var outcomes []outcome
	for _, fresh := range [][]problem{nil, {unreadable}, {at("a", 1, "x"), at("b", 1, "x")}, {at("b", 1, "x"), at("b", 2, "x")}} {
		waits := []wait{newWait("ours", time.Second, fresh, shown), newWait("mute", 4*time.Second, fresh, nil)}
		outcomes = append(outcomes, outcome{fresh: fresh, waits: waits})
	}
	kit.Contains(t, describeWaits(outcomes),
		" 4.0 s  ratio  1.00  missed 1 of 3 breaking turns, 3 of 5 errors",
		"16.0 s  ratio  0.25  missed 3 of 3 breaking turns, 5 of 5 errors")
}
