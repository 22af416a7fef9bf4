package lang

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

func TestProjectProblems(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"go.mod", "module m\n\ngo 1.26\n", ""},
		{"a/go.mod", "module m\nrequir x v1.0.0\n", "2:1 unknown directive: requir"},
		{"go.work", "go 1.26\nuse (\n./a\n", "4:1 syntax error"},
		{"tsconfig.json", "{\n// why\n\"files\": [],\n} // end", ""},
		{"tsconfig.json", "// nothing yet\n", ""},
		{"tsconfig.build.json", "{\n\"é\": tru}\n", "2:6 invalid literal"},
		{"tsconfig.json", "{\n\"compilerOptions\": {", "2:21 parsing value: unexpected EOF"},
		{"package.json", "{\n\"name\": \"a\",\n}\n", "3:1 invalid character '}'"},
		{"package.json", "", "1:1 unexpected end"},
		{"pyproject.toml", "[project]\nname = \"a\"\n", ""},
		{"Cargo.toml", "[package]\nname = a\n", "2:8 expected value"},
	} {
		for _, text := range []string{c.text, "\ufeff" + strings.ReplaceAll(c.text, "\n", "\r\n")} {
			problems, checked := ProjectProblems(c.file, text)
			got := ""
			for _, p := range problems {
				got += fmt.Sprintf("%d:%d %s", p.Line, p.Column, p.Message)
			}
			if !checked || !strings.HasPrefix(got, c.want) || c.want == "" && got != "" {
				t.Errorf("%s %q: got %q, %v; want %q", c.file, text, got, checked, c.want)
			}
		}
	}
	if _, checked := ProjectProblems("data.json", "{"); checked {
		t.Error("a file that is no project file was checked")
	}
}

func TestIsInput(t *testing.T) {
	for language, names := range map[string]string{
		"go":         "a/go.mod go.work go.sum a.h",
		"typescript": "tsconfig.build.json package.json a/data.JSON",
		"python":     "pyproject.toml ty.toml",
		"c":          "build/compile_commands.json .clangd a.inl",
		"rust":       "Cargo.toml Cargo.lock",
	} {
		for name := range strings.FieldsSeq(names) {
			if !imports.IsInput(Imports(language), name) || imports.IsInput(Imports("none"), name) {
				t.Errorf("%s should be an input of %s, and not of a linter", name, language)
			}
		}
		if imports.IsInput(Imports(language), "README.md") {
			t.Errorf("README.md is an input of %s", language)
		}
	}
}
