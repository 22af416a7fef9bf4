package checker

import (
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/internal/account/reported"
	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

const (
	tyName      = "unresolved-reference: Name `x` used when not defined"
	tyModule    = "unresolved-import: Cannot resolve imported module `far.away`"
	tyArguments = "missing-argument: No argument provided for required parameter `y` of function `f`"
	tyType      = "invalid-argument-type: Argument to function `f` is incorrect: Expected `int`, found `Literal[\"1\"]`"
	tyInferred  = "invalid-argument-type: Argument to function `f` is incorrect: Expected `int`, found `Unknown | None`"
	tyOperator  = "unsupported-operator: Operator `<` is not supported between objects of type "
	tyOptional  = "unresolved-attribute: Attribute `b` is not defined on `None` in union "
	pyrightOwn  = `reportOptionalCall: Object of type "None" cannot be called`
	pyrightName = `reportUndefinedVariable: "x" is not defined`

	mypyTable = "-- pyproject.toml --\n[tool.mypy]\n"
	override  = mypyTable + "[[tool.mypy.overrides]]\n"
	onlyLib   = "-- mypy.ini --\n[mypy]\nfiles = lib\n"
	untyped   = "def g(a, b={1: 2}):\n    x"
)

func TestWhatTheProjectsCheckerWouldSay(t *testing.T) {
	agreed, doubted, unshared, excused := reported.Agreed, reported.Doubted, reported.Unshared, reported.Excused
	// The problem is on the last line of src/shop/a.py.
	for _, c := range []struct {
		name, server, settings, text, problem string
		want                                  reported.Agreement
	}{
		{"its own checker", "ty", "", "f(a)", tyInferred, agreed},
		{"a name", "ty", mypyTable, "x", tyName, agreed},
		{"plain types", "ty", mypyTable, "f('1')", tyType, agreed},
		{"an inferred type", "ty", mypyTable, "f(a)", tyInferred, unshared},
		{"two classes", "ty", mypyTable, "f(a)", "invalid-argument-type: Argument is incorrect: Expected `A`, found `B`", unshared},
		{"a type that nobody wrote", "ty", mypyTable, "f(a)", strings.Replace(tyType, "int", "Never", 1), unshared},
		{"an operator", "ty", mypyTable, "a < b", tyOperator + "`int | str` and `A`", agreed},
		{"an operator on what is inferred", "ty", mypyTable, "a < b", tyOperator + "`object` and `A`", unshared},
		{"a value that may be None", "ty", mypyTable, "a.b", tyOptional + "`A | None`", agreed},
		{"one with no declared type", "ty", mypyTable, "a.b", tyOptional + "`Unknown | None`", unshared},
		{"types under a plugin", "ty", mypyTable + "plugins = ['p']", "f('1')", tyType, unshared},
		{"a comment", "ty", mypyTable, "f(  # type: ignore[misc, call-arg]\r\n)", tyArguments, excused},
		{"a comment for another error", "ty", mypyTable, "f()  # type: ignore[misc]", tyArguments, agreed},
		{"a comment on another statement", "ty", mypyTable, "g()  # type: ignore\nf()", tyArguments, agreed},
		{"a comment on the file", "ty", mypyTable, "# mypy: ignore-errors\nf('1')", tyType, unshared},
		{"a disabled code", "ty", mypyTable + "disable_error_code = ['call-arg']", "f()", tyArguments, doubted},
		{"an untyped body", "ty", mypyTable, untyped, tyName, doubted},
		{"an untyped body, under strict", "ty", mypyTable + "strict = true", untyped, tyName, agreed},
		{"an import in an untyped body", "ty", mypyTable, untyped, tyModule, agreed},
		{"a typed body", "ty", mypyTable, "def g(a: int):\n    x", tyName, agreed},
		{"a named folder", "ty", "-- mypy.ini --\n[mypy]\nfiles = b.py,\n  $MYPY_CONFIG_FILE_DIR/src", "x", tyName, agreed},
		{"a named package", "ty", mypyTable + "packages = ['shop']", "x", tyName, agreed},
		{"a file left out", "ty", mypyTable + "files = ['lib']", "x", tyName, doubted},
		{"syntax in a file left out", "ty", mypyTable + "files = ['lib']", ")", "invalid-syntax: Expected a statement", agreed},
		{"an excluded file", "ty", "-- setup.cfg --\n[mypy]\nexclude = (?x)(\n  ^b  # why\n  | /shop/\n  )", "f('1')", tyType, unshared},
		{"indented closing quotes", "ty", mypyTable + "exclude = '''\n  ^build/\n  '''", "x", tyName, agreed},
		{"one pattern on two lines", "ty", "-- mypy.ini --\n[mypy]\nexclude = ^dist\n  | build", "x", tyName, agreed},
		{"lines are no list", "ty", "-- mypy.ini --\n[mypy]\nexclude = dist\n  shop", "x", tyName, agreed},
		{"a pattern for everything", "ty", mypyTable + "exclude = ['', '(?x)( | build)']", "x", tyName, agreed},
		{"a list of patterns", "ty", mypyTable + "exclude = ['(?x) ^b', '(?x) [ #s]hop/ # why']", "x", tyName, doubted},
		{"an ignored module", "ty", "-- mypy.ini --\n[mypy]\n[mypy-b,shop.*]\nignore_errors = True", "x", tyName, doubted},
		{"the more exact pattern", "ty", "-- mypy.ini --\n[mypy]\n[mypy-shop.a]\nignore_errors = no\n[mypy-shop.*]\nignore_errors = 1", "x", tyName, agreed},
		{"a module that may be missing", "ty", override + "module = ['far.*']\nignore_missing_imports = true", "x", tyModule, excused},
		{"where mypy does not look", "ty", onlyLib + "[mypy-*]\nignore_missing_imports = true", "x", tyModule, doubted},
		{"mypy's own path there", "ty", onlyLib + "mypy_path = stubs\n-- stubs/far/away.pyi --", "x", tyModule, doubted},
		{"a comment there", "ty", onlyLib, "x  # type: ignore", tyModule, excused},
		{"pyright's stubs", "ty", "-- pyrightconfig.json --\n{}\n-- typings/far/away.pyi --", "x", tyModule, excused},
		{"where pyright does not look", "ty", "-- pyrightconfig.json --\n{\"include\": [\"lib\"]}\n-- typings/far/away.pyi --", "x", tyModule, doubted},
		{"another module that may be", "ty", override + "module = 'far'\nignore_missing_imports = true", "x", tyModule, agreed},
		{"any module may be missing", "ty", mypyTable + "ignore_missing_imports = true", "x", tyModule, doubted},
		{"mypy's own path", "ty", mypyTable + "mypy_path = 'stubs'\n-- stubs/far/away.pyi --", "x", tyModule, excused},
		{"pyright beside mypy", "pyright", mypyTable + "[tool.pyright]", "f()", pyrightOwn, agreed},
		{"pyright in place of mypy", "pyright", mypyTable, "f()", pyrightOwn, unshared},
		{"outside pyright's include", "pyright", "-- pyrightconfig.json --\n{\"include\": [\"lib\"]}", "f()", pyrightOwn, unshared},
		{"a name there", "pyright", "-- pyrightconfig.json --\n{\"include\": [\"lib\"]}", "x", pyrightName, doubted},
		{"a rule of pyright's", "ty", "-- pyrightconfig.json --\n{\"reportCallIssue\": \"warning\"}", "f()", tyArguments, doubted},
		{"a comment for pyright", "ty", "-- pyrightconfig.json --\n{}", "f()  # pyright: ignore[reportCallIssue]", tyArguments, excused},
		{"outside ty's files", "pyright", "-- ty.toml --\nsrc.exclude = ['src/shop']", "x", pyrightName, doubted},
		{"outside pyrefly's", "ty", "-- pyrefly.toml --\nproject-includes = ['lib']", "x", tyName, doubted},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := planning(t, c.server, c.settings+"\n-- src/shop/__init__.py --\n")
			var all []verdict.Planning
			for _, known := range checkers {
				p.Checker = config.Checker{Preset: known.name}
				all = append(all, p)
			}
			d := messages.Diagnostic{Path: "src/shop/a.py", Severity: messages.SeverityError}
			d.Code, d.Message, _ = strings.Cut(c.problem, ": ")
			d.Line = 1 + strings.Count(c.text, "\n")
			if got := NewForecast(c.server, all)(d.Path, c.text, []messages.Diagnostic{d})[0]; got != c.want {
				t.Fatalf("got the agreement %d, want %d", got, c.want)
			}
		})
	}
}
