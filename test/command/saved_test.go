//go:build linux

package command_test

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/lspfleet/lspfleet/test/kit"
)

// A form is a way in which a file gets saved.
type form func(text string) string

func asItIs(text string) string { return text }

func withCRLF(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

func withCR(text string) string { return strings.ReplaceAll(text, "\n", "\r") }

func withBOM(text string) string { return "\ufeff" + withCRLF(text) }

// untidy has two kinds of line end, spaces before them, and none after the last line.
func untidy(text string) string {
	return strings.Replace(strings.ReplaceAll(strings.TrimSpace(text), "\n", " \n"), "\n", "\r\n", 1)
}

func inUTF16(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(withCRLF(text)) // any text encodes
	return encoded
}

// savedChange commits a project, and then gives a function one more parameter. Its caller has an old error too.
type savedChange struct {
	settingsFile, settings string
	callerFile, caller     string
	calleeFile, callee     string
	parameter, parameters  string
}

// verdict is what check --base says, with the configuration, the project's settings and the sources in some forms.
func (c savedChange) verdict(u *user, config, settings, sources form) outcome {
	u.Helper()
	u.configure(config(`checkers = [{ preset = "TSC", optional = true }, { preset = "mypy", optional = true }] # café` + "\n" + patient))
	u.workspace = kit.Workspace(u, "")
	u.write(c.settingsFile, settings(c.settings))
	u.write(c.callerFile, sources(c.caller))
	u.write(c.calleeFile, sources(c.callee))
	u.commit()
	u.write(c.calleeFile, sources(strings.Replace(c.callee, c.parameter, c.parameters, 1)))
	return u.run("", "check", "--base", "HEAD")
}

func TestTypeScriptAsItIsSavedHasTheSameVerdict(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.putOnPath("node", "tsc")
	change := savedChange{
		settingsFile: "tsconfig.json",
		settings:     "{\n// Settings\n\"compilerOptions\": {\"lib\": [\"es5\"], \"types\": []},\n\"include\": [\"src\"],\n}\n",
		callerFile:   "src/main.ts", caller: "import { total } from './cart';\nconst café: string = 1;\ntotal(1);\n",
		calleeFile: "src/cart.ts", callee: "export function total(a: number) {\n}\n",
		parameter: "a: number", parameters: "a: number, b: number",
	}
	want := outcome{stdout: "src/main.ts:3:1: error: Expected 2 arguments, but got 1. [tsc 2554]\n", code: 1}
	kit.Equal(t, "clean files", change.verdict(u, asItIs, asItIs, asItIs), want)
	kit.Equal(t, "with a byte-order mark", change.verdict(u, withBOM, withBOM, withBOM), want)
	kit.Equal(t, "untidy", change.verdict(u, untidy, untidy, untidy), want)
	kit.Equal(t, "in UTF-16", change.verdict(u, withCRLF, inUTF16, inUTF16), want)
	kit.Equal(t, "with old Mac line ends", change.verdict(u, asItIs, withCR, withCR), want)
	kit.Contains(t, change.verdict(u, inUTF16, asItIs, asItIs).stderr, "save the file as TOML in UTF-8")
}

func TestPythonAsItIsSavedHasTheSameVerdict(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.putOnPath("python/bin/mypy")
	change := savedChange{
		settingsFile: "pyproject.toml", settings: "[project]\nname = 'shop'\n[tool.mypy]\nfiles = ['src']\n",
		callerFile: "src/main.py", caller: "from cart import total\ncafé: str = 1\ntotal(1)\n",
		calleeFile: "src/cart.py", callee: "def total(a: int) -> None:\n    pass\n",
		parameter: "a: int", parameters: "a: int, b: int",
	}
	want := outcome{stdout: "src/main.py:3:1: error: Missing positional argument \"b\" in call to \"total\" [mypy call-arg]\n", code: 1}
	kit.Equal(t, "as on Windows", change.verdict(u, withBOM, untidy, withBOM), want)

	// mypy refuses these.
	for name, settings := range map[string]form{"a byte-order mark": withBOM, "UTF-16": inUTF16, "old Mac line ends": withCR} {
		o := change.verdict(u, asItIs, settings, asItIs)
		kit.Equal(t, "the status with "+name, o.code, 2)
		kit.Contains(t, o.stderr, "mypy: ", "pyproject.toml")
	}
}
