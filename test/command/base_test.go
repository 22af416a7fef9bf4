//go:build linux

package command_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

func TestCheckBaseListsOnlyWhatIsNew(t *testing.T) {
	t.Parallel()
	u := shopper(t, patient+"max_diagnostics = 2\n"+goplsTable)
	kit.Contains(t, u.run("", "check", "--base", "HEAD").stderr, "not a git repository")
	u.write("old.go", "package main\n\n// This error is old.\nvar old = gone\n")
	u.write("help.go", "package main\n\nfunc help() {}\n")
	u.write("user.go", "package main\n\nvar user = help\n")
	u.commit()
	kit.Equal(t, "no change", u.run("", "check", "--base", "HEAD"), outcome{})
	kit.Contains(t, u.run("", "check", "--base", "nowhere").stderr, `"nowhere" is not a commit`)

	kit.Check(t, u.sh(u.workspace, addTax+"; git commit -qam tax; git mv old.go moved.go; rm help.go; printf 'package main\\r\\nvar n = one\\r\\n' >new.go"))
	o := u.run("", "check", "--base", "HEAD~", "--json")
	var report messages.Report
	kit.Check(t, json.Unmarshal([]byte(o.stdout), &report))
	var places []string
	for _, d := range report.Diagnostics {
		places = append(places, fmt.Sprintf("%s:%d", d.Path, d.Line))
	}
	slices.Sort(places)
	kit.Equal(t, "errors", fmt.Sprint(o.code, places), "1 [main.go:5 new.go:2 user.go:3]")

	// The manual's pre-commit hook runs with Git's own variables set.
	manual, err := os.ReadFile("../../docs/ci.md")
	kit.Check(t, err)
	hook := regexp.MustCompile("(?s)```sh\n(#!/bin/sh\n.*?)```").FindSubmatch(manual)[1]
	kit.Check(t, os.MkdirAll(filepath.Join(u.workspace, ".git/hooks"), 0o755))
	kit.Check(t, os.WriteFile(filepath.Join(u.workspace, ".git/hooks/pre-commit"), hook, 0o755))
	commit := fmt.Sprintf("PATH=%s:%s/bin:$PATH git commit -qam more", filepath.Dir(u.program), u.home)
	refused := fmt.Sprint(u.sh(u.workspace, commit))
	kit.Contains(t, refused, "user.go:3:12: error: undefined: help")
	kit.Equal(t, "errors since HEAD", strings.Count(refused, "error:"), 2)
	kit.Check(t, u.sh(u.workspace, "rm new.go user.go; "+commit))
}

func TestCheckIsNotCleanWithAnUnresolvedImport(t *testing.T) {
	t.Parallel()
	u := shopper(t, patient+goplsTable)
	u.write("go.mod", "module shop\n\ngo 1.22\n\nrequire example.com/sib v0.0.0\n\nreplace example.com/sib => ../sib\n")
	u.write("use.go", "package main\n\nimport \"example.com/sib\"\n\nvar a = sib.One()\n")
	u.commit()
	u.write("use.go", "package main\n\nimport \"example.com/sib\"\n\nvar a = sib.One(2)\n")
	for _, args := range [][]string{{"use.go"}, {"--base", "HEAD"}} {
		o := u.run("", append([]string{"check", "--format", "github"}, args...)...)
		kit.Equal(t, "exit status", o.code, 2)
		_, gap, _ := strings.Cut(o.stdout, "::error title=Not fully checked::")
		kit.Contains(t, gap, "example.com/sib")
	}
}

func TestCheckBaseSaysWhatItCouldNotCheck(t *testing.T) {
	t.Parallel()
	u := shopper(t, patient+"[[lsp_servers]]\npreset = \"pyright\"\n")
	u.commit()
	u.write("a.py", "x = 1\n")
	o := u.run("", "check", "--base", "HEAD", "--format", "sarif")
	kit.Equal(t, "exit status", o.code, 2)
	kit.Contains(t, o.stdout, `"executionSuccessful":false`, "a.py")
	kit.Contains(t, o.stderr, `"a.py" was not checked by pyright`)
}
