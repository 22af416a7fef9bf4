package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/fake"
	"github.com/lspfleet/lspfleet/test/fake/script"
	"github.com/lspfleet/lspfleet/test/kit"
)

func TestEverySpellingIsOneFile(t *testing.T) {
	eachMode(t, fake.Setup{Files: "-- Sub/Lib.fk --\nfunc f 1 {\r\n}\r\n-- use.fk --\ncall f 1\r\n"}, func(t *testing.T, r *fake.Rig) {
		abs := r.Abs("Sub/Lib.fk")
		r.Edit("Sub/Lib.fk", "func f 1 {\r\n}\r\nerror own\r\n")
		for _, path := range []string{`Sub\Lib.fk`, "sub/LIB.FK", abs, filepath.ToSlash(abs), strings.ToLower(abs), strings.ToUpper(abs)} {
			problems(t, r.Ask(diagnostics(path)).Diagnostics, "Sub/Lib.fk:3 own")
		}
		kit.Check(t, r.BeforeWrite(t.Context(), strings.ToLower(abs)))
		r.Write("Sub/Lib.fk", "func f 2 {\r\n}\r\nerror own\r\n")
		reports(t, r.Report(`SUB\lib.fk`), messages.Checked, "use.fk:1 no func f 1")
		kit.Equal(t, "the root", r.With(r.NewSession(strings.ToLower(r.Root()))).Root(), r.Root())
	})
}

func TestDevicesStreamsAndSecretsAreRefused(t *testing.T) {
	r := rig(t, fake.Setup{Files: "-- a.fk --\n-- .env --\n" + secret + "\n-- private/b.fk --\n", Session: []lspfleet.SessionOption{lspfleet.WithProtectedPaths("private")}})
	for _, path := range []string{
		"NUL", `sub\con`, "COM1", "CONIN$", "a.fk:stream", "a.fk::$DATA", ".env::$DATA", ".env.", ".env ", ".ENV", `PRIVATE\b.fk`, `private.\b.fk`,
		`..\a.fk`, "C:a.fk", `\\.\NUL`, `\\?\` + r.Abs(".env"),
	} {
		fails(t, <-r.Go(t.Context(), diagnostics(path)), messages.CodeDenied)
	}
}

func TestQueryIsTheDefaultLifetime(t *testing.T) {
	r := rig(t, fake.Setup{Configure: func(c *lspfleet.Config) { c.Servers[0].Lifetime = "" }})
	if first := r.Do("id"); r.Do("id") == first {
		t.Fatal("one process answered twice")
	}
}

func TestLauncherKeepsArgumentsAsText(t *testing.T) {
	const hostile = `a" & echo %PATH% ^ | > "b`
	program, err := os.ReadFile(fake.Program())
	kit.Check(t, err)
	launch := func(launcher string) *fake.Rig {
		dir := kit.Workspace(t, "-- server.cmd --\n"+launcher)
		kit.Write(t, dir, "node_modules/server/bin/server.exe", string(program))
		return fake.New(t, fake.Setup{Files: "-- a.fk --\nerror one\n", Script: script.Script{Source: hostile}, Configure: func(c *lspfleet.Config) {
			c.Servers[0].Command = filepath.Join(dir, "server")
		}})
	}
	r := launch("@ECHO off\r\nSETLOCAL\r\nSET dp0=%~dp0\r\n" + `"%dp0%\node_modules\server\bin\server.exe"   %*` + "\r\n")
	kit.Equal(t, "the argument", r.Ask(diagnostics("a.fk")).Diagnostics[0].Source, hostile)
	fails(t, launch("@other %1\r\n").Try("id"), messages.CodeUnavailable, "it is a batch file", "configure the program that it runs")
}
